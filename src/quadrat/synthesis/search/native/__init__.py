"""The compiled part of the collision search."""
