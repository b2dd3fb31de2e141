"""Splitting a text into its matches and the sentences that the backend must translate."""
