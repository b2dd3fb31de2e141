"""Translating text with a stack of memories."""
