"""The INP paper's classifier for descriptions (A.6.3), whose whole text encoder trains with it."""

import dataclasses
from typing import Any

import jax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.images.episode import ClassEpisode, Classes
from informed_np.images.latent_classifier import LatentClassifier
from informed_np.nn.pretrained.clip import CaptionEncoder


class TunedClassifier(nnx.Module):
    """`model` behind a text encoder that trains with it. The one field is a text's padded token ids.

    Build `model` for `TunedClassifier.schema(name, encoder)`.
    """

    def __init__(self, model: LatentClassifier, encoder: CaptionEncoder) -> None:
        self.model, self.tower = model, encoder

    @staticmethod
    def schema(name: str, encoder: CaptionEncoder) -> Schema:
        return Schema((Field(name, "vector", encoder.words.shape[-1]),))

    def read(self, knowledge: Knowledge) -> Knowledge:
        """One class's knowledge as `model` takes it: the mean of the encoder's last states."""
        state = self.tower.mean_state(knowledge.visible().astype(int))
        return Knowledge(state, knowledge.present, self.schema(knowledge.schema.names[0], self.tower))

    def condition(self, classes: Classes, key: PRNGKeyArray) -> Any:
        return self.model.condition(self._with_texts_read(classes), key)

    def log_probs(self, posterior: Any, x: Float[Array, "targets inputs"]) -> Float[Array, "targets classes"]:
        return self.model.log_probs(posterior, x)

    def loss(self, episode: ClassEpisode, key: PRNGKeyArray) -> Float[Array, ""]:
        return self.model.loss(dataclasses.replace(episode, classes=self._with_texts_read(episode.classes)), key)

    def _with_texts_read(self, classes: Classes) -> Classes:
        return dataclasses.replace(classes, knowledge=jax.vmap(self.read)(classes.knowledge))
