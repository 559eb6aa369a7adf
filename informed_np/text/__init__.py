"""Sentences to numbers and embeddings."""
