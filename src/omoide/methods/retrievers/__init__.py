"""Methods that train a retriever, its reader, or both."""
