"""A study as one web page, for people who decide whether to use the memory."""
