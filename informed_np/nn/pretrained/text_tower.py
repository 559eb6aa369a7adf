"""BERT, MiniLM and RoBERTa: one encoder, filled from the weights that transformers saves."""

import re
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.errors import check_choice
from informed_np.nn.pretrained.transformer import ACTIVATIONS, Encoder, Frozen, LayerNorm, Pair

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


class TextTower(nnx.Module):
    """Tokens to their last hidden states. `config` is transformers' own, and any head in `weights` is left out."""

    def __init__(self, config: Any, weights: Mapping[str, np.ndarray]) -> None:
        check_choice("activation", config.hidden_act, ACTIVATIONS)
        named = {_plain_name(name): np.asarray(weight, np.float32) for name, weight in weights.items()}

        def stacked(part: str) -> Pair:
            layers = [f"encoder.layer.{layer}.{part}" for layer in range(config.num_hidden_layers)]
            return np.stack([named[f"{n}.weight"] for n in layers]), np.stack([named[f"{n}.bias"] for n in layers])

        # RoBERTa counts positions from just past its padding token. A single text is all of the first segment.
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        places = named["embeddings.position_embeddings.weight"][first:]
        self.words = Frozen(jax.device_put(named["embeddings.word_embeddings.weight"]))
        self.places = Frozen(jax.device_put(places + named["embeddings.token_type_embeddings.weight"][:1]))
        epsilon = config.layer_norm_eps
        self.norm = LayerNorm(named["embeddings.LayerNorm.weight"], named["embeddings.LayerNorm.bias"], epsilon)
        parts = {name: stacked(part) for name, part in _PARTS.items()}
        self.encoder = Encoder(parts, config.num_attention_heads, config.hidden_act, epsilon)

    @property
    def width(self) -> int:
        return self.words.shape[-1]

    @property
    def most_tokens(self) -> int:
        return self.places.shape[-2]

    def __call__(self, tokens: Int[Array, " tokens"], mask: Bool[Array, " tokens"]) -> Float[Array, "tokens width"]:
        """Padding comes last, and has no effect on the states of the real tokens."""
        embedded = jnp.asarray(self.words[...])[tokens] + self.places[: len(tokens)]
        with jax.default_matmul_precision("highest"):
            return self.encoder(self.norm(embedded), mask)


def _plain_name(name: str) -> str:
    """Checkpoints with a head prefix the encoder's names, and the oldest have TensorFlow's words for LayerNorms."""
    return re.sub(r"^(bert|roberta)\.", "", name).replace(".gamma", ".weight").replace(".beta", ".bias")
