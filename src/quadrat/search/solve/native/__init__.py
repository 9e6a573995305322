"""The compiled part of the search row by row. Only `structs` is imported when the machine code is in the cache."""
