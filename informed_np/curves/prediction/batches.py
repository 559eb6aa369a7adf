"""Any number of tasks and targets, cut into a few fixed shapes, so that memory is bounded and little is compiled."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.batching import chunk_indices
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.likelihoods import truncated
from informed_np.core.link_moments import Range, relative_moments
from informed_np.core.marginals import Marginals
from informed_np.core.pipeline import Cases, Pipeline
from informed_np.core.predictor import Predictor
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.models.robust import PRIOR_TRUST
from informed_np.tasks.ragged import Ragged

POINTS = 8192  # Context points and targets on the device at a time.
WIDEST = 2048


class TargetBatch(NamedTuple):
    """Each item is one task with some of its targets. `rows` numbers the targets, and `real` marks those that are."""

    tasks: Int[np.ndarray, " items"]
    rows: Int[np.ndarray, "items width"]
    real: Bool[np.ndarray, "items width"]
    cases: Cases
    knowledge: Knowledge


def bucket(count: np.ndarray | int, least: int = 16) -> np.ndarray:
    """The next power of two."""
    return 2 ** np.ceil(np.log2(np.maximum(count, least))).astype(int)


def padded_context(data: Ragged, tasks: Int[np.ndarray, " items"], size: int) -> Points:
    real = np.arange(size) < np.asarray(data.counts)[tasks, None]
    rows = (np.asarray(data.starts)[tasks, None] + np.arange(size))[real]

    def spread(values: np.ndarray) -> np.ndarray:
        padded = np.zeros((*real.shape, *values.shape[1:]), values.dtype)
        padded[real] = values[rows]
        return padded

    return jax.tree.map(spread, data.points)


def target_batches(
    pipeline: Pipeline,
    data: Ragged,
    task: Int[np.ndarray, " targets"],
    x: Float[np.ndarray, "targets columns"],
    whole: bool = False,
) -> Iterator[TargetBatch]:
    """Encoded for the pipeline's predictor. With `whole`, no task's targets are split, as sampling needs."""
    order, counts = np.argsort(task, kind="stable"), np.bincount(task, minlength=len(data.counts))
    least = 16 if len(counts) <= POINTS // 16 else 1  # Over many batches, padding costs more than a compilation.
    width = counts.max() if whole else min(int(bucket(int(np.quantile(counts, 0.75)), least)), WIDEST)
    pieces = -(-counts // width)
    owners = np.arange(len(counts)).repeat(pieces)
    offsets = width * (np.arange(len(owners)) - (np.cumsum(pieces) - pieces)[owners])
    firsts, lengths = (np.cumsum(counts) - counts)[owners] + offsets, counts[owners] - offsets
    # Many tasks share few context sizes, since each size costs a compilation.
    sizes = bucket(np.asarray(data.counts)[owners])
    sizes = np.where(sizes <= 256, sizes.max(initial=16, where=sizes <= 256), sizes)
    for size in np.unique(sizes):
        group = np.flatnonzero(sizes == size)
        items = min(int(bucket(len(group), 1)), max(POINTS // max(size, width), 1))
        for indices in chunk_indices(len(group), items):
            chosen, is_new = group[indices], np.diff(indices, prepend=-1) > 0
            real = (np.arange(width) < lengths[chosen, None]) & is_new[:, None]
            rows, tasks = order[firsts[chosen, None] + np.arange(width) * real], owners[chosen]
            context, knowledge = padded_context(data, tasks, size), pipeline.knowledge(data.knowledge_of(tasks))
            yield TargetBatch(tasks, rows, real, pipeline.cases(context, knowledge, x[rows], data.events), knowledge)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def predict_batch(
    predictor: Predictor, context: Points, knowledge: Knowledge, x: Float[Array, "items width inputs"]
) -> tuple[Marginals, Float[Array, " items"], Float[Array, " items"]]:
    """With each item's trust and log evidence."""

    def one(context: Points, knowledge: Knowledge, x: Array) -> tuple[Marginals, Array, Array]:
        posterior = predictor.condition(context, knowledge, jax.random.key(0))
        trust = predictor.diagnostics(posterior).get("trust", jnp.asarray(PRIOR_TRUST))
        return predictor.marginals(posterior, x), trust, _log_evidence(predictor, posterior)

    return jax.vmap(one)(context, knowledge, x)


def _log_evidence(predictor: Predictor, posterior: object) -> Float[Array, ""]:
    evidence = predictor.log_evidence(posterior)
    return jnp.zeros(()) if evidence is None else evidence


def sample_curve(
    predictor: Predictor, posterior: object, x: Array, key: PRNGKeyArray
) -> Float[Array, "2 targets outputs"]:
    """A function, and noise to add to it."""
    curve_key, noise_key = jax.random.split(key)
    draw = predictor.sample(posterior, x, curve_key)
    return jnp.stack([draw.function, jnp.sqrt(draw.noise_var) * jax.random.normal(noise_key, draw.function.shape)])


@functools.partial(jax.jit, static_argnames="count", compiler_options=QUICK_TO_COMPILE)
def sample_batch(
    predictor: Predictor, context: Points, knowledge: Knowledge, x: Array, count: int, key: PRNGKeyArray
) -> tuple[Float[Array, "2 count items width outputs"], Float[Array, " items"]]:
    """With each item's log evidence."""
    posteriors = jax.vmap(lambda c, k: predictor.condition(c, k, jax.random.key(0)))(context, knowledge)
    each = jax.vmap(functools.partial(sample_curve, predictor))
    drawn = jax.lax.map(lambda keys: each(posteriors, x, keys), jax.random.split(key, (count, len(x))))
    return jnp.moveaxis(drawn, 2, 0), jax.vmap(functools.partial(_log_evidence, predictor))(posteriors)


@functools.partial(jax.jit, static_argnames="fine", compiler_options=QUICK_TO_COMPILE)
def moments_batch(marginals: Marginals, limits: Range, fine: bool) -> Float[Array, "items 3 width outputs"]:
    return jax.lax.map(lambda one: relative_moments(one[0], one[1], fine), (marginals, limits))


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def quantile_batch(marginals: Marginals, level: Float[Array, ""]) -> Float[Array, "items width outputs"]:
    """An item at a time: its components stay in the processor's cache, and none waits for a slower one's search."""
    return jax.lax.map(lambda one: one.quantile(level), marginals)


log_prob_batch = jax.jit(jax.vmap(Marginals.log_prob), compiler_options=QUICK_TO_COMPILE)
cdf_batch = jax.jit(jax.vmap(Marginals.cdf), compiler_options=QUICK_TO_COMPILE)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
@jax.vmap
def log_chance_batch(
    marginals: Marginals, y: Float[Array, "targets outputs"], slack: Float[Array, "targets outputs 2"]
) -> Float[Array, "targets outputs"]:
    """The log mass from `slack` below y to `slack` above it. Where both are zero, the log density."""
    rates = jax.lax.rsqrt(marginals.variances)
    each = truncated(
        (y[..., None] - marginals.means) * rates, slack[..., :1] * rates, slack[..., 1:] * rates
    ).log_chance
    each += jnp.where(slack.any(axis=-1, keepdims=True), 0, jnp.log(rates))
    return jax.nn.logsumexp(each + marginals.log_weights[None, None], axis=-1)
