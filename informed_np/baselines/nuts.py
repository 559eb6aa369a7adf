"""`nuts`: the sinusoids' posterior by NumPyro's No-U-Turn sampler, compiled and batched over tasks."""

import dataclasses
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtr, ndtri
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro.infer.hmc import HMCState, hmc

from informed_np.baselines.particles import Particles, log_likelihood
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor
from informed_np.tasks.sinusoid import SinusoidPrior


class ChainsPosterior(NamedTuple):
    particles: Particles
    divergent: Float[Array, ""]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class NUTS(Predictor[ChainsPosterior]):
    """Many short chains, started from importance-resampled prior draws.

    The posterior over b has several modes and a chain stays in the one where it starts, so the starts
    must already weigh the modes rightly. Chains move in coordinates where the prior is a standard
    normal. A known parameter is clamped: its coordinate no longer reaches the likelihood.
    Chains this short can't adapt their steps, so the mass matrix is a bound on the posterior's curvature.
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

        def fit(z: Float[Array, " 3"]) -> Float[Array, ""]:
            return log_likelihood(parameters(z), context, self.prior.noise)

        start, advance = hmc(potential_fn=lambda z: 0.5 * (z**2).sum() - fit(z), algo="NUTS")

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
        picks = jnp.searchsorted(jnp.cumsum(jax.nn.softmax(jax.vmap(fit)(candidates)))[:-1], levels)

        path, diverged = jax.vmap(chain)(candidates[picks], jax.random.split(chains_key, self.chains))
        draws = jax.vmap(parameters)(path.reshape(-1, 3))
        return ChainsPosterior(Particles(draws, jnp.zeros(len(draws)), self.prior.noise), diverged.mean())

    def marginals(self, posterior: ChainsPosterior, x: Float[Array, "targets 1"]) -> Marginals:
        return posterior.particles.marginals(x)

    def sample(self, posterior: ChainsPosterior, x: Float[Array, "targets 1"], key: PRNGKeyArray) -> Draw:
        return posterior.particles.sample(x, key)

    def log_joint(self, posterior: ChainsPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """The mean likelihood over draws. It is too low when the targets say far more than the context."""
        draws, targets = posterior.particles.parameters, targets.checked(1, 1)
        each = jax.vmap(lambda draw: log_likelihood(draw, targets, self.prior.noise))(draws)
        return jax.nn.logsumexp(each) - math.log(len(draws))

    def diagnostics(self, posterior: ChainsPosterior) -> dict[str, Float[Array, ""]]:
        return {"divergences": posterior.divergent}

    def _curvature(self, context: Points, knowledge: Knowledge) -> Float[Array, " 3"]:
        """The Gauss–Newton diagonal at its largest: at the prior's centre, and with |cos(bx)| = 1."""
        slopes = jnp.diagonal(jax.jacfwd(lambda z: self.prior.quantiles(ndtr(z)))(jnp.zeros(3)))
        leverage = jnp.stack([(context.x**2).sum(), (context.x**2).sum(), context.mask.sum()])
        return 1 + jnp.where(knowledge.present, 0.0, slopes**2 * leverage / self.prior.noise**2)
