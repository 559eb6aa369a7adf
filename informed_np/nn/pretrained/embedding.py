"""Texts to vectors by a frozen tower. Each distinct text is computed once, ever."""

from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.errors import some, warn
from informed_np.core.progress import progress_bar
from informed_np.nn.pretrained.cache import EmbeddingCache
from informed_np.nn.pretrained.hub import TowerId
from informed_np.nn.pretrained.loading import reopen
from informed_np.nn.pretrained.text_tower import TextTower

_BATCH = 32


def embed(texts: Sequence[str], tower: TowerId, progress: str | None = None) -> Float[np.ndarray, "texts width"]:
    """The mean of each text's last hidden states, at unit length. If all are cached, the tower is not even loaded."""
    cache, distinct = EmbeddingCache(f"mean of {tower.fingerprint}"), list(dict.fromkeys(texts))
    vectors, cut = cache.fetch(distinct), []
    if new := sorted((text for text in distinct if text not in vectors), key=len):
        pretrained = reopen(tower)
        with progress_bar(progress, len(new)) as report:
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                tokens = pretrained.tokenize(batch)
                # A few shapes serve all batches, since each costs a compilation.
                rows, length = np.arange(_BATCH if len(new) > 8 else 8) % len(batch), tokens.ids.shape[1]
                padding = ((0, 0), (0, min(-length % 16, pretrained.tower.most_tokens - length)))
                pooled = _pool(pretrained.tower, np.pad(tokens.ids[rows], padding), np.pad(tokens.mask[rows], padding))
                vectors |= dict(zip(batch, np.asarray(pooled), strict=False))
                # One that was cut is left out of the cache, so that the warning comes every time.
                cache.store({text: vectors[text] for text, short in zip(batch, ~tokens.cut, strict=True) if short})
                cut += [f"{text:.30}…" for text, long in zip(batch, tokens.cut, strict=True) if long]
                report(start + len(batch), "")
        if cut:
            warn(f"The tower reads {pretrained.tower.most_tokens} tokens, so it cut {some(cut, 2)}.")
    return np.stack([vectors[text] for text in texts])


@jax.jit
def _pool(
    tower: TextTower, ids: Int[Array, "texts tokens"], mask: Bool[Array, "texts tokens"]
) -> Float[Array, "texts width"]:
    total = (jax.vmap(tower)(ids, mask) * mask[..., None]).sum(axis=1)
    return total * jax.lax.rsqrt((total**2).sum(axis=1, keepdims=True))
