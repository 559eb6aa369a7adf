"""What a predictor says of each target of a question. A learner takes two compiled programs, and the baseline none."""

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
from informed_np.core.knowledge import Knowledge
from informed_np.core.likelihoods import truncated
from informed_np.core.limits import EDGE
from informed_np.core.linalg import full_precision
from informed_np.core.link_moments import absolute, relative_moments, thinned
from informed_np.core.marginals import Marginals
from informed_np.core.pipeline import Events, Pipeline
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.prediction.slip_mixture import weighed
from informed_np.curves.scoring.episodes import EVERY_FIELD, LONGEST_CONTEXT, Question
from informed_np.models.extrapolation import MARGIN, Extrapolated
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

_CHUNK, _BLOCK = 32, 512
_ENCODED = 2560  # States of knowledge at a time. One of the default model's takes 30 KB.
# Episodes are padded to few shapes, so that data sets share their compiled programs.
_CONTEXTS, _TARGETS = (16, LONGEST_CONTEXT), (16, 48)
_HALVINGS, _FOR_THE_MEAN = 14, 24
PerTarget = Float[Array, "episodes targets outputs"]


class Part(NamedTuple):
    """A model and the tasks that it is scored on."""

    pipeline: Pipeline
    tasks: Tasks


class Answer(NamedTuple):
    """`mean` is in the user's units, and the rest are of standardised y.

    For a target that is an interval, `log_prob` is of its mass, and `level`, the distribution function, is at a random
    place within that mass.
    """

    mean: Float[np.ndarray, "episodes targets outputs"]
    median: Float[np.ndarray, "episodes targets outputs"]
    log_prob: Float[np.ndarray, "episodes targets outputs"]
    level: Float[np.ndarray, "episodes targets outputs"]


