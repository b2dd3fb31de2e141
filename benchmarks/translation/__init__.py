"""The quality of translation with a memory, and how well its guarantees hold."""
