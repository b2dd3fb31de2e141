"""Jobs spread over a Ray cluster. Only this package knows Ray."""
