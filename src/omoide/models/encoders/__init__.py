"""Models that read a text and write none: sentence encoders and cross-encoders."""
