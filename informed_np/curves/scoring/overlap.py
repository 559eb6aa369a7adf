"""How many of the tasks to be scored were also fitted on, told apart from curves that coincide by chance."""

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import special

from informed_np.curves.columns.dataset import Dataset

_FALSE_ALARM = 1e-3
_LEAST_CHANCE = 1e-3  # Of one value. Digits prove little: 1/7 has many, and a score out of 7 has few values.


def count_seen(dataset: Dataset, trained: Int[np.ndarray, " trained"]) -> int:
    """From the fingerprints of the training tasks, which is all that any model folder has of them.

    A match counts if the curve is too particular to recur, or if there are far more matches than chance would give.
    """
    fingerprints = dataset.fingerprints()
    matched = np.isin(fingerprints, trained)
    if not matched.any():
        return 0
    particular = matched & (_surprise(dataset) > np.log(20 * len(trained) * len(fingerprints)))
    return max(int(particular.sum()), _beyond_chance(fingerprints, trained))


def _surprise(dataset: Dataset) -> Float[np.ndarray, " tasks"]:
    """Roughly minus the log of the chance that another task has the same values. A repeated value counts once.

    A value's chance is its share among the other tasks. If none has it, it is less than one task's share, and at
    most that of its digits: 1/2 for 1, and 1/38 for 3.7.
    """
    row, output = np.nonzero(~np.isnan(dataset.y))
    cells = pd.DataFrame({"task": dataset.task[row], "output": output, "y": dataset.y[row, output]}).drop_duplicates()
    share = (cells.groupby(["output", "y"]).task.transform("size").to_numpy() - 1) / len(dataset.ids)
    size = np.abs(cells.y.to_numpy())
    step = 10.0 ** np.floor(np.log10(np.where(size > 0, size, 1.0)))
    chance = np.full(len(cells), _LEAST_CHANCE)
    for digits in (2, 1, 0):
        steps = size / step * 10**digits
        chance = np.where(np.isclose(steps, np.round(steps), rtol=1e-9), 1 / (1 + steps), chance)
    return np.bincount(
        cells.task, -np.log(np.where(share > 0, share, np.minimum(chance, 1 / len(dataset.ids)))), len(dataset.ids)
    )


def _beyond_chance(fingerprints: Int[np.ndarray, " tasks"], trained: Int[np.ndarray, " trained"]) -> int:
    """By Good and Turing's estimate, a new curve matches one that training has once with probability 2 N₂ / N.

    Here N₂ of the N training curves come twice. It gets a margin, as it is often small.
    """
    values, repeats = np.unique(trained, return_counts=True)
    single, twice = values[repeats == 1], np.count_nonzero(repeats == 2)
    found = np.isin(single, fingerprints).sum()
    rate = min(2 * (twice + np.sqrt(twice) + 1) / len(trained), 1.0)
    if not found or special.bdtrc(found - 1, len(fingerprints), rate) > _FALSE_ALARM:
        return 0
    # Likewise, a new curve matches none at all with probability N₁ / N.
    new = np.count_nonzero(~np.isin(fingerprints, trained)) * len(trained) / len(single)
    return max(round(len(fingerprints) - new), 1)
