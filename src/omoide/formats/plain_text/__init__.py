"""Plain text, to fill and to read as passages."""
