"""Accelerators round the inputs of matrix products by default, which exact algebra can't afford."""

from contextlib import AbstractContextManager

import jax


def precise() -> AbstractContextManager:
    """Keep all of float32. Each use needs its own context: one that is entered twice never restores the setting."""
    return jax.default_matmul_precision("highest")
