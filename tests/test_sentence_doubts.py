"""Sentences that lie near another form, or that could mean two things."""

import dataclasses

import pytest
from meanings import DRUG, NEW_YEAR, PLANTS, SALES, assert_means, c, conditions

from informed_np import InputError, InputWarning
from informed_np.curves.statements.frame import Output
from informed_np.curves.statements.sentences import read

DOSED = dataclasses.replace(DRUG, outputs=DRUG.outputs[:1], end=72, doses=4)


@pytest.mark.parametrize(
    ("frame", "text", "expected"),
    [
        (PLANTS, "reaches at most 30", [c("peak", high=30)]),
        (PLANTS, "reaches only 20", [c("peak", low=18, high=22)]),
        (PLANTS, "rises up to 30", [c("crossing", level=30, high=60)]),
        (PLANTS, "rises to a weight of 30", [c("crossing", level=30, high=60)]),
        (PLANTS, "falls to level 10 by day 20", [c("crossing", sign=-1, level=10, high=20)]),
        (PLANTS, "rises to a weight between 20 and 30", [c("peak", low=20, high=30)]),
        (PLANTS, "stays below a weight of 30", [c("peak", high=30)]),
        (PLANTS, "rises from weight 10 to 30", [c("value", 0, 0, low=9, high=11), c("value", 60, 60, low=27, high=33)]),
        (PLANTS, "falls to 10 from 30", [c("value", 0, 0, low=27, high=33), c("value", 60, 60, low=9, high=11)]),
        (PLANTS, "gains 3 to 5", [c("change", low=3, high=5)]),
        (PLANTS, "goes from 10 to 30 g", [c("value", 0, 0, low=9, high=11), c("value", 60, 60, low=27, high=33)]),
        (PLANTS, "is over 20 g within 10 days", [c("value", 10, 10, low=20)]),
        (PLANTS, "stays under 9 g until day 8, then over 9 g", [c("peak", 0, 8, high=9), c("peak", 8, sign=-1, low=9)]),
        (
            PLANTS,
            "rises until day 8, then gains 1-2 g a day",
            [c("reversal", 0, 8, high=0), c("slope", 8, low=1, high=2)],
        ),
        (PLANTS, "peaks after about 20 days", [c("peak_time", low=17, high=23)]),
        (PLANTS, "peaks late, after day 30", [c("peak_time", low=30)]),
        (PLANTS, "weighs 1 to 2 g at birth", [c("value", 0, 0, low=1, high=2)]),
        (PLANTS, "returns to baseline by day 30", [c("change", 0, 30, low=-4, high=4)]),
        (PLANTS, "the peak is below 30 and no later than day 20", [c("peak", high=30), c("peak_time", high=20)]),
        (PLANTS, "never falls past 1440 min", [c("reversal", 1, high=0)]),
        (PLANTS, "ends above 1.500", [c("value", 60, 60, low=1.5)]),
        (PLANTS, "reaches 30 by 4 days 12 hours", [c("crossing", sign=0, level=30, high=4.5)]),
        (PLANTS, "reaches 30 within 1 week and 1 day 6 h", [c("crossing", sign=0, level=30, high=8.25)]),
        (PLANTS, "reaches 30 by 1h30", [c("crossing", sign=0, level=30, high=1.5 / 24)]),
        (PLANTS, "reaches 30 within a week and a half", [c("crossing", sign=0, level=30, high=10.5)]),
        (PLANTS, "reaches 30 within 2 and a half weeks", [c("crossing", sign=0, level=30, high=17.5)]),
        (PLANTS, "area between 0 days and 12 hours?", [c("area", 0, 0.5)]),
        (PLANTS, "area above 1,012", [c("area", low=1012)]),
        (PLANTS, "peaks between 1 day and 36 hours", [c("peak_time", low=1, high=1.5)]),
        (dataclasses.replace(PLANTS, start=5), "area in the first 15 days?", [c("area", 5, 15)]),
        (dataclasses.replace(PLANTS, start=30), "area in the first 15 days?", [c("area", 30, 45)]),
        (PLANTS, "rate at day 3 is below 2 per day", [c("slope", 3, 3, low=-2, high=2)]),
        (PLANTS, "rate at day 3 is above 2 per day", [c("slope", 3, 3, low=-2, high=2, outside=True)]),
        (PLANTS, "slope at day 3 is below 2 per day", [c("slope", 3, 3, high=2)]),
        (PLANTS, "2 days < 5", [c("value", 2, 2, high=5)]),
        (
            PLANTS,
            "rises from 10 to 30 in the first 9 days",
            [c("value", 0, 0, low=9, high=11), c("value", 9, 9, low=27, high=33)],
        ),
        (PLANTS, "does not reach 30 until day 40", [c("crossing", sign=0, level=30, low=40)]),
        (PLANTS, "barely grows in the first 15 days", [c("swing", 0, 15, high=4)]),
        (PLANTS, "mean in week 3 above 5", [c("mean", 14, 21, low=5)]),
        (PLANTS, "falls from 30 to 10", [c("value", 0, 0, low=27, high=33), c("value", 60, 60, low=9, high=11)]),
        (PLANTS, "rises until day 30, then levels off", [c("reversal", 0, 30, high=0), c("settling", high=30)]),
        (PLANTS, "weight at day 20, 40 and 50?", [c("value", x, x) for x in (20, 40, 50)]),
        (PLANTS, "time to 10 after day 30?", [c("crossing", 30, sign=0, level=10)]),
        (PLANTS, "has yet to reach 30 by day 50", [c("crossing", sign=0, level=30, low=50)]),
        (SALES, "turnover may exceed 900", [c("peak", NEW_YEAR, SALES.end, low=900)]),
        (SALES, "stays below 900 until February", [c("peak", NEW_YEAR, NEW_YEAR + 31, high=900)]),
        (SALES, "peaks 2-15 January", [c("peak_time", NEW_YEAR, SALES.end, low=NEW_YEAR + 1, high=NEW_YEAR + 14)]),
        (DOSED, "AUC 24-48?", [c("area", 24, 48)]),
        (DOSED, "AUC24?", [c("area", 0, 24)]),
        (DOSED, "AUC over 24 h?", [c("area", 0, 24)]),
        (DOSED, "is the trough above 10 at 48 h?", [c("peak", 48 - 72 / 500, 48, sign=-1, low=10)]),
        (DOSED, "does it stay above 10 for 12 h?", [c("time_above", 0, 72, level=10, low=12)]),
    ],
)
def test_a_near_miss_of_another_form_keeps_its_own_meaning(frame, text, expected):
    assert_means(text, expected, frame, text.endswith("?"))


