"""Methods that consult the memory at every token."""
