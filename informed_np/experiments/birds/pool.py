"""The birds as arrays: embedded photos, and each kind of knowledge as a vector."""

import dataclasses
from collections.abc import Mapping, Sequence

import jax
import numpy as np
from jaxtyping import Float

from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.experiments.birds.data import SPLITS, Birds
from informed_np.experiments.birds.recipes import Sizes
from informed_np.images.class_pool import ClassPool
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.photos import embed_photos

_UNEXPLAINED = 0.3  # The share of a blend's variance that its knowledge says nothing of.


def thinned(birds: Birds, sizes: Sizes) -> Birds:
    rows = np.sort(np.concatenate([birds.rows(split)[: sizes.classes] for split in SPLITS]))
    return dataclasses.replace(
        birds,
        names=[birds.names[row] for row in rows],
        splits=[birds.splits[row] for row in rows],
        photos=[birds.photos[row][: sizes.photos] for row in rows],
        attributes=birds.attributes[rows],
        texts={kind: [texts[row][: sizes.captions] for row in rows] for kind, texts in birds.texts.items()},
    )


def embedded(birds: Birds, kinds: Sequence[str], encoder: ImageTextEncoder) -> ClassPool:
    """A class's text is the mean of its texts' embeddings."""
    photos = embed_photos([photo for each in birds.photos for photo in each], encoder, "embedding photos")
    vectors = {
        kind: encoder.embed_groups(birds.texts[kind], f"embedding {kind}") if kind in birds.texts else birds.attributes
        for kind in kinds
    }
    return ClassPool.of(photos, [len(each) for each in birds.photos], known(vectors, len(birds.names)))


def known(vectors: Mapping[str, Float[np.ndarray, "classes _"]], classes: int) -> Knowledge:
    schema = Schema(tuple(Field(name, "vector", values.shape[1]) for name, values in vectors.items()))
    values = np.concatenate([np.zeros((classes, 0)), *vectors.values()], axis=1, dtype=np.float32)
    return Knowledge(values, np.ones((classes, len(vectors)), bool), schema)  # type: ignore[arg-type]


def standardised(pool: ClassPool, training: np.ndarray, kinds: Sequence[str]) -> ClassPool:
    """With only these kinds. Over the training classes, each vector is centred and its entries have unit variance."""

    def scaled(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return (values - seen.mean(axis=0, keepdims=True)) / (np.sqrt(seen.var(axis=0).mean()) or 1)

    schema = pool.knowledge.schema
    seen = pool[training]
    parts = dict(zip(schema.names, schema.split(pool.knowledge.values), strict=True))
    knowledge = known({kind: scaled(parts[kind], parts[kind][training]) for kind in kinds}, len(pool.counts))
    return ClassPool(scaled(pool.embeddings, seen.embeddings[np.asarray(seen.mask)]), pool.counts, knowledge)  # type: ignore[arg-type]


def with_blends(pool: ClassPool, each: int, rng: np.random.Generator) -> ClassPool:
    """A standardised pool, and `each` synthetic classes for each real one, so that a network can't memorise them.

    A blend's mean is a random sum of real classes' means, and its photos scatter as a real class's do. Its knowledge is
    the same sum of those classes' knowledge, but for the last term, which only shots can reveal.
    """
    means = np.mean(pool.embeddings, axis=1, where=np.asarray(pool.mask)[..., None])
    parents = rng.integers(len(means), size=(each * len(means), 4))
    weights = rng.normal(size=(len(parents), 4, 1)).astype(np.float32)
    weights[:, :3] *= (1 - _UNEXPLAINED) ** 0.5 / np.linalg.norm(weights[:, :3], axis=1, keepdims=True)
    weights[:, 3] = np.sign(weights[:, 3]) * _UNEXPLAINED**0.5
    blends = pool[parents[:, 0]]
    photos = blends.embeddings + ((weights * means[parents]).sum(axis=1) - means[parents[:, 0]])[:, None]
    values = (weights * pool.knowledge.values[parents])[:, :3].sum(axis=1) / (1 - _UNEXPLAINED) ** 0.5
    blends = ClassPool(photos, blends.counts, dataclasses.replace(blends.knowledge, values=values))
    return jax.tree.map(lambda *parts: np.concatenate(parts), pool, blends)
