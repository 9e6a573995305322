"""The catalog's entries: finding, querying, editing, exporting, checking and upgrading them."""
