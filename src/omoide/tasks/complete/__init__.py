"""Continuing and scoring text with a causal model."""
