"""The keys of entries' tokens, and the search for the nearest."""
