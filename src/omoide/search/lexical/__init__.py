"""Finding entries by their words."""
