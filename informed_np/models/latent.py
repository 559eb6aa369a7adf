"""The informed neural process of Kobalczyk and van der Schaar (ICLR 2025), and the plain neural process."""

import math
from typing import ClassVar, NamedTuple

import chex
import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.choices import Aggregator, Pooling
from informed_np.core.episode import Episode, Layout, Points
from informed_np.core.errors import check_choice
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw
from informed_np.models.learner import Learner
from informed_np.nn.aggregators import AGGREGATORS
from informed_np.nn.mlp import MLP, gelu, linear
from informed_np.nn.set_encoders import PointEncoder, knowledge_encoder


class LatentPosterior(NamedTuple):
    """q(z | context, knowledge), fixed draws from it, and what it was conditioned on."""

    mean: Float[Array, " width"]
    var: Float[Array, " width"]
    draws: Float[Array, "draws width"]
    context: Points
    code: Float[Array, " width"]


class LatentNP(Learner[LatentPosterior]):
    """p(y | x, C, K) = ∫ p(y | x, z) q(z | r_C, k) dz, with a Gaussian latent z (Kobalczyk and van der Schaar, 2025).

    Args:
        layout: The tasks' knowledge fields and numbers of x and y columns.
        rngs: For the initial weights.
        informed: With False there is no knowledge encoder and k = 0: the plain neural process.
        width: The size of z and of the hidden layers.
        aggregator: How r_C and k are merged: "sum", "concat" or "film".
        pooling: How the context's points are pooled into r_C: "mean", "sum" or "attention".
        latent_floor, noise_floor: The standard deviations of z and y are floor + (1 − floor) · softplus. The defaults
            are the authors'. Lower `noise_floor` for data with less noise than that.
        draws: The number of samples of z in a prediction.
        kl_weight: The factor on the loss's KL term. The authors' runs on the weather have 25.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.LatentNP(layout, nnx.Rngs(key), width=4, draws=2)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    reconstructs_context: ClassVar[bool] = True

    def __init__(
        self,
        layout: Layout,
        rngs: nnx.Rngs,
        *,
        informed: bool = True,
        width: int = 128,
        aggregator: Aggregator = "sum",
        pooling: Pooling = "mean",
        latent_floor: float = 0.01,
        noise_floor: float = 0.1,
        draws: int = 128,
        kl_weight: float = 1.0,
    ) -> None:
        check_choice("aggregator", aggregator, AGGREGATORS)
        self.layout, self.width, self.draws = layout, width, draws
        self.latent_floor, self.noise_floor, self.kl_weight = latent_floor, noise_floor, kl_weight
        self.point_encoder = PointEncoder(layout, width, pooling, rngs)
        self.aggregator = AGGREGATORS[aggregator](width, 2 * width, rngs)
        # The decoder's first layer on [x, z], as two projections, so that z's is not repeated for each x.
        self.decode_x = linear(layout.inputs, width, rngs, gain=2.0)
        # Spread the units' kinks across x. If all start at x = 0, oscillations take many times longer to learn.
        self.decode_x.bias = nnx.Param(jnp.linspace(-4.0, 4.0, width))
        self.decode_z = linear(width, width, rngs, gain=0.5, bias=False)
        self.decoder = MLP([width, width, width, 2 * layout.outputs], rngs)
        self.knowledge_encoder = knowledge_encoder(layout.schema, width, width, rngs) if informed else None

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> LatentPosterior:
        context = context.checked(self.layout.inputs, self.layout.outputs)
        code = self._encode(knowledge)
        (mean,), (var,) = self._latents(context, jnp.ones((1, len(context.x)), bool), code)
        return LatentPosterior(mean, var, _draw(key, mean, var, self.draws), context, code)

    def marginals(self, posterior: LatentPosterior, x: Float[Array, "targets inputs"]) -> Marginals:
        features = self.target_features(posterior.context, posterior.code, x)
        means, variances = jax.vmap(self._decode, (0, None), -1)(posterior.draws, features)
        return Marginals.of(means, variances)

    def sample(self, posterior: LatentPosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        features = self.target_features(posterior.context, posterior.code, x)
        return self._decode(_draw(key, posterior.mean, posterior.var, 1)[0], features)

    def log_joint(self, posterior: LatentPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """Defensive importance sampling: half the draws condition on the targets, and the rest bound the weights."""
        targets = targets.checked(self.layout.inputs, self.layout.outputs)
        points = posterior.context.join(targets)
        (mean,), (var,) = self._latents(points, jnp.ones((1, len(points.x)), bool), posterior.code)
        features = self.target_features(posterior.context, posterior.code, targets.x)

        def log_weight(z: Float[Array, " width"]) -> Float[Array, ""]:
            before, after = gaussian.log_pdf(z, posterior.mean, posterior.var), gaussian.log_pdf(z, mean, var)
            return self._log_likelihood(z, features, targets) + jax.nn.log_sigmoid((before - after).sum())

        half = max(self.draws // 8, 1)
        draws = jnp.concatenate([posterior.draws[:half], _draw(jax.random.fold_in(key, 1), mean, var, half)])
        return jax.nn.logsumexp(jax.vmap(log_weight)(draws)) - math.log(half)

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """−ELBO per point: E_q(z|T,k) log p(y_T | z) − KL(q(z|T,k) ‖ q(z|C,k)), where T includes C."""
        points = episode.context.join(episode.targets).checked(self.layout.inputs, self.layout.outputs)
        n = len(episode.context.x)
        in_context = jnp.arange(len(points.x)) < n
        subsets = jnp.stack([jnp.ones_like(in_context), in_context])
        code = self._encode(episode.knowledge)
        means, variances = self._latents(points, subsets, code)
        z = _draw(key, means[0], variances[0], 1)[0]
        divergence = gaussian.kl(means[0], variances[0], means[1], variances[1]).sum()
        scored = points if self.reconstructs_context else points[n:]
        log_likelihood = self._log_likelihood(z, self.target_features(points[:n], code, scored.x), scored)
        return (self.kl_weight * divergence - log_likelihood) / jnp.maximum(scored.mask.sum(), 1)

    def target_features(
        self, context: Points, code: Float[Array, " width"], x: Float[Array, "targets inputs"]
    ) -> Float[Array, "targets width"]:
        """What the decoder is given besides z."""
        chex.assert_shape(x, (None, self.layout.inputs))
        return self.decode_x(x)

    def _encode(self, knowledge: Knowledge) -> Float[Array, " width"]:
        return jnp.zeros(self.width) if self.knowledge_encoder is None else self.knowledge_encoder(knowledge)

    def _latents(
        self, points: Points, subsets: Bool[Array, "sets points"], code: Float[Array, " width"]
    ) -> tuple[Float[Array, "sets width"], Float[Array, "sets width"]]:
        merged = jax.vmap(lambda r: self.aggregator(r, code))(self.point_encoder(points, subsets))
        mean, raw = jnp.split(merged, 2, axis=1)
        return mean, gaussian.floored_variance(raw, self.latent_floor)

    def _decode(self, z: Float[Array, " width"], features: Float[Array, "targets width"]) -> Draw:
        mean, raw = jnp.split(self.decoder(gelu(features + self.decode_z(z)[None])), 2, axis=1)
        return Draw(mean, gaussian.floored_variance(raw, self.noise_floor))

    def _log_likelihood(self, z: Float[Array, " width"], features: Array, points: Points) -> Float[Array, ""]:
        return gaussian.log_pdf(points.y, *self._decode(z, features)).sum(where=points.mask)


def _draw(key: PRNGKeyArray, mean: Array, var: Array, count: int) -> Float[Array, "count width"]:
    return mean[None] + jnp.sqrt(var)[None] * jax.random.normal(key, (count, len(mean)))
