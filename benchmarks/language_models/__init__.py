"""The perplexity and speed of language models with a memory."""
