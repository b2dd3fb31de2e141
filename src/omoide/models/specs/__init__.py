"""Descriptions of models that no longer depend on their family or on transformers."""
