"""What several methods for language models have in common."""
