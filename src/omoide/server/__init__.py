"""The HTTP server: each protocol parses a request, calls `tasks/serving/`, and writes the reply."""
