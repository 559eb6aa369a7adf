"""The default text encoder: attention over a text's numbers, keyed by their clauses, plus its sentence embedding."""

import dataclasses

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.text_layout import OUTLINE, TextLayout, outline
from informed_np.nn.mlp import gelu, linear

HEADS = 6
_HIDDEN = 16
# A rank repeats what the standardised value says, unless the numbers differ in scale, so it is down-weighted.
_VALUE_GAINS = (1.0, 0.2)
_COURSE_GAIN = 0.3  # The course has many values, which would otherwise drown the other fields.


class TextReader(nnx.Module):
    """Each head attends to the text's numbers and returns their weighted mean.

    The words decide only the weights, so values pass through unchanged and can leave the range of training. There is no
    positional encoding. A head that finds no number falls back on an estimate from the sentence embedding, and the
    weight of that fallback is among the outputs. The course that the text describes is passed on as it is.
    """

    def __init__(self, shape: TextLayout, rngs: nnx.Rngs) -> None:
        self.shape = shape
        self.by_words = linear(shape.words, HEADS + _HIDDEN, rngs, gain=0.5)
        self.by_meaning = linear(shape.meaning, _HIDDEN, rngs, gain=0.5, bias=False)
        self.by_both = linear(_HIDDEN, HEADS, rngs, gain=0.1, bias=False)
        self.by_size = linear(shape.meaning, HEADS, rngs, gain=0.1)
        # A time of day is seldom the value of interest, so at first only the last head attends to one.
        self.by_clock = nnx.Param(jnp.full(HEADS, -6.0).at[-1].set(0.0))
        self.fallback = nnx.Param(jnp.full(HEADS, -3.0))
        self.guess = linear(shape.meaning, 2 * HEADS, rngs, gain=0.1)
        # Beside numbers, more of the embedding only helps a model to memorise its training tasks.
        self.gist = linear(shape.meaning, 3 if shape.slots else 12, rngs, gain=0.3, bias=False)
        self.size = self.gist.out_features + (OUTLINE + 3 * HEADS if shape.slots else 0)
        self.size += shape.levels + shape.moves

    def __call__(self, values: Float[Array, " size"]) -> Float[Array, " read"]:
        text = self.shape.unpack(values)
        course = _COURSE_GAIN * jnp.concatenate([text.levels, text.moves])
        if not self.shape.slots:
            return jnp.concatenate([self.gist(text.meaning), course])
        summary = outline(text)  # Recomputed, since training hides some numbers.
        _, mean, spread, _ = summary
        filled, is_time = text.flags.T
        direct, hidden = jnp.split(self.by_words(text.words), [HEADS], axis=1)
        # From −1 for the text's least number to 1 for its greatest, as "between 2 and 9, falling" needs.
        relative = jnp.clip(2 * (text.values[:, :1] - mean) / (spread + 0.02), -1, 1)
        scores = direct + self.by_both(gelu(hidden + self.by_meaning(text.meaning)[None]))
        scores += relative * self.by_size(text.meaning)[None] + is_time[:, None] * self.by_clock[...][None]
        weights = jax.nn.softmax(jnp.r_[jnp.where(filled[:, None] > 0, scores, -1e9), self.fallback[...][None]], axis=0)
        read = weights[:-1].T @ text.values + weights[-1][:, None] * self.guess(text.meaning).reshape(HEADS, 2)
        scaled = read * jnp.array([_VALUE_GAINS])
        return jnp.concatenate([summary, scaled.ravel(), weights[-1], self.gist(text.meaning), course])


class FieldReader(nnx.Module):
    """Encodes each text field as a short vector, and leaves the other fields as they are. `schema` is the result's."""

    def __init__(self, schema: Schema, rngs: nnx.Rngs) -> None:
        self.texts = nnx.List([TextReader(field.text, rngs) for field in schema.fields if field.text])
        sizes = (reader.size for reader in self.texts)
        self.schema = Schema(tuple(Field(f.name, "vector", next(sizes)) if f.text else f for f in schema.fields))

    def __call__(self, knowledge: Knowledge) -> Knowledge:
        if not self.texts:
            return knowledge
        readers = iter(self.texts)
        parts = zip(knowledge.schema.fields, knowledge.schema.split(knowledge.visible()), strict=True)
        values = jnp.concatenate([next(readers)(part) if field.text else part for field, part in parts])
        return dataclasses.replace(knowledge, values=values, schema=self.schema)
