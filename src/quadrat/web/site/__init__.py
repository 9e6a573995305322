"""A catalog as a static site: the same pages, written to a folder, with a small simulator in place of the engine."""