@pytest.mark.parametrize(
    "text",
    [
        "has two peaks", "does not have to rise", "rises only early", "rose last year", "almost reaches 30", "can fall",
        "grows quickly then slowly", "unlikely to rise and level off", "gains 3 g in 10 days", "does not speed up",
        "never drops by more than 5", "grows from 20 to 40", "grows fastest at 20 g", "is it 20% likely to exceed 1?",
        "will it drop?", "peak at 30?", "how many weeks above 10?", "when does it fall below 10 again?",
        "rises to a final weight of 30", "rises by 10 g then falls by 5 g", "rises, then falls by 5 g",
        "rises to be 30", "falls from 30 g", "starts to rise at 5 g", "rises from 5 to a plateau of 30",
        "falls from 30 to below 10", "grows toward 30 g", "grows until 30 g", "is falling by day 9",
        "starts rising within 3 days", "is maximum 10 g at day 7", "is still high at day 6", "is at best 9 g at day 7",
        "after 7 days it has gained 6 g", "has lost 2 g at the end", "loses 3 g on the first day",
        "is not yet 10 g at day 8", "growth picks up after day 7", "definitely above 15, probably above 20",
        "only exceeds 6 g between day 1 and 4", "will it last 50 days above 5 g?", "no sudden jumps", "smooth, rising",
        "keeps growing, but more slowly late", "gains 2 g in the first half day",
        "by day 9 it is within 2 g of baseline", "peaks in the 160s", "2.5 -> 30", "max 10 g at d7",
        "past 9 by day 5", "is beyond 9 g at day 5", "20 g within 10 days", "ends at 1,012",
    ],
)  # fmt: skip
def test_what_could_mean_two_things_is_refused(text):
    with pytest.raises(InputError):
        read(text, PLANTS, text.endswith("?"))


