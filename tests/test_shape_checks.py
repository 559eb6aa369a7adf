"""All tests check the annotated shapes and forbid implicit rank promotion. These show that both checks can fail."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jaxtyping import Array, Float, TypeCheckError
from shape_checks import HOOK_WORKS, check, jaxtyped

import informed_np as inp
from informed_np.core.linalg import solve_lower


def test_implicit_rank_promotion_is_an_error():
    with pytest.raises(ValueError, match="rank_promotion"):
        jax.eval_shape(jnp.add, np.ones((2, 3)), np.ones(3))


@pytest.mark.skipif(not HOOK_WORKS, reason="jaxtyping's import hook fails on this Python")
@pytest.mark.parametrize(
    "call",
    [
        lambda: solve_lower(np.eye(3), np.ones((2, 1))),
        lambda: inp.Marginals.of(np.zeros((2, 1, 3)), 1.0).cdf(np.ones(2)),
        lambda: inp.Points(np.ones((3, 1)), np.ones((2, 1)), np.ones((2, 1), bool)),
    ],
    ids=["function", "method", "dataclass"],
)
def test_the_packages_shapes_are_checked(call):
    with pytest.raises(TypeCheckError):
        jax.eval_shape(call)


def test_shapes_are_checked_inside_unions_and_tuples_and_on_numpys_arrays():
    @jaxtyped(typechecker=check)
    def pair(first: Float[Array, " n"], second: Float[Array, "n 2"] | None, result) -> tuple[int, Float[Array, " n"]]:
        return 0, result

    three = np.ones(3)
    assert pair(three, None, three)[1] is pair(three, jnp.ones((3, 2)), three)[1] is three
    for arguments in [(three[None], None, three), (three, np.ones((4, 2)), three), (three, None, np.ones(4))]:
        with pytest.raises(TypeCheckError):
            pair(*arguments)
