"""A Flax Linen module as an NNX one, so that the one trainer can train it."""

import inspect
from typing import Any

import jax
from flax import linen, nnx
from jaxtyping import Array, PRNGKeyArray

# The usual names of the argument that switches dropout and batch normalisation, and its value in training.
_MODES = {"train": True, "training": True, "is_training": True, "deterministic": False, "use_running_average": False}


class Linen(nnx.Module):
    """Call it on a batch. `variables` is what the Linen module's own `apply` takes."""

    def __init__(self, module: linen.Module, variables: dict[str, Any] | None, x: Array, key: PRNGKeyArray) -> None:
        self.module = module
        self.deterministic = True
        self.rngs = nnx.Rngs(key)
        variables = linen.meta.unbox(dict(variables or module.init(key, x, **self._mode())))
        kinds: dict[str, Any] = {"params": nnx.Param, "batch_stats": nnx.BatchStat}
        wrapped = {name: jax.tree.map(kinds.get(name, nnx.Variable), tree) for name, tree in variables.items()}
        self.collections = nnx.data(wrapped)

    @property
    def variables(self) -> dict[str, Any]:
        return jax.tree.map(lambda variable: variable[...], self.collections, is_leaf=_is_variable)

    def __call__(self, x: Array) -> Any:
        if self.deterministic:
            return self.module.apply(self.variables, x, **self._mode())
        key = self.rngs.default()
        streams = {"params": key, "dropout": key}  # Linen falls back on params for a stream of another name.
        outputs, changed = self.module.apply(self.variables, x, **self._mode(), rngs=streams, mutable="batch_stats")
        for name, values in changed.items():
            jax.tree.map(nnx.Variable.set_value, self.collections[name], values, is_leaf=_is_variable)
        return outputs

    def _mode(self) -> dict[str, Any]:
        taken = inspect.signature(self.module.__call__).parameters
        return {name: value != self.deterministic for name, value in _MODES.items() if name in taken}


def _is_variable(node: Any) -> bool:
    return isinstance(node, nnx.Variable)
