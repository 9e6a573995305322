"""The compiled part of the rectangle search."""
