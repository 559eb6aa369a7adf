"""The scores of one prediction of one task."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.episode import Points
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Posterior, Predictor

PAPER_DRAWS = 32


def marginal_scores(marginals: Marginals, targets: Points, key: PRNGKeyArray) -> dict[str, Float[Array, ""]]:
    """`nll`, `rmse`, `crps` and `coverage90`, each averaged over the task's targets."""
    marginals = jax.lax.optimization_barrier(marginals)  # Or XLA computes them again for each score.
    y, count = targets.y, jnp.maximum(targets.mask.sum(), 1)

    def mean(values: Array) -> Float[Array, ""]:
        return values.sum(where=targets.mask) / count

    return {
        "nll": -mean(marginals.log_prob(y)),
        "rmse": jnp.sqrt(mean((marginals.mean() - y) ** 2)),
        "crps": mean(marginals.crps(y, key)),
        "coverage90": mean(jnp.abs(marginals.cdf(y) - 0.5) <= 0.45),
    }


def paper_targets(context: Points, targets: Points, n: Int[Array, ""]) -> Points:
    """The paper's contexts are among its targets: put the n context points in place of the first n targets."""
    rows = jnp.arange(len(targets.x))
    return context.join(targets)[jnp.where(rows < n, rows, rows + len(context.x))]


def paper_nll(predictor: Predictor[Posterior], posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Array:
    """Minus the log of the targets' joint density, averaged over 32 sampled curves.

    It is far too high when little is known, even for exact Bayes. It serves only to compare with the paper.
    """

    def log_density(draw_key: PRNGKeyArray) -> Float[Array, ""]:
        draw = predictor.sample(posterior, targets.x, draw_key)
        return gaussian.log_pdf(targets.y, *draw).sum(where=targets.mask)

    return math.log(PAPER_DRAWS) - jax.nn.logsumexp(jax.vmap(log_density)(jax.random.split(key, PAPER_DRAWS)))
