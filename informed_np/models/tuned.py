"""The INP paper's text encoder (A.6.2): a tower's state at its first token, with only the LayerNorms tuned."""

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
    """`model` behind a tower that reads its fields of tokens. Build `model` for `Tuned.schema(schema, tower)`."""

    def __init__(self, model: Learner, tower: TextEncoder) -> None:
        self.model, self.tower = model, tower

    @staticmethod
    def schema(schema: Schema, tower: TextEncoder) -> Schema:
        return Schema(tuple(Field(f.name, "vector", tower.width) if f.kind == "tokens" else f for f in schema.fields))

    def read(self, knowledge: Knowledge) -> Knowledge:
        """What `model` is given. After training, reading each text once and using `model` saves most of the cost."""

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
