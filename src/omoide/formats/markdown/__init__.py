"""Markdown and MDX: read as passages, and filled a block at a time."""
