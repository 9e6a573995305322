"""Saved runs and their checkpoints."""
