"""Small models that are trained from random weights, and their subword segmentations."""
