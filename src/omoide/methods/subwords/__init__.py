"""Subword segmentation, and translation models that are trained from scratch on its output."""
