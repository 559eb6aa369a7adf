"""Users' curves: `fit`, the fitted `Model` and its folder."""
