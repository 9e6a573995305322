"""The compiled tree of placements, and the boards that it steps."""
