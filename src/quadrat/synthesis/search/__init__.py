"""The searches for new synthesis steps."""
