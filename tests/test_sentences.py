"""Plain English, held to conditions that are written out here."""

import dataclasses
import itertools
import re
from math import inf

import numpy as np
import pytest
from meanings import DRUG, NEW_YEAR, PLANTS, SALES, WEATHER, assert_means, c, sentences

from informed_np import InputError, InputWarning
from informed_np.curves.statements.frame import Output
from informed_np.curves.statements.refusals import FORMS, QUESTIONS
from informed_np.curves.statements.sentences import read
from informed_np.curves.statements.wording import read_as
from informed_np.text.english.lexicon import lexicon

QUANTITIES = {
    "value at 12": c("value", 12, 12),
    "final value": c("value", 60, 60),
    "initial value": c("value", 0, 0),
    "peak": c("peak"),
    "trough": c("peak", sign=-1),
    "peak from day 2 to 8": c("peak", 2, 8),
    "time of peak": c("peak_time"),
    "time of trough": c("peak_time", sign=-1),
    "time to 10": c("crossing", sign=0, level=10),
    "time to rise to 10": c("crossing", level=10),
    "time to fall to 10": c("crossing", sign=-1, level=10),
    "time above 5": c("time_above", level=5),
    "time below 0": c("time_above", sign=-1),
    "area": c("area"),
    "area under the curve": c("area"),
    "area from 0 to 24": c("area", 0, 24),
    "mean": c("mean"),
    "mean over the last 2 days": c("mean", 58, 60),
    "change": c("change"),
    "steepest slope": c("steepest", sign=0),
    "steepest fall": c("steepest", sign=-1),
    "time of steepest rise": c("steepest_time"),
    "slope at 12": c("slope", 12, 12),
}
COMPARISONS = {
    "between 0.5 and 7": (0.5, 7), "0.5-7": (0.5, 7), "4 ± 3": (1, 7), "within 3 of 4": (1, 7), "above 7": (7, inf),
    "over 7": (7, inf), "at least 7": (7, inf), "> 7": (7, inf), "7 or more": (7, inf), "not below 7": (7, inf),
    "below 0.5": (-inf, 0.5), "under 7": (-inf, 7), "no more than 7": (-inf, 7), "does not exceed 7": (-inf, 7),
}  # fmt: skip


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_every_quantity_takes_every_comparison(quantity):
    assert_means(quantity, [QUANTITIES[quantity]], is_question=True)
    for (comparison, bounds), verb in itertools.product(COMPARISONS.items(), ("", "is ")):
        if verb or not (comparison[0].isdigit() and quantity[-1].isdigit()):
            assert_means(f"{quantity} {verb}{comparison}", [QUANTITIES[quantity].within(*bounds)])


