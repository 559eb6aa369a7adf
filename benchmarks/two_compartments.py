"""Simulated patients on infusions, and Bayes' answer under the model that made them. Nothing here uses the library."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jaxtyping import Bool, Float
from numpyro import distributions
from numpyro.infer import MCMC, NUTS, init_to_median

USUAL = np.log([10.0, 20.0, 15.0, 60.0])  # CL in L/h, V1 in L, Q in L/h and V2 in L.
SPREADS, ERROR = np.array([0.3, 0.25, 0.3, 0.25]), 0.12
DURATIONS, HOURS = (0.25, 0.5, 1.0, 3.0, 4.0), 48.0
_MOST_DOSES, _PATIENT_DRAWS = 3, 20_000


def concentration(logs: Any, x: Any, doses: Any, xp: Any = np) -> Any:
    """For logs [..., 4], x [...] and doses [..., doses, 3], which are starts, amounts and durations."""
    clearance, central, flow, peripheral = (xp.exp(logs[..., index, None]) for index in range(4))
    out, away, back = clearance / central, flow / central, flow / peripheral
    root = xp.sqrt((out + away + back) ** 2 - 4 * out * back)
    fast, slow = (out + away + back + root) / 2, (out + away + back - root) / 2
    lag = xp.maximum(x[..., None] - doses[..., 0], 0)
    running = xp.minimum(lag, doses[..., 2])
    held = sum(
        share / rate * -xp.expm1(-rate * running) * xp.exp(-rate * (lag - running))
        for rate, share in ((fast, (fast - back) / root), (slow, (back - slow) / root))
    )
    return (held * doses[..., 1] / doses[..., 2] / central).sum(axis=-1)


def simulate(patients: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Readings and events. A third of the patients have repeated doses."""
    readings, events = [], []
    for patient in range(patients):
        count, doses = rng.integers(8, 13), rng.choice([1, 1, 1, 1, 2, _MOST_DOSES])
        x = 0.1 + (HOURS - 0.1) * ((np.arange(count) + rng.random(count)) / count) ** 2.5
        starts, amount = rng.choice([8.0, 12.0]) * np.arange(doses), 100 * 10 ** rng.random()
        own = pd.DataFrame({"x": starts, "amount": amount, "duration": rng.choice(DURATIONS)})
        level = concentration(rng.normal(USUAL, SPREADS), x, own.to_numpy())
        readings.append(pd.DataFrame({"task": f"p{patient:03}", "x": x, "y": level * rng.lognormal(0, ERROR, count)}))
        events.append(own.assign(task=f"p{patient:03}"))
    return pd.concat(readings, ignore_index=True), pd.concat(events, ignore_index=True)


def population(readings: pd.DataFrame, events: pd.DataFrame, seed: int) -> tuple[dict[str, np.ndarray], float]:
    """NUTS's draws of the usual values, the spreads and the error, and their greatest split R-hat."""
    patient, tasks = pd.factorize(readings.task)
    own = [_doses(events, task) for task in tasks]
    doses = np.stack([np.r_[each, np.tile([0, 0, 1], (_MOST_DOSES - len(each), 1))] for each in own])[patient]

    def model() -> None:
        # The priors give only the order of magnitude.
        usual = numpyro.sample("usual", distributions.Normal(np.log(20.0), 1.5).expand([4]))
        spreads = numpyro.sample("spreads", distributions.HalfNormal(0.5).expand([4]))
        error = numpyro.sample("error", distributions.HalfNormal(0.5))
        scores = numpyro.sample("scores", distributions.Normal().expand([len(tasks), 4]))
        level = concentration((usual[None] + spreads[None] * scores)[patient], readings.x.to_numpy(), doses, jnp)
        numpyro.sample("y", distributions.Normal(jnp.log(level), error), obs=np.log(readings.y.to_numpy()))

    sampler = MCMC(NUTS(model, init_strategy=init_to_median), num_warmup=500, num_samples=3000, progress_bar=False)
    with jax.enable_x64():
        sampler.run(jax.random.key(seed))
        draws = {name: np.asarray(sampler.get_samples()[name]) for name in ("usual", "spreads", "error")}
    return draws, float(max(numpyro.diagnostics.split_gelman_rubin(each[None]).max() for each in draws.values()))


def quantiles(
    draws: dict[str, np.ndarray],
    readings: pd.DataFrame,
    events: pd.DataFrame,
    contexts: dict[str, Bool[np.ndarray, " readings"]],
    levels: Float[np.ndarray, " levels"],
) -> dict[str, Float[np.ndarray, "targets levels"]]:
    """For new patients, by weighing draws from the population by the likelihood of each context."""
    rng, found = np.random.default_rng(0), {name: [] for name in contexts}
    pick = rng.integers(len(draws["error"]), size=_PATIENT_DRAWS)
    logs, error = rng.normal(draws["usual"][pick], draws["spreads"][pick]), draws["error"][pick, None]
    for task, own in readings.groupby("task", sort=False):
        curves = np.log(concentration(logs[:, None], own.x.to_numpy(), _doses(events, task)))
        fits = -(((np.log(own.y.to_numpy()) - curves) / error) ** 2) / 2 - np.log(error)
        for name, context in contexts.items():
            given = context[own.index]
            weights = np.exp(fits[:, given].sum(axis=1) - fits[:, given].sum(axis=1).max())
            kept = rng.choice(_PATIENT_DRAWS, 4000, p=weights / weights.sum())
            found[name].append(np.quantile(rng.normal(curves[kept][:, ~given], error[kept]), levels, axis=0).T)
    return {name: np.exp(np.concatenate(parts)) for name, parts in found.items()}


def _doses(events: pd.DataFrame, task: str) -> Float[np.ndarray, "doses 3"]:
    return events[events.task == task][["x", "amount", "duration"]].to_numpy()
