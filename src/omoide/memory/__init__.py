"""Memories: their entries, imports and derived files. Only this package knows the disk format."""
