"""Compiled code that finds the ancestry circuits of many salvos."""
