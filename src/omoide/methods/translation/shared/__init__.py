"""What several of the published translation methods have in common."""
