import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

from informed_np.core.linalg import cholesky, solve_lower

SIDE_BY_SIDE = """
import os
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
import jax, numpy as np
from informed_np.core.linalg import cholesky
several = jax.jit(jax.vmap(lambda a: sum(cholesky(k * k * a)[0, 0] for k in (1, 2, 3, 4))))
print({float(several(np.tile(np.eye(300), (8, 1, 1)))[0]) for _ in range(20)})
"""


def test_values_and_gradients_are_the_same_as_jaxs():
    factors, columns = np.random.default_rng(0).normal(size=(2, 3, 5, 5))

    def score(factorise, solve):
        def one(factor, columns):
            root = factorise(factor @ factor.T + jnp.eye(5))
            return jnp.sin(solve(root, columns)).sum() + jnp.cos(root).sum()

        return jax.jit(jax.value_and_grad(lambda *both: jax.vmap(one)(*both).sum(), (0, 1)))(factors, columns)

    ours, theirs = score(cholesky, solve_lower), score(jnp.linalg.cholesky, lambda *a: solve_triangular(*a, lower=True))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), ours, theirs)


def test_batches_of_large_factors_side_by_side_finish_on_two_cores(python):
    process = python("-c", SIDE_BY_SIDE, PJRT_NPROC="2")
    try:
        assert process.communicate(timeout=120)[0] == "{10.0}\n"
    finally:
        process.kill()
