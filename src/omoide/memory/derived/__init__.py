"""Files derived from a memory's entries, such as indexes and kNN keys. They may be deleted."""
