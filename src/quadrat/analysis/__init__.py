"""What a pattern does: periods and canonical forms."""
