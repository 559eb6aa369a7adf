"""Which rows are readings, and of which curve."""
