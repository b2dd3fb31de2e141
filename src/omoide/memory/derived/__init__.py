"""What is made from a memory's entries, and may be deleted."""
