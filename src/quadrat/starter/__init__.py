"""The starter catalog, the list that it is made from, and the command that makes it."""
