"""Permutation-invariant encoders of a task's points and of its knowledge."""

from typing import get_args

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from informed_np.core.choices import Pooling
from informed_np.core.episode import Layout, Points
from informed_np.core.errors import check_choice
from informed_np.core.knowledge import Knowledge, Schema
from informed_np.nn.attention import CrossAttention
from informed_np.nn.mlp import MLP
from informed_np.nn.text_reader import FieldReader


class PointEncoder(nnx.Module):
    """r = a 3-layer MLP of (x, y), pooled over points by the mean, the sum or attention, and 0 for no points."""

    def __init__(self, layout: Layout, width: int, pooling: Pooling, rngs: nnx.Rngs) -> None:
        check_choice("pooling", pooling, get_args(Pooling))
        self.pooling = pooling
        # With several outputs, an empty cell must not look like a zero.
        self.sees_mask = layout.outputs > 1
        inputs = layout.inputs + (2 * layout.outputs if self.sees_mask else layout.outputs)
        self.mlp = MLP([inputs, width, width, width], rngs)
        self.attention = CrossAttention(layout.inputs, width, rngs) if pooling == "attention" else None

    def __call__(self, points: Points, subsets: Bool[Array, "sets points"]) -> Float[Array, "sets width"]:
        """Encode each point once, and pool each subset."""
        columns = [points.x, points.y, points.mask] if self.sees_mask else [points.x, points.y]
        hidden = self.mlp.hidden(jnp.concatenate(columns, axis=1))
        members = (subsets & points.mask.any(axis=1)[None]).astype(hidden.dtype)
        count = members.sum(axis=1, keepdims=True)
        # The last layer is linear, so it can follow the pooling and run once a set.
        if self.attention is not None:
            attended = jax.vmap(self.attention, (None, None, 0))(points.x, hidden, members > 0)
            return self.mlp.last(attended) * jnp.minimum(count, 1)
        mean = self.mlp.last(members @ hidden / jnp.maximum(count, 1))
        return mean * (count if self.pooling == "sum" else jnp.minimum(count, 1))


class KnowledgeSetEncoder(nnx.Module):
    """k = a deep set over the present fields, each as (one-hot name, value), and 0 for no knowledge.

    The paper's fields are all numbers and share one value slot. Here each has a separate slot, so that
    fields of any kind and size can mix.
    """

    def __init__(self, schema: Schema, width: int, rngs: nnx.Rngs, outputs: int | None = None) -> None:
        self.reader = FieldReader(schema, rngs)
        self.inner = MLP([len(schema.fields) + self.reader.schema.width, width, width], rngs)
        self.outer = MLP([width, width, outputs or width], rngs)

    def __call__(self, knowledge: Knowledge) -> Float[Array, " outputs"]:
        knowledge = self.reader(knowledge)
        fields = len(knowledge.schema.fields)
        values = jax.nn.one_hot(knowledge.schema.owners, fields, axis=0) * knowledge.standardised()[None]
        encoded = self.inner(jnp.concatenate([jnp.eye(fields), values], axis=1))
        pooled = jnp.where(knowledge.present[:, None], encoded, 0.0).sum(axis=0)
        return jnp.where(knowledge.present.any(), self.outer(pooled), 0.0)


def knowledge_encoder(schema: Schema, width: int, outputs: int, rngs: nnx.Rngs) -> KnowledgeSetEncoder | None:
    """None for tasks that have no knowledge, so that they pay nothing for it."""
    return KnowledgeSetEncoder(schema, width, rngs, outputs) if schema.fields else None
