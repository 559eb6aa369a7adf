"""Whole curves and their uncertainty on a grid of x, for figures."""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.batching import vmap_in_chunks
from informed_np.core.episode import Episode
from informed_np.core.predictor import Predictor
from informed_np.core.system import devices
from informed_np.evaluation.uncertainty import uncertainty


class Example(NamedTuple):
    """One model's prediction of one task's first output."""

    x: Float[np.ndarray, " x"]
    context_x: Float[np.ndarray, " context"]
    context_y: Float[np.ndarray, " context"]
    mean: Float[np.ndarray, " x"]
    std: Float[np.ndarray, " x"]
    samples: Float[np.ndarray, "samples x"]
    epistemic: Float[np.ndarray, " x"]
    aleatoric: Float[np.ndarray, " x"]
    truth: Float[np.ndarray, " x"] | None = None


def predict_examples(
    predictor: Predictor, episodes: Episode, x: Float[np.ndarray, " x"], key: PRNGKeyArray, samples: int = 5
) -> list[Example]:
    """Condition on each episode's context and knowledge, and predict at `x`, with up to 12 sampled curves."""
    curves = jax.device_get(_curves(*devices.replicate((predictor, episodes, x[:, None], key))))
    context = jax.device_get(episodes.context)
    return [
        Example(x, xs[mask], ys[mask], mean, std, drawn[:samples], *entropies)
        for xs, ys, mask, mean, std, drawn, *entropies in zip(context.x, context.y, context.mask, *curves, strict=True)
    ]


@jax.jit
def _curves(predictor: Predictor, episodes: Episode, x: Float[Array, "x 1"], key: PRNGKeyArray) -> tuple[Array, ...]:
    def one(episode: Episode, task_key: PRNGKeyArray) -> tuple[Array, ...]:
        keys = jax.random.split(task_key, 13)
        posterior = predictor.condition(episode.context, episode.knowledge, keys[0])
        marginals = predictor.marginals(posterior, x)
        samples = jax.vmap(lambda k: predictor.sample(posterior, x, k).function)(keys[1:])
        return tuple(a[..., 0] for a in (marginals.mean(), marginals.std(), samples, *uncertainty(marginals)))

    return vmap_in_chunks(one, episodes, jax.random.split(key, len(episodes.targets.x)), chunk=8)
