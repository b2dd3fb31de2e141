"""Filling the open units of a file, and keeping track of who wrote each translation."""
