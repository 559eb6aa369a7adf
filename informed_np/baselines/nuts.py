"""`nuts`: the sinusoids' posterior by NumPyro's No-U-Turn sampler, compiled and batched over tasks."""

import dataclasses
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtr, ndtri
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro.infer.hmc import HMCState, hmc

from informed_np.baselines.particles import ParticlePredictor, Particles, log_likelihood
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.tasks.sinusoid import SinusoidPrior


class ChainsPosterior(NamedTuple):
    particles: Particles
    divergent: Float[Array, ""]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class NUTS(ParticlePredictor[ChainsPosterior]):
    """The No-U-Turn sampler (Hoffman and Gelman, 2014): many short chains, from importance-resampled prior draws.

    The posterior over b has several modes and a chain stays in the one where it starts, so the starts must already
    weight the modes correctly. Chains move in coordinates where the prior is a standard normal. A known parameter is
    clamped: its coordinate no longer reaches the likelihood. Chains this short can't adapt their step size, so the mass
    matrix is a bound on the posterior's curvature.

    Args:
        prior: The sinusoids' prior, such as `sinusoids().test`.
        chains: The number of chains.
        warmup, draws: The steps of each chain that are discarded, and those that are kept.
        candidates: The number of prior draws from which the starts are resampled.
        max_tree_depth: A step takes at most 2 ** max_tree_depth leapfrog steps.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family = inp.sinusoids()
        >>> nuts = inp.NUTS(family.test, chains=4, draws=2, candidates=64)
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(family.layout.schema)
        >>> jax.eval_shape(nuts.condition, context, knowledge, jax.random.key(0)).particles.parameters.shape
        (8, 3)
    """

    prior: SinusoidPrior
    _: dataclasses.KW_ONLY
    chains: int = dataclasses.field(default=64, metadata={"static": True})
    warmup: int = dataclasses.field(default=8, metadata={"static": True})
    draws: int = dataclasses.field(default=8, metadata={"static": True})
    candidates: int = dataclasses.field(default=32768, metadata={"static": True})
    max_tree_depth: int = dataclasses.field(default=4, metadata={"static": True})

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> ChainsPosterior:
        context = context.checked(1, 1)

        def parameters(z: Float[Array, " 3"]) -> Float[Array, " 3"]:
            free = self.prior.quantiles(jnp.clip(ndtr(z), 1e-7, 1 - 1e-7))
            return jnp.where(knowledge.present, knowledge.visible(), free)

        def log_likelihood_at(z: Float[Array, " 3"]) -> Float[Array, ""]:
            return log_likelihood(parameters(z), context, self.prior.noise)

        start, advance = hmc(potential_fn=lambda z: 0.5 * (z**2).sum() - log_likelihood_at(z), algo="NUTS")

        def step(state: HMCState, _: None) -> tuple[HMCState, tuple[Array, Array]]:
            state = advance(state)
            return state, (state.z, state.diverging)

        def chain(z: Float[Array, " 3"], chain_key: PRNGKeyArray) -> tuple[Array, Array]:
            state = start(
                z,
                0,
                step_size=0.7,
                inverse_mass_matrix=1 / self._curvature(context, knowledge),
                adapt_step_size=False,
                adapt_mass_matrix=False,
                max_tree_depth=self.max_tree_depth,
                rng_key=chain_key,
            )
            _, (path, diverged) = jax.lax.scan(step, state, length=self.warmup + self.draws)
            return path[self.warmup :], diverged[self.warmup :]

        candidate_key, offset_key, chains_key = jax.random.split(key, 3)
        candidates = jax.random.normal(candidate_key, (self.candidates, 3))
        # Systematic resampling in order of b gives each mode its share of the chains, to within one.
        spread = (jnp.arange(self.candidates) + 0.5) / self.candidates
        candidates = candidates.at[:, 1].set(ndtri(spread))
        levels = (jnp.arange(self.chains) + jax.random.uniform(offset_key)) / self.chains
        weights = jax.nn.softmax(jax.vmap(log_likelihood_at)(candidates))
        picks = jnp.searchsorted(jnp.cumsum(weights)[:-1], levels)

        path, diverged = jax.vmap(chain)(candidates[picks], jax.random.split(chains_key, self.chains))
        draws = jax.vmap(parameters)(path.reshape(-1, 3))
        return ChainsPosterior(Particles(draws, jnp.zeros(len(draws)), self.prior.noise), diverged.mean())

    def log_joint(self, posterior: ChainsPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """The mean likelihood over draws. It is too low when the targets say far more than the context."""
        draws = posterior.particles.parameters
        targets = targets.checked(1, 1)
        each = jax.vmap(lambda draw: log_likelihood(draw, targets, self.prior.noise))(draws)
        return jax.nn.logsumexp(each) - math.log(len(draws))

    def diagnostics(self, posterior: ChainsPosterior) -> dict[str, Float[Array, ""]]:
        return {"divergences": posterior.divergent}

    def _curvature(self, context: Points, knowledge: Knowledge) -> Float[Array, " 3"]:
        """The Gauss–Newton diagonal at its largest: at the prior's centre, and with |cos(bx)| = 1."""
        slopes = jnp.diagonal(jax.jacfwd(lambda z: self.prior.quantiles(ndtr(z)))(jnp.zeros(3)))
        leverage = jnp.stack([(context.x**2).sum(), (context.x**2).sum(), context.mask.sum()])
        return 1 + jnp.where(knowledge.present, 0.0, slopes**2 * leverage / self.prior.noise**2)
