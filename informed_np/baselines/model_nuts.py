"""Any NumPyro model's posterior for one task, by NUTS with its usual adaptation, as a pure function."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray
from numpyro import distributions, handlers
from numpyro.infer import util
from numpyro.infer.hmc import HMCState, hmc
from numpyro.primitives import Messenger

from informed_np.core.errors import InputError, some

_CANDIDATES = 32  # Draws of the prior, from which each chain's start is resampled.


class Chains(NamedTuple):
    """For each draw: every site's value, each reading's log density, a new reading, and whether the step diverged."""

    sites: dict[str, Array]
    log_prob: Float[Array, "chains draws points"]
    readings: Float[Array, "chains draws points"]
    diverged: Bool[Array, "chains draws"]


class _Context(Messenger):
    """The site y is observed, where it is `seen`."""

    def __init__(self, model: Callable[..., Any], y: Array, seen: Array) -> None:
        self.y, self.seen = y, seen
        super().__init__(model)

    def process_message(self, message: dict[str, Any]) -> None:
        if message["type"] == "sample" and message["name"] == "y":
            message.update(fn=_by_reading(message["fn"]).mask(self.seen), value=self.y, is_observed=True)


def _by_reading(readings: Any) -> Any:
    return readings.base_dist if isinstance(readings, distributions.Independent) else readings


@dataclasses.dataclass(frozen=True, eq=False)
class ModelNUTS:
    """Every task is read at the same `x`. Chains start apart, so that R-hat can tell if they don't mix."""

    model: Callable[..., Any]
    x: Float[np.ndarray, " points"]
    chains: int = 4
    warmup: int = 500
    draws: int = 500

    def check(self, fields: list[str]) -> None:
        trace = self._trace(self.model, jax.random.key(0))
        drawn = {name: site["fn"] for name, site in trace.items() if site["type"] == "sample"}
        if "y" not in drawn or _by_reading(drawn["y"]).event_shape:
            raise InputError("To be held against NUTS, y must be a sample site whose readings are independent.")
        if discrete := [name for name, own in drawn.items() if own.is_discrete and name != "y"]:
            raise InputError(f"NUTS can't sample the discrete site {some(discrete)}. fit_simulator can take it.")
        if derived := [name for name in fields if name not in drawn]:
            raise InputError(f"NUTS can't be told {some(derived)}, which is no sample site. fit_simulator can.")
        if not drawn.keys() - {"y", *fields}:
            raise InputError("With the fields known, the model has no site left for NUTS to sample.")

    def __call__(
        self, y: Float[Array, " points"], seen: Bool[Array, " points"], known: Mapping[str, Array], key: PRNGKeyArray
    ) -> Chains:
        told = handlers.condition(self.model, dict(known))
        model, x = _Context(told, y, seen), (jnp.asarray(self.x),)
        start, advance = hmc(lambda z: util.potential_energy(model, x, {}, z), algo="NUTS")

        def candidate(draw_key: PRNGKeyArray) -> tuple[dict[str, Array], Any]:
            sites = [site for site in self._trace(model, draw_key).values() if site["type"] == "sample"]
            free = {
                site["name"]: distributions.biject_to(site["fn"].support).inv(site["value"])
                for site in sites
                if not site["is_observed"]
            }
            return free, sum(site["fn"].log_prob(site["value"]).sum() for site in sites if site["is_observed"])

        def step(state: HMCState, _: None) -> tuple[HMCState, tuple[dict[str, Array], Array]]:
            state = advance(state)
            return state, (state.z, state.diverging)

        def predicted(z: dict[str, Array], draw_key: PRNGKeyArray) -> tuple[dict[str, Array], Array, Array]:
            sites = util.constrain_fn(model, x, {}, z, return_deterministic=True)
            site = self._trace(handlers.substitute(told, {name: sites[name] for name in z}), draw_key)["y"]
            return sites, _by_reading(site["fn"]).log_prob(y), site["value"].astype(float)

        def chain(chain_key: PRNGKeyArray) -> Chains:
            keys = jax.random.split(chain_key, 4)
            candidates, logs = jax.vmap(candidate)(jax.random.split(keys[0], _CANDIDATES))
            chosen = jax.random.categorical(keys[1], jnp.nan_to_num(logs, nan=-jnp.inf))
            first = jax.tree.map(lambda values: values[chosen], candidates)
            state = start(first, self.warmup, dense_mass=True, rng_key=keys[2])
            path = jax.lax.scan(step, state, length=self.warmup + self.draws)[1]
            z, diverged = jax.tree.map(lambda values: values[self.warmup :], path)
            return Chains(*jax.vmap(predicted)(z, jax.random.split(keys[3], self.draws)), diverged)

        return jax.vmap(chain)(jax.random.split(key, self.chains))

    def _trace(self, model: Callable[..., Any], key: PRNGKeyArray) -> dict[str, dict[str, Any]]:
        return handlers.trace(handlers.seed(model, key)).get_trace(jnp.asarray(self.x))
