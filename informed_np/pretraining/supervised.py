"""The losses and scores of plain supervised learning, for any network that maps a batch to a batch."""

from collections.abc import Callable
from typing import TypeAlias

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.batching import map_in_chunks
from informed_np.pretraining.labelled import Labelled

Criterion: TypeAlias = Callable[[Array, Array], Float[Array, "batch ..."]]  # Of outputs and labels, to be averaged.
_CHUNK = 125


def usual_criterion(outputs: Array, labels: Array) -> Float[Array, "batch ..."]:
    """Cross-entropy of logits for classes, and squared error for values."""
    if jnp.issubdtype(labels.dtype, jnp.integer):
        return optax.softmax_cross_entropy_with_integer_labels(outputs, labels)
    return (outputs.reshape(labels.shape) - labels) ** 2


def supervised_loss(
    network: nnx.Module, batch: Labelled, key: PRNGKeyArray, criterion: Criterion = usual_criterion
) -> Float[Array, ""]:
    """In training mode. Streams that the network stores get new keys, or its dropout would repeat at every step."""
    network.train()
    streams = (node for _, node in nnx.iter_graph(network) if isinstance(node, nnx.RngStream))
    for index, stream in enumerate(streams):
        stream.key.set_value(jax.random.split(jax.random.fold_in(key, index), stream.key.shape))
    return criterion(network(batch.x), jnp.asarray(batch.y)).mean()


def outputs_of(network: nnx.Module, x: Array) -> Array:
    """In evaluation mode, and in chunks of one size."""
    graph, state = nnx.split(network)

    def forward(batch: Array) -> Array:
        copy = nnx.merge(graph, state, copy=True)
        copy.eval()
        return copy(batch)

    return map_in_chunks(forward, x, chunk=_CHUNK)


def mean_score(examples: Labelled, network: nnx.Module, criterion: Criterion = usual_criterion) -> Float[Array, ""]:
    return criterion(outputs_of(network, jnp.asarray(examples.x)), jnp.asarray(examples.y)).mean()
