"""XML, as a stream for importing and as a tree for filling."""
