"""Synthetic growth curves of bacterial cultures, for trying the library without data of one's own."""

import numpy as np
import pandas as pd

_MEDIA = {"glucose": 1.0, "lactose": 0.75, "acetate": 0.5}
_REMARKS = (
    ("grown on {medium}", "fed {medium}", "the medium is {medium}", "{medium} as the carbon source"),
    ("kept at {temperature} °C", "incubated at {temperature} degrees", "the temperature was {temperature} °C"),
    ("with {sugar} g/L of sugar", "sugar at {sugar} g/L", "given {sugar} grams of sugar a litre"),
)


def example_tables(cultures: int = 200, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Synthetic growth curves of bacterial cultures, with what is known of each.

    Density follows a logistic curve whose rate depends on temperature and medium, and whose plateau on the sugar.
    Each culture also has random effects that no field explains, and `shelf` has no effect at all.

    Args:
        cultures: How many tasks `readings` has. `test` has a quarter as many.
        seed: Fixes the data.

    Returns:
        `readings` and `facts` to fit on, `test` to evaluate on, and `today`: the first readings of a new culture.
        `notes` says in a sentence what `facts` says in columns.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> list(tables["readings"].columns)
        ['culture', 'hour', 'density']
        >>> list(tables["facts"].columns)
        ['culture', 'temperature', 'medium', 'sugar', 'shelf']
    """
    rng = np.random.default_rng(seed)
    count = cultures + cultures // 4 + 1
    facts = pd.DataFrame(
        {
            "culture": [f"C{number:04}" for number in range(1, count + 1)],
            "temperature": rng.uniform(22, 40, count).round(1),
            "medium": rng.choice(list(_MEDIA), count),
            "sugar": rng.uniform(1, 5, count).round(1),
            "shelf": rng.integers(1, 9, count),
        }
    )
    facts.loc[count - 1, ["temperature", "medium", "sugar"]] = 30.0, "lactose", 3.0
    warmth = np.exp(-(((facts.temperature.to_numpy() - 36) / 14) ** 2))
    rate = 0.9 * warmth * facts.medium.map(_MEDIA).to_numpy() * rng.lognormal(0, 0.08, count)
    plateau = 0.6 * facts.sugar.to_numpy() ** 0.7 * rng.lognormal(0, 0.1, count)
    start = 0.03 * rng.lognormal(0, 0.25, count)

    task, hour = np.nonzero(rng.random((count, 25)) < 0.7)
    density = plateau[task] / (1 + (plateau / start - 1)[task] * np.exp(-rate[task] * hour))
    density *= rng.lognormal(0, 0.04, len(task))
    readings = pd.DataFrame({"culture": facts.culture.to_numpy()[task], "hour": hour, "density": density.round(4)})
    known = facts.assign(sugar=facts.sugar.mask(rng.random(count) < 0.1))
    return {
        "readings": readings[task < cultures],
        "test": readings[(task >= cultures) & (task < count - 1)],
        "today": readings.loc[(task == count - 1) & (hour <= 6), ["hour", "density"]],
        "facts": known.iloc[:-1],
        "notes": facts[["culture"]].assign(note=facts.apply(_note, axis=1, rng=rng)).iloc[:-1],
    }


def _note(facts: pd.Series, rng: np.random.Generator) -> str:
    text = ", ".join(rng.permutation([rng.choice(forms).format(**facts) for forms in _REMARKS]))
    return f"{text[0].upper()}{text[1:]}."
