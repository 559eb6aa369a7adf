"""Simulators to try, each a NumPyro model with its range of x and the sites that may be known."""
