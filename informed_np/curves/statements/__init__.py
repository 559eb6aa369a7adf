"""What an expert says or asks, from a sentence to conditions on a curve."""
