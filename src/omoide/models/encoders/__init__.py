"""Encoder-only models: sentence encoders, cross-encoders, extractive readers and taggers."""
