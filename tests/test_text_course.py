"""The course that a text field describes: its moves by place, and the line through its numbers."""

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import informed_np as inp
from conftest import ENCODERS
from informed_np.core.masking import drop_numbers
from informed_np.core.text_layout import LEVELS, MOVES, TextLayout
from informed_np.text.course import CourseReader
from informed_np.text.english.cues import read_cues
from informed_np.text.english.moves import read_moves
from informed_np.text.english.placed_numbers import placed_numbers
from informed_np.text.english.respelling import plain_numbers
from informed_np.text.implied_line import LinePrior


def unscaled(numbers):
    return numbers


def learned(texts):
    return CourseReader.learn([read_cues(text) for text in texts], unscaled)


@pytest.mark.parametrize(
    ("text", "in_order"),
    [
        ("Late evening: 10.4°C, overcast. Early morning: 4.1°C.", [4.1, 10.4]),
        ("Breakfast at -18, lunch at -13 and a midnight snack at -9.", [-18, -13, -9]),
        ("11 this evening follows a dry start at 6.", [6, 11]),
        ("The night will be cold at -9, the afternoon 2, and -4 by midnight.", [-9, 2, -4]),
        ("Friday night should be -2, after a -13 morning.", [-13, -2]),
        ("Up to 9 from 1 as the day wears on.", [1, 9]),
        ("It slides to -9 from 6.", [6, -9]),
        ("Falling all day, with extremes of -16 and -7.", [-7, -16]),
        ("2200: -8°C. 0400: -2°C.", [-2, -8]),
        ("Twenty below when you turn in, ten below at dawn.", [-10, -20]),
        ("It will be 0 at ten tonight, and 11 at breakfast.", [11, 0]),
        ("A rise of 7 takes us from 2 to 9.", [2, 9]),
        ("Kept at 30, with 3 of sugar.", []),
        ("A dose of 3 to 5.", []),
    ],
)
def test_numbers_are_put_in_the_order_of_their_places(text, in_order):
    points = placed_numbers(read_cues(text))
    assert points[np.argsort(points[:, 0]), 1].tolist() == in_order


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rises sharply in the last third", [("rise", 0.67, 1, 1, False)]),
        ("slow, steady decline from the middle", [("fall", 0.5, 1, -1, False)]),
        ("starts decreasing at the end", [("fall", 0.8, 1, 0, False)]),
        ("zork increses at the begining", [("rise", 0, 0.2, 0, False)]),
        ("flat in the first half, then peaks late", [("flat", 0, 0.5, 0, False), ("peak", 0.7, 1, 0, False)]),
        ("never falls", [("fall", 0, 1, 0, True)]),
        ("ends much lower than it began", [("net_fall", 0, 1, 1, False)]),
        ("starts lower than it ends", [("net_rise", 0, 1, 0, False)]),
    ],
)
def test_moves_have_a_place_a_size_and_may_be_denied(text, expected):
    assert read_moves(read_cues(text)) == expected


@pytest.mark.parametrize(
    "text", ["Lot 0423, spun at 1200 rpm", "5 mg tablets, two in the morning", "at 6 this morning"]
)
def test_a_number_that_only_looks_like_a_time_is_left_alone(text):
    assert plain_numbers(text) == text


def test_named_times_span_x_and_other_units_are_passed_over():
    reader = learned([f"{a} g on day 2 and {a + b} g after 3 weeks" for a in range(4) for b in (-2, 0, 1)])
    texts = "5 g by day 21, from 1 g on day 2", "1 g by day 21, from 5 g on day 2", "5 g by day 21, 90% of 1 g on day 2"
    rising, falling, with_share = reader.levels([read_cues(text) for text in texts], unscaled)
    assert rising[-1] > 0 > falling[-1]
    np.testing.assert_array_equal(with_share, rising)


def test_texts_that_tell_of_no_course_get_no_features():
    reader = learned([f"Grown on lactose in the fall, at {n} °C, with {n / 10} g/L of sugar." for n in range(20, 40)])
    assert reader.level_gain == reader.move_gain == 0


def test_a_missing_number_is_the_one_that_usually_goes_with_the_others():
    rng = np.random.default_rng(0)
    texts = [np.array([[0, first], [1, 0.5 - first + rng.normal(0, 0.1)]]) for first in rng.normal(size=300)]
    prior = LinePrior.learn(texts, 5)
    half, whole = prior.lines([np.array([[0, 1.5]]), np.array([[0, 1.5], [1, -1.0]])]) + np.array([prior.mean])
    np.testing.assert_allclose([half[[0, -1]], whole[[0, -1]]], [[1.5, -1]] * 2, atol=0.15)


_WORDS = "from to at by of not rises dips higher than start end night midnight day May 31 0400 -3 1e20 ten below , . :"


@given(st.lists(st.sampled_from(_WORDS.split()) | st.text(max_size=6), max_size=20))
def test_no_text_is_refused(words):
    texts = [read_cues(" ".join(words)), read_cues("Rises late, from 1 at dawn to 3 on day 2")] * 5
    reader = CourseReader.learn(texts, lambda numbers: numbers.clip(-5, 5))
    assert np.isfinite(np.c_[reader.levels(texts, lambda numbers: numbers.clip(-5, 5)), reader.moves(texts)]).all()


def test_hiding_a_number_hides_the_line_through_them():
    layout = TextLayout(binding=1, meaning=2, slots=3, words=1, levels=LEVELS, moves=MOVES)
    values = np.ones(layout.size, np.float32)
    layout.unpack(values).flags[2] = 0
    schema = inp.Schema((inp.Field("note", "text", layout.size, text=layout),))
    knowledge = inp.Knowledge.of(schema, {"note": values})
    masked = jax.vmap(lambda key: drop_numbers(0.7)(key, knowledge).values)(jax.random.split(jax.random.key(0), 40))
    text = layout.unpack(np.asarray(masked))
    has_both = text.flags[:, :2, 0].all(axis=1)
    assert 0 < has_both.sum() < 40 and text.moves.all()
    np.testing.assert_array_equal(text.levels.any(axis=1), has_both)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "least_dip"), [("conjugate", 1.5), ("gaussian", 0.5)])
def test_a_saved_model_reads_wordings_that_training_never_had(model, least_dip, tmp_path):
    rng, x, tasks = np.random.default_rng(0), np.linspace(0, 1, 7), 150
    (first, last), bump = rng.uniform(-9, 9, (2, tasks)).round(1), rng.choice([-3, 3], tasks)
    y = np.outer(first, 1 - x) + np.outer(last, x) + np.outer(bump, 4 * x * (1 - x)) + rng.normal(0, 0.3, (tasks, 7))
    notes = [
        f"{a} at the start, {b} at the end. A {'bump' if c > 0 else 'dip'} in the middle."
        for a, b, c in zip(first, last, bump, strict=True)
    ]
    readings = pd.DataFrame({"id": np.arange(tasks).repeat(7), "x": np.tile(x, tasks), "y": y.ravel()})
    facts = pd.DataFrame({"id": range(tasks), "note": notes})
    inp.fit(readings, task="id", x="x", y="y", knowledge=facts, tower=ENCODERS / "bert", model=model).save(tmp_path)
    note = "There is a valley halfway. It finishes on 6, having opened at -4."
    start, middle, end = inp.load(tmp_path).predict([0, 0.5, 1], knowledge={"note": note}).mean
    np.testing.assert_allclose([start, end], [-4, 6], atol=1)
    assert middle < (start + end) / 2 - least_dip
