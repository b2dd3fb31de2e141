"""The data, losses and scores that these methods have in common."""
