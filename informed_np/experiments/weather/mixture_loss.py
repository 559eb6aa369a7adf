"""Training an ensemble as one mixture, so that its members specialise in kinds of day."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Episode
from informed_np.models.ensemble import Ensemble

_MEMBER_SHARE = 0.15


def mixture_loss(ensemble: Ensemble, episodes: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
    """Minus the whole mixture's log evidence a point, on episodes of shape [batch, 1].

    A share of each member's separate loss stays in, or an early winner would starve the others.
    """

    def one(episode: Episode) -> Float[Array, ""]:
        points = episode.context.join(episode.targets)
        log_joint = ensemble.condition(points, episode.knowledge, key).log_joint
        blend = (1 - _MEMBER_SHARE) * jax.nn.logsumexp(log_joint) + _MEMBER_SHARE * log_joint.mean()
        return -blend / jnp.maximum(points.mask.sum(), 1)

    return jax.vmap(one)(episodes[:, 0]).mean()
