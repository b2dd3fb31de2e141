"""Methods that train a retriever, each in the file of its name."""
