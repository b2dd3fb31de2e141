"""Mixing the neighbours' tokens into a model's prediction."""
