"""One module per command group. Each parses, calls the library and presents; the library loads only then."""
