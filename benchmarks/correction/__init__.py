"""Grammatical error correction."""
