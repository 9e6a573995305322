"""What a pattern does: its period, its parts, its fate and its canonical form."""
