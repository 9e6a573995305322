"""The compiled part of the search for rules. It reads a family of rules as data, so it is compiled once."""
