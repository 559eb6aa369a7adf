"""A CLIP or SigLIP model, ready to embed images and texts. Each is computed once, and cached."""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int
from PIL.Image import Image
from safetensors import safe_open

from informed_np.core.batching import chunk_indices
from informed_np.core.errors import some, warn
from informed_np.nn.pretrained import hub
from informed_np.nn.pretrained.cache import EmbeddingCache
from informed_np.nn.pretrained.clip import ARCHITECTURES, CaptionEncoder, ImageEncoder

_BATCH = 8


class _Processors(NamedTuple):
    config: Any
    images: Any
    texts: Any


class ImageTextEncoder:
    """By hub name or from a folder that transformers saved. Weights are read only if something is not in the cache.

    Raises:
        InputError: If the files can't be fetched or read.
    """

    def __init__(self, source: str | os.PathLike[str]) -> None:
        self._folder, name, commit = hub.locate(
            source, None, hub.IMAGE_NEEDS, functools.partial(hub.check_config, model_type=ARCHITECTURES)
        )
        digest = hashlib.sha256()
        with hub.reading(name):
            for path in sorted({path for pattern in hub.FILES for path in self._folder.glob(pattern)}):
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        self.id = hub.EncoderId(name, commit, digest.hexdigest()[:32])

    @functools.cached_property
    def image_encoder(self) -> ImageEncoder:
        with hub.reading(self.id.source):
            return ImageEncoder(self._processors.config, hub.read_weights(self._folder))

    @functools.cached_property
    def text_encoder(self) -> CaptionEncoder:
        with hub.reading(self.id.source):
            config, _, tokenizer = self._processors
            return CaptionEncoder(config, hub.read_weights(self._folder), tokenizer.eos_token_id)

    @functools.cached_property
    def scale(self) -> float:
        """By how much the model multiplies the cosine of an image and a text, to give a logit."""
        with hub.reading(self.id.source):
            files = (safe_open(path, "flax") for path in self._folder.glob("model*.safetensors"))
            logarithm = next(file for file in files if "logit_scale" in set(file.keys())).get_tensor("logit_scale")
            return float(np.exp(logarithm.item()))

    def pixels(self, images: Sequence[Image]) -> Float[np.ndarray, "images 3 side side"]:
        options = {"input_data_format": "channels_last", "return_tensors": "np"}  # Or a tiny image's axes are guessed.
        return self._processors.images([np.asarray(image) for image in images], **options)["pixel_values"]

    def tokenize(self, texts: Sequence[str]) -> Int[np.ndarray, "texts tokens"]:
        """Padded to the encoder's full length, which SigLIP needs. A longer text is cut, with a warning."""
        config, _, tokenizer = self._processors
        most, texts = config.text_config.max_position_embeddings, list(texts)
        counts = map(len, tokenizer(texts, truncation=True, max_length=most + 1)["input_ids"])
        cut = [f"{text:.30}…" for text, count in zip(texts, counts, strict=True) if count > most]
        if cut:
            warn(f"The encoder reads {most} tokens, so it cut {some(cut, 2)}.")
        return tokenizer(texts, padding="max_length", truncation=True, max_length=most, return_tensors="np").input_ids

    def embed_texts(self, texts: Sequence[str], progress: str | None = None) -> Float[np.ndarray, "texts width"]:
        """At unit length."""
        tokens = dict(zip(texts, self.tokenize(texts), strict=True))
        return self._embed("text", texts, lambda text: tokens[text], lambda: self.text_encoder, progress)

    def embed_groups(
        self, groups: Sequence[Sequence[str]], progress: str | None = None
    ) -> Float[np.ndarray, "groups width"]:
        """The mean of each group's embeddings. No group may be empty."""
        vectors = self.embed_texts([text for group in groups for text in group], progress)
        return np.stack([part.mean(axis=0) for part in np.split(vectors, np.cumsum([len(g) for g in groups])[:-1])])

    def embed_images(
        self, hashes: Sequence[str], openers: Mapping[str, Callable[[], Image]], progress: str | None = None
    ) -> Float[np.ndarray, "images width"]:
        """At unit length. An image is known by a hash of its content, and opened in RGB only if that is new."""
        return self._embed(
            "image", hashes, lambda key: self.pixels([openers[key]()])[0], lambda: self.image_encoder, progress
        )

    def _embed(
        self, kind: str, keys: Sequence[str], prepare: Callable, encoder: Callable, progress: str | None
    ) -> Float[np.ndarray, "keys width"]:
        def compute(batch: list[str]) -> Float[np.ndarray, "rows width"]:
            (rows,) = chunk_indices(len(batch), _BATCH)
            inputs = np.stack([prepare(key) for key in batch])
            return np.asarray(_unit_vectors(encoder(), inputs[rows]))

        return EmbeddingCache(f"{kind} by {self.id.fingerprint}").vectors(keys, compute, _BATCH, progress)

    @functools.cached_property
    def _processors(self) -> _Processors:
        with hub.reading(self.id.source):
            import transformers

            with hub.quiet("transformers"):  # It objects to its own default token ids in SigLIP's config.
                config = transformers.AutoConfig.from_pretrained(self._folder, trust_remote_code=False)
                texts = transformers.AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)
            images = transformers.AutoImageProcessor.from_pretrained(
                self._folder, backend="pil", trust_remote_code=False
            )
            return _Processors(config, images, texts)


@jax.jit
def _unit_vectors(encoder: ImageEncoder | CaptionEncoder, inputs: Array) -> Float[Array, "inputs width"]:
    vectors = jax.vmap(encoder)(inputs)
    return vectors * jax.lax.rsqrt((vectors**2).sum(axis=1, keepdims=True))
