"""Informed pre-training: learn a few clean prototypes first, and then the real data."""
