"""`gated` for causal models."""
