"""Glider syntheses: steps, the search for them, and the cheapest recipes in any colours."""
