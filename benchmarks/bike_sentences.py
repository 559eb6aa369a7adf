"""How much of the gain from three categories a model recovers from sentences about them, which hold no digits.

    python benchmarks/bike_sentences.py --data-dir=DIR

The sentences come from model-written templates, with a day's season, weekday and weather in one of several wordings.
"""

import argparse
import dataclasses
from pathlib import Path

import machine
import numpy as np
import pandas as pd
from real_curves import task_scores, with_error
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(machine.describe())

    data = bike_sharing(arguments.data_dir, rng := np.random.default_rng(arguments.seed))
    columns = data.knowledge[["dteday", "season", "weekday", "weathersit"]]
    kinds = {"kinds": dict.fromkeys(columns.columns[1:], "category")}
    sentences = columns[["dteday"]].assign(note=columns.apply(sentence, axis=1, rng=rng))
    forms = {
        "categories": dataclasses.replace(data, knowledge=columns, arguments=data.arguments | kinds),
        "sentences": dataclasses.replace(data, knowledge=sentences),
    }
    plain = task_scores(data, False, arguments.seed)[0].loc["conjugate", "none"].nll
    gains = {
        name: plain - task_scores(form, True, arguments.seed)[0].loc["conjugate", "given"].nll
        for name, form in forms.items()
    }
    print(f"{len(plain)} test days. Without knowledge the nll is {plain.mean():.3f}.")
    for name, gain in gains.items():
        print(f"{name} lower it by {with_error(gain)}: {gain.mean() / gains['categories'].mean():.0%}")


if __name__ == "__main__":
    main()
