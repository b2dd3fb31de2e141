"""Imports and fills, each in a process of its own."""
