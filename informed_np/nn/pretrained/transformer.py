"""The transformer encoder that the pretrained models share. It scans over stacked layers, so only one is compiled."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float

from informed_np.core.errors import check_choice
from informed_np.nn.mlp import gelu

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": gelu,
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "quick_gelu": lambda x: x * jax.nn.sigmoid(1.702 * x),
    "relu": jax.nn.relu,
}
Pair = tuple[Float[np.ndarray, "..."], Float[np.ndarray, "..."]]  # A layer's weight and bias, as PyTorch lays them out.
Weights = Mapping[str, np.ndarray]
States = Float[Array, "tokens width"]
Queries = Float[Array, "queries width"]
Mask = Bool[Array, "#queries tokens"]


class Frozen(nnx.Variable):
    """A pretrained weight. It is not an `nnx.Param`, so unless it is told to, `train` neither changes nor saves it."""


def pair(weights: Weights, name: str) -> Pair:
    weight = weights[f"{name}.weight"]
    return weight, weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))


def attend(query: Queries, key: States, value: States, heads: int, mask: Mask | None = None) -> Queries:
    query, key, value = (part.reshape(len(part), heads, -1) for part in (query, key, value))
    scores = jnp.einsum("qhd,khd->hqk", query, key) / query.shape[-1] ** 0.5
    weights = jax.nn.softmax(scores, where=None if mask is None else mask[None])
    return jnp.einsum("hqk,khd->qhd", weights, value).reshape(len(query), -1)


class Dense(nnx.Module):
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self.kernel, self.bias = Frozen(jax.device_put(weight.mT)), Frozen(jax.device_put(bias))

    def __call__(self, x: Float[Array, "tokens inputs"]) -> Float[Array, "tokens outputs"]:
        return x @ self.kernel[...] + self.bias[...][None]


class LayerNorm(nnx.Module):
    """The only part of a pretrained encoder that training tunes by default."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, epsilon: float) -> None:
        self.scale = nnx.Param(jax.device_put(weight))
        self.bias = nnx.Param(jax.device_put(bias))
        self.epsilon = epsilon

    def __call__(self, x: States) -> States:
        standard = (x - x.mean(axis=1, keepdims=True)) * jax.lax.rsqrt(x.var(axis=1, keepdims=True) + self.epsilon)
        return standard * self.scale[...][None] + self.bias[...][None]


class Encoder(nnx.Module):
    """Layers of self-attention and an MLP, each with a residual connection. Every weight has a leading layer axis.

    `names` gives each part's name in `weights`, with {} for the layer. BERT is post-norm, and `norm_first` gives
    pre-norm, as in CLIP.
    """

    def __init__(self, config: Any, weights: Weights, names: Mapping[str, str], norm_first: bool = False) -> None:
        check_choice("activation", config.hidden_act, ACTIVATIONS)

        def stacked(part: str) -> Pair:
            layers = [pair(weights, names[part].format(layer)) for layer in range(config.num_hidden_layers)]
            return np.stack([weight for weight, _ in layers]), np.stack([bias for _, bias in layers])

        self.heads, self.activation, self.norm_first = config.num_attention_heads, config.hidden_act, norm_first
        self.query, self.key, self.value = (Dense(*stacked(part)) for part in ("query", "key", "value"))
        self.mix, self.widen, self.narrow = (Dense(*stacked(part)) for part in ("mix", "widen", "narrow"))
        self.attention_norm = LayerNorm(*stacked("attention_norm"), config.layer_norm_eps)
        self.mlp_norm = LayerNorm(*stacked("mlp_norm"), config.layer_norm_eps)

    def __call__(self, x: States, mask: Mask | None = None) -> States:
        """A row of `mask` says which tokens that token may attend to."""
        # Recomputing each layer in the backward pass keeps one layer's activations in memory, and not all.
        step = jax.checkpoint(lambda state, layer: (layer._layer(state, mask), None), prevent_cse=False)
        return jax.lax.scan(step, x, self)[0]

    def _layer(self, x: States, mask: Mask | None) -> States:
        def attention(x: States) -> States:
            return self.mix(attend(self.query(x), self.key(x), self.value(x), self.heads, mask))

        def mlp(x: States) -> States:
            return self.narrow(ACTIVATIONS[self.activation](self.widen(x)))

        for branch, norm in ((attention, self.attention_norm), (mlp, self.mlp_norm)):
            x = x + branch(norm(x)) if self.norm_first else norm(x + branch(x))
        return x