def answers(parts: Sequence[Part], data: Ragged, questions: Sequence[Question], units: Standardiser) -> list[Answer]:
    """For each question, every episode answered by the part that has its task.

    A task's knowledge is encoded once for each choice of hidden fields, however many episodes have it.
    """
    knowledge, tasks = data.knowledge, len(data.counts)
    keys = [(question.hidden - EVERY_FIELD) * tasks + question.tasks for question in questions]
    distinct = np.unique(np.concatenate(keys))
    found = [np.zeros((len(Answer._fields), *question.targets.y.shape)) for question in questions]
    for pipeline, part_tasks in parts:
        own = distinct[np.isin(distinct % tasks, part_tasks)]
        for start in range(0, len(own), _ENCODED):
            block = own[start : start + _ENCODED]
            known = pipeline.knowledge(_hiding(_rows(knowledge, block % tasks), block // tasks + EVERY_FIELD))
            for question, key, answer in zip(questions, keys, found, strict=True):
                if len(rows := np.flatnonzero(np.isin(key, block))):
                    told = _rows(known, np.searchsorted(block, key[rows]))
                    episodes = Episode(question.context[rows], question.targets[rows], told)
                    answer[:, rows] = _answered(pipeline, episodes, data.events, units, question.medians)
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
    pipeline: Pipeline, episodes: Episode, events: Events | None, units: Standardiser, medians: bool
) -> Answer:
    predictor, targets = pipeline.predictor, episodes.targets
    if isinstance(predictor, Extrapolated) and isinstance(predictor.model, Gaussian):
        relative, median, log_prob, below = _on_the_host(predictor.model, episodes, units)
    else:
        starts = range(0, len(targets.y), _BLOCK)
        blocks = [_on_the_device(pipeline, episodes[i : i + _BLOCK], events, units, medians) for i in starts]
        relative, median, log_prob, below = map(np.concatenate, zip(*blocks, strict=True))
    if targets.slack is not None:
        within = np.random.default_rng(0).random(below.shape) * np.asarray(targets.slack).any(axis=-1)
        below = below + within * np.exp(np.minimum(log_prob, 0))
    return Answer(absolute(relative, units.link)[0], median, log_prob, below)


def _on_the_host(model: Gaussian, episodes: Episode, units: Standardiser) -> tuple[np.ndarray, ...]:
    """As `Extrapolated(model)` would answer. It takes no inputs or events, and each context reading as exact."""
    context, targets = episodes.context, episodes.targets
    given, x = (np.asarray(points.x[..., : len(model.nodes)], np.float32) for points in (context, targets))
    near = (np.abs(given) <= EDGE + MARGIN).all(axis=2, keepdims=True)
    inside = Points(np.clip(given, -EDGE, EDGE), context.y, context.mask & near)  # type: ignore[arg-type]
    mean, var = gaussian_moments(model, inside, episodes.knowledge, np.clip(x, -EDGE, EDGE))
    beyond = np.maximum(np.abs(x) - EDGE, 0).sum(axis=2, keepdims=True)
    deviation = np.sqrt(var + (2 * beyond / (1 + beyond)) ** 2)
    slack = np.zeros((*mean.shape, 2)) if targets.slack is None else np.asarray(targets.slack)
    z, (below, above) = (np.asarray(targets.y) - mean) / deviation, np.moveaxis(slack, -1, 0) / deviation
    log_prob = truncated(z, below, above).log_chance - np.log(deviation) * ~slack.any(axis=-1)
    means, variances = (part[..., None].astype(np.float32) for part in (mean, deviation**2))
    marginals = Marginals(np.zeros((len(mean), 1), np.float32), means, variances, 0 * means)  # type: ignore[arg-type]
    return np.asarray(relative_moments(marginals, units.range())), mean, log_prob, special.ndtr(z - below)


def _on_the_device(
    pipeline: Pipeline, episodes: Episode, events: Events | None, units: Standardiser, medians: bool
) -> tuple[np.ndarray, ...]:
    count, width = episodes.targets.y.shape[:2]
    context, targets = _padded(episodes.context, _CONTEXTS), _padded(episodes.targets, _TARGETS)
    cases = pipeline.cases(context, episodes.knowledge, np.asarray(targets.x), events)
    found, limits = weighed(pipeline.predictor, cases, episodes.knowledge, _CHUNK), units.range()
    halvings, y = np.int32(_HALVINGS if medians else 0), np.asarray(targets.y)
    slack = np.zeros((*y.shape, 2), np.float32) if targets.slack is None else np.asarray(targets.slack)
    chunks = []
    for rows, (marginals, *_) in zip(chunk_indices(count, _CHUNK), found, strict=True):
        scores = _answer(marginals, y[rows], y[rows] - slack[rows, ..., 0], y[rows] + slack[rows, ..., 1], halvings)
        chunks.append((relative_moments(thinned(marginals, _FOR_THE_MEAN), limits), *scores))
    relative, median, log_density, low, high = (np.concatenate(part)[:count] for part in zip(*chunks, strict=True))
    # Far out in a tail, float32 can't tell the two ends apart, and the density stands in.
    guess = log_density + np.log(np.clip(slack.sum(axis=-1), 1e-30, 0.1))
    log_mass = np.where(high - low > 1e-5, np.log(np.maximum(high - low, 1e-30)), np.minimum(guess, np.log(1e-5)))
    log_prob = np.where(slack.any(axis=-1), log_mass, log_density)
    return tuple(part[..., :width, :] for part in (relative, median, log_prob, low))


def _padded(points: Points, sizes: Sequence[int]) -> Points:
    count = points.x.shape[1]
    size = min((size for size in sizes if size >= count), default=count)
    return jax.tree.map(lambda a: np.pad(a, ((0, 0), (0, size - count), *[(0, 0)] * (a.ndim - 2))), points)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _answer(
    marginals: Marginals, y: PerTarget, low: PerTarget, high: PerTarget, halvings: Int[Array, ""]
) -> tuple[PerTarget, ...]:
    def one(marginals: Marginals, y: Array, low: Array, high: Array) -> tuple[Array, ...]:
        return _median(marginals, halvings), marginals.log_prob(y), marginals.cdf(low), marginals.cdf(high)

    return jax.vmap(one)(marginals, y, low, high)


def _median(marginals: Marginals, halvings: Int[Array, ""]) -> Float[Array, "targets outputs"]:
    """By bisection: a median lies within one standard deviation of the mean."""
    weights, rates = jnp.exp(marginals.log_weights), jax.lax.rsqrt(2 * marginals.variances)

    def halve(_: Int[Array, ""], state: tuple[Array, Array]) -> tuple[Array, Array]:
        middle, reach = state
        with full_precision():  # As a product, this takes a third of the time of `marginals.cdf`.
            balance = jax.lax.erf((marginals.means - middle[..., None]) * rates) @ weights
        return middle + jnp.sign(balance) * reach / 2, reach / 2

    return jax.lax.fori_loop(0, halvings, halve, (marginals.mean(), marginals.std()))[0]
