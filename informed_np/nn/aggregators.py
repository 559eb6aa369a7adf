"""Three ways to merge the context's representation r with the knowledge's representation k (INP paper, A.4)."""

from collections.abc import Callable

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.nn.mlp import MLP, linear


class SumAggregator(nnx.Module):
    """MLP(r + k)."""

    def __init__(self, width: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.mlp = MLP([width, width, outputs], rngs)

    def __call__(
        self, r: Float[Array, "*batch width"], k: Float[Array, "*#batch #width"]
    ) -> Float[Array, "*batch outputs"]:
        return self.mlp(r + k)


class ConcatAggregator(nnx.Module):
    """MLP([r, k])."""

    def __init__(self, width: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.mlp = MLP([2 * width, width, outputs], rngs)

    def __call__(self, r: Float[Array, " width"], k: Float[Array, " width"]) -> Float[Array, " outputs"]:
        return self.mlp(jnp.concatenate([r, k]))


class FiLMAggregator(nnx.Module):
    """An MLP of r whose hidden layer is scaled and shifted by linear maps of k. k = 0 leaves it as it is."""

    def __init__(self, width: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.mlp = MLP([width, width, outputs], rngs)
        self.modulation = linear(width, 2 * width, rngs, bias=False)

    def __call__(self, r: Float[Array, " width"], k: Float[Array, " width"]) -> Float[Array, " outputs"]:
        scale, shift = jnp.split(self.modulation(k), 2)
        return self.mlp.last(self.mlp.hidden(r) * (1 + scale) + shift)


AGGREGATORS: dict[str, Callable[[int, int, nnx.Rngs], Callable[[Array, Array], Array]]] = {
    "sum": SumAggregator,
    "concat": ConcatAggregator,
    "film": FiLMAggregator,
}
