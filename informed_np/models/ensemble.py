"""Learners of one shape, trained side by side, that predict as a mixture."""

import functools
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Episode, Points
from informed_np.core.knowledge import Knowledge
from informed_np.models.learner import Learner, batch_loss
from informed_np.models.mixture import Mixture, MixturePosterior


class Ensemble(nnx.Module, Mixture):
    """The members start with equal weights. If they give their evidence, the context reweighs them."""

    member_axis: ClassVar[int] = 0
    model: Learner

    def __init__(self, stacked: Learner) -> None:
        self.model, self.size = stacked, len(jax.tree.leaves(stacked)[0])

    @classmethod
    def of(cls, members: Sequence[Learner]) -> Self:
        return cls(jax.tree.map(lambda *leaves: jax.device_put(np.stack(leaves)), *members))

    def member(self, index: int) -> Learner:
        return jax.tree.map(lambda a: jax.device_put(np.asarray(a)[index]), self.model)

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> MixturePosterior:
        each = self._map(lambda model, one: model.condition(context, knowledge, one), jax.random.split(key, self.size))
        evidence = self._evidences(each)
        return MixturePosterior(each, (jnp.zeros(self.size) if evidence is None else evidence) - np.log(self.size))

    def loss(self, episodes: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """The mean of the members' losses on episodes of shape [batch, members]."""
        return self.mean_over_members(lambda model, batch: batch_loss(model, batch, key), episodes)

    def mean_over_members(self, score: Callable[[Learner, Episode], Array], episodes: Episode) -> Float[Array, ""]:
        """The mean of `score(member, its episodes)`, for episodes of shape [batch, members]."""
        if self.size == 1:  # A batch axis of one would make every matrix product a slower, batched one.
            return score(jax.tree.map(functools.partial(jnp.squeeze, axis=0), self.model), episodes[:, 0])
        return jax.vmap(score, (0, 1))(self.model, episodes).mean()
