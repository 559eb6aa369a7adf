"""Many classes with their embedded photos, and the N-way episodes that are drawn from them."""

import dataclasses
import functools
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from informed_np.core.knowledge import Knowledge
from informed_np.core.masking import Masking
from informed_np.images.episode import ClassEpisode, Classes

MOST_SHOTS, TARGETS = 10, 20


class Picks(NamedTuple):
    """Which classes a task has, and which of each one's photos: first those that may be shots, then the targets."""

    classes: Int[Array, "*batch ways"]
    photos: Int[Array, "*batch ways picked"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class ClassPool:
    """Classes with their embedded photos and their knowledge. Indexing selects classes.

    Attributes:
        embeddings: Each class's photos, and then padding.
        counts: How many photos each class has.
        knowledge: A batch, with a row for each class.

    Examples:
        >>> import numpy as np
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge(np.arange(3.0)[:, None], np.ones((3, 1), bool), inp.Schema.numbers("size"))
        >>> pool = inp.ClassPool.of(np.ones((30, 4)), [5, 10, 15], knowledge)
        >>> pool[1:].counts.tolist()
        [10, 15]
    """

    embeddings: Float[Array, "classes photos width"]
    counts: Int[Array, " classes"]
    knowledge: Knowledge

    @classmethod
    def of(cls, embeddings: Float[np.ndarray, "photos width"], counts: list[int], knowledge: Knowledge) -> Self:
        """From the embeddings of all photos in the order of their classes, and the number that each class has."""
        photos = np.zeros((len(counts), max(*counts, MOST_SHOTS + TARGETS), embeddings.shape[1]), np.float32)
        photos[np.arange(photos.shape[1])[None] < np.array(counts)[:, None]] = embeddings
        return cls(photos, np.array(counts), knowledge)  # type: ignore[arg-type]

    def __getitem__(self, rows: ArrayLike | slice) -> Self:
        return jax.tree.map(lambda a: a[rows], self)

    @property
    def mask(self) -> Bool[Array, "classes photos"]:
        return jnp.arange(self.embeddings.shape[1])[None] < self.counts[:, None]

    def pick(self, key: PRNGKeyArray, ways: int) -> Picks:
        class_key, photo_key = jax.random.split(key)
        classes = jnp.argsort(jax.random.uniform(class_key, self.counts.shape))[:ways]
        draws = jnp.where(self.mask[classes], jax.random.uniform(photo_key, (ways, self.embeddings.shape[1])), 2.0)
        return Picks(classes, jnp.argsort(draws, axis=1)[:, : MOST_SHOTS + TARGETS])

    @functools.partial(jax.jit, static_argnums=(2, 3))
    def picks(self, key: PRNGKeyArray, ways: int, tasks: int) -> Picks:
        return jax.vmap(lambda task_key: self.pick(task_key, ways))(jax.random.split(key, tasks))

    def episode(self, picks: Picks, shots: Int[ArrayLike, "*ways"], known: Bool[ArrayLike, "..."]) -> ClassEpisode:
        """With the fields that `known` flags. The targets don't depend on the number of shots."""
        photos = jnp.asarray(self.embeddings)[picks.classes[:, None], picks.photos]
        given = jnp.arange(MOST_SHOTS)[None] < jnp.broadcast_to(shots, picks.classes.shape)[:, None]
        knowledge = jax.tree.map(lambda a: jnp.asarray(a)[picks.classes], self.knowledge).keep(known)
        return ClassEpisode(
            Classes.of(photos[:, :MOST_SHOTS], given, knowledge),
            photos[:, MOST_SHOTS:].reshape(-1, photos.shape[-1]),
            jnp.repeat(jnp.arange(len(photos)), TARGETS),
            (picks.photos[:, MOST_SHOTS:] < jnp.asarray(self.counts)[picks.classes, None]).ravel(),
        )


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class ClassSampler:
    """Batches of episodes with 0 to 10 shots a class.

    Attributes:
        pool: The classes to draw from.
        masking: Hides knowledge at random.
        batch: The number of episodes for each key.
        ways: The number of classes in an episode.
        uneven: The share of tasks that are imbalanced: each class has its own number of shots and its own draw of the
            masking. Above 0, few shots are likeliest. At 0, as in the paper, all classes of a task have as many shots,
            and the same fields.

    Examples:
        >>> import jax
        >>> import numpy as np
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge(np.arange(3.0)[:, None], np.ones((3, 1), bool), inp.Schema.numbers("size"))
        >>> pool = inp.ClassPool.of(np.ones((90, 4)), [30, 30, 30], knowledge)
        >>> sampler = inp.ClassSampler(pool, inp.masking.drop_all(0.5), batch=8, ways=2)
        >>> jax.eval_shape(lambda key: sampler(key), jax.random.key(0)).classes.means.shape
        (8, 2, 4)
    """

    pool: ClassPool
    masking: Masking = dataclasses.field(metadata={"static": True})
    batch: int = dataclasses.field(metadata={"static": True})
    ways: int = dataclasses.field(metadata={"static": True})
    uneven: float = dataclasses.field(default=0.0, metadata={"static": True})

    def __call__(self, key: PRNGKeyArray) -> ClassEpisode:
        return jax.vmap(self.episode)(jax.random.split(key, self.batch))

    def episode(self, key: PRNGKeyArray) -> ClassEpisode:
        pick_key, shot_key, mask_key = jax.random.split(key, 3)
        picks = self.pool.pick(pick_key, self.ways)
        draws = jax.random.uniform(shot_key, (2 + self.ways,))
        imbalanced = draws[0] < self.uneven
        shots = (jnp.where(imbalanced, draws[2:], draws[1]) ** (3 if self.uneven else 1) * (MOST_SHOTS + 1)).astype(int)
        keys = jax.vmap(jax.random.fold_in, (None, 0))(mask_key, jnp.where(imbalanced, jnp.arange(self.ways), 0))
        knowledge = jax.tree.map(lambda a: jnp.asarray(a)[picks.classes], self.pool.knowledge)
        return self.pool.episode(picks, shots, jax.vmap(self.masking)(keys, knowledge).present)
