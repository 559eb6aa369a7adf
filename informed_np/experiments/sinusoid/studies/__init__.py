"""Studies on the sinusoids, each of one question."""
