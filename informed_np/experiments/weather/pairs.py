"""Does a model read the words? Pairs of forecasts with the same numbers in the same order, and opposite trends.

The sentences are model-written, apart from the templates that training uses. The `val` pairs guided the design of
the encoder, and the `test` pairs were written afterwards, without sight of it.
"""

import importlib.resources

import jax
import numpy as np
import pandas as pd

from informed_np.core.episode import Points
from informed_np.core.marginals import Marginals
from informed_np.curves.prediction.batches import predict_batch
from informed_np.experiments.common.setup import Candidate
from informed_np.experiments.weather.setup import WeatherSetup

EARLY, LATE = 5.0, 22.0
TRENDS = ("warming", "cooling")


def read_pairs(split: str) -> pd.DataFrame:
    with (importlib.resources.files("informed_np.experiments.weather") / "pairs.csv").open("rb") as file:
        pairs = pd.read_csv(file)
    return pairs[pairs.split == split].drop(columns="split").reset_index(drop=True)


def score_pairs(setup: WeatherSetup, candidate: Candidate) -> pd.DataFrame:
    """A row for each seed and pair: the predicted change in °C for each sentence, and whether both are `right`."""
    pairs = read_pairs("test")
    columns = setup.days.columns
    facts = pd.DataFrame({"forecast": np.concatenate([pairs[trend] for trend in TRENDS]), "min": None, "max": None})
    x = np.tile(columns.standard_x(np.array([[EARLY], [LATE]])), (len(facts), 1, 1))
    nothing = Points(np.zeros_like(x), np.zeros_like(x), np.zeros(x.shape, bool))  # type: ignore[arg-type]
    frames = []
    for seed, predictor in enumerate(candidate.seeds):
        marginals, *_ = predict_batch(predictor, nothing, setup.knowledge(candidate, facts, seed), x)
        rise, fall = np.diff(columns.units.restore(np.asarray(jax.vmap(Marginals.mean)(marginals)))[..., 0]).reshape(
            2, -1
        )
        scores = {"warming_change": rise, "cooling_change": fall, "right": (rise > 0) & (fall < 0)}
        frames.append(pairs.assign(**scores, model=candidate.name, seed=seed).rename_axis("pair").reset_index())
    return pd.concat(frames, ignore_index=True)
