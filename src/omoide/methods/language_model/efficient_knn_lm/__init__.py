"""`efficient-knn-lm`: He et al. (2021), with dimension reduction, pruning and an adaptor."""
