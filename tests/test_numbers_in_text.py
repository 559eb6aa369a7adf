import pytest
from hypothesis import given
from hypothesis import strategies as st

from informed_np.text.clauses import clauses
from informed_np.text.numbers import parse_text


def values(text, decimal=None):
    return [number.value for number in parse_text(text, decimal).numbers]


@pytest.mark.parametrize(
    "spelt", ["-5", "−5", "–5", "minus 5", "Minus five", "5 below zero", "five below freezing", "-5.0"]
)
def test_every_spelling_of_a_number_is_the_same_text(spelt):
    assert parse_text(f"Near {spelt} at dawn") == parse_text("Near -5 at dawn")
    assert values(f"Near {spelt} at dawn") == [-5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3-5 degrees", [3, 5]),
        ("3–5°C, or 3°C-5°C, or 3 - 5", [3, 5] * 3),
        ("-3 to -4, or -3--1", [-3, -4, -3, -1]),
        ("3 to 5 degrees below zero", [-3, -5]),
        ("5 degrees below zero, then 2", [-5, 2]),
        ("1,200 riders, 1,200,000.5 in all", [1200, 1200000.5]),
        ("2,5 mg, 0,125 mg, or 1,2,3", [2.5, 0.125, 1, 2, 3]),
        ("2am, 2 p.m., 14:30 and 12am", [2, 14, 14.5, 0]),
        ("a 5 amp fuse for 24-hour use", [5, 24]),
        ("twenty-one, a hundred and five, two thousand three hundred, 2.5 million", [21, 105, 2300, 2.5e6]),
        ("1e-3 M, .5%, -$5, +3, x=-3 (−4)", [0.001, 0.5, -5, 3, -3, -4]),
        ("on 2024-03-01", [2024, 3, 1]),
        ("CO2 and COVID-19: no one knows, one of them, often", []),
        ("one dose, falling to one, not the early one.", [1, 1]),
        ("20 °C–25 °C, 5 mg-10 mg, 5g/L-10g/L, 3 COVID-19 cases", [20, 25, 5, 10, 5, 10, 3]),
        ("1.5 x 10^6, 2×10⁵, 10⁻³ M, 10 000 cells, 12\u202f500 in 2 m²", [1.5e6, 2e5, 1e-3, 1e4, 12500, 2]),
        ("a 1:10 dilution at 1:30", [1, 10, 1.5]),
        ("pH7.4, ca.30 °C, mid-20s, 温度25度", [7.4, 30, 20, 25]),
        ("5+-0.2, plus or minus 5, a high of 3 and 5 degrees below.", [5, 0.2, 5, 3, -5]),
        ("Cold all day.", []),
        ("9" * 400, []),
    ],
)
def test_numbers_are_read_as_people_mean_them(text, expected):
    assert values(text) == expected


def test_units_are_known_however_they_are_spelt():
    text = "3-5°C, 4 degrees, 40 °F, 30%, 2 mg, 1-2 mg, 3 grams, $5, 4 late, 2 mild days"
    units = ["degrees"] * 3 + ["fahrenheit", "percent", "mg", "mg", "mg", "g", "$", "", ""]
    assert [number.unit for number in parse_text(text).numbers] == units


def test_a_decimal_comma_can_be_asked_for():
    assert values("1,200 g of 1.200,5 g", "comma") == [1.2, 1200.5]


def test_times_of_day_are_marked_and_stay_among_the_words():
    parsed = parse_text("2 at 02:00, and 9 at 9 P.M.")
    assert [number.clock for number in parsed.numbers] == [False, True, False, True]
    assert parsed.words == "7 at 2am, and 7 at 9pm"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("At dawn, about 2; at dusk, about 9.", ["At dawn, about 7;", "at dusk, about 7."]),
        ("2 before dawn and 9 after dark", ["7 before dawn", "and 7 after dark"]),
        ("9 at noon before cooling to 2", ["7 at noon", "before cooling to 7"]),
        ("Down to 2 by 9pm from 9", ["Down to 7 by 9pm", "Down to 7 by 9pm", "from 7"]),
        ("Age 35 dose 1,200", ["Age 7", "dose 7"]),
        ("At 2am.", ["At 2am."]),
    ],
)
def test_each_number_keeps_its_words(text, expected):
    parsed = parse_text(text)
    assert [parsed.words[start:end].strip() for start, end in clauses(parsed)] == expected


@given(st.lists(st.floats(-1e7, 1e7).map(lambda value: round(value, 2)), max_size=5), st.sampled_from(["{:,}", "{}°C"]))
def test_written_numbers_come_back(numbers, form):
    assert values("First " + ", then ".join(map(form.format, numbers)) + ".") == numbers


@given(st.lists(st.sampled_from([*"0123456789.,:-− e$²٣ı", "am", "minus ", "six", "sıx", " hundred", " below zero"])))
def test_any_text_can_be_read(pieces):
    parsed = parse_text("".join(pieces))
    for number, (start, end) in zip(parsed.numbers, clauses(parsed), strict=True):
        assert start <= number.start < end
        assert abs(number.value) < float("inf")
