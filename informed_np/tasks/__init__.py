"""Task families, and samplers of episodes."""
