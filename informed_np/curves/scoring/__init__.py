"""`evaluate` and the verdict of `fit`: how well a model predicts held-out tasks."""
