"""The decoding loops, shared by every engine and method."""
