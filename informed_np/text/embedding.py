"""Texts to vectors by a frozen pretrained encoder. Each distinct text is computed once, and cached."""

import functools
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.batching import chunk_indices
from informed_np.core.errors import some, warn
from informed_np.nn.pretrained.bert import TextEncoder
from informed_np.nn.pretrained.cache import EmbeddingCache
from informed_np.nn.pretrained.hub import EncoderId
from informed_np.nn.pretrained.loading import reopen

_BATCH = 32


def embed(texts: Sequence[str], encoder: EncoderId, progress: str | None = None) -> Float[np.ndarray, "texts width"]:
    """Each text's last hidden states, pooled, at unit length. If all are cached, the encoder is not even loaded."""
    opened, cut = functools.cache(lambda: reopen(encoder)), dict[str, str]()

    def compute(batch: list[str]) -> Float[np.ndarray, "rows width"]:
        tokens = opened().tokenize(batch)
        cut.update({text: f"{text:.30}…" for text, long in zip(batch, tokens.cut, strict=True) if long})
        # A few shapes serve all batches, since each costs a compilation.
        (rows,) = chunk_indices(len(batch), _BATCH if len(batch) > 8 else 8)
        length, tower = tokens.ids.shape[1], opened().tower
        padding = ((0, 0), (0, min(-length % 16, tower.most_tokens - length)))
        ids, mask = np.pad(tokens.ids[rows], padding), np.pad(tokens.mask[rows], padding)
        return np.asarray(_pool(tower, ids, mask, encoder.pooling))

    # A text that was cut is left out of the cache, so that the warning comes every time.
    key = f"{encoder.pooling} of {encoder.fingerprint}" + (f" to {encoder.most_tokens}" if encoder.most_tokens else "")
    vectors = EmbeddingCache(key).vectors(texts, compute, _BATCH, progress, unkept=cut)
    if cut:
        most = encoder.most_tokens or opened().tower.most_tokens
        warn(f"The encoder reads {most} tokens, so it cut {some(cut.values(), 2)}.")
    return vectors


@functools.partial(jax.jit, static_argnums=3)
def _pool(
    encoder: TextEncoder, ids: Int[Array, "texts tokens"], mask: Bool[Array, "texts tokens"], pooling: str
) -> Float[Array, "texts width"]:
    states, is_real = jax.vmap(encoder)(ids, mask), mask[..., None]
    pooled = {
        "mean": (states * is_real).sum(axis=1),
        "cls": states[:, 0],
        "max": states.max(axis=1, where=is_real, initial=-1e9),
    }[pooling]
    return pooled * jax.lax.rsqrt((pooled**2).sum(axis=1, keepdims=True))
