"""Models by name."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from flax import nnx
from jaxtyping import PRNGKeyArray

from informed_np.core.episode import Layout
from informed_np.core.errors import check_choice
from informed_np.models.attentive import AttentiveNP
from informed_np.models.conditional import ConditionalNP
from informed_np.models.conjugate import ConjugateNP
from informed_np.models.convolutional import ConvNP
from informed_np.models.latent import LatentNP
from informed_np.models.learner import Learner
from informed_np.models.maml import MAML

MODELS: dict[str, Callable[..., Learner]] = {
    "np": functools.partial(LatentNP, informed=False),
    "inp": LatentNP,
    "cnp": ConditionalNP,
    "anp": AttentiveNP,
    "convcnp": ConvNP,
    "maml": MAML,
    "conjugate": ConjugateNP,
}


def build(name: str, layout: Layout, key: PRNGKeyArray, **options: Any) -> Learner:
    """A model with freshly initialised weights.

    Args:
        name: "np", "inp", "cnp", "anp", "convcnp", "maml" or "conjugate".
        layout: The tasks' knowledge fields and numbers of x and y columns.
        key: For the initial weights.
        **options: Passed to the model's class.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> model = inp.build("cnp", inp.Layout(), jax.random.key(0), width=4)
        >>> type(model).__name__
        'ConditionalNP'
    """
    check_choice("model", name, MODELS)
    return _build(name, layout, tuple(sorted(options.items())), key)


# It runs once, so one unoptimised program for all the weights is the quickest way to initialise them.
@functools.partial(jax.jit, static_argnums=(0, 1, 2), compiler_options={"xla_backend_optimization_level": 0})
def _build(name: str, layout: Layout, options: tuple[tuple[str, Any], ...], key: PRNGKeyArray) -> Learner:
    return MODELS[name](layout, nnx.Rngs(key), **dict(options))
