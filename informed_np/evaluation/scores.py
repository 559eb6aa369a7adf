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
    """`nll`, `rmse`, `crps` and `coverage90` of one prediction, each averaged over the task's observed targets.

    Args:
        marginals: The prediction at `targets.x`.
        targets: The readings to score it on.
        key: For the estimate of the CRPS of a mixture with more than 32 components.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> marginals = inp.Marginals.of(jax.numpy.zeros((2, 1, 1)), noise_var=1.0)
        >>> scores = jax.jit(inp.marginal_scores)(marginals, inp.Points.of([0.0, 1.0], [1.0, -1.0]), jax.random.key(0))
        >>> {name: round(value.item(), 2) for name, value in scores.items()}
        {'coverage90': 1.0, 'crps': 0.6, 'nll': 1.42, 'rmse': 1.0}
    """
    marginals = jax.lax.optimization_barrier(marginals)  # Or XLA computes them again for each score.
    return {
        "nll": -targets.average(marginals.log_prob(targets.y)),
        "rmse": jnp.sqrt(targets.average((marginals.mean() - targets.y) ** 2)),
        "crps": targets.average(marginals.crps(targets.y, key)),
        "coverage90": targets.average(jnp.abs(marginals.cdf(targets.y) - 0.5) <= 0.45),
    }


def paper_targets(context: Points, targets: Points, n: Int[Array, ""]) -> Points:
    """The paper's contexts are among its targets: put the n context points in place of the first n targets."""
    rows = jnp.arange(len(targets.x))
    return context.join(targets)[jnp.where(rows < n, rows, rows + len(context.x))]


def paper_nll(predictor: Predictor[Posterior], posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Array:
    """Minus the log of the targets' joint density, averaged over 32 sampled curves.

    It is far too high when little is known, even for exact Bayes. It is only for comparison with the paper.
    """

    def log_density(draw_key: PRNGKeyArray) -> Float[Array, ""]:
        draw = predictor.sample(posterior, targets.x, draw_key)
        return gaussian.log_pdf(targets.y, *draw).sum(where=targets.mask)

    return math.log(PAPER_DRAWS) - jax.nn.logsumexp(jax.vmap(log_density)(jax.random.split(key, PAPER_DRAWS)))
