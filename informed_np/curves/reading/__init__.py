"""`read`: the tables as `fit` would read them, to look at. Nothing here imports JAX."""
