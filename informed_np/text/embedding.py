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
    """The mean of each text's last hidden states, at unit length. If all are cached, the encoder is not even loaded."""
    opened, cut = functools.cache(lambda: reopen(encoder)), dict[str, str]()

    def compute(batch: list[str]) -> Float[np.ndarray, "rows width"]:
        tokens = opened().tokenize(batch)
        cut.update({text: f"{text:.30}…" for text, long in zip(batch, tokens.cut, strict=True) if long})
        # A few shapes serve all batches, since each costs a compilation.
        (rows,) = chunk_indices(len(batch), _BATCH if len(batch) > 8 else 8)
        length, encoder = tokens.ids.shape[1], opened().tower
        padding = ((0, 0), (0, min(-length % 16, encoder.most_tokens - length)))
        return np.asarray(_pool(encoder, np.pad(tokens.ids[rows], padding), np.pad(tokens.mask[rows], padding)))

    # A text that was cut is left out of the cache, so that the warning comes every time.
    vectors = EmbeddingCache(f"mean of {encoder.fingerprint}").vectors(texts, compute, _BATCH, progress, unkept=cut)
    if cut:
        warn(f"The encoder reads {opened().tower.most_tokens} tokens, so it cut {some(cut.values(), 2)}.")
    return vectors


@jax.jit
def _pool(
    encoder: TextEncoder, ids: Int[Array, "texts tokens"], mask: Bool[Array, "texts tokens"]
) -> Float[Array, "texts width"]:
    total = (jax.vmap(encoder)(ids, mask) * mask[..., None]).sum(axis=1)
    return total * jax.lax.rsqrt((total**2).sum(axis=1, keepdims=True))
