"""What `fit`, with its default settings, gains from texts that describe a curve's course.

    python benchmarks/text_fields.py --data-dir=DIR [--fold=1]

Captions: the forecast's CRPS on `curves/captions_text`, with people's descriptions and without. Fold 0 is for the
final figure.

Pairs: a model of the weather's real training days and forecasts reads pairs of forecasts with the same numbers and
opposite courses. A pair is right if both predicted changes from early to late have the right sign. All the pairs are
model-written. The `development` pairs and the weather experiment's guided the reader, and the `fresh` ones did not.
"""

import dataclasses
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import ours
from curve_sets.sets import read_set, score

import informed_np as inp
from informed_np.experiments.weather.data import HOURS, Weather, read_weather
from informed_np.experiments.weather.pairs import EARLY, LATE, TRENDS, read_pairs


def add_captions(benchmark: Benchmark, folder: Path, fold: int) -> None:
    training, test = read_set(folder / "curves", "captions_text", fold)
    forms = {"none": dataclasses.replace(training, facts=training.facts[[]], texts=[]), "text": training}
    scores = {name: score(ours.fit(form), test, "forecast") for name, form in forms.items()}
    for name, figures in scores.items():
        for metric, value in figures.items():
            benchmark.add(metric, value, data="captions", knowledge=name)
    benchmark.add("per_cent_lower", 100 * (1 - scores["text"]["crps"] / scores["none"]["crps"]), data="captions")


def fit_weather(weather: Weather) -> inp.Model:
    rows = weather.rows("train")
    days = weather.days.iloc[rows]
    readings = {
        "day": days.day.to_numpy().repeat(len(HOURS)),
        "hour": np.tile(HOURS, len(rows)),
        "temperature": weather.temperatures[rows].ravel(),
    }
    return inp.fit(pd.DataFrame(readings), task="day", x="hour", y="temperature", knowledge=days[["day", "forecast"]])


def changes(model: inp.Model, forecasts: pd.Series) -> np.ndarray:
    days = np.arange(len(forecasts))
    at = pd.DataFrame({"day": days.repeat(2), "hour": np.tile([EARLY, LATE], len(days))})
    prediction = model.predict(at, knowledge=pd.DataFrame({"day": days, "forecast": forecasts.to_numpy()}))
    return np.diff(prediction.mean.reshape(-1, 2))[:, 0]


def add_pairs(benchmark: Benchmark, folder: Path) -> None:
    model = fit_weather(read_weather(folder))
    experiments = read_pairs("val").assign(split="experiment")
    pairs = pd.concat([experiments, pd.read_csv(Path(__file__).with_name("model_written_pairs.csv"))])
    for split, some in pairs.groupby("split", sort=False):
        warming, cooling = (changes(model, some[trend]) for trend in TRENDS)
        benchmark.add("pairs", len(some), data=split)
        benchmark.add("pairs_right", (warming > 0) & (cooling < 0), data=split)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, default=0)
    arguments = benchmark.parse()
    with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
        add_captions(benchmark, arguments.data_dir, arguments.fold)
        add_pairs(benchmark, arguments.data_dir)
    benchmark.save()


if __name__ == "__main__":
    main()
