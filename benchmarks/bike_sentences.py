"""How much of the gain from three categories a model recovers from sentences about them, which hold no digits.

    python benchmarks/bike_sentences.py --data-dir=DIR

The sentences come from model-written templates, with a day's season, weekday and weather in one of several wordings.
"""

import dataclasses

import numpy as np
import pandas as pd
from benchmark import Benchmark
from real_curves import task_scores
from real_tables import bike_sharing

# The data's season 1 runs from late December to March, and its weekday 0 is Sunday.
SEASONS = ["winter", "spring", "summer", "autumn|fall"]
WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]
SKIES = ["clear|sunny|bright", "misty|cloudy|overcast", "rainy|wet|showery"]
TEMPLATES = (
    "A {sky} {weekday} in {season}.|It is {weekday}, and a {sky} {season} day.|{weekday} will be {sky} this {season}."
    "|This {season} {weekday} looks {sky}.|Expect {sky} weather on this {weekday} in {season}."
)


def sentence(day: pd.Series, rng: np.random.Generator) -> str:
    def pick(options: str) -> str:
        return str(rng.choice(options.split("|")))

    words = {"season": SEASONS[day.season - 1], "weekday": WEEKDAYS[day.weekday], "sky": SKIES[day.weathersit - 1]}
    return pick(TEMPLATES).format(**{name: pick(options) for name, options in words.items()})


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()

    rng = np.random.default_rng(arguments.seed)
    data = bike_sharing(arguments.data_dir, rng)
    columns = data.knowledge[["dteday", "season", "weekday", "weathersit"]]
    kinds = {"kinds": dict.fromkeys(columns.columns[1:], "category")}
    sentences = columns[["dteday"]].assign(note=columns.apply(sentence, axis=1, rng=rng))
    forms = {
        "categories": dataclasses.replace(data, knowledge=columns, arguments=data.arguments | kinds),
        "sentences": dataclasses.replace(data, knowledge=sentences),
    }
    uninformed = task_scores(data, False, arguments.seed).loc["conjugate", "none"].nll
    for name, form in forms.items():
        informed = task_scores(form, True, arguments.seed).loc["conjugate", "given"].nll
        benchmark.add("nll_gain", uninformed - informed, knowledge=name)
    benchmark.save()


if __name__ == "__main__":
    main()
