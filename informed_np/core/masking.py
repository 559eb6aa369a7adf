"""Ways to hide knowledge in training. Each is a pure function of a key and one task's `Knowledge`.

Examples:
    >>> import jax
    >>> import informed_np as inp
    >>> knowledge = inp.Knowledge.of(inp.Schema.numbers("a", "b"), {"a": 1.0, "b": 2.0})
    >>> hide = inp.masking.compose(inp.masking.reveal("b"), inp.masking.drop_all(0.0))
    >>> hide(jax.random.key(0), knowledge).present.tolist()
    [False, True]
"""

import dataclasses
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, PRNGKeyArray

from informed_np.core.errors import check_range
from informed_np.core.knowledge import Knowledge

__all__ = ["compose", "drop_all", "drop_fields", "reveal", "reveal_some"]

Masking = Callable[[PRNGKeyArray, Knowledge], Knowledge]


def drop_all(rate: float) -> Masking:
    """Hide all of a task's knowledge with probability `rate`."""
    check_range("The masking rate", rate, 0, 1)
    return lambda key, knowledge: knowledge.keep(jax.random.uniform(key) >= rate)


def drop_fields(rate: float) -> Masking:
    """Hide each field independently with probability `rate`."""
    check_range("The masking rate", rate, 0, 1)
    return lambda key, knowledge: knowledge.keep(jax.random.uniform(key, knowledge.present.shape) >= rate)


def drop_some(chance: float) -> Masking:
    """With probability `chance`, hide fields at a rate that is itself uniform, so that every count of them occurs."""
    check_range("The masking rate", chance, 0, 1)
    return lambda key, knowledge: knowledge.keep(_keep_flags(key, len(knowledge.schema.fields), chance))


def reveal(*names: str) -> Masking:
    """Hide every field but the named ones."""
    return lambda key, knowledge: knowledge.keep(knowledge.schema.flags(names))


def reveal_some(counts: Sequence[int]) -> Masking:
    """Draw one of `counts`, and hide all but that many fields, chosen at random."""

    def mask(key: PRNGKeyArray, knowledge: Knowledge) -> Knowledge:
        draws = jax.random.uniform(key, (1 + len(knowledge.schema.fields),))
        count = jnp.asarray(counts)[(draws[0] * len(counts)).astype(int)]
        rank = (draws[1:, None] > draws[None, 1:]).sum(axis=1)
        return knowledge.keep(rank < count)

    return mask


def blur_texts(amount: float) -> Masking:
    """Add noise to texts' embeddings but not to their numbers, so that a model can't memorise a task's wording."""

    def mask(key: PRNGKeyArray, knowledge: Knowledge) -> Knowledge:
        if not any(field.text for field in knowledge.schema.fields):
            return knowledge
        blurred = np.concatenate([f.text.embedded if f.text else np.zeros(f.size) for f in knowledge.schema.fields])
        noise = jax.random.uniform(key, blurred.shape, minval=-1.0) * (3**0.5 * amount * blurred)
        return dataclasses.replace(knowledge, values=knowledge.values + noise).keep(True)

    return mask


def drop_numbers(chance: float) -> Masking:
    """With probability `chance`, hide some of each text's numbers, as a writer who did not know them would."""

    def mask(key: PRNGKeyArray, knowledge: Knowledge) -> Knowledge:
        parts = knowledge.schema.split(knowledge.values)
        for index, field in enumerate(knowledge.schema.fields):
            if field.text and field.text.slots:
                layout, part = field.text, parts[index]
                kept = _keep_flags(jax.random.fold_in(key, index), layout.slots, chance)
                # The line that the numbers imply would give the hidden ones away.
                is_whole = (kept | (layout.unpack(part).flags[:, 0] == 0)).all()
                part = part.at[layout.of_numbers - layout.levels : layout.of_numbers].multiply(is_whole)
                parts[index] = part.at[-layout.slots * (4 + layout.words) :].multiply(kept.repeat(4 + layout.words))
        return dataclasses.replace(knowledge, values=jnp.concatenate([knowledge.values[:0], *parts]))

    return mask


def compose(*maskings: Masking) -> Masking:
    """Apply the maskings in order, each with a separate key. A field stays only if all of them keep it."""

    def mask(key: PRNGKeyArray, knowledge: Knowledge) -> Knowledge:
        for masking, subkey in zip(maskings, jax.random.split(key, len(maskings)), strict=True):
            knowledge = masking(subkey, knowledge)
        return knowledge

    return mask


def _keep_flags(key: PRNGKeyArray, count: int, chance: float) -> Bool[Array, " count"]:
    draws = jax.random.uniform(key, (2 + count,))
    return (draws[0] >= chance) | (draws[2:] >= draws[1])
