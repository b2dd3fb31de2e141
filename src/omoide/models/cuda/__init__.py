"""The half-precision engine for CUDA."""
