"""The memo: results of runs that are kept on disk, so that any later process gains from them."""
