"""Descriptions of models and their prompts, which engines use in place of transformers."""
