"""Masking a sentence for a model, and checking and constraining its translation."""
