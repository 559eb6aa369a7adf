"""What a predictor says of each target of a question. A learner takes one compiled program, and the baseline none."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import special

from informed_np.baselines.gaussian import Gaussian
from informed_np.baselines.gaussian_batch import gaussian_moments
from informed_np.core.batching import chunk_indices
from informed_np.core.episode import Episode, Points
from informed_np.core.gaussian import LOG_2PI
from informed_np.core.knowledge import Knowledge
from informed_np.core.limits import EDGE
from informed_np.core.linalg import full_precision
from informed_np.core.marginals import Marginals
from informed_np.core.pipeline import Pipeline
from informed_np.core.predictor import Predictor
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.scoring.episodes import EVERY_FIELD, LONGEST_CONTEXT, Question
from informed_np.models.extrapolation import MARGIN, Extrapolated
from informed_np.tasks.held_out import Tasks

_CHUNK = 32
_ENCODED = 2560  # States of knowledge at a time. One of the default model's takes 30 KB.
# Episodes are padded to few shapes, so that data sets share their compiled programs.
_CONTEXTS, _TARGETS = (16, LONGEST_CONTEXT), (16, 48)
_HALVINGS = 14


class Part(NamedTuple):
    """A model and the tasks that it is scored on."""

    pipeline: Pipeline
    tasks: Tasks


class Answer(NamedTuple):
    """Of standardised y. `level` is the distribution function at the target.

    `centre` becomes the mean of y when its units are restored. If y is modelled by its logarithm, it is not the mean.
    """

    centre: Float[np.ndarray, "episodes targets outputs"]
    median: Float[np.ndarray, "episodes targets outputs"]
    log_prob: Float[np.ndarray, "episodes targets outputs"]
    level: Float[np.ndarray, "episodes targets outputs"]


def answers(
    parts: Sequence[Part], knowledge: Knowledge, questions: Sequence[Question], units: Standardiser
) -> list[Answer]:
    """For each question, every episode answered by the part that has its task.

    A task's knowledge is encoded once for each choice of hidden fields, however many episodes have it.
    """
    tasks, log_scale = len(knowledge.present), (np.array(units.scale) * units.log).astype(np.float32)
    keys = [(question.hidden - EVERY_FIELD) * tasks + question.tasks for question in questions]
    distinct = np.unique(np.concatenate(keys))
    found = [np.zeros((len(Answer._fields), *question.targets.y.shape), np.float32) for question in questions]
    for pipeline, part_tasks in parts:
        own = distinct[np.isin(distinct % tasks, part_tasks)]
        for start in range(0, len(own), _ENCODED):
            block = own[start : start + _ENCODED]
            known = pipeline.knowledge(_hiding(_rows(knowledge, block % tasks), block // tasks + EVERY_FIELD))
            for question, key, answer in zip(questions, keys, found, strict=True):
                if len(rows := np.flatnonzero(np.isin(key, block))):
                    context, targets = (pipeline.points(each[rows]) for each in (question.context, question.targets))
                    episodes = Episode(context, targets, _rows(known, np.searchsorted(block, key[rows])))
                    answer[:, rows] = _answered(pipeline.predictor, episodes, log_scale, question.medians)
    return [Answer(*answer) for answer in found]


def last_reading(question: Question) -> Float[np.ndarray, "episodes targets outputs"]:
    """The latest given reading at or before each target along the first x, or else the earliest. NaN if none is."""
    x, y, mask = (np.asarray(a) for a in (question.context.x, question.context.y, question.context.mask))
    gap = np.asarray(question.targets.x)[:, :, None, 0] - x[:, None, :, 0].astype(float)
    cost = np.where(gap >= 0, gap, 1e8 - gap)
    carried = []
    for values, seen in zip(np.moveaxis(y, 2, 0), np.moveaxis(mask, 2, 0), strict=True):
        nearest = np.where(seen[:, None], cost, np.inf).argmin(axis=2)
        carried.append(np.take_along_axis(np.where(seen, values, np.nan), nearest, axis=1))
    return np.stack(carried, axis=2)


def _rows(knowledge: Knowledge, rows: Int[np.ndarray, " rows"]) -> Knowledge:
    return jax.tree.map(lambda a: np.asarray(a)[rows], knowledge)


def _hiding(knowledge: Knowledge, hidden: Int[np.ndarray, " rows"]) -> Knowledge:
    """`Knowledge.keep` in NumPy, since each eager JAX operation is compiled."""
    fields = np.arange(len(knowledge.schema.fields))
    present = np.asarray(knowledge.present) & (hidden[:, None] != fields) & (hidden[:, None] != EVERY_FIELD)
    return Knowledge(knowledge.values * present[:, knowledge.schema.owners], present, knowledge.schema)


def _answered(
    predictor: Predictor, episodes: Episode, log_scale: Float[np.ndarray, " outputs"], medians: bool
) -> Answer:
    if isinstance(predictor, Extrapolated) and isinstance(predictor.model, Gaussian):
        return _on_the_host(predictor.model, episodes, log_scale)
    return _on_the_device(predictor, episodes, log_scale, medians)


def _on_the_host(model: Gaussian, episodes: Episode, log_scale: Float[np.ndarray, " outputs"]) -> Answer:
    """As `Extrapolated(model)` would answer."""
    context, x = episodes.context, np.asarray(episodes.targets.x)
    near = (np.abs(context.x) <= EDGE + MARGIN).all(axis=2, keepdims=True)
    inside = Points(np.clip(context.x, -EDGE, EDGE), context.y, context.mask & near)  # type: ignore[arg-type]
    mean, var = gaussian_moments(model, inside, episodes.knowledge, np.clip(x, -EDGE, EDGE))
    beyond = np.maximum(np.abs(x) - EDGE, 0).sum(axis=2, keepdims=True)
    var += (2 * beyond / (1 + beyond)) ** 2
    z = (np.asarray(episodes.targets.y) - mean) / np.sqrt(var)
    return Answer(mean + log_scale * var / 2, mean, -(z**2 + np.log(var) + LOG_2PI) / 2, special.ndtr(z))


def _on_the_device(
    predictor: Predictor, episodes: Episode, log_scale: Float[np.ndarray, " outputs"], medians: bool
) -> Answer:
    count, targets = episodes.targets.y.shape[:2]
    padded = Episode(_padded(episodes.context, _CONTEXTS), _padded(episodes.targets, _TARGETS), episodes.knowledge)
    halvings = np.int32(_HALVINGS if medians else 0)
    chunks = [_answer(predictor, padded[rows], log_scale, halvings) for rows in chunk_indices(count, _CHUNK)]
    return Answer(*(np.concatenate(part)[:count, :targets] for part in zip(*chunks, strict=True)))


def _padded(points: Points, sizes: Sequence[int]) -> Points:
    count = points.x.shape[1]
    size = min((size for size in sizes if size >= count), default=count)
    return jax.tree.map(lambda a: np.pad(a, ((0, 0), (0, size - count), (0, 0))), points)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _answer(
    predictor: Predictor, episodes: Episode, log_scale: Float[Array, " outputs"], halvings: Int[Array, ""]
) -> tuple[Float[Array, "episodes targets outputs"], ...]:
    """`log_scale` is the scale of log y, or 0 if y itself is modelled."""

    def one(episode: Episode) -> tuple[Array, ...]:
        posterior = predictor.condition(episode.context, episode.knowledge, jax.random.key(0))
        marginals = jax.lax.optimization_barrier(predictor.marginals(posterior, episode.targets.x))
        y = episode.targets.y
        return _centre(marginals, log_scale), _median(marginals, halvings), marginals.log_prob(y), marginals.cdf(y)

    return jax.vmap(one)(episodes)


def _centre(marginals: Marginals, log_scale: Float[Array, " outputs"]) -> Float[Array, "targets outputs"]:
    scale = log_scale[None, :, None]
    exponent = marginals.log_weights[None, None] + scale * (marginals.means + scale * marginals.variances / 2)
    return jnp.where(scale[..., 0] > 0, jax.nn.logsumexp(exponent, axis=-1) / scale[..., 0], marginals.mean())


def _median(marginals: Marginals, halvings: Int[Array, ""]) -> Float[Array, "targets outputs"]:
    """By bisection: a median lies within one standard deviation of the mean."""
    weights, rates = jnp.exp(marginals.log_weights), jax.lax.rsqrt(2 * marginals.variances)

    def halve(_: Int[Array, ""], state: tuple[Array, Array]) -> tuple[Array, Array]:
        middle, reach = state
        with full_precision():  # As a product, this takes a third of the time of `marginals.cdf`.
            balance = jax.lax.erf((marginals.means - middle[..., None]) * rates) @ weights
        return middle + jnp.sign(balance) * reach / 2, reach / 2

    return jax.lax.fori_loop(0, halvings, halve, (marginals.mean(), marginals.std()))[0]
