"""kNN datastores: a model's state (the kNN key) at each token, and nearest-neighbour search."""
