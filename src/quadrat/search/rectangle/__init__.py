"""LifeLab's search through the patterns in a rectangle."""
