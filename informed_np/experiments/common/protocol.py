"""Which knowledge and how much context the experiments show in training and in validation."""

import itertools
from collections.abc import Mapping, Sequence

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from informed_np.core.episode import Episode
from informed_np.core.knowledge import Knowledge
from informed_np.core.masking import Masking
from informed_np.evaluation.sweep import CONTEXT_SIZES, restrict


def reveal_one_of(probabilities: Mapping[tuple[str, ...], float]) -> Masking:
    """Draw one of the sets of fields, each with its probability, and hide the fields outside it."""

    def mask(key: PRNGKeyArray, knowledge: Knowledge) -> Knowledge:
        flags = jnp.stack([knowledge.schema.flags(names) for names in probabilities])
        return knowledge.keep(jax.random.choice(key, flags, p=jnp.array(list(probabilities.values()))))

    return mask


def spread_over_cells(
    episodes: Episode, patterns: Mapping[str, Sequence[str]], sizes: Sequence[int] = CONTEXT_SIZES
) -> Episode:
    """Assign the sweep's cells (pattern and context size) to the tasks in turn, to estimate its mean in one pass."""
    cells = itertools.cycle(itertools.product(patterns.values(), sizes))
    return restrict(episodes, list(itertools.islice(cells, len(episodes.targets.x))))
