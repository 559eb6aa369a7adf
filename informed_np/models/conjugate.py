"""The conjugate INP: a network turns knowledge into a prior, and the data enter by Bayes' rule, exactly.

    component m, with probability π_m(K)
    y(x) = φ(x) (μ_m(K) + L_m(K) ε) + s_m(K) h(x) (g(x) + σ η),    ε ~ N(0, I),  g ~ GP(0, k),  η ~ N(0, 1)

K is the knowledge, φ the Fourier features, s the component's scale, h the heteroscedastic scale and k the residual's
kernel. With one component and no knowledge this is ALPaCA (Harrison, Sharma and Pavone, 2018).
"""

from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core import linear_gaussian
from informed_np.core.episode import Episode, Layout, Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import full_precision
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw
from informed_np.models.learner import Learner
from informed_np.nn.fourier_features import FourierFeatures
from informed_np.nn.mixture_prior import MixturePrior, PriorNetwork
from informed_np.nn.residuals import DenseResidual, OrnsteinUhlenbeckResidual, Residual, WhiteResidual

Shift = Float[Array, "inputs frequencies"] | None  # What the knowledge adds to the Fourier features' frequencies.


class ConjugatePosterior(NamedTuple):
    prior: MixturePrior
    factor: linear_gaussian.Factor
    log_joint: Float[Array, " components"]  # log p(component, context | K)
    residuals: tuple[Any, ...]
    context: Points
    shift: Shift = None


