"""Synthesis steps: gliders, replaying them, and the files that list them."""
