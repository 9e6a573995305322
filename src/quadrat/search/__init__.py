"""Discovering objects: the rectangle search, the soup census, and the shards that both run in."""
