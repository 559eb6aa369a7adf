"""Scores, the paired sweep and its summaries."""
