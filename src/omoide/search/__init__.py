"""Finding entries and keys."""
