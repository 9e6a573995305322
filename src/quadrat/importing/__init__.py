"""Importing files into a catalog: their sources, the tasks made from them, and the job."""
