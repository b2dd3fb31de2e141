"""Serving many requests from long-lived models and memories, whatever the protocol."""
