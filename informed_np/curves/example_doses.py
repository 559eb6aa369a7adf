"""A synthetic study of an infused antibiotic, in NONMEM's layout, for trying events and censored readings."""

import numpy as np
import pandas as pd
from jaxtyping import Float

_LIMIT = 2.0  # Of quantification, in mg/L.
_USUAL = np.array([4.5, 25.0, 7.0, 35.0])  # Clearance, central volume, flow to the tissues and their volume, at 70 kg.
_COLUMNS = ["ID", "TIME", "AMT", "RATE", "DV", "EVID", "MDV", "WT"]


def example_doses(patients: int = 60, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Synthetic levels of a drug that is infused twice a day, from a two-compartment model.

    Clearance and volumes grow with weight, and each patient has random effects besides. Levels have 10% error.

    Args:
        patients: How many tasks `study` has.
        seed: Fixes the data.

    Returns:
        `study` to fit on, with a row for each dose and each level. `patient` has a new patient's first two doses and
        three levels, who clears the drug slowly. `plan` and `lower_plan` are two choices of that patient's next doses.

    Examples:
        >>> import informed_np as inp
        >>> list(inp.example_doses(12)["study"].columns)
        ['ID', 'TIME', 'AMT', 'RATE', 'DV', 'EVID', 'MDV', 'WT']
    """
    rng, tables = np.random.default_rng(seed), []
    for number in range(1, patients + 1):
        amount, duration = rng.choice([500, 750, 1000, 1500]), rng.choice([1, 1.5, 2])
        doses = np.array([(12 * index, amount, duration) for index in range(rng.integers(1, 5))])
        times = np.r_[duration + rng.uniform(0, 1), rng.uniform(0.5, doses[-1, 0] + 24, 7)]
        weight, own = round(rng.lognormal(np.log(75), 0.2)), rng.lognormal(0, [0.25, 0.2, 0.2, 0.2])
        tables.append(_records(number, weight, own, doses, times.round(1), rng))
    doses, times = np.array([(0, 1000, 1), (12, 1000, 1)]), np.array([2, 11.5, 23.5])
    patient = _records(patients + 1, 68, np.array([0.65, 1, 1, 1]), doses, times, rng)
    plan = pd.DataFrame({"TIME": [24, 36, 48, 60], "amount": 1000, "duration": 1})
    study = pd.concat(tables, ignore_index=True)
    return {"study": study, "patient": patient, "plan": plan, "lower_plan": plan.assign(amount=750)}


def _records(
    number: int,
    weight: int,
    own: Float[np.ndarray, " 4"],
    doses: Float[np.ndarray, "doses 3"],
    times: Float[np.ndarray, " times"],
    rng: np.random.Generator,
) -> pd.DataFrame:
    levels = _levels(_USUAL * own * (weight / 70) ** np.array([0.75, 1, 0.75, 1]), doses, times)
    levels *= rng.lognormal(0, 0.1, len(times))
    cells = [f"{level:.1f}" if level >= _LIMIT else f"<{_LIMIT:g}" for level in levels]
    rows = [(number, time, 0, 0, cell, 0, 0, weight) for time, cell in zip(times, cells, strict=True)]
    rows += [(number, time, amount, amount / duration, ".", 1, 1, weight) for time, amount, duration in doses]
    return pd.DataFrame(rows, columns=_COLUMNS).round({"RATE": 2}).sort_values(["TIME", "EVID"], ignore_index=True)


def _levels(
    parameters: Float[np.ndarray, " 4"], doses: Float[np.ndarray, "doses 3"], times: Float[np.ndarray, " times"]
) -> Float[np.ndarray, " times"]:
    clearance, central, flow, tissues = parameters
    flows = np.array([[clearance + flow, -flow], [-flow, flow]]) / [central, tissues]
    rates, modes = np.linalg.eig(flows)
    start, amount, duration = doses.T[..., None, None]
    since = np.maximum(times[:, None] - start, 0)
    left = (np.exp(-rates * np.maximum(since - duration, 0)) - np.exp(-rates * since)) / rates
    return (amount / duration * left).sum(axis=0) @ (modes[0] * np.linalg.inv(modes)[:, 0]) / central
