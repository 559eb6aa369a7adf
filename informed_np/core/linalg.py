"""Cholesky factors and triangular solves that run sequentially under `vmap` on a CPU, to avoid a deadlock.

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


def _sequentially(function: Callable[..., Array], *arguments: Array) -> Array:
    if jax.default_backend() == "cpu":
        function = jax.custom_batching.sequential_vmap(function)
    return function(*arguments)


def _solve_transposed(root: Square, columns: Columns) -> Columns:
    return _sequentially(lambda a, b: solve_triangular(a, b, trans="T", lower=True), root, columns)


@jax.custom_vjp
def cholesky(covariance: Square) -> Square:
    """The lower triangular factor."""
    return _sequentially(jnp.linalg.cholesky, covariance)


@jax.custom_vjp
def solve_lower(root: Square, columns: Columns) -> Columns:
    return _sequentially(lambda a, b: solve_triangular(a, b, lower=True), root, columns)


# `sequential_vmap` has no gradient, so these give the standard ones. They are traced outside the caller's precision.
def _cholesky_backward(root: Square, cotangent: Square) -> tuple[Square]:
    with full_precision():
        inner = jnp.tril(root.T @ cotangent) / (1 + jnp.eye(len(root)))
    gradient = _solve_transposed(root, _solve_transposed(root, inner).T)
    return ((gradient + gradient.T) / 2,)


def _solve_forward(root: Square, columns: Columns) -> tuple[Columns, tuple[Square, Columns]]:
    solved = solve_lower(root, columns)
    return solved, (root, solved)


def _solve_backward(saved: tuple[Square, Columns], cotangent: Columns) -> tuple[Square, Columns]:
    columns = _solve_transposed(saved[0], cotangent)
    with full_precision():
        return -jnp.tril(columns @ saved[1].T), columns


cholesky.defvjp(lambda covariance: (cholesky(covariance),) * 2, _cholesky_backward)
solve_lower.defvjp(_solve_forward, _solve_backward)


def full_precision() -> AbstractContextManager:
    """Full float32 matrix products. Call it for each use: a context entered twice never restores the setting."""
    return jax.default_matmul_precision("highest")
