"""The share of a population that is infected, by the SIR equations. With no closed form, Diffrax solves them."""

import diffrax
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Float

X_RANGE, FIELDS = "0,60", "infectious_days"
_DAYS, _STEPS = 60.0, 30


def _sir(day: Float[Array, ""], logs: Float[Array, " 2"], rates: tuple[Array, Array]) -> Float[Array, " 2"]:
    """For the logarithms of the susceptible and the infected share, which keeps both positive."""
    (susceptible, infected), (infection, recovery) = jnp.exp(logs), rates
    return jnp.stack([-infection * infected, infection * susceptible - recovery])


def model(x: Float[Array, " days"], y: Float[Array, " days"] | None = None) -> None:
    reproduction = numpyro.sample("reproduction", dist.LogNormal(jnp.log(2.5), 0.2))
    recovery = 1 / numpyro.sample("infectious_days", dist.LogNormal(jnp.log(7.0), 0.2))
    start = numpyro.sample("start", dist.LogNormal(jnp.log(0.003), 0.6))
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(_sir),  # type: ignore[arg-type]
        diffrax.Bosh3(),
        t0=0.0,
        t1=_DAYS,
        dt0=_DAYS / _STEPS,
        y0=jnp.log(jnp.stack([1 - start, start])),
        args=(reproduction * recovery, recovery),
        saveat=diffrax.SaveAt(dense=True),
        adjoint=diffrax.RecursiveCheckpointAdjoint(checkpoints=_STEPS),
        max_steps=_STEPS,
    )
    numpyro.sample("y", dist.LogNormal(jax.vmap(solution.evaluate)(x)[:, 1], 0.15), obs=y)
