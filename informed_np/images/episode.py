"""Classification: classes with their shots and knowledge, an episode of them, and what every classifier offers."""

import dataclasses
from typing import Any, Protocol, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.knowledge import Knowledge


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Classes:
    """What a classifier is told of the classes of one task.

    Every classifier here pools a class's shots by their mean, so unequal numbers of them need no padding.

    Attributes:
        means: The mean embedding of each class's shots. Without shots it is zero.
        counts: How many shots each class has.
        knowledge: A batch, with a row for each class.

    Examples:
        >>> import jax.numpy as jnp
        >>> import informed_np as inp
        >>> no_knowledge = inp.Knowledge(jnp.zeros((2, 0)), jnp.zeros((2, 0), bool), inp.Schema())
        >>> mask = jnp.array([[True, True, False], [False, False, False]])
        >>> inp.Classes.of(jnp.ones((2, 3, 4)), mask, no_knowledge).counts.tolist()
        [2.0, 0.0]
    """

    means: Float[Array, "*batch classes width"]
    counts: Float[Array, "*batch classes"]
    knowledge: Knowledge

    @classmethod
    def of(
        cls, shots: Float[Array, "classes shots width"], mask: Bool[Array, "classes shots"], knowledge: Knowledge
    ) -> Self:
        counts = mask.sum(axis=1).astype(shots.dtype)
        return cls(shots.sum(axis=1, where=mask[..., None]) / jnp.maximum(counts, 1)[:, None], counts, knowledge)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class ClassEpisode:
    """One task's classes, and the embeddings to label. A target that `mask` leaves out is padding."""

    classes: Classes
    targets: Float[Array, "*batch targets width"]
    labels: Int[Array, "*batch targets"]
    mask: Bool[Array, "*batch targets"]

    def nll(self, log_probs: Float[Array, "targets classes"]) -> Float[Array, ""]:
        return -jnp.take_along_axis(log_probs, self.labels[:, None], axis=1)[:, 0].mean(where=self.mask)


class Classifier(Protocol):
    """Pure functions of one task, for any number of classes in any order."""

    def condition(self, classes: Classes, key: PRNGKeyArray) -> Any: ...

    def log_probs(self, posterior: Any, x: Float[Array, "targets width"]) -> Float[Array, "targets classes"]: ...


def episode_nll(classifier: Classifier, episode: ClassEpisode, key: PRNGKeyArray) -> Float[Array, ""]:
    return episode.nll(classifier.log_probs(classifier.condition(episode.classes, key), episode.targets))
