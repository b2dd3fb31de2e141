"""Grammar correction that shows its examples."""
