"""What trainable methods have in common: their data, added layers and new networks."""
