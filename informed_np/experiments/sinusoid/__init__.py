"""The INP paper's sinusoids, where exact Bayes is known."""
