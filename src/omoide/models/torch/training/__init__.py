"""Networks with gradients, new or pretrained."""
