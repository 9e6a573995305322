"""Pattern files: one module per format. Readers take text, and writers yield it."""
