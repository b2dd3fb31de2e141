"""Retrieval from memories: lexical search, vector search, kNN datastores and word alignment."""
