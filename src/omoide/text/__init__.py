"""Placeholders, sentences and languages."""
