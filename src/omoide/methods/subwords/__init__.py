"""Ways to split text into pieces, and models that learn from scratch on those pieces."""
