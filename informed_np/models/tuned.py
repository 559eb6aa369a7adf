"""The INP paper's text encoder (A.6.2): a pretrained encoder's first-token state, with only its LayerNorms tuned."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Episode, Points
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw
from informed_np.models.learner import Learner
from informed_np.nn.pretrained.bert import TextEncoder


class Tuned(Learner):
    """A model behind a pretrained text encoder, which embeds its fields of tokens and is fine-tuned with it.

    Args:
        model: A learner built for `Tuned.schema(schema, tower)`.
        tower: The pretrained encoder, `load_tower(...).tower`.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> encoder = inp.load_tower("sentence-transformers/all-MiniLM-L6-v2").tower
        >>> schema = inp.Schema((inp.Field("forecast", "tokens", size=16),))
        >>> layout = inp.Layout(inp.Tuned.schema(schema, encoder))
        >>> model = inp.Tuned(inp.build("inp", layout, jax.random.key(0)), encoder)
    """

    def __init__(self, model: Learner, tower: TextEncoder) -> None:
        self.model, self.tower = model, tower

    @staticmethod
    def schema(schema: Schema, tower: TextEncoder) -> Schema:
        """`schema`, with each field of tokens replaced by a vector of the encoder's width."""
        return Schema(tuple(Field(f.name, "vector", tower.width) if f.kind == "tokens" else f for f in schema.fields))

    def read(self, knowledge: Knowledge) -> Knowledge:
        """The knowledge with its texts embedded. After training, embedding each once for `model` saves most work."""

        def first_state(values: Float[Array, " tokens"]) -> Float[Array, " width"]:
            return self.tower(jnp.maximum(values.astype(int) - 1, 0), values > 0)[0]

        parts = zip(knowledge.schema.fields, knowledge.schema.split(knowledge.visible()), strict=True)
        values = jnp.concatenate([first_state(part) if field.kind == "tokens" else part for field, part in parts])
        return Knowledge(values, knowledge.present, self.schema(knowledge.schema, self.tower))

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Any:
        return self.model.condition(context, self.read(knowledge), key)

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        return self.model.loss(dataclasses.replace(episode, knowledge=self.read(episode.knowledge)), key)

    def marginals(self, posterior: Any, x: Float[Array, "targets inputs"]) -> Marginals:
        return self.model.marginals(posterior, x)

    def sample(self, posterior: Any, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        return self.model.sample(posterior, x, key)

    def log_joint(self, posterior: Any, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        return self.model.log_joint(posterior, targets, key)

    def log_evidence(self, posterior: Any) -> Float[Array, ""] | None:
        return self.model.log_evidence(posterior)
