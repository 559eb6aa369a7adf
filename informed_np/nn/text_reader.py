"""The default text encoder: it picks out a text's numbers by the words around them, and adds its overall meaning."""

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
# A rank repeats what the standardised value says, unless quantities differ in scale, so it starts faint.
_STRENGTHS = (1.0, 0.2)


class TextReader(nnx.Module):
    """Each head attends to the text's numbers and returns their weighted mean.

    The words decide only the weights, so values pass through unblurred and can leave the range of training. A number's
    place in the text plays no part. A head that finds no number falls back on a guess from the meaning, and says so.
    """

    def __init__(self, shape: TextLayout, rngs: nnx.Rngs) -> None:
        self.shape = shape
        self.by_words = linear(shape.words, HEADS + _HIDDEN, rngs, gain=0.5)
        self.by_meaning = linear(shape.meaning, _HIDDEN, rngs, gain=0.5, bias=False)
        self.by_both = linear(_HIDDEN, HEADS, rngs, gain=0.1, bias=False)
        self.by_size = linear(shape.meaning, HEADS, rngs, gain=0.1)
        # A time of day is seldom the quantity, so at first only the last head looks at one.
        self.by_clock = nnx.Param(jnp.full(HEADS, -6.0).at[-1].set(0.0))
        self.fallback = nnx.Param(jnp.full(HEADS, -3.0))
        self.guess = linear(shape.meaning, 2 * HEADS, rngs, gain=0.1)
        # Beside numbers, more of the meaning only helps a model to recognise its training tasks.
        self.gist = linear(shape.meaning, 3 if shape.slots else 12, rngs, gain=0.3, bias=False)

    @property
    def size(self) -> int:
        return self.gist.out_features + (OUTLINE + 3 * HEADS) * bool(self.shape.slots)

    def __call__(self, values: Float[Array, " size"]) -> Float[Array, " read"]:
        text = self.shape.unpack(values)
        if not self.shape.slots:
            return self.gist(text.meaning)
        overall = outline(text)  # Afresh, since training hides some numbers.
        (filled, clock), (_, mean, spread, _) = text.flags.T, overall
        direct, hidden = jnp.split(self.by_words(text.words), [HEADS], axis=1)
        # From −1 for the text's least number to 1 for its greatest, as "between 2 and 9, falling" needs.
        standing = jnp.clip(2 * (text.values[:, :1] - mean) / (spread + 0.02), -1, 1)
        scores = direct + self.by_both(gelu(hidden + self.by_meaning(text.meaning)[None]))
        scores += standing * self.by_size(text.meaning)[None] + clock[:, None] * self.by_clock[...][None]
        weights = jax.nn.softmax(jnp.r_[jnp.where(filled[:, None] > 0, scores, -1e9), self.fallback[...][None]], axis=0)
        read = weights[:-1].T @ text.values + weights[-1][:, None] * self.guess(text.meaning).reshape(HEADS, 2)
        return jnp.concatenate(
            [overall, (read * jnp.array([_STRENGTHS])).ravel(), weights[-1], self.gist(text.meaning)]
        )


class FieldReader(nnx.Module):
    """Knowledge with each text read into a short vector, and the other fields as they are. `schema` is the result's."""

    def __init__(self, schema: Schema, rngs: nnx.Rngs) -> None:
        self.texts = nnx.List([TextReader(field.text, rngs) for field in schema.fields if field.text])
        sizes = (reader.size for reader in self.texts)
        self.schema = Schema(tuple(Field(f.name, "vector", next(sizes)) if f.text else f for f in schema.fields))

    def __call__(self, knowledge: Knowledge) -> Knowledge:
        if not self.texts:
            return knowledge
        readers, schema = iter(self.texts), knowledge.schema
        parts = zip(schema.fields, schema.split(knowledge.visible()), strict=True)
        values = jnp.concatenate([next(readers)(part) if field.text else part for field, part in parts])
        return dataclasses.replace(knowledge, values=values, schema=self.schema)
