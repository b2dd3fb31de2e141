"""Retrieval methods by task, each in a file or folder of its name. `registry.py` lists them."""
