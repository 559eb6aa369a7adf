"""Bayes' rule for the empirical prior, one reading at a time, on features and priors that the host has prepared.

Two square-root Kalman filters run in step (Potter's form, which float32 can bear). The first is over the rest, which
all components share. It whitens each reading for the second, over each component's few scores.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.gaussian import LOG_2PI
from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import full_precision
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor
from informed_np.models.empirical.regressions import SCALES

Encoded = Float[Array, "points features_and_outputs"]  # The features of x, then the log of each output's noise.


class Gaussians(NamedTuple):
    """Weights w ~ N(mean, root · rootᵀ). Either the mean or the whole Gaussian has several copies, on the last axis."""

    mean: Float[Array, "weights copies"]
    root: Float[Array, "weights weights _copies"]

    def given(
        self, row: Float[Array, " weights"], value: Float[Array, " _values"], noise: Float[Array, " _noises"]
    ) -> tuple["Gaussians", Float[Array, " copies"], Float[Array, " _variances"]]:
        """After value = row · w + noise. Also the innovation, and its variance."""
        spread = (row[:, None, None] * self.root).sum(axis=0)
        variance = (spread**2).sum(axis=0) + noise
        gain = (self.root * spread[None]).sum(axis=1) / variance[None]
        innovation = value - (row[:, None] * self.mean).sum(axis=0)
        shrunk = spread / (1 + jnp.sqrt(noise / variance))[None]
        updated = Gaussians(self.mean + gain * innovation[None], self.root - gain[:, None] * shrunk[None])
        return updated, innovation, variance


class Posterior(NamedTuple):
    """The rest's mean is linear in the scores, so it has a column for each score, and last one for the readings.

    `squares` and `log_det` are the evidence's terms at the scale 1, over so many `readings`.
    """

    rest: Gaussians
    scores: Gaussians
    noises: Float[Array, " components"]
    log_prior: Float[Array, "scales components"]
    squares: Float[Array, " components"]
    log_det: Float[Array, " components"]
    readings: Float[Array, ""]

    def log_joint(self) -> Float[Array, "scales components"]:
        scales = SCALES.astype(np.float32)[:, None]
        fit = self.squares[None] / scales + self.log_det[None] + self.readings * (np.log(scales) + LOG_2PI)
        return self.log_prior - fit / 2


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class EmpiricalPredictor(Predictor[Posterior]):
    """The principal curves' `loadings`, the `mean` and the root of the `rest` are weights of x's features.

    The knowledge is one field: a prior, as `EmpiricalPrior` packs it. `uninformed` stands in where it is absent.
    """

    loadings: Float[Array, "outputs features scores"]
    mean: Float[Array, "outputs features"]
    rest: Float[Array, "outputs features others"]
    uninformed: Float[Array, " packed"]

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        scores, others = self.loadings.shape[2], self.rest.shape[2]
        packed = jnp.where(knowledge.present.any(), knowledge.values, self.uninformed)
        table = packed.reshape(len(SCALES) + 1 + scores * (1 + scores), -1)
        log_prior, (noises,), means, roots = jnp.split(table, np.cumsum([len(SCALES), 1, scores]))
        rest = Gaussians(jnp.zeros((others, scores + 1)), jnp.eye(others)[..., None])
        prior = Gaussians(means, roots.reshape(scores, scores, -1))
        return self._given(Posterior(rest, prior, noises, log_prior, 0 * noises, 0 * noises, jnp.zeros(())), context)

    def marginals(self, posterior: Posterior, x: Encoded) -> Marginals:
        loadings, offset, rest, noise = self._at(posterior, x)
        with full_precision():
            means = offset[..., None] + loadings @ posterior.scores.mean
            spread = (jnp.tensordot(loadings, posterior.scores.root, 1) ** 2).sum(axis=2)
        noises = posterior.noises[None, None]
        function_var = spread + (rest**2).sum(axis=2)[..., None] * noises

        def at_scales(variance: Array) -> Array:
            return jnp.concatenate([float(scale) * variance for scale in SCALES], axis=2)

        variances = at_scales(noise[..., None] * noises), at_scales(function_var)
        return Marginals.of(jnp.tile(means, len(SCALES)), *variances, posterior.log_joint().ravel())

    def sample(self, posterior: Posterior, x: Encoded, key: PRNGKeyArray) -> Draw:
        choice_key, scores_key, rest_key = jax.random.split(key, 3)
        index, component = jnp.divmod(
            jax.random.categorical(choice_key, posterior.log_joint().ravel()), len(posterior.noises)
        )
        scale = jnp.asarray(SCALES, jnp.float32)[index]
        noise_scale = scale * posterior.noises[component]
        loadings, offset, rest, noise = self._at(posterior, x)
        mean, root = (part[..., component] for part in posterior.scores)
        with full_precision():
            scores = mean + jnp.sqrt(scale) * root @ jax.random.normal(scores_key, mean.shape)
            others = jnp.sqrt(noise_scale) * jax.random.normal(rest_key, rest.shape[2:])
            return Draw(offset + loadings @ scores + rest @ others, noise_scale * noise)

    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        return self.log_evidence(self._given(posterior, targets)) - self.log_evidence(posterior)

    def log_evidence(self, posterior: Posterior) -> Float[Array, ""]:
        return jax.nn.logsumexp(posterior.log_joint())

    def _rows(self, x: Encoded) -> tuple[Array, Array, Array, Array]:
        """For each point and output: the loadings, the mean, the rest's root and the noise's variance."""
        features, log_noise = jnp.split(x, [self.mean.shape[1]], axis=1)
        with full_precision():
            parts = [jnp.einsum("pf,of...->po...", features, part) for part in (self.loadings, self.mean, self.rest)]
        return parts[0], parts[1], parts[2], jnp.exp(2 * log_noise)

    def _at(self, posterior: Posterior, x: Encoded) -> tuple[Array, Array, Array, Array]:
        """`_rows`, after what the readings have shown of the rest."""
        loadings, mean, rest, noise = self._rows(x)
        with full_precision():
            shown = rest @ posterior.rest.mean
            return loadings - shown[..., :-1], mean + shown[..., -1], rest @ posterior.rest.root[..., 0], noise

    def _given(self, posterior: Posterior, points: Points) -> Posterior:
        points = points.checked(sum(self.mean.shape), len(self.mean))
        loadings, mean, rest, noise = self._rows(points.x)
        seen: Bool[Array, " readings"] = points.mask.ravel()
        columns = jnp.concatenate([loadings, (points.y - mean)[..., None]], axis=2).reshape(len(seen), -1)
        columns, rest = columns * seen[:, None], rest.reshape(len(seen), -1) * seen[:, None]

        def absorb(i: Int[Array, ""], state: Posterior) -> Posterior:
            others, innovations, variance = state.rest.given(rest[i], columns[i], noise.ravel()[i, None])
            scores, error, total = state.scores.given(innovations[:-1], innovations[-1:], variance * state.noises)
            squares, log_det = state.squares + error**2 / total, state.log_det + seen[i] * jnp.log(total)
            return state._replace(rest=others, scores=scores, squares=squares, log_det=log_det)

        # Most contexts are far shorter than their padding.
        last = jnp.where(seen, jnp.arange(len(seen)) + 1, 0).max()
        return jax.lax.fori_loop(0, last, absorb, posterior)._replace(readings=posterior.readings + seen.sum())
