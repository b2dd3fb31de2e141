"""Methods that rank passages."""