STATEMENTS = {
    "It never falls": [c("reversal", high=0)],
    "no decline after day 6": [c("reversal", 6, high=0)],
    "monotonically decreasing": [c("reversal", sign=-1, high=0)],
    "it drops at some point": [c("reversal", low=0)],
    "rises early": [c("change", 0, 20, low=0)],
    "plummets near the end": [c("change", 40, 60, high=-0.4 * 24)],
    "keeps rising in the first half": [c("reversal", 0, 30, high=0)],
    "rises and then falls": [c("second_peak", high=0)],
    "rises until day 5, then falls": [c("reversal", 0, 5, high=0), c("reversal", 5, sign=-1, high=0)],
    "rises until day 5 and falls afterwards": [c("reversal", 0, 5, high=0), c("reversal", 5, sign=-1, high=0)],
    "never slows down": [c("slowing", high=0)],
    "after day 10, it slows down and never falls": [c("slowing", 10, sign=-1, high=0), c("reversal", 10, high=0)],
    "levels off between 15 and 25 g": [c("settling", high=48), c("value", 60, 60, low=15, high=25)],
    "plateaus by week 2": [c("settling", high=14)],
    "does not level off": [c("settling", low=48)],
    "stays flat late": [c("swing", 40, 60, high=8 / 3**0.5)],
    "peaks between 1 and 3": [c("peak_time", low=1, high=3)],
    "peaks between 1 and 3 g": [c("peak", low=1, high=3)],
    "peaks at about 20 g around day 30": [c("peak", low=18, high=22), c("peak_time", low=27, high=33)],
    "bottoms out late": [c("peak_time", sign=-1, low=40)],
    "never exceeds 0.03 kg": [c("peak", high=30)],
    "always between 2 and 30": [c("peak", sign=-1, low=2), c("peak", high=30)],
    "does not stay above 2": [c("peak", sign=-1, high=2)],
    "won't reach 10 until after day 5": [c("crossing", sign=0, level=10, low=5)],
    "reaches 10 after day 5": [c("crossing", sign=0, level=10, low=5, high=60)],
    "reaches 10 by day 70": [c("crossing", 0, 70, sign=0, level=10, high=70)],
    "stays above 5 for at least 36 h": [c("time_above", level=5, low=1.5)],
    "loses 2 to 4 g": [c("change", low=-4, high=-2)],
    "is lower on day 9 than on day 3": [c("change", 3, 9, high=0)],
    "never grows faster than 14 g a week": [c("steepest", high=2)],
    "the mean is above 5 early, and below 3 late": [c("mean", 0, 20, low=5), c("mean", 40, 60, high=3)],
    "final weight not between 3 and 5": [c("value", 60, 60, low=3, high=5, outside=True)],
}


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_statement_means_its_conditions(text):
    assert_means(text, STATEMENTS[text])


@pytest.mark.parametrize(
    ("frame", "text", "expected"),
    [
        (DRUG, "effect is below 20% at 90 min", c("value", 1.5, 1.5, output=1, high=0.2)),
        (DRUG, "AUC0-12 of conc > 0.6 g·h/L", c("area", 0, 12, low=600)),
        (DRUG, "Cmax is under 150 µg/mL", c("peak", 0, 24, high=150)),
        (WEATHER, "warmest between 2 and 4pm", c("peak_time", 0, 23.5, low=14, high=16)),
        (WEATHER, "above 50 °F at 9:30", c("value", 9.5, 9.5, low=10)),
        (WEATHER, "warms by at least 9 °F in the morning", c("change", 6, 12, low=5)),
        (WEATHER, "never below 5 below zero", c("peak", 0, 23.5, sign=-1, low=-5)),
        (SALES, "mean in February is above 2.5k", c("mean", NEW_YEAR + 31, NEW_YEAR + 59, low=2500)),
        (SALES, "above 900 on 29 Feb", c("value", NEW_YEAR + 59, NEW_YEAR + 59, low=900)),
        (SALES, "never falls from 5 to 10 January", c("reversal", NEW_YEAR + 4, NEW_YEAR + 9, high=0)),
        (
            SALES,
            "hits 900 before 2024-01-11",
            c("crossing", NEW_YEAR, SALES.end, sign=0, level=900, high=NEW_YEAR + 10),
        ),
    ],
)
def test_units_times_and_dates_become_the_columns_own(frame, text, expected):
    assert_means(text, [expected], frame)


def test_a_column_without_a_unit_takes_the_sentences_with_a_warning():
    bare = dataclasses.replace(PLANTS, outputs=(Output("weight", "", (0, 40), 24),))
    with pytest.warns(InputWarning, match="'g' is taken to be its unit"):
        assert_means("peak above 25 g", [c("peak", low=25)], bare)
    with pytest.raises(InputError, match="two units"):
        read("peak between 900 g and 2 kg", bare)


def test_a_column_may_be_named_like_a_quantity():
    loss = dataclasses.replace(PLANTS, outputs=(Output("loss", "", (0, 40), 24),), others=("temperature",))
    assert_means("loss never rises", [c("reversal", sign=-1, high=0)], loss)
    with pytest.raises(InputError, match="is a field or an input"):
        read("temperature never rises", loss)


