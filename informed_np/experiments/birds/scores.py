"""Accuracy, `nll` and calibration of classifiers, on tasks that all of them share."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.batching import vmap_in_chunks
from informed_np.evaluation.metrics import CELL, metrics_table
from informed_np.images.class_pool import ClassPool, ClassSampler, Picks
from informed_np.images.episode import ClassEpisode, Classifier, episode_nll

BINS = 15
_RESAMPLES = 200
_TIE = 1e-3  # XLA may compute a logit twice, rounding differently, and logits in the hundreds then differ by 1e-5.


def class_scores(episode: ClassEpisode, log_probs: Float[Array, "targets classes"]) -> dict[str, Array]:
    """`bins` holds, for each level of confidence, the targets' number, their summed confidence and their summed hits.

    Classes that tie for the lead share the credit, so that no order of the classes is favoured.
    """
    top = log_probs.max(axis=1)
    leading = log_probs >= top[:, None] - _TIE
    hits = jnp.take_along_axis(leading, episode.labels[:, None], axis=1)[:, 0] / leading.sum(axis=1)
    confidence = jnp.exp(top)
    members = jax.nn.one_hot(jnp.minimum((confidence * BINS).astype(int), BINS - 1), BINS) * episode.mask[:, None]
    bins = jnp.stack([jnp.ones_like(hits), confidence, hits]) @ members
    return {"accuracy": hits.mean(where=episode.mask), "nll": episode.nll(log_probs), "bins": bins}


def calibration_error(bins: Float[np.ndarray, "*batch 3 bins"]) -> Float[np.ndarray, "*batch"]:
    """The expected calibration error (Guo et al., 2017)."""
    return np.abs(bins[..., 1, :] - bins[..., 2, :]).sum(axis=-1) / bins[..., 0, :].sum(axis=-1)


def sweep_classes(
    classifier: Classifier,
    pool: ClassPool,
    picks: Picks,
    shots: Sequence[int | Int[np.ndarray, " ways"]],
    patterns: Mapping[str, Sequence[str]],
    key: PRNGKeyArray,
) -> pd.DataFrame:
    """`class_scores` with a row for each task, number of shots and pattern of knowledge.

    An array in `shots` gives each class of a task a separate number, and `n_context` is then the largest.
    """
    pool = jax.device_put(pool)
    frames = []
    for (name, fields), count in itertools.product(patterns.items(), shots):
        predict = jax.tree_util.Partial(predict_task, classifier, pool, count, pool.knowledge.schema.flags(fields))
        scores = jax.device_get(_score(predict, picks, key))
        cell = {"knowledge": name, "n_context": np.max(count), "n_way": picks.classes.shape[1]}
        frames.append(pd.DataFrame(cell | scores | {"bins": list(scores["bins"]), "task": range(len(picks.classes))}))
    return pd.concat(frames, ignore_index=True)


def mean_class_nll(sampler: ClassSampler, key: PRNGKeyArray, classifier: Classifier) -> Float[Array, ""]:
    """Over one batch of the sampler's. With the first two arguments bound, it is a `validate` for `train`."""
    keys = jax.random.split(key, (2, sampler.batch))
    return vmap_in_chunks(lambda a, b: episode_nll(classifier, sampler.episode(a), b), *keys, chunk=8).mean()


def class_metrics(scores: pd.DataFrame) -> pd.DataFrame:
    """The table of metrics for rows of `sweep_classes` that also have `model`, `split` and `seed`."""
    means = metrics_table(scores.drop(columns="bins"), ["n_way"])
    return pd.concat([means, _calibration_table(scores, [*CELL, "n_way"])], ignore_index=True)


def _calibration_table(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """`ece` of all targets of a cell together, as a mean over seeds. Its error comes from resampling the tasks."""
    rows = []
    for values, cell in scores.groupby(keys, sort=False):
        bins = np.stack([np.stack(each.bins) for _, each in cell.groupby("seed")]).astype(float)
        tasks = bins.shape[1]
        weights = np.random.default_rng(0).multinomial(tasks, np.full(tasks, 1 / tasks), _RESAMPLES)
        resampled = calibration_error(np.tensordot(weights, bins, (1, 1))).mean(axis=1)
        rows.append((*values, "ece", calibration_error(bins.sum(axis=1)).mean(), resampled.std(ddof=1), tasks))
    return pd.DataFrame(rows, columns=[*keys, "metric", "value", "stderr", "n_tasks"])


def reliability(scores: pd.DataFrame) -> pd.DataFrame:
    """The mean confidence and accuracy in each bin that holds a thousandth of these rows' targets."""
    count, confidence, hits = np.stack(scores.bins).sum(axis=0, dtype=float)
    full = count > count.sum() / 1000
    return pd.DataFrame({"confidence": confidence[full] / count[full], "accuracy": hits[full] / count[full]})


@jax.jit
def predict_task(
    classifier: Classifier,
    pool: ClassPool,
    shots: Int[Array, "*ways"],
    known: Bool[Array, " fields"],
    picks: Picks,
    key: PRNGKeyArray,
) -> tuple[ClassEpisode, Float[Array, "targets classes"]]:
    episode = pool.episode(picks, shots, known)
    return episode, classifier.log_probs(classifier.condition(episode.classes, key), episode.targets)


@jax.jit
def _score(predict: Callable, picks: Picks, key: PRNGKeyArray) -> dict[str, Array]:
    keys = jax.random.split(key, len(picks.classes))
    return vmap_in_chunks(lambda task, key: class_scores(*predict(task, key)), picks, keys, chunk=8)
