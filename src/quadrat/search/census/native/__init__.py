"""The compiled part of the census."""
