"""The transformer encoder that pretrained towers share. Its layers are stacked, so one compiles for all."""

from collections.abc import Callable, Mapping

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float

from informed_np.nn.mlp import gelu

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": gelu,
    "gelu_new": jax.nn.gelu,
    "gelu_pytorch_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
}
Pair = tuple[Float[np.ndarray, "..."], Float[np.ndarray, "..."]]  # A layer's weight and bias, as PyTorch lays them out.


class Frozen(nnx.Variable):
    """A pretrained weight. It is no `nnx.Param`, so `train` neither changes nor saves it."""


class Dense(nnx.Module):
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self.kernel, self.bias = Frozen(jax.device_put(weight.mT)), Frozen(jax.device_put(bias))

    def __call__(self, x: Float[Array, "tokens inputs"]) -> Float[Array, "tokens outputs"]:
        return x @ self.kernel[...] + self.bias[...][None]


class LayerNorm(nnx.Module):
    """The only part of a tower that training may tune."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, epsilon: float) -> None:
        self.scale, self.bias, self.epsilon = (
            nnx.Param(jax.device_put(weight)),
            nnx.Param(jax.device_put(bias)),
            epsilon,
        )

    def __call__(self, x: Float[Array, "tokens width"]) -> Float[Array, "tokens width"]:
        standard = (x - x.mean(axis=1, keepdims=True)) * jax.lax.rsqrt(x.var(axis=1, keepdims=True) + self.epsilon)
        return standard * self.scale[...][None] + self.bias[...][None]


class Encoder(nnx.Module):
    """Self-attention and an MLP, each added to its input and then normalised. Every weight has a leading layer axis."""

    def __init__(self, parts: Mapping[str, Pair], heads: int, activation: str, epsilon: float) -> None:
        self.heads, self.activation = heads, activation
        self.query, self.key, self.value = (Dense(*parts[name]) for name in ("query", "key", "value"))
        self.mix, self.widen, self.narrow = (Dense(*parts[name]) for name in ("mix", "widen", "narrow"))
        self.attention_norm = LayerNorm(*parts["attention_norm"], epsilon)
        self.mlp_norm = LayerNorm(*parts["mlp_norm"], epsilon)

    def __call__(self, x: Float[Array, "tokens width"], mask: Bool[Array, " tokens"]) -> Float[Array, "tokens width"]:
        # Recomputing each layer in the backward pass keeps one layer's activations in memory, and not all.
        step = jax.checkpoint(lambda state, layer: (layer._layer(state, mask), None), prevent_cse=False)
        return jax.lax.scan(step, x, self)[0]

    def _layer(self, x: Float[Array, "tokens width"], mask: Bool[Array, " tokens"]) -> Float[Array, "tokens width"]:
        query, key, value = (part(x).reshape(len(x), self.heads, -1) for part in (self.query, self.key, self.value))
        scores = jnp.einsum("qhd,khd->hqk", query, key) / query.shape[-1] ** 0.5
        weights = jax.nn.softmax(scores, where=mask[None, None])
        x = self.attention_norm(x + self.mix(jnp.einsum("hqk,khd->qhd", weights, value).reshape(x.shape)))
        return self.mlp_norm(x + self.narrow(ACTIVATIONS[self.activation](self.widen(x))))
