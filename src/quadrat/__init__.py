"""Quadrat."""
