"""Pretrained encoders in Flax, their files, and the cache of their embeddings."""
