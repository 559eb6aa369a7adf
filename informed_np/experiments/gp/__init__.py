"""Gaussian processes and sawtooth waves."""
