"""Scoring translation and search, and reporting the scores."""
