"""Bayes' rule for the empirical prior, one reading at a time, on features and priors that the host has prepared.

Two square-root Kalman filters run in step (Potter's form, which float32 can bear). The first is over the rest, which
all components share. It whitens each reading for the second, over each component's few scores.

A reading that is an interval moves each component, at each scale, to the mean that it would truly have, and narrows it
by what such a reading tells (assumed density filtering). Only that narrowing of the rest is an average over components.
"""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.episode import Points
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.likelihoods import truncated
from informed_np.core.linalg import full_precision
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor
from informed_np.models.empirical.regressions import SCALES

Encoded = Float[Array, "points features_and_outputs"]  # The features of x, then the log of each output's noise.

_WRITTEN_OUT = 10
_truncated = jax.jit(truncated)  # So that it is traced once, however often the loop around it is batched.


def _dot(first: Array, second: Array) -> Array:
    """Over the first axis. A CPU vectorises only a sum that is written out, and a long one is slow to compile."""
    if len(first) > _WRITTEN_OUT:
        return (first * second).sum(axis=0)
    return functools.reduce(jnp.add, (a * b for a, b in zip(first, second, strict=True)))


class Posterior(NamedTuple):
    """Given the scores a, the rest has the mean `offsets` − `coupling` · a and the root `rest_root`.

    The axes `_scales` and `_components` have a single entry for as long as every reading has been exact.
    """

    coupling: Float[Array, "others scores"]
    offsets: Float[Array, "others _scales _components"]
    rest_root: Float[Array, "others others"]
    means: Float[Array, "scores _scales components"]
    roots: Float[Array, "scores scores components"]
    noises: Float[Array, " components"]
    log_joint: Float[Array, "scales components"]

    @property
    def scales(self) -> Float[np.ndarray, " scales"]:
        return (SCALES if len(self.log_joint) > 1 else np.ones(1)).astype(np.float32)

    def given(
        self,
        loadings: Float[Array, " scores"],
        rest: Float[Array, " others"],
        value: Float[Array, ""],
        noise: Float[Array, ""],
        slack: Float[Array, " 2"] | None,
        louder: Float[Array, " components"] | None = None,
    ) -> "Posterior":
        """After value = loadings · scores + rest · ε + noise, or after that was found within `slack` of the value.

        A component may be `louder` at this reading. That is exact only as far as the rest is small beside the noise.
        """
        rest_spread = (rest[:, None] * self.rest_root).sum(axis=0)
        rest_variance = (rest_spread**2).sum() + noise
        rest_gain = (self.rest_root * rest_spread[None]).sum(axis=1) / rest_variance
        row, variance = loadings - (rest[:, None] * self.coupling).sum(axis=0), rest_variance * self.noises
        variance = variance if louder is None else variance * louder
        spread = _dot(row[:, None, None], self.roots)
        total = _dot(spread, spread) + variance
        gain = _dot(self.roots.swapaxes(0, 1), spread[:, None]) / total[None]
        residual = value - (rest[:, None, None] * self.offsets).sum(axis=0)
        expected = _dot(row[:, None, None], self.means)
        variances = self.scales[:, None] * total[None]

        # `shown` and `rest_shown` are the shares of an exact reading's worth that this one has, for each filter.
        if slack is None:
            move, shown, rest_shown = residual - expected, jnp.ones_like(total), jnp.ones(())
            log_joint, pushed = self.log_joint + gaussian.log_pdf(move, 0.0, variances), residual
        else:
            rates = jax.lax.rsqrt(variances)
            tilted = _truncated((residual - expected) * rates, slack[0] * rates, slack[1] * rates)
            log_joint = self.log_joint + tilted.log_chance + jnp.where(slack.any(), 0, jnp.log(rates))
            weights, move = jnp.exp(log_joint - log_joint.max()) + 1e-20, tilted.mean / rates
            shown = 1 - (weights * tilted.variance).sum(axis=0) / weights.sum(axis=0)
            each = shown * variance / (shown * variance + (1 - shown) * total)
            rest_shown = (weights * each[None]).sum() / weights.sum()
            pushed = expected + move - (1 - rest_shown) * (expected + move * (1 - variance / total)[None])
        shrink = shown / (1 + jnp.sqrt(1 - shown + shown * variance / total))
        rest_shrink = rest_shown / (1 + jnp.sqrt(1 - rest_shown + rest_shown * noise / rest_variance))
        return Posterior(
            self.coupling + rest_shown * jnp.outer(rest_gain, row),
            self.offsets + rest_gain[:, None, None] * pushed[None],
            self.rest_root - rest_shrink * jnp.outer(rest_gain, rest_spread),
            self.means + gain[:, None] * move[None],
            self.roots - gain[:, None] * (spread * shrink[None])[None],
            self.noises,
            log_joint,
        )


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
        return self._given(self._prior(knowledge), context)

    def marginals(self, posterior: Posterior, x: Encoded) -> Marginals:
        loadings, offset, rest, noise = self._at(posterior, x)
        with full_precision():
            means = jnp.tensordot(loadings, posterior.means, 1) + offset
            spread = (jnp.tensordot(loadings, posterior.roots, 1) ** 2).sum(axis=2)
        noises = posterior.noises[None, None]
        function_var = spread + (rest**2).sum(axis=2)[..., None] * noises

        def at_scales(variance: Array) -> Array:
            return jnp.concatenate([float(scale) * variance for scale in posterior.scales], axis=2)

        noises = noises if (louder := self._louder(x)) is None else noises * louder
        variances = at_scales(noise[..., None] * noises), at_scales(function_var)
        means = jnp.broadcast_to(means, means.shape[:2] + posterior.log_joint.shape).reshape(variances[0].shape)
        return Marginals.of(means, *variances, posterior.log_joint.ravel())

    def sample(self, posterior: Posterior, x: Encoded, key: PRNGKeyArray) -> Draw:
        choice_key, scores_key, rest_key = jax.random.split(key, 3)
        index, component = jnp.divmod(
            jax.random.categorical(choice_key, posterior.log_joint.ravel()), len(posterior.noises)
        )
        scale = jnp.asarray(posterior.scales)[index]
        noise_scale = scale * posterior.noises[component]
        offsets, means = (
            part[:, index % part.shape[1], component % part.shape[2]] for part in (posterior.offsets, posterior.means)
        )
        loadings, offset, rest, noise = self._at(posterior._replace(offsets=offsets[:, None, None]), x)
        noise = noise if (louder := self._louder(x)) is None else noise * louder[..., component]
        root = posterior.roots[..., component]
        with full_precision():
            scores = means + jnp.sqrt(scale) * root @ jax.random.normal(scores_key, means.shape)
            others = jnp.sqrt(noise_scale) * jax.random.normal(rest_key, rest.shape[2:])
            return Draw(offset[..., 0, 0] + loadings @ scores + rest @ others, noise_scale * noise)

    def curves(self, posterior: Posterior, x: Encoded, key: PRNGKeyArray) -> GaussianCurves:
        loadings, offset, rest, noise = self._at(posterior, x)
        with full_precision():
            means = jnp.tensordot(loadings, posterior.means, 1) + offset
        means = jnp.broadcast_to(means, means.shape[:2] + posterior.log_joint.shape).reshape(*means.shape[:2], -1)
        roots = jnp.concatenate(
            [float(scale) ** 0.5 * jnp.moveaxis(posterior.roots, 2, 0) for scale in posterior.scales]
        )
        sizes = jnp.sqrt(jnp.outer(posterior.scales, posterior.noises)).ravel()
        return GaussianCurves(
            posterior.log_joint.ravel(), jnp.moveaxis(means, 2, 0), roots, sizes, loadings, rest, noise
        )

    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        return self.log_evidence(self._given(posterior, targets)) - self.log_evidence(posterior)

    def log_evidence(self, posterior: Posterior) -> Float[Array, ""]:
        return jax.nn.logsumexp(posterior.log_joint)

    def _prior(self, knowledge: Knowledge) -> Posterior:
        packed = self.uninformed
        if len(knowledge.values) >= len(packed):
            packed = jnp.where(knowledge.present.any(), knowledge.values[: len(packed)], packed)
        return self._unpacked(packed, len(SCALES))

    def _unpacked(self, packed: Float[Array, " packed"], scales: int) -> Posterior:
        scores, others = self.loadings.shape[2], self.rest.shape[2]
        table = packed.reshape(scales + 1 + scores * (1 + scores), -1)
        log_prior, (noises,), means, roots = jnp.split(table, np.cumsum([scales, 1, scores]))
        rest = jnp.zeros((others, scores)), jnp.zeros((others, 1, 1)), jnp.eye(others)
        return Posterior(*rest, means[:, None], roots.reshape(scores, scores, -1), noises, log_prior)

    def _louder(self, x: Encoded) -> Float[Array, "points outputs components"] | None:
        """Each component's own factor on the noise's variance, if that changes along x."""
        return None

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
            offset = mean[..., None, None] + jnp.tensordot(rest, posterior.offsets, 1)
            return loadings - rest @ posterior.coupling, offset, rest @ posterior.rest_root, noise

    def _given(self, posterior: Posterior, points: Points) -> Posterior:
        points = points.checked(sum(self.mean.shape), len(self.mean))
        loadings, mean, rest, noise = self._rows(points.x)
        seen: Bool[Array, " readings"] = points.mask.ravel()
        louder = self._louder(points.x)
        cells = jax.tree.map(
            lambda a: a.reshape(len(seen), *a.shape[2:]), (loadings, rest, points.y - mean, noise, points.slack, louder)
        )
        # The readings that were seen come first, since most contexts are far shorter than their padding.
        if points.slack is None:
            order = jnp.zeros(len(seen) + 1, int).at[jnp.cumsum(seen) * seen].set(jnp.arange(len(seen)))[1:]
        else:
            # An interval is best judged after the exact readings, and a wide one last.
            order = jnp.argsort(jnp.where(seen, cells[-2].sum(axis=1), jnp.inf))
            offsets, means = (
                jnp.broadcast_to(part, part.shape[:1] + posterior.log_joint.shape)
                for part in (posterior.offsets, posterior.means)
            )
            posterior = posterior._replace(offsets=offsets, means=means)

        def absorb(i: Int[Array, ""], state: Posterior) -> Posterior:
            return state.given(*jax.tree.map(lambda a: a[order[i]], cells))

        return jax.lax.fori_loop(0, seen.sum(), absorb, posterior)
