"""The values that travel, the seams as protocols, and the errors."""
