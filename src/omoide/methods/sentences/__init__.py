"""Methods that consult the memory once for each sentence."""
