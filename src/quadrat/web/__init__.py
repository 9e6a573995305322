"""The catalog's pages, its JSON API and the live viewer. They only read the catalog."""
