"""BERT, MiniLM and RoBERTa: one encoder, loaded from the weights that transformers saves."""

import re
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.linalg import full_precision
from informed_np.nn.pretrained.transformer import Encoder, Frozen, LayerNorm, Weights, pair

ARCHITECTURES = ("bert", "roberta", "xlm-roberta")
_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "mlp_norm": "output.LayerNorm",
}


class TextEncoder(nnx.Module):
    """Tokens to their last hidden states. `config` is from transformers, and any head in `weights` is left out."""

    def __init__(self, config: Any, weights: Weights) -> None:
        named = {_canonical_name(name): weight for name, weight in weights.items()}
        # RoBERTa counts positions from just past its padding token. A single text is all of the first segment.
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        positions = named["embeddings.position_embeddings.weight"][first:]
        self.words = Frozen(jax.device_put(named["embeddings.word_embeddings.weight"]))
        self.places = Frozen(jax.device_put(positions + named["embeddings.token_type_embeddings.weight"][:1]))
        self.norm = LayerNorm(*pair(named, "embeddings.LayerNorm"), config.layer_norm_eps)
        self.encoder = Encoder(config, named, {part: f"encoder.layer.{{}}.{name}" for part, name in _PARTS.items()})
        self.most_tokens, self.width = positions.shape

    def __call__(self, tokens: Int[Array, " tokens"], mask: Bool[Array, " tokens"]) -> Float[Array, "tokens width"]:
        """Padding comes last, and has no effect on the states of the real tokens."""
        embedded = jnp.asarray(self.words[...])[tokens] + self.places[: len(tokens)]
        with full_precision():
            return self.encoder(self.norm(embedded), mask[None])


def _canonical_name(name: str) -> str:
    """Checkpoints with a head prefix the encoder's names, and the oldest have TensorFlow's names for LayerNorms."""
    return re.sub(r"^(bert|roberta)\.", "", name).replace(".gamma", ".weight").replace(".beta", ".bias")
