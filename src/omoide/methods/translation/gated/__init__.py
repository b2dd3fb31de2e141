"""The default method: kNN-MT over the entries closest to each input, with a learned gate."""
