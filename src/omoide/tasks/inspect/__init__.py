"""Looking into a retriever's vectors."""
