"""The SQLite file: its schema, and what is written to it and read from it. Nothing here simulates."""
