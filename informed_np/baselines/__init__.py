"""Baselines: a Gaussian process, and exact and MCMC inference for the sinusoids."""
