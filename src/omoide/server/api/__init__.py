"""omoide's own API, under `/api`."""
