"""`exact`: the true posterior of the sinusoids, by quadrature over a and b, with c in closed form."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import ndtr, ndtri
from jaxtyping import Array, Bool, Float, PRNGKeyArray
from scipy.stats import qmc

from informed_np.baselines.particles import ParticlePredictor, Particles
from informed_np.core.episode import Points
from informed_np.core.gaussian import LOG_2PI
from informed_np.core.knowledge import Knowledge
from informed_np.core.sine import sine
from informed_np.tasks.sinusoid import SinusoidPrior


class GridPosterior(NamedTuple):
    particles: Particles
    log_evidence: Float[Array, ""]
    context: Points
    knowledge: Knowledge


class _Grid(NamedTuple):
    a: Float[Array, " a"]
    b: Float[Array, " b"]
    log_mass: Float[Array, "b a"]  # Prior mass times likelihood, with c integrated out.
    best_c: Float[Array, "b a"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Quadrature(ParticlePredictor[GridPosterior]):
    """Exact Bayes for y = a x + sin(b x) + c + noise: the midpoint rule over a and b, with c integrated analytically.

    The evidence and the joint density use the whole grid. The default resolves posteriors of up to about 200 points.

    Args:
        prior: The sinusoids' prior, such as `sinusoids().test`.
        a_nodes, b_nodes: The size of the grid.
        particles: The number of quasi-random points from the grid that marginals and samples use, a power of two.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> exact = inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8)
        >>> knowledge = inp.Knowledge.of(family.layout.schema, {"a": 0.5, "b": 0.0, "c": 0.25})
        >>> @jax.jit
        ... def predict(context, x):
        ...     return exact.marginals(exact.condition(context, knowledge, key), x).mean()
        >>> round(predict(inp.Points.of([0.0], [0.3]), jax.numpy.ones((1, 1))).item(), 2)
        0.75
    """

    prior: SinusoidPrior
    _: dataclasses.KW_ONLY
    a_nodes: int = dataclasses.field(default=80, metadata={"static": True})
    b_nodes: int = dataclasses.field(default=240, metadata={"static": True})
    particles: int = dataclasses.field(default=512, metadata={"static": True})

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> GridPosterior:
        context = context.checked(1, 1)
        grid = self._grid(context, knowledge)
        particles = self._resample(grid, context, knowledge)
        return GridPosterior(particles, jax.nn.logsumexp(grid.log_mass), context, knowledge)

    def log_joint(self, posterior: GridPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        grid = self._grid(posterior.context.join(targets.checked(1, 1)), posterior.knowledge)
        return jax.nn.logsumexp(grid.log_mass) - posterior.log_evidence

    def log_evidence(self, posterior: GridPosterior) -> Float[Array, ""]:
        return posterior.log_evidence

    def _grid(self, points: Points, knowledge: Knowledge) -> _Grid:
        values, known = knowledge.visible(), knowledge.present
        a, log_a = _nodes(self.prior.a, self.a_nodes, known[0], values[0])
        b, log_b = _nodes(self.prior.b, self.b_nodes, known[1], values[1])
        x, y, w = points.x.T, points.y.T, points.mask.T.astype(points.x.dtype)
        n, var = w.sum(), self.prior.noise**2
        # Given b, this is a straight-line fit to y − sin(bx). Centring keeps float32 accurate.
        rest = y - sine(b[:, None] * x)
        x_mean, rest_mean = ((w * v).sum(axis=1, keepdims=True) / jnp.maximum(n, 1) for v in (x, rest))
        dx, dr = w * (x - x_mean), w * (rest - rest_mean)
        sxx, sxr, srr = (v.sum(axis=1, keepdims=True) for v in (dx * dx, dx * dr, dr * dr))
        squares = srr - 2 * sxr * a[None] + sxx * a[None] ** 2
        best_c = rest_mean - x_mean * a[None]

        low, high = self.prior.c.low, self.prior.c.high
        spread = jnp.sqrt(var / jnp.maximum(n, 1))
        inside = _log_normal_mass((low - best_c) / spread, (high - best_c) / spread)
        free_c = jnp.where(n > 0, inside + 0.5 * LOG_2PI + jnp.log(spread / (high - low)), 0.0)
        over_c = jnp.where(known[2], -0.5 * n * (values[2] - best_c) ** 2 / var, free_c)
        log_likelihood = over_c - 0.5 * (squares / var + n * (jnp.log(var) + LOG_2PI))
        return _Grid(a, b, log_likelihood + log_b[:, None] + log_a[None], best_c)

    def _resample(self, grid: _Grid, context: Points, knowledge: Knowledge) -> Particles:
        """Push Sobol points through the quantile functions of b, of a given b, and of c given both."""
        u = jnp.asarray(qmc.Sobol(3, scramble=False).random(self.particles) + 0.5 / self.particles)
        log_b = jax.nn.logsumexp(grid.log_mass, axis=1)
        # b is drawn from the square root of its density and reweighted, so that small modes survive.
        row = jnp.searchsorted(jnp.cumsum(jax.nn.softmax(log_b / 2))[:-1], u[:, 0])
        steps = jnp.cumsum(jax.nn.softmax(grid.log_mass, axis=1), axis=1)[:, :-1]
        column = (steps[row] < u[:, 1:2]).sum(axis=1)

        n = context.mask.sum()
        centre, spread = grid.best_c[row, column], self.prior.noise / jnp.sqrt(jnp.maximum(n, 1))
        low, high = self.prior.c.low, self.prior.c.high
        c = centre + spread * _truncated_quantile((low - centre) / spread, (high - centre) / spread, u[:, 2])
        c = jnp.where(n > 0, jnp.clip(c, low, high), self.prior.c.icdf(u[:, 2]))
        c = jnp.where(knowledge.present[2], knowledge.visible()[2], c)
        return Particles(jnp.stack([grid.a[column], grid.b[row], c], axis=1), log_b[row] / 2, self.prior.noise)


def _nodes(
    prior: dist.Distribution, count: int, known: Bool[Array, ""], value: Float[Array, ""]
) -> tuple[Array, Array]:
    """Midpoints across the prior and their log masses. A known parameter puts every node on its value."""
    low, high = prior.icdf(1e-7), prior.icdf(1 - 1e-7)
    nodes = low + (high - low) * (jnp.arange(count) + 0.5) / count
    return jnp.where(known, value, nodes), jax.nn.log_softmax(jnp.where(known, 0.0, prior.log_prob(nodes)))


def _log_normal_mass(low: Array, high: Array) -> Array:
    """log(Φ(high) − Φ(low)), mirrored into the lower tail, where it is accurate."""
    near, far = jnp.minimum(high, -low), jnp.minimum(low, -high)
    inner = jnp.maximum(near, -12.0)  # Further out Φ underflows, and its asymptote takes over.
    tail = 0.5 * (inner**2 - near**2) + jnp.where(near < inner, jnp.log(inner / near), 0.0)
    return jnp.log(ndtr(inner) - ndtr(far - near + inner)) + tail


def _truncated_quantile(low: Array, high: Array, level: Array) -> Array:
    """The quantile of a standard normal truncated to [low, high], mirrored likewise."""
    mirrored = low + high > 0
    start, end = ndtr(jnp.minimum(low, -high)), ndtr(jnp.minimum(high, -low))
    z = ndtri(jnp.maximum(start + (end - start) * jnp.where(mirrored, 1 - level, level), 1e-37))
    return jnp.where(mirrored, -z, z)
