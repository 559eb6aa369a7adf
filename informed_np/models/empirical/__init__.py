"""The default model of `fit`: a conjugate prior that is learnt by empirical Bayes, on the host, in closed-form steps.

A curve is φ(x) (μ + V a + r). Its few scores a, on the functional principal components V, follow a mixture of Gaussians
whose weights and means depend on the knowledge. The rest r is Gaussian, and scales with the noise. `fit.py` leads.
"""
