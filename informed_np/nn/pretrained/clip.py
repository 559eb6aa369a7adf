"""The image and text encoders of CLIP and SigLIP, loaded from the weights that transformers saves.

Each takes transformers' config of the whole model, and gives a vector in the space that the two share.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Int

from informed_np.core.linalg import full_precision
from informed_np.nn.pretrained.transformer import ACTIVATIONS, Dense, Encoder, Frozen, LayerNorm, Weights, attend, pair

ARCHITECTURES = ("clip", "siglip")
_PARTS = {
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "mix": "self_attn.out_proj",
    "attention_norm": "layer_norm1",
    "widen": "mlp.fc1",
    "narrow": "mlp.fc2",
    "mlp_norm": "layer_norm2",
}


class ImageEncoder(nnx.Module):
    """CLIP's embedding is the state of a class token. SigLIP has none, and pools the patches by attention."""

    def __init__(self, config: Any, weights: Weights) -> None:
        vision = config.vision_config
        clip = config.model_type == "clip"
        kernel, bias = pair(weights, "vision_model.embeddings.patch_embedding")
        self.patch = vision.patch_size
        self.patches = Dense(kernel.reshape(len(kernel), -1), bias)
        positions = weights["vision_model.embeddings.position_embedding.weight"].copy()
        if clip:
            positions[0] += weights["vision_model.embeddings.class_embedding"]
        self.places = Frozen(jax.device_put(positions))
        self.first_norm = _norm(vision, weights, "vision_model.pre_layrnorm") if clip else None  # Their spelling.
        self.encoder = _encoder(vision, weights, "vision_model")
        self.last_norm = _norm(vision, weights, "vision_model.post_layernorm")
        self.head = Dense(*pair(weights, "visual_projection")) if clip else _AttentionPool(vision, weights)

    def __call__(self, pixels: Float[Array, "3 side side"]) -> Float[Array, " width"]:
        """`pixels` are as the encoder's image processor gives them."""
        size, across = self.patch, pixels.shape[1] // self.patch
        grid = pixels[:, : across * size, : across * size].reshape(len(pixels), across, size, across, size)
        with full_precision():
            x = self.patches(grid.transpose(1, 3, 0, 2, 4).reshape(across**2, -1))
            if self.first_norm is None:
                return self.head(self.last_norm(self.encoder(x + self.places[...])))[0]
            x = self.first_norm(jnp.pad(x, ((1, 0), (0, 0))) + self.places[...])
            return self.head(self.last_norm(self.encoder(x)[:1]))[0]


class CaptionEncoder(nnx.Module):
    """CLIP attends causally, and its embedding is the end token's state. SigLIP's is the last padding token's."""

    def __init__(self, config: Any, weights: Weights, end_token: int) -> None:
        self.causal = config.model_type == "clip"
        self.end_token = end_token
        self.words = Frozen(jax.device_put(weights["text_model.embeddings.token_embedding.weight"]))
        self.places = Frozen(jax.device_put(weights["text_model.embeddings.position_embedding.weight"]))
        self.encoder = _encoder(config.text_config, weights, "text_model")
        self.norm = _norm(config.text_config, weights, "text_model.final_layer_norm")
        self.head = Dense(*pair(weights, "text_projection" if self.causal else "text_model.head"))

    def __call__(self, tokens: Int[Array, " tokens"]) -> Float[Array, " width"]:
        """`tokens` are padded to the encoder's full length."""
        last = jnp.argmax(tokens == self.end_token) if self.causal else -1
        with full_precision():
            return self.head(self._states(tokens)[last][None])[0]

    def mean_state(self, tokens: Int[Array, " tokens"]) -> Float[Array, " hidden"]:
        """The mean of the last layer's states, up to the end token."""
        real = jnp.arange(len(tokens)) <= jnp.argmax(tokens == self.end_token)
        return self._states(tokens).mean(axis=0, where=real[:, None])

    def _states(self, tokens: Int[Array, " tokens"]) -> Float[Array, "tokens hidden"]:
        mask = jnp.tri(len(tokens), dtype=bool) if self.causal else None
        return self.norm(self.encoder(jnp.asarray(self.words[...])[tokens] + self.places[...], mask))


class _AttentionPool(nnx.Module):
    def __init__(self, config: Any, weights: Weights) -> None:
        head = "vision_model.head"
        self.heads, self.activation = config.num_attention_heads, config.hidden_act
        thirds = (np.split(weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
        self.query, self.key, self.value = (Dense(*third) for third in zip(*thirds, strict=True))
        self.probe = Frozen(jax.device_put(weights[f"{head}.probe"][0]))
        self.mix = Dense(*pair(weights, f"{head}.attention.out_proj"))
        self.norm = _norm(config, weights, f"{head}.layernorm")
        self.widen, self.narrow = (Dense(*pair(weights, f"{head}.mlp.{name}")) for name in ("fc1", "fc2"))

    def __call__(self, x: Float[Array, "tokens width"]) -> Float[Array, "1 width"]:
        pooled = self.mix(attend(self.query(self.probe[...]), self.key(x), self.value(x), self.heads))
        return pooled + self.narrow(ACTIVATIONS[self.activation](self.widen(self.norm(pooled))))


def _encoder(config: Any, weights: Weights, prefix: str) -> Encoder:
    names = {part: f"{prefix}.encoder.layers.{{}}.{name}" for part, name in _PARTS.items()}
    return Encoder(config, weights, names, norm_first=True)


def _norm(config: Any, weights: Weights, name: str) -> LayerNorm:
    return LayerNorm(*pair(weights, name), config.layer_norm_eps)
