"""Files, encodings and lines."""
