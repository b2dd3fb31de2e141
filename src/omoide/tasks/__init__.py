"""What users ask for: the public objects."""
