"""Types and pure mathematics."""
