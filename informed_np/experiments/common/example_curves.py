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


class Curves(NamedTuple):
    """Of the first output."""

    mean: Float[np.ndarray, "*episodes x"]
    std: Float[np.ndarray, "*episodes x"]
    samples: Float[np.ndarray, "*episodes samples x"]
    epistemic: Float[np.ndarray, "*episodes x"]
    aleatoric: Float[np.ndarray, "*episodes x"]


def predict_curves(predictor: Predictor, episodes: Episode, x: Float[np.ndarray, " x"], key: PRNGKeyArray) -> Curves:
    """Condition on each episode's context and knowledge as they stand, and predict at `x`."""
    return Curves(*jax.device_get(_curves(*devices.replicate((predictor, episodes, x[:, None], key)))))


@jax.jit
def _curves(predictor: Predictor, episodes: Episode, x: Float[Array, "x 1"], key: PRNGKeyArray) -> tuple[Array, ...]:
    def one(episode: Episode, task_key: PRNGKeyArray) -> tuple[Array, ...]:
        keys = jax.random.split(task_key, 13)
        posterior = predictor.condition(episode.context, episode.knowledge, keys[0])
        marginals = predictor.marginals(posterior, x)
        samples = jax.vmap(lambda k: predictor.sample(posterior, x, k).function)(keys[1:])
        return tuple(a[..., 0] for a in (marginals.mean(), marginals.std(), samples, *uncertainty(marginals)))

    return vmap_in_chunks(one, episodes, jax.random.split(key, len(episodes.targets.x)), chunk=8)
