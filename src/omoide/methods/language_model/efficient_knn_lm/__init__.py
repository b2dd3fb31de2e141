"""`efficient-knn-lm`."""