class ConjugateNP(Learner[ConjugatePosterior]):
    """A mixture of Bayesian linear regressions on learned features, whose prior a network computes from knowledge K.

        y(x) = φ(x) (μ_m(K) + L_m(K) ε) + s_m(K) h(x) (g(x) + σ η),    m ~ π(K),  ε ~ N(0, I),  η ~ N(0, 1)

    Its evidence, joint density and sampled curves are exact, for any context size.

    Args:
        layout: The tasks' knowledge fields and numbers of x and y columns.
        rngs: For the initial weights.
        components, rank, features: The number of mixture components, the size of ε and the size of φ.
        rough: Include the Ornstein–Uhlenbeck residual g, which real series need. It costs linear time for one x column,
            and cubic for several.
        uneven: Learn the heteroscedastic scale h, for data whose scatter changes with x. Otherwise h = 1.
        heavy_tails: Use each component at four scales. With few tasks, this overfits less than more components do.
        width, code: The hidden width of the knowledge network, and the size of its bottleneck.
        waves, bandwidth: The number of frequencies in φ's Fourier features, and the highest at the start.
        feature_width: The hidden width of φ's MLP. 0 leaves it out.
        informed_waves: Let the knowledge move those frequencies, linearly. A known pace then carries beyond training's.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.ConjugateNP(layout, nnx.Rngs(key), components=2, rank=1, features=2, width=4)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    def __init__(
        self,
        layout: Layout,
        rngs: nnx.Rngs,
        *,
        components: int = 32,
        rank: int = 3,
        features: int = 16,
        rough: bool = False,
        uneven: bool = False,
        heavy_tails: bool = False,
        width: int = 64,
        code: int = 8,
        waves: int = 12,
        bandwidth: float = 8.0,
        feature_width: int = 32,
        informed_waves: bool = False,
    ) -> None:
        self.layout, self.uneven, self.heavy_tails = layout, uneven, heavy_tails
        size = features + 1 if uneven else features  # The last one gives h.
        self.features = FourierFeatures(layout.inputs, layout.outputs, size, waves, bandwidth, feature_width, rngs)
        self.prior = PriorNetwork(layout.schema, components, rank, features, width, code, rngs)
        kind = OrnsteinUhlenbeckResidual if layout.inputs == 1 else DenseResidual
        self.residuals: nnx.List[Residual] = nnx.List(
            [kind(-1.5, layout.inputs) if rough else WhiteResidual(-1.0) for _ in range(layout.outputs)]
        )
        # Far from zero at the start, so that some frequency already follows each field.
        sizes, start = (self.prior.linear_shift.in_features, layout.inputs * waves), nnx.initializers.normal(0.5)
        self.wave_shift = nnx.Linear(*sizes, use_bias=False, kernel_init=start, rngs=rngs) if informed_waves else None

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> ConjugatePosterior:
        with full_precision():
            prior, shift = self.prior(knowledge), None
            if self.wave_shift is not None:
                shift = self.wave_shift(self.prior.inputs(knowledge)).reshape(self.layout.inputs, -1)
            return self._condition(prior.with_heavy_tails() if self.heavy_tails else prior, context, shift)

    def marginals(self, posterior: ConjugatePosterior, x: Float[Array, "targets inputs"]) -> Marginals:
        with full_precision():
            means, loadings, residual_var, local_scale = self._predict(posterior, x)
        scales = (posterior.prior.scales[None, None] * local_scale[..., None]) ** 2
        function_var = (loadings**2).sum(axis=0) + scales * residual_var[..., None]
        return Marginals.of(means, scales * self._noise_var()[None, :, None], function_var, posterior.log_joint)

    def sample(self, posterior: ConjugatePosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        component_key, weights_key, residual_key = jax.random.split(key, 3)
        chosen = jax.random.categorical(component_key, posterior.log_joint)
        prior, factor = jax.tree.map(lambda a: a[..., chosen, None], (posterior.prior, posterior.factor))
        with full_precision():
            means, loadings, _, local_scale = self._predict(posterior._replace(prior=prior, factor=factor), x)
            residual = self._draw_residual(posterior.context, x, residual_key)
        smooth = means + (loadings * jax.random.normal(weights_key, (len(loadings), 1, 1, 1))).sum(axis=0)
        scale = prior.scales[0] * local_scale
        return Draw(smooth[..., 0] + scale * residual, scale**2 * self._noise_var()[None])

    def log_joint(self, posterior: ConjugatePosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        with full_precision():
            joined = self._condition(posterior.prior, posterior.context.join(targets), posterior.shift)
        return self.log_evidence(joined) - self.log_evidence(posterior)

    def log_evidence(self, posterior: ConjugatePosterior) -> Float[Array, ""]:
        return jax.nn.logsumexp(posterior.log_joint)

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """Minus the log evidence of all the points. By the chain rule it trains every smaller context at once."""
        points = episode.context.join(episode.targets)
        return -self.log_evidence(self.condition(points, episode.knowledge, key)) / jnp.maximum(points.mask.sum(), 1)

    def basis(
        self, x: Float[Array, "points inputs"], shift: Shift = None
    ) -> tuple[Float[Array, "points outputs features"], Float[Array, "points outputs"]]:
        """φ and h. h is bounded, or it would fall to zero wherever the training tasks happen to agree."""
        features = self.features(x, shift)
        if not self.uneven:
            return features, jnp.ones(features.shape[:2])
        return features[..., :-1], jnp.exp(2.5 * jnp.tanh(0.2 * features[..., -1]))

    def _condition(self, prior: MixturePrior, points: Points, shift: Shift) -> ConjugatePosterior:
        points = points.checked(self.layout.inputs, self.layout.outputs)
        features, local_scale = self.basis(points.x, shift)
        columns = jnp.concatenate([features, points.y[..., None]], axis=-1) / local_scale[..., None]
        outputs = [r.whiten(points.x, columns[:, o], points.mask[:, o]) for o, r in enumerate(self.residuals)]
        rows = jnp.concatenate([output.columns for output in outputs])
        factor = linear_gaussian.factorise(lambda block: _per_component(prior, block), rows, prior.scales)
        log_det = sum(output.log_det for output in outputs) + 2 * jnp.log(local_scale).sum(where=points.mask)
        log_joint = prior.log_mixture + factor.log_evidence(points.mask.sum()) - log_det / 2
        return ConjugatePosterior(prior, factor, log_joint, tuple(output.state for output in outputs), points, shift)

    def _predict(self, posterior: ConjugatePosterior, x: Float[Array, "targets inputs"]) -> tuple[Array, ...]:
        """Each component's mean and loadings on ε, g's variance before scaling, and h."""
        chex.assert_shape(x, (None, self.layout.inputs))
        moments = [r.predict(state, x) for r, state in zip(self.residuals, posterior.residuals, strict=True)]
        residual_mean, residual_var = (jnp.stack(part, axis=1) for part in zip(*moments, strict=True))
        features, local_scale = self.basis(x, posterior.shift)
        rows = jnp.pad(features, ((0, 0), (0, 0), (0, 1))) - local_scale[..., None] * residual_mean
        columns = _per_component(posterior.prior, rows.reshape(-1, rows.shape[-1]))
        means, loadings = linear_gaussian.project(posterior.factor, columns)
        shape = (*residual_var.shape, means.shape[-1])
        return means.reshape(shape), loadings.reshape(len(loadings), *shape), residual_var, local_scale

    def _draw_residual(self, context: Points, x: Array, key: PRNGKeyArray) -> Float[Array, "targets outputs"]:
        """A draw of g's deviation from its posterior mean, by Matheron's rule."""
        draws = []
        n = len(context.x)
        for output, residual in enumerate(self.residuals):
            path_key, noise_key = jax.random.split(jax.random.fold_in(key, output))
            path = residual.draw(jnp.concatenate([context.x, x]), path_key)
            observed = path[:n] + jnp.sqrt(residual.noise_var()) * jax.random.normal(noise_key, (n,))
            state = residual.whiten(context.x, observed[:, None], context.mask[:, output]).state
            draws.append(path[n:] - residual.predict(state, x)[0][:, 0])
        return jnp.stack(draws, axis=1)

    def _noise_var(self) -> Float[Array, " outputs"]:
        return jnp.stack([residual.noise_var() for residual in self.residuals])


def _per_component(prior: MixturePrior, rows: Float[Array, "rows width"]) -> linear_gaussian.Columns:
    """Rows [φ, y] become [φ L, φ μ − y] for each component."""
    columns = jnp.einsum("nd,cdm->cnm", rows[:, :-1], prior.weights)
    is_mean = jnp.arange(len(columns)) == len(columns) - 1
    return columns - is_mean[:, None, None] * rows[None, :, -1:]
