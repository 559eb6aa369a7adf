"""The compiled training loop, its settings and its checkpoints."""
