"""Long-lived models and memories that serve many requests, whatever the protocol."""