@pytest.mark.parametrize(("text", "weight"), [("can't possibly exceed 30", 0.99), ("couldn't exceed 30", 0.95)])
def test_a_denied_possibility_is_no_hedge(text, weight):
    (statement,) = read(text, PLANTS)
    assert (statement.weight, statement.conditions) == (weight, (c("peak", high=30),))


@pytest.mark.parametrize("text", ["plateaus at 600", "0-200: flat", "falls until 1.5"])
def test_a_bare_number_is_not_put_on_the_axis_where_it_is_unlikely(text):
    with pytest.raises(InputError, match="could be of 'day' or a level"):
        read(text, dataclasses.replace(PLANTS, end=1000))


CELLS = dataclasses.replace(
    PLANTS,
    axis=dataclasses.replace(PLANTS.axis, name="cycle", unit="", knots=(0, 2000)),
    outputs=(Output("capacity", "", (0.7, 1), 0.2),),
    end=2000,
)


def test_a_point_that_could_part_thousands_is_refused_unless_the_files_said_which():
    text = "drops below 0.8 after 1.500 cycles"
    with pytest.raises(InputError, match=r"could be 1\.5 or 1500"):
        read(text, CELLS)
    with_point = dataclasses.replace(CELLS, spelling=dataclasses.replace(CELLS.spelling, decimal="point"))
    assert conditions(text, with_point)[0].low == 1.5


def test_a_percentage_without_its_sign_gets_a_warning():
    with pytest.warns(InputWarning, match="write 80%"):
        read("stays below 80", CELLS)


def test_a_numbered_cycle_is_no_period():
    with pytest.raises(InputError, match="above, below or after"):
        read("past 0.9 by cycle 500", CELLS)


def test_a_column_named_loss_is_never_a_fall_and_has_no_best():
    frame = dataclasses.replace(PLANTS, outputs=(Output("loss", "", (0, 40), 24),))
    assert conditions("the final loss is below 5", frame) == [c("value", 60, 60, high=5)]
    with pytest.raises(InputError, match="higher or lower"):
        read("best loss about 3", frame)


def test_an_order_that_is_lost_gets_a_warning():
    with pytest.warns(InputWarning, match="'then' is read as 'and'"):
        read("rises to 30 then falls to 10", PLANTS)


@pytest.mark.parametrize("text", ["trough", "Cmin", "is the trough between 10 and 15?"])
def test_with_repeated_doses_a_trough_must_say_which(text):
    with pytest.raises(InputError, match="which trough"):
        read(text, DOSED, True)
    assert conditions("lowest value", DOSED, True) == [c("peak", 0, 72, sign=-1)]
    assert conditions("trough after 24 h", DOSED, True) == [c("peak", 24, 72, sign=-1)]


@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
def test_a_level_in_another_unit_than_a_nameless_one_is_refused():
    chicks = dataclasses.replace(PLANTS, outputs=(Output("weight", "", (35, 373), 180),))
    assert conditions("time to 250 g", chicks, True)[0].level == 250
    assert conditions("gains at least 5 g", chicks)[0].low == 5
    for text in ("time to 0.25 kg", "peak above 0.3 kg"):
        with pytest.raises(InputError, match="far from its readings of 35 to 373"):
            read(text, chicks, True)
