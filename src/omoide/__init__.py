"""A memory of examples for any Hugging Face model."""
