"""`fit`: choosing how a model is learnt, learning it, and holding tasks out for its verdict."""
