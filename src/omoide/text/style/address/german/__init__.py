"""Du and Sie."""
