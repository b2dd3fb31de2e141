"""One training loop, for every method that learns."""
