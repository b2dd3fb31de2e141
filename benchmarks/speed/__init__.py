"""Time and peak memory, from one sentence to a million entries, a cluster and the server."""
