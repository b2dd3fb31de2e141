"""What trainable methods share: training data, fine-tuning, added layers and new networks."""
