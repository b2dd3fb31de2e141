"""Translating with a memory of texts in the target language alone."""
