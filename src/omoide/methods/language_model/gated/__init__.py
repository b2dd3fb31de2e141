"""The default method for causal models: kNN-LM and a cache, with a learned gate."""
