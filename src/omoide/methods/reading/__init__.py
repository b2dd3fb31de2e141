"""Methods that answer a question from passages."""
