"""Cutting text into sentences, passages, words and terms."""
