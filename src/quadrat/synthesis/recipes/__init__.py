"""Recipes: the cheapest routes through the known steps, their costs and their layout."""
