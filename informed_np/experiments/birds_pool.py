"""The birds as arrays: embedded photos, and each kind of knowledge as a vector."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Float

from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.data.class_pool import ClassPool
from informed_np.data.cub import SPLITS, Birds
from informed_np.data.photos import embed_photos
from informed_np.experiments.birds_recipes import Sizes
from informed_np.nn.pretrained.paired import PairedTowers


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


def embedded(birds: Birds, kinds: Sequence[str], towers: PairedTowers) -> ClassPool:
    """A class's text is the mean of its texts' embeddings."""
    photos = embed_photos([photo for own in birds.photos for photo in own], towers, "embedding photos")
    vectors = {
        kind: towers.embed_groups(birds.texts[kind], f"embedding {kind}") if kind in birds.texts else birds.attributes
        for kind in kinds
    }
    return ClassPool.of(photos, [len(own) for own in birds.photos], known(vectors, len(birds.names)))


def known(vectors: Mapping[str, Float[np.ndarray, "classes _"]], classes: int) -> Knowledge:
    schema = Schema(tuple(Field(name, "vector", own.shape[1]) for name, own in vectors.items()))
    values = np.concatenate([np.zeros((classes, 0)), *vectors.values()], axis=1, dtype=np.float32)
    return Knowledge(values, np.ones((classes, len(vectors)), bool), schema)  # type: ignore[arg-type]


def standardised(pool: ClassPool, training: np.ndarray, kinds: Sequence[str]) -> ClassPool:
    """With only these kinds. Over the training classes, each vector is centred and its entries have unit variance."""

    def scaled(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return (values - seen.mean(axis=0)) / (np.sqrt(seen.var(axis=0).mean()) or 1)

    schema, own = pool.knowledge.schema, pool[training]
    parts = dict(zip(schema.names, schema.split(pool.knowledge.values), strict=True))
    knowledge = known({kind: scaled(parts[kind], parts[kind][training]) for kind in kinds}, len(pool.counts))
    return ClassPool(scaled(pool.photos, own.photos[np.asarray(own.mask)]), pool.counts, knowledge)  # type: ignore[arg-type]