@pytest.mark.parametrize(
    ("text", "weight"),
    [("", 0.95), ("it probably", 0.75), ("maybe it", 0.5), ("it definitely", 0.99), ("I'm 80% sure it", 0.8)],
)
def test_a_hedge_sets_the_weight(text, weight):
    assert [each.weight for each in read(f"{text} levels off", PLANTS)] == [weight]


def test_a_small_chance_is_a_large_one_of_the_opposite():
    for text, weight in (("unlikely to exceed 30", 0.75), ("a 1% chance that it exceeds 30", 0.99)):
        assert read(text, PLANTS)[0][1:] == ((c("peak", high=30),), weight)


def test_each_statement_of_a_sentence_has_its_own_words_and_hedge():
    found = read("It never falls, and it probably ends between 15 and 25.", PLANTS)
    assert [(each.text, each.weight) for each in found] == [
        ("It never falls", 0.95),
        ("it probably ends between 15 and 25.", 0.75),
    ]
    assert read_as(found[1], PLANTS) == "weight at day 60 is between 15 and 25 (75% sure)"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("rarely falls", "doesn't know 'rarely'"),
        ("never decreeses", "did you mean 'decrease'"),
        ("never falls, and is purple", "doesn't know 'purple'"),
        ("peaks at 20", "could be of 'day' or of 'weight'"),
        ("peak", "no range, bound or rough value"),
        ("is above 5", "doesn't say where"),
        ("peak above 20 mL", "a unit of neither"),
        ("rises by 20%", "a unit of neither"),
        ("speeds up, then slows down", "where one part ends"),
        ("never falls from day 9 to day 3", "comes after"),
        ("never falls after day 900", "outside its range"),
        ("peaks on 5 March", "holds no dates"),
        ("does not never fall", "double negative"),
        ("does not level off at 20", "which part is denied"),
        ("peak above 3 or below 1", "two bounds"),
        ("when does it peak?", "it is a question"),
    ],
)
def test_what_is_not_understood_is_refused_with_the_reason_and_the_nearest_forms(text, reason):
    with pytest.raises(InputError, match=rf"Can't read {re.escape(repr(text))}: .*{reason}.* nearest forms are '"):
        read(text, PLANTS)


def test_the_forms_that_a_refusal_offers_are_read():
    assert all(read(form, PLANTS) for form in FORMS) and all(read(form, PLANTS, True) for form in QUESTIONS)
    with pytest.raises(InputError, match="nearest forms are 'levels off between 15 and 25'"):
        read("plateaus sort of smartly", PLANTS)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
def test_any_jumble_of_known_words_is_read_soundly_or_refused():
    rng, by_tags = np.random.default_rng(0), {tags: " ".join(phrase) for phrase, tags in lexicon().tags.items()}
    words = [*by_tags.values(), *["3", "12", "-2", "0", "5 g", "day 8", "2pm", "5 March", "2 h", ",", "at", "from"] * 8]
    count = 0
    for frame, length in itertools.product(sentences.SETTINGS.values(), rng.integers(1, 6, 250)):
        text = f"{frame.outputs[0].name} {' '.join(rng.choice(words, length))}"
        try:
            found = read(text, frame, is_question := bool(rng.integers(2)))
        except InputError:
            continue
        count += 1
        for each in (each for statement in found for each in statement.conditions):
            assert each.start <= each.end and each.low < each.high and (is_question or each.is_bounded), text
        assert all(read_as(statement, frame) for statement in found)
    assert count > 30


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(sentences.FOLDER.glob("set*.csv")), ids=lambda path: path.stem)
def test_the_model_written_sets_stay_read(path):
    outcomes = sentences.outcomes(path)
    assert (outcomes == "right").mean() >= 0.93 and (outcomes == "wrong").mean() <= 0.02
