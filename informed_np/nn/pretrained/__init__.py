"""Pretrained towers in Flax, their files, and the cache of what they compute."""
