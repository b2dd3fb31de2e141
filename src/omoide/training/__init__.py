"""The one training loop that every trainable method uses."""
