"""HTML pages, to fill and to read as documents."""
