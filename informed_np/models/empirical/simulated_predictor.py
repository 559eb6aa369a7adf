"""Bayes' rule for a simulator's prior, in which a known field is an exact reading of one score."""

import dataclasses
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import full_precision
from informed_np.models.empirical.encoding import Encoder
from informed_np.models.empirical.knowledge.prior_map import Priors, root
from informed_np.models.empirical.predictor import EmpiricalPredictor, Encoded, Posterior

# The last components are wide, for readings that no draw is like: factors on the curves' variance and on the noise.
SPARE = [(size, noise) for size in (1, 4) for noise in (1, 3, 10, 30)]
_EXACT, _SILENT = 1e-5, 1e8  # The variance of a known field's normal score, and of an unknown one's.


def spare_share(count: int, log_weights: Float[np.ndarray, "tasks components"]) -> Float[np.ndarray, " tasks"]:
    """Of a mixture that holds the prior's `count` components once or more."""
    return np.exp(log_weights).reshape(len(log_weights), -1, count)[..., -len(SPARE) :].sum(axis=(1, 2))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SimulatedPredictor(EmpiricalPredictor):
    """The filter runs only over the scores that can be read: the curve's, and those that `fields` picks out.

    In each component, all the prior's scores are offsets + gains · those + unread · ε. `picks` finds those among all.
    The knowledge starts with the fields' values, and then whether each is known.
    """

    noise_curves: Float[Array, "outputs features components"]
    fields: Float[Array, "fields scores"]
    picks: Float[Array, "scores all"]
    offsets: Float[Array, "components all"]
    gains: Float[Array, "components all scores"]
    unread: Float[Array, "components all unread"]

    @classmethod
    def of(
        cls, encoder: Encoder, tiles: Priors, noises: np.ndarray, curves: np.ndarray, fields: Int[np.ndarray, " fields"]
    ) -> Self:
        """`noises` are each component's factor on the noise's variance, and `curves` how its log varies along x."""
        identity = np.eye(encoder.loadings.shape[2])
        is_read = encoder.loadings.any(axis=(0, 1)) | identity[fields].any(axis=0)
        picks, others, roots = identity[is_read], identity[~is_read], tiles.roots.astype(float)
        means, covariances = tiles.means @ picks.T, roots @ roots.mT
        own = picks @ covariances @ picks.T + 1e-9 * np.eye(len(picks))
        gains = np.linalg.solve(own, picks @ covariances).mT
        left = others @ (covariances - gains @ own @ gains.mT) @ others.T + 1e-7 * np.eye(len(others))
        packed = np.c_[np.log(tiles.weights), noises * tiles.noises, means, root(own).reshape(len(own), -1)].T.ravel()
        offsets = tiles.means - (gains @ means[..., None])[..., 0]
        parts = encoder.loadings @ picks.T, encoder.mean, encoder.rest, packed, curves, identity[fields] @ picks.T
        rebuilding = picks, offsets, gains, others.T @ root(left)
        return cls(*jax.device_put([np.asarray(part, np.float32) for part in (*parts, *rebuilding)]))

    def curves(self, posterior: Posterior, x: Encoded, key: PRNGKeyArray) -> GaussianCurves:
        """Its components must share the shape of their noise, so each gets the posterior's average."""
        curves, weights = super().curves(posterior, x, key), jax.nn.softmax(posterior.log_joint[0])
        with full_precision():
            return curves._replace(
                roots=jnp.concatenate([self.gains @ curves.roots, self.unread], axis=2),
                loadings=jnp.tensordot(curves.loadings, self.picks, 1),
                noise_var=curves.noise_var * jnp.tensordot(self._louder(x), weights, 1),
                scores=self.offsets + jnp.einsum("cas,sc->ca", self.gains, posterior.means[:, 0]),
            )

    def _prior(self, knowledge: Knowledge) -> Posterior:
        prior, count = self._unpacked(self.uninformed, 1), len(self.fields)
        if not count:
            return prior
        is_known = (knowledge.values[count : 2 * count] > 0) & knowledge.present.any()
        values, no_rest = jnp.where(is_known, knowledge.values[:count], 0), jnp.zeros(self.rest.shape[2])

        def absorb(index: Int[Array, ""], state: Posterior) -> Posterior:
            noise = jnp.where(is_known[index], _EXACT, _SILENT)
            return state.given(self.fields[index], no_rest, values[index], noise, None, 1 / state.noises)

        told = jax.lax.fori_loop(0, count, absorb, prior)
        return told._replace(log_joint=told.log_joint - jax.nn.logsumexp(told.log_joint))

    def _louder(self, x: Encoded) -> Float[Array, "points outputs components"]:
        with full_precision():
            logs = jnp.einsum("pf,ofc->poc", x[:, : self.mean.shape[1]], self.noise_curves)
        return jnp.exp(2 * jnp.clip(logs, -4, 4))
