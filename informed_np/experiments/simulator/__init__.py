"""Any NumPyro model: the learners beside NUTS."""
