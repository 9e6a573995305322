"""The census of soups."""
