"""Search, question answering, and the training and inspection of retrievers."""
