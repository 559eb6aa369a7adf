"""Loading a pretrained text encoder with its tokenizer. transformers is imported only when one is asked for."""

import dataclasses
import functools
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Int

from informed_np.core.errors import InputError, check_choice
from informed_np.nn.pretrained.bert import ARCHITECTURES, TextEncoder
from informed_np.nn.pretrained.hub import (
    TEXT_NEEDS,
    EncoderId,
    check_config,
    fetch_settings,
    fingerprint,
    locate,
    read_weights,
    reading,
)
from informed_np.nn.pretrained.sentence_settings import POOLINGS, most_tokens_of, pooling_of
from informed_np.nn.pretrained.transformer import ACTIVATIONS


class Tokens(NamedTuple):
    """Texts padded at the end. `cut` marks those that were truncated."""

    ids: Int[np.ndarray, "texts tokens"]
    mask: Bool[np.ndarray, "texts tokens"]
    cut: Bool[np.ndarray, " texts"]


@dataclasses.dataclass(frozen=True, eq=False)
class PretrainedText:
    """What `load_tower` returns. `tower(ids, mask)` takes one row of what `tokenize` gives."""

    tower: TextEncoder
    tokenizer: Any
    id: EncoderId

    @property
    def _most_tokens(self) -> int:
        return self.id.most_tokens or self.tower.most_tokens

    def tokenize(self, texts: Sequence[str], most: int | None = None) -> Tokens:
        """Truncate to `most` tokens, or to the encoder's maximum length."""
        most = min(most or self._most_tokens, self.tower.most_tokens)
        options = {"padding": True, "padding_side": "right", "truncation": True, "return_tensors": "np"}
        batch = self.tokenizer(list(texts), max_length=most, **options)
        cut = np.array([bool(encoding.overflowing) for encoding in batch.encodings])
        return Tokens(batch["input_ids"], batch["attention_mask"].astype(bool), cut)


def load_tower(source: str | os.PathLike[str], revision: str | None = None) -> PretrainedText:
    """Load a pretrained text encoder: BERT, MiniLM or RoBERTa.

    Args:
        source: Its name on the Hugging Face hub, or a folder that transformers saved.
        revision: A branch, tag or commit on the hub.

    Raises:
        InputError: If it can't be fetched or read. The message says how to point at a folder.

    Examples:
        >>> import informed_np as inp
        >>> text = inp.load_tower("sentence-transformers/all-MiniLM-L6-v2")
        >>> tokens = text.tokenize(["A cold, clear night."])
        >>> text.tower(tokens.ids[0], tokens.mask[0]).shape == (tokens.ids.shape[1], text.tower.width)
        True
    """
    folder, name, commit = locate(source, revision, TEXT_NEEDS, _check)
    stamp = tuple((path.name, path.stat().st_mtime_ns) for path in sorted(folder.iterdir()) if path.exists())
    with reading(name):
        encoder, tokenizer, digest = _read(folder, stamp)
        identity = EncoderId(name, commit, digest, pooling_of(folder), most_tokens_of(folder, encoder.most_tokens))
    return PretrainedText(encoder, tokenizer, identity)


def _check(folder: Path, name: str) -> None:
    allowed = {
        "position_embedding_type": ("absolute", None),
        "is_decoder": (False, None),
        "hidden_act": (*ACTIVATIONS, None),
    }
    check_config(folder, name, model_type=ARCHITECTURES, **allowed)


def sentence_encoder(source: str | os.PathLike[str]) -> EncoderId:
    """For a new text field. Only that needs the encoder's own pooling to be one that we have."""

    def check(folder: Path, name: str) -> None:
        _check(folder, name)
        check_choice("pooling", pooling_of(folder), POOLINGS, where=f"the pretrained encoder {name}")

    folder, name, commit = locate(source, None, TEXT_NEEDS, check)
    if commit is not None:
        fetch_settings(name, commit)
        check(folder, name)
    return load_tower(source).id


def reopen(saved: EncoderId) -> PretrainedText:
    """The encoder that a model was fitted with, used as it was then. Other embeddings would mean nothing to it."""
    found = load_tower(saved.source, saved.revision)
    if found.id.fingerprint != saved.fingerprint:
        raise InputError(
            f"The pretrained encoder {saved} has other weights or another vocabulary than the one that the model was "
            "fitted with. informed-np info names that one. Give --tower=FOLDER (tower= in Python) with a copy of it."
        )
    return dataclasses.replace(found, id=dataclasses.replace(saved, source=found.id.source, revision=found.id.revision))


@functools.lru_cache(2)
def _read(folder: Path, stamp: tuple) -> tuple[TextEncoder, Any, str]:
    """`stamp` is only a cache key, so that files that have changed are read again."""
    from transformers import AutoConfig, AutoTokenizer

    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    encoder = TextEncoder(config, read_weights(folder))
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    about = json.dumps([config.num_attention_heads, sorted(tokenizer.get_vocab().items())]).encode()
    return encoder, tokenizer, fingerprint(jax.tree.leaves(encoder), about)
