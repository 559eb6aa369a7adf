"""Cholesky factors and triangular solves of one matrix, which on a CPU stay one at a time under `vmap`.

jaxlib hands a batched LAPACK call to XLA's thread pool and waits for it on one of that pool's threads. With two cores,
two such calls side by side wait for each other for ever.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Float

Square = Float[Array, "n n"]
Columns = Float[Array, "n columns"]


def _in_turn(function: Callable[..., Array], *arguments: Array) -> Array:
    return (jax.custom_batching.sequential_vmap(function) if jax.default_backend() == "cpu" else function)(*arguments)


def _solve_transposed(root: Square, columns: Columns) -> Columns:
    return _in_turn(lambda a, b: solve_triangular(a, b, trans="T", lower=True), root, columns)


@jax.custom_vjp
def cholesky(covariance: Square) -> Square:
    """The lower factor."""
    return _in_turn(jnp.linalg.cholesky, covariance)


@jax.custom_vjp
def solve_lower(root: Square, columns: Columns) -> Columns:
    return _in_turn(lambda a, b: solve_triangular(a, b, lower=True), root, columns)


# `sequential_vmap` has no gradient, so these give the standard ones. They are traced outside the caller's precision.
def _cholesky_backward(root: Square, cotangent: Square) -> tuple[Square]:
    with full_precision():
        inner = jnp.tril(root.T @ cotangent) / (1 + jnp.eye(len(root)))
    whole = _solve_transposed(root, _solve_transposed(root, inner).T)
    return ((whole + whole.T) / 2,)


def _solve_backward(saved: tuple[Square, Columns], cotangent: Columns) -> tuple[Square, Columns]:
    columns = _solve_transposed(saved[0], cotangent)
    with full_precision():
        return -jnp.tril(columns @ saved[1].T), columns


cholesky.defvjp(lambda covariance: (cholesky(covariance),) * 2, _cholesky_backward)
solve_lower.defvjp(lambda root, columns: (solved := solve_lower(root, columns), (root, solved)), _solve_backward)


def full_precision() -> AbstractContextManager:
    """Keep all of float32. Each use needs its own context: one that is entered twice never restores the setting."""
    return jax.default_matmul_precision("highest")
