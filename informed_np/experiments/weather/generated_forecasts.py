"""Forecasts generated from a day's readings, by model-written templates.

The paper's forecasts nearly all run from night to night, so a number's rank in the sentence gives its time away.
These come in any order, which leaves only the words to go by.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

# For each span of hours, ways to say when, and ways to name it.
_WHEN = {
    (0, 1.5): "at the start of the day|as the day begins|just after midnight|to begin with|at first|at the outset",
    (1, 5): "overnight|in the small hours|before dawn|in the early hours|before sunrise|ahead of daybreak|pre-dawn",
    (4, 8): "in the early morning|at dawn|at daybreak|first thing|at sunrise|early on|early|early in the day"
    "|when you wake|as the sun comes up|at first light|to start the day"
    "|early this morning|on getting up|to kick off the day",
    (6, 10): "in the morning|this morning|at breakfast|in the first part of the day|on the way to work",
    (11, 13): "at noon|around midday|at lunchtime|in the middle of the day",
    (13, 17): "in the afternoon|in mid-afternoon|this afternoon|after lunch",
    (18, 21): "in the evening|at dusk|at sunset|this evening|at dinner time|at nightfall|at supper|after sundown",
    (21, 24): "in the late evening|late tonight|at bedtime|late in the day|after dark|tonight|late at night|late"
    "|late in the evening|when you go to bed|later on|towards midnight|late this evening|to end the day|that night"
    "|when the town is going to sleep|to wrap up the day|once it is dark",
    (23, 24): "at midnight|at the end of the day|as the day ends|last thing at night|at the close|at day's end",
}
_NAMES = {
    (1, 8): "the early morning|dawn|daybreak|the morning|sunrise|the start of the day|the day's opening",
    (12, 16): "the afternoon|midday|noon|mid-afternoon",
    (20, 24): "the late evening|the evening|tonight|bedtime|the end of the day|the day's finish",
}
_MOMENTS = (
    "{v} {when}|{v} {when}|{when} {v}|{when} it will be {v}|expect {v} {when}|{when}, about {v}|it is {v} {when}"
    "|the thermometer shows {v} {when}|{when} we should see {v}|readings near {v} {when}|plan for {v} {when}"
    "|if you are outside {when} it will be {v}|a {feel} {v} {when}|{feel} {when} at {v}"
)
_NAMED = "{name} brings {v}|{name} will be {v}|{name}: {v}|{v} for {name}|{name} sits near {v}|{name} is a {feel} {v}"
_EXTREMES = "a {extreme} of {v} {when}|the {extreme} of {v} comes {when}|{when} comes the {extreme} of {v}"
_TRENDS = (
    "{a} {first}, {moving} to {b} {last}|{moving} from {a} {first} to {b} {last}"
    "|{moving} to {b} {last}, from {a} {first}"
    "|it will be {b} {last}, {side} from {a} {first}|{b} {last}, after {a} {first}|from {a} to {b} over the day"
    "|{last} it reaches {b}, having started at {a}|temperatures {move} to {b} {last} after a start at {a}"
    "|the day ends at {b}, {felt} than the {a} that it opens with|the day starts at {a} and finishes at {b}"
    "|before it gets to {b} {last}, it will be {a} {first}|{moving} to {b} from {a} as the day goes on"
    "|temperatures {move} all day, from {a} to {b}|a steady {move} to {b} {last} from {a} {first}"
    "|{a} {first} gives way to {b} {last}|{b} {last} follows {a} {first}|we finish on {b} but begin on {a}"
    "|we wake to {a} and go to sleep at {b}|the day closes at {b} after opening at {a}|a {b} finish and a {a} start"
    "|between {x} and {y}, {moving} through the day|it gets {felt} as the hours pass, between {x} and {y}"
)
_DIRECTIONS = {
    True: {"moving": "rising|climbing|warming|going up", "move": "rise|climb", "side": "up", "felt": "warmer|milder"},
    False: {"moving": "falling|dropping|cooling|sinking", "move": "fall|drop", "side": "down", "felt": "colder|cooler"},
}
_FEELS = {-10: "bitter|frigid|harsh", 0: "cold|frosty|freezing", 9: "chilly|cool|brisk", np.inf: "mild|pleasant"}
_JOINS = ", |; |, and | and |. |, but |, while |, with | but | against "
# Words that say nothing of the temperature, for the model to learn to pass over.
_ASIDES = (
    "for the village, |the outlook for the lake: |if you are travelling, |under cloudy skies, |in short, "
    "|with a light wind, |our best guess: |for anyone working outdoors, |on Tuesday, |as a front passes, "
)


def generate_forecast(temperatures: Float[np.ndarray, " readings"], rng: np.random.Generator) -> str:
    """One forecast that is true of a day whose readings are evenly spaced from midnight."""

    def pick(options: str) -> str:
        return str(rng.choice(options.split("|")))

    def sometimes(phrase: str, probability: float) -> list[str]:
        return [phrase] if rng.random() < probability else []

    unit = pick("°C|°C| degrees|°|")
    digits = rng.integers(2)
    hours = np.linspace(0, 24, len(temperatures), endpoint=False)

    def value(hour: float) -> float:
        return float(np.interp(hour, hours, temperatures))

    def spelt(hour: float) -> str:
        return f"{value(hour):z.{digits}f}{unit}"

    def when(hour: float) -> str:
        phrases = _covering(_WHEN, hour)
        if not phrases or rng.random() < 0.07:
            return f"at {int(hour) % 12 or 12}{'am' if hour < 12 else 'pm'}"
        return re.sub("^at ", pick("at |by ") if hour > 9 else "at ", pick(phrases))

    def moment(hour: float, templates: str = _MOMENTS, **words: str) -> str:
        feel = next(feel for below, feel in _FEELS.items() if value(hour) < below)
        names = _covering(_NAMES, hour)
        template = pick(_NAMED if names and not words and rng.random() < 0.25 else templates)
        return template.format(v=spelt(hour), when=when(hour), name=pick(names), feel=pick(feel), **words)

    early, middle, late = rng.uniform(0, 8), rng.uniform(11, 17), rng.uniform(20, 24)
    style = rng.random()
    if style < 0.45:
        words = {name: pick(options) for name, options in _DIRECTIONS[value(late) > value(early)].items()}
        words |= dict(zip("abxy", map(spelt, [early, late, *rng.permutation([early, late])]), strict=True))
        parts = [pick(_TRENDS).format(first=when(early), last=when(late), **words)]
        parts += sometimes(moment(middle), 0.25)
    elif style < 0.57:
        indices = {"low": temperatures.argmin(), "high": temperatures.argmax()}
        parts = [moment(hours[index], _EXTREMES, extreme=word) for word, index in indices.items()]
    else:
        parts = [moment(early), moment(late), *sometimes(moment(middle), 0.4)]
    *firsts, last = rng.permutation(parts).tolist()
    text = "".join(sometimes(pick(_ASIDES), 0.25) + [part + pick(_JOINS) for part in firsts]) + last
    return ". ".join(sentence[0].upper() + sentence[1:] for sentence in text.split(". ")) + "."


def _covering(phrases: Mapping[tuple[Any, Any], str], hour: float) -> str:
    return "|".join(each for (start, end), each in phrases.items() if start <= hour < end)
