"""The one compiled training loop."""
