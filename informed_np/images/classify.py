"""`classify`: a user's images and classes to a table of probabilities."""

import os
from collections.abc import Sequence

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Float

from informed_np.core.batching import chunk_indices
from informed_np.core.choices import DEFAULT_IMAGE_ENCODER
from informed_np.core.errors import InputError
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.system.progress import say
from informed_np.images.attributes import on_one_scale
from informed_np.images.episode import Classes
from informed_np.images.general_classifier import GeneralClassifier
from informed_np.images.user_classes import Examples, UserClass, read_classes
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.photos import Paths, embed_photos, find_photos
from informed_np.tables.parsing.cells import as_texts
from informed_np.tables.table import Source

_CHUNK = 256


def classify(
    images: Paths,
    *,
    examples: Examples | None = None,
    knowledge: Source | None = None,
    fields: str | Sequence[str] | None = None,
    names: bool = False,
    tower: str | os.PathLike[str] = DEFAULT_IMAGE_ENCODER,
    progress: bool = False,
) -> pd.DataFrame:
    """Sort images into your own classes, from a few examples of each, or from words alone.

    Args:
        images: The image files to label, or folders of them.
        examples: A folder with a folder of images for each class, or a dict from each class to its paths.
        knowledge: A table with a column named class, and others that describe each class in words, or by
            attributes: numbers, or yes and no. What those mean is learnt from the classes that have examples.
        fields: The columns of `knowledge` to read. By default, all but ids and file names.
        names: Also read each class's name as words about it.
        tower: The pretrained image and text encoder: SigLIP or CLIP, by its Hugging Face name or from a folder.
        progress: Show progress on standard error.

    Returns:
        A row for each image: `image`, the likeliest class as `label`, and `p_NAME` for each class.

    Raises:
        InputError: If the classes, the encoder or an image can't be used. The message names the file.

    Examples:
        >>> from PIL import Image
        >>> import informed_np as inp
        >>> Image.new("RGB", (64, 64), "green").save("leaf.png")
        >>> trees = {"class": ["oak", "pine"], "description": ["a broad leaf with lobes", "long thin needles"]}
        >>> list(inp.classify("leaf.png", knowledge=trees).columns)
        ['image', 'label', 'p_oak', 'p_pine']
    """
    if not (photos := find_photos(images)):
        raise InputError("There are no images to label. Give image files, or folders that hold some.")
    every = read_classes(examples, knowledge, as_texts(fields), names)
    usable = [one for one in every if not one.is_blank]
    shots = [photo for one in usable for photo in one.examples]
    if progress:
        say(_summary(usable, len(photos)))
    encoder = ImageTextEncoder(tower)
    vectors = embed_photos([*shots, *photos], encoder, "embedding images" if progress else None)
    classes = _as_arrays(usable, vectors[: len(shots)], encoder, "embedding texts" if progress else None)

    targets = vectors[len(shots) :]
    chunks = targets[chunk_indices(len(targets), _CHUNK)]
    log_probs = _log_probs(GeneralClassifier(), classes, chunks)
    probabilities = np.exp(np.concatenate(log_probs, dtype=float))[: len(targets)]
    labels = [usable[index].name for index in probabilities.argmax(axis=1)]
    columns = {f"p_{one.name}": 0.0 for one in every}
    columns |= {f"p_{one.name}": column for one, column in zip(usable, probabilities.round(6).T, strict=True)}
    return pd.DataFrame({"image": [photo.name for photo in photos], "label": labels} | columns)


def _summary(usable: list[UserClass], images: int) -> str:
    described = [one for one in usable if one.texts]
    sample = "".join(f"\n{one.name!r} is read as {one.texts[0][:200]!r}." for one in described[:3])
    counts = f"{sum(bool(one.examples) for one in usable):,} with examples, {len(described):,} with words"
    counts += f", {count:,} with attributes" if (count := sum(one.has_attributes for one in usable)) else ""
    return f"{images:,} to label. {len(usable):,} classes: {counts}.{sample}"


def _as_arrays(
    usable: list[UserClass], shots: Float[np.ndarray, "shots width"], encoder: ImageTextEncoder, progress: str | None
) -> Classes:
    counts = np.array([len(one.examples) for one in usable])
    described = np.array([bool(one.texts) for one in usable])
    means = np.stack([part.sum(axis=0) / max(len(part), 1) for part in np.split(shots, np.cumsum(counts)[:-1])])
    texts = np.zeros_like(means)
    if described.any():
        texts[described] = encoder.embed_groups([one.texts for one in usable if one.texts], progress)
    fields = {"text": (texts, described)}
    if (has_attributes := np.array([one.has_attributes for one in usable])).any():
        gaps = (np.nan,) * max(len(one.attributes) for one in usable)
        fields["attributes"] = on_one_scale(np.array([one.attributes or gaps for one in usable])), has_attributes
    values, present = zip(*fields.values(), strict=True)
    schema = Schema(tuple(Field(name, "vector", each.shape[1]) for name, each in zip(fields, values, strict=True)))
    knowledge = Knowledge(np.hstack(values), np.column_stack(present), schema)  # type: ignore[arg-type]
    return Classes(means, counts.astype(np.float32), knowledge)  # type: ignore[arg-type]


@jax.jit
def _log_probs(
    model: GeneralClassifier, classes: Classes, chunks: Float[Array, "chunks targets width"]
) -> Float[Array, "chunks targets classes"]:
    posterior = model.condition(classes, jax.random.key(0))
    return jax.lax.map(lambda x: model.log_probs(posterior, x), chunks)
