"""Scores in the user's units, on episodes of held-out tasks."""

from collections.abc import Sequence

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.batching import chunk_indices
from informed_np.core.episode import Episode
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Predictor
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.evaluation.sweep import CONTEXT_SIZES

LEVELS = (10, 20, 30, 40, 50, 60, 70, 80, 90, 95)
_CHUNK = 32


def context_sizes(counts: Int[np.ndarray, " tasks"]) -> tuple[int, ...]:
    """The standard sizes that leave a typical task at least half of its readings as targets."""
    return tuple(n for n in CONTEXT_SIZES if n <= np.median(counts) / 2)


def score_episodes(
    predictor: Predictor,
    episodes: Episode,
    tasks: Int[np.ndarray, " episodes"],
    sizes: Sequence[int],
    units: Standardiser,
) -> pd.DataFrame:
    """A row for each episode, output and context size, without its knowledge (`none`) and with it (`given`).

    The scores are `nll`, `rmse`, and the coverage of each central interval in `LEVELS`.
    """
    count, outputs = len(tasks), len(units.scale)
    chunks = [episodes[rows] for rows in chunk_indices(count, _CHUNK)]
    y, mask = np.asarray(episodes.targets.y), np.asarray(episodes.targets.mask)
    frames = []
    for label in ("none", "given") if episodes.knowledge.schema.fields else ("none",):
        for n in sizes:
            results = (_predict(predictor, chunk, np.bool_(label == "given"), np.int32(n)) for chunk in chunks)
            parts = [(units.moments(marginals)[0], *rest) for marginals, *rest in results]
            mean, log_prob, level = (np.concatenate(part)[:count] for part in zip(*parts, strict=True))
            each = {"nll": units.log_slope(y) - log_prob, "rmse": (mean - units.restore(y)) ** 2}
            each |= {f"coverage{percent}": np.abs(level - 0.5) <= percent / 200 for percent in LEVELS}
            scores = {
                name: (v.sum(axis=1, where=mask) / np.maximum(mask.sum(axis=1), 1)).ravel() for name, v in each.items()
            }
            index = {
                "knowledge": label,
                "n_context": n,
                "task": tasks.repeat(outputs),
                "output": np.tile(range(outputs), count),
            }
            frames.append(pd.DataFrame(index | scores | {"rmse": np.sqrt(scores["rmse"])})[mask.any(axis=1).ravel()])
    return pd.concat(frames, ignore_index=True)


@jax.jit
def _predict(
    predictor: Predictor, episodes: Episode, informed: Bool[Array, ""], n: Int[Array, ""]
) -> tuple[Marginals, Float[Array, "episodes targets outputs"], Float[Array, "episodes targets outputs"]]:
    def one(episode: Episode) -> tuple[Marginals, Array, Array]:
        shown = episode.showing(informed, n)
        posterior = predictor.condition(shown.context, shown.knowledge, jax.random.key(0))
        marginals = jax.lax.optimization_barrier(predictor.marginals(posterior, shown.targets.x))
        return marginals, marginals.log_prob(shown.targets.y), marginals.cdf(shown.targets.y)

    return jax.vmap(one)(episodes)
