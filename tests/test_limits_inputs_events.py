"""Censored readings, inputs and events, from files to arrays. In a table's text, `|` ends a line."""

import dataclasses
import json

import msgspec
import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES
from informed_np.tables.choices import Choices
from informed_np.tables.events import read_events
from informed_np.tables.inputs import InputReader
from informed_np.tables.layouts.long_table import read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.readings import read_readings
from informed_np.tables.tidy import read_tidy
from informed_np.tables.x_columns import XColumn

LAB = FIXTURES / "lab_files"
NAMES = {"task": "id", "x": "t", "y": "y"}
PK = {"task": "ID", "x": "TIME", "y": "DV"}
HOURS = {"id": ["a", "a", "b", "b"], "t (h)": [0, 9, 0, 9], "y": [1, 2, 3, 4]}
NAN = float("nan")

pytestmark = pytest.mark.filterwarnings("error::informed_np.InputWarning")


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace("|", "\n"), encoding="utf-8")
        return tmp_path / name

    return save


def tidy(source, task="id", x="t", y="y", since_start=False, positive=False, inputs=None, events=None, **choices):
    return read_tidy(
        source, task, x, y, None, None, None, Choices.of(**choices), since_start, positive, None, inputs, events
    )


def later(fitted, source, **choices):
    """As a model that was fitted on `fitted` reads another table."""
    first, choices = fitted.readings, fitted.choices.updated(Choices.of(**choices))
    x, inputs = tuple(axis.name for axis in first.x_columns), tuple(reader.name for reader in first.input_readers)
    long = read_long(source, "the context", Roles(fitted.task, x, fitted.outputs, inputs, of_model=True), choices)
    return read_readings(long, choices, first.x_columns, first.y_units, inputs=first.input_readers)


def bounds(readings):
    return list(zip(readings.y[:, 0], readings.sides[:, 0], strict=True))


def listed(events):
    return list(zip(*events[:4], strict=True))


def column(*cells):
    return {"id": ["a"] * len(cells), "t": range(len(cells)), "y": list(cells)}


# Censored readings


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["3", "<1.5", ">20"], {}, [(3, 0), (1.5, -1), (20, 1)]),
        (["3,25", "< 1,5", "<=0,5", "≥ 7"], {}, [(3.25, 0), (1.5, -1), (0.5, -1), (7, 1)]),
        (["3 mg/L", "2 mg/L", "≤50 µg/L"], {}, [(3, 0), (2, 0), (0.05, -1)]),
        (["-1", "<-3", "<.5"], {}, [(-1, 0), (-3, -1), (0.5, -1)]),
        ([3.0, "<1.5"], {"positive": True}, [(3, 0), (1.5, -1)]),
        (["3", "blq", "NA"], {"censored": "BLQ=<0.05"}, [(3, 0), (0.05, -1)]),
        (["3", "ND", "TNTC"], {"censored": {"ND": "<1", "TNTC": ">300"}}, [(3, 0), (1, -1), (300, 1)]),
        (["3", "<LOD"], {"censored": "<LOD=<0,2"}, [(3, 0), (0.2, -1)]),
        (["3 mg/L", "BLQ"], {"censored": "BLQ=<50 µg/L"}, [(3, 0), (0.05, -1)]),
        ([3, 0], {"censored": "0=<0.05", "positive": True}, [(3, 0), (0.05, -1)]),
        (["3", "0.00"], {"censored": {0: "<0.05"}}, [(3, 0), (0.05, -1)]),
        ([3, np.inf], {"censored": "inf=>5"}, [(3, 0), (5, 1)]),
        (["3", "-"], {"censored": "-=<1"}, [(3, 0), (1, -1)]),
        (["3", "OVER"], {"missing": "OVER"}, [(3, 0)]),
    ],
)
def test_a_cell_beyond_a_limit_holds_the_limit(cells, options, expected):
    assert bounds(tidy(pd.DataFrame(column(*cells)), **options).readings) == expected


@pytest.mark.parametrize(
    ("mark", "expected"),
    [(mark, (8, 1)) for mark in ("OVRFLW", "OVER", "Overflow", "SAT", "saturated", ">ULOQ")]
    + [(mark, (0.5, -1)) for mark in ("BLQ", "BQL", "BLOQ", "<LOD", "< LLOQ", "BDL", "UNDER")],
)
def test_a_known_mark_lies_beyond_the_measurements_and_a_model_remembers_where(mark, expected):
    with pytest.warns(inp.InputWarning, match=f"--censored '{mark}=[<>]LIMIT'"):
        fitted = tidy(column("0", "0.5", "8", mark))
    assert bounds(fitted.readings)[3] == expected
    assert bounds(later(fitted, column("3", mark))) == [(3, 0), expected]
    assert bounds(later(fitted, column(mark), censored=f"{mark}=<7")) == [(7, -1)]
    assert bounds(later(fitted, column("3", mark), missing=mark)) == [(3, 0)]


def test_each_y_has_its_own_assumed_limit():
    table = column("1", "2", "OVER") | {"z": ["OVER", "50", "10"]}
    with pytest.warns(inp.InputWarning, match="OVER"):
        fitted = tidy(table, y=["y", "z"])
    again = later(fitted, column("OVER") | {"z": ["OVER"]})
    assert (again.y.tolist(), again.sides.tolist()) == ([[2, 50]], [[1, 1]])
    assert later(fitted, column("OVER") | {"z": ["OVER"]}, censored="OVER=>99").y.tolist() == [[99, 99]]


def test_a_limit_is_in_the_unit_of_the_table_that_it_was_given_for():
    fitted = tidy({"id": ["a", "a"], "t": [0, 1], "y (mg)": ["3", "BLQ"]}, censored="BLQ=<2")
    in_grams = {"t": [0], "y (g)": ["BLQ"]}
    assert (bounds(later(fitted, in_grams)), bounds(later(fitted, in_grams, censored="BLQ=<1"))) == (
        [(2, -1)],
        [(1000, -1)],
    )


def test_the_limit_in_a_row_is_in_the_unit_of_its_reading():
    fitted = tidy({"id": ["a", "a"], "t": [0, 1], "y (mg)": [3, 4]})
    assert bounds(later(fitted, {"t": [0], "y (g)": ["BLQ"], "LLOQ": [0.002]})) == [(2, -1)]


@pytest.mark.parametrize("other", [{"CENS": [0, 2]}, {"cens": ["alive", "dead"]}, {"y_censored": ["a", "b"]}])
def test_a_column_that_only_has_the_name_of_a_flag_is_left_alone(other):
    with pytest.warns(inp.InputWarning, match="read as if measured"):
        assert bounds(tidy(column(1, 2) | other).readings) == [(1, 0), (2, 0)]


def test_a_flag_outside_a_nonmem_file_is_announced():
    with pytest.warns(inp.InputWarning, match="'CENS' is taken to mark 1 reading"):
        assert bounds(tidy(column(1, 2, "<3") | {"CENS": [0, 1, 0]}).readings) == [(1, 0), (2, -1), (3, -1)]


def test_a_model_assumes_no_limit():
    with pytest.raises(inp.InputError, match="--censored 'OVRFLW=>LIMIT'"):
        later(tidy(column(1, 2)), column("1", "2", "OVRFLW"))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (column("1", "ND"), {}, "row 1: 'ND'.*--censored 'ND=<LIMIT'.*--missing=ND"),
        (column("1", "high"), {}, "--censored 'high=<LIMIT' or 'high=>LIMIT'"),
        (column("1", "<1,500"), {}, "'<1,500'.*--decimal"),
        (column("BLQ", "BLQ"), {}, "--censored 'BLQ=<LIMIT'"),
        (column(1, 0), {"positive": True}, "Leave out --log-y"),
        (column(1, 2), {"censored": "BLQ=0.05"}, "as in 'BLQ=<0.05'"),
        (column(1, 2), {"censored": ["BLQ=<1", "blq=<2"]}, "two limits"),
        (column(1, 2), {"censored": "ND=<1", "missing": "ND"}, "only one of the two"),
    ],
)
def test_an_unclear_limit_is_refused(table, options, message):
    with pytest.raises(inp.InputError, match=message):
        tidy(table, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DV,BLQ|5,0|0.2,1", (0.2, -1)),
        ("DV,BQL,MDV,LLOQ|5,0,0,0.4|0.2,1,1,0.4", (0.4, -1)),
        ("DV,BLQ,MDV,LOQ|5,N,0,.|.,Y,1,0.4", (0.4, -1)),
        ("DV,MDV,LLOQ|5,0,0.3|BLQ,1,0.4", (0.4, -1)),
        ("DV,MDV|5,0|<0.4,1", (0.4, -1)),
        ("DV,CENS|5,0|0.2,1", (0.2, -1)),
        ("DV,CENS|5,0|9,-1", (9, 1)),
        ("DV,DV_censored|5,0|0,-1", (0, -1)),
        ("DV,DV_censored|5,0|9,1", (9, 1)),
    ],
)
def test_a_column_flags_censored_readings(text, expected, saved):
    rows = [f"{start},{rest}" for start, rest in zip(("ID,TIME", "1,1", "1,2"), text.split("|"), strict=True)]
    assert bounds(tidy(saved("|".join(rows)), **PK).readings) == [(5, 0), expected]


def test_a_flag_without_a_limit_is_a_mark_and_no_dose_is_censored(saved):
    path = saved("ID,TIME,AMT,DV,MDV,BLQ|1,0,100,0,1,1|1,1,0,5,0,0|1,2,0,2,0,0|1,3,0,0,1,1|1,4,0,.,1,1")
    with pytest.warns(inp.InputWarning, match="'BLQ' marks 2 reading"):
        assert bounds(tidy(path, **PK).readings) == [(5, 0), (2, 0), (2, -1), (2, -1)]
    assert bounds(tidy(path, **PK, censored="BLQ=<1").readings)[2:] == [(1, -1), (1, -1)]


def test_only_keeps_sides_and_inputs_in_step():
    readings = tidy(column("<1", "2", ">3") | {"u": [7, 8, 9]}, inputs="u").readings.only(np.array([True, False, True]))
    assert (bounds(readings), readings.inputs.tolist()) == ([(1, -1), (3, 1)], [[7], [9]])


# Inputs


def test_inputs_are_read_in_rows_without_a_reading_too(saved):
    text = "id,t,y,heat (°C),fan|a,2,,22,on|a,0,1,20,off|a,1,2,,on|b,0,3,-999,|b,1,,,"
    with pytest.warns(inp.InputWarning, match="-999"):
        readings = tidy(saved(text), inputs="heat,fan").readings
    readers = (InputReader("heat (°C)", "number", unit="°C"), InputReader("fan", "category", ("off", "on")))
    assert readings.input_readers == readers
    assert (
        tuple(msgspec.convert(json.loads(json.dumps(dataclasses.asdict(r))), InputReader) for r in readers) == readers
    )
    np.testing.assert_array_equal(readings.inputs, [[20, 0], [NAN, 1], [NAN, NAN]])
    np.testing.assert_array_equal(np.column_stack(readings.input_rows), [[0, 0, 20, 0], [0, 1, NAN, 1], [0, 2, 22, 1]])


def test_a_model_reads_inputs_as_it_learnt_them():
    fitted = tidy(column(1, 2) | {"heat (°C)": [0, 30], "fan": [True, False]}, inputs=["heat", "fan"], missing=0)
    with pytest.warns(inp.InputWarning, match="'broken' is a new category"):
        seen = later(fitted, column(1, 2) | {"heat (°F)": [32, 212], "fan": ["true", "broken"]})
    np.testing.assert_array_equal(seen.inputs, [[0, 1], [100, NAN]])
    np.testing.assert_array_equal(later(fitted, column(1)).inputs, [[NAN, NAN]])


def test_an_input_alone_does_not_start_a_task():
    table = {"id": ["a"] * 3, "t": ["08:00", "09:00", "11:00"], "y": [None, 1, 2], "u": [5, 6, 7]}
    readings = tidy(table, inputs="u", since_start=True).readings
    assert (list(readings.x[:, 0]), list(readings.input_rows.x)) == ([0, 2], [-1, 0, 2])


# Events


@pytest.mark.parametrize(
    ("header", "dose", "expected"),
    [
        ("RATE", "100,50", [(0, 100, 2)]),
        ("RATE", "100,0", [(0, 100, 0)]),
        ("RATE,DUR", "100,-2,0.5", [(0, 100, 0.5)]),
        ("TINF", "100 mg,3", [(0, 100, 3)]),
        ("ADDL,II,RATE", "100,2,12,200", [(0, 100, 0.5), (12, 100, 0.5), (24, 100, 0.5)]),
    ],
)
def test_dose_rows_are_events(header, dose, expected, saved):
    gaps = ",." * len(header.split(","))
    fitted = tidy(saved(f"ID,TIME,DV,AMT,{header}|1,0,.,{dose}|1,1,5,.{gaps}"), **PK)
    assert ([each[1:] for each in listed(fitted.events)], fitted.events_stated) == (expected, False)
    assert bounds(fitted.readings) == [(5, 0)]


def test_a_steady_state_is_led_up_to_without_doubling_earlier_doses(saved):
    text = "ID,TIME,DV,AMT,SS,II|1,0,.,10,1,12|1,1,5,.,.,.|1,48,.,10,1,12|2,0,.,10,0,0|2,1,5,.,.,."
    with pytest.warns(inp.InputWarning, match="steady state"):
        events = tidy(saved(text), **PK).events
    assert (list(events.x[events.task == 0]), list(events.x[events.task == 1])) == (list(range(-360, 49, 12)), [0])


def test_choosing_what_is_measured_keeps_the_doses(saved):
    path = saved("ID,TIME,DV,AMT,CMT|1,0,.,10,1|1,1,5,.,2|1,1,50,.,3|1,2,4,.,2")
    fitted = tidy(path, **PK, where="CMT=2")
    assert (listed(fitted.events), list(fitted.readings.y[:, 0])) == ([(0, 0, 10, 0)], [5, 4])
    with pytest.warns(inp.InputWarning, match="leaves out 1 dose"):
        assert tidy(path, **PK, where=["CMT=2", "TIME>0"]).events is None


def test_routes_count_as_one_kind(saved):
    with pytest.warns(inp.InputWarning, match="'CMT'.*one kind"):
        assert len(tidy(saved("ID,TIME,DV,AMT,CMT|1,0,.,10,1|1,1,.,10,2|1,2,4,.,2"), **PK).events.x) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,t,amount|b,1,5|a,2,-1|a,0,0", [(0, 0, 0, 0), (0, 2, -1, 0), (1, 1, 5, 0)]),
        ("t,dose|3,5", [(0, 3, 5, 0), (1, 3, 5, 0)]),
        ("id,t|A,3", [(0, 3, 1, 0)]),
        ("patient,t,AMT|b,3,5|a,1,2", [(0, 1, 2, 0), (1, 3, 5, 0)]),
        ("id,t,amount,duration|a,0,5,30 min|a,1,5,|a,2,5,2 h", [(0, 0, 5, 0.5), (0, 1, 5, 0), (0, 2, 5, 2)]),
        ("id,t,amount,duration|a,0,5,1:30", [(0, 0, 5, 1.5)]),
        ("id;t;amount;duration (min)|a;0,5;2,5;15", [(0, 0.5, 2.5, 0.25)]),
        ("id,t (min),amount,duration|a,60,5,30", [(0, 1, 5, 0.5)]),
        ("id,t,amount (g),rate (mg/min)|a,0,3,100", [(0, 0, 3, 0.5)]),
        ("id,t,amount,ADDL,II|b,1,5,1,1 day", [(1, 1, 5, 0), (1, 25, 5, 0)]),
        ("id,t,AMT,DV,EVID|a,0,5,.,1|a,1,.,3,0", [(0, 0, 5, 0)]),
        ("id,t,amount,unit|a,0,5,mg|a,1,5,mg|a,2,1,g", [(0, 0, 5, 0), (0, 1, 5, 0), (0, 2, 1000, 0)]),
        ("id,t,amount", []),
    ],
)
def test_a_table_of_events_is_read(text, expected, saved):
    fitted = tidy(HOURS, events=saved(text))
    assert (listed(fitted.events), fitted.events_stated) == (expected, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,t,mg|a,0,5", "needs a column 'amount'"),
        ("id,when,amount|a,0,5", "'t"),
        ("id,t,amount|a,0,5|a,1,", "column 'amount', row 3"),
        ("id,t,amount|a,0,5|a,,5", "column 't', row 3"),
        ("id,t,amount,duration|a,0,5,-1", "column 'duration', row 2"),
        ("id,t,amount,duration|a,0,5,3 kg", "can't be converted"),
        ("id,t,amount,RATE|a,0,5,-1", "DUR"),
        ("id,t,amount,RATE|a,0,5 mg,1|a,1,5 g,1", "the amounts have several"),
        ("id,t,amount,ADDL|a,0,5,3", "II"),
        ("id,t,amount,ADDL,II|a,0,5,1.5,1", "no count"),
        ("id,t,amount,ADDL,II|a,0,5,1e9,1", "Too many events of one task"),
        ("id,t,amount|c,0,5", "No id"),
    ],
)
def test_a_wrong_event_is_refused(text, message, saved):
    with pytest.raises(inp.InputError, match=message):
        tidy(HOURS, events=saved(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,t,amount|a,0,5|c,0,5", "no task: 'c'"), ("id,t,amount,length|a,0,5,2", "'length' is not read")],
)
def test_what_a_table_of_events_leaves_out_is_warned_of(text, message, saved):
    with pytest.warns(inp.InputWarning, match=message):
        assert listed(tidy(HOURS, events=saved(text)).events) == [(0, 0, 5, 0)]


def test_a_model_converts_amounts_and_passes_over_other_tasks():
    def read(source, ids=None):
        return read_events(source, "id", ids, XColumn("t", "number"), np.array([NAN]), Choices(), "mg")

    plan = {"id": ["a", "c"], "t": [0, 1], "amount (g)": [0.5, 1]}
    events = read(plan, pd.Index(["a"]))
    assert (listed(events), events.unit) == ([(0, 0, 500, 0)], "mg")
    assert listed(read({"t": 2, "amount": 7})) == [(0, 2, 7, 0)]
    with pytest.raises(inp.InputError, match="nothing says which"):
        read(plan)
    with pytest.raises(inp.InputError, match="can't be converted to mg"):
        read({"t": 2, "amount": "7 mL"})


def test_events_count_from_the_start_of_their_task():
    stamps = ["2024-03-01 08:00", "2024-03-01 20:00", "2024-03-05 10:00", "2024-03-06 10:00"]
    plan = {"id": ["a", "b"], "t": ["2024-03-01 07:00", "2024-03-05 12:30"], "amount": 5, "duration": ["30 min", "2"]}
    fitted = tidy({"id": HOURS["id"], "t": stamps, "y": HOURS["y"]}, since_start=True, events=plan)
    assert listed(fitted.events) == [(0, -1, 5, 0.5), (1, 2.5, 5, 2)]
    unstarted = ("id", None, fitted.readings.x_columns[0], np.array([NAN]), Choices(), "")
    assert listed(read_events({"t": 6, "amount": 5}, *unstarted)) == [(0, 6, 5, 0)]
    with pytest.raises(inp.InputError, match="hours since the start"):
        read_events({"t": stamps[0], "amount": 5}, *unstarted)


def test_a_dose_before_the_first_reading_is_not_of_the_next_day():
    table = {"id": ["a", "a"], "t": ["22:00", "03:00"], "y": [1, 2]}
    assert list(tidy(table, since_start=True, events={"t": ["21:00", "01:00"]}).events.x) == [-1, 3]


def test_dose_rows_and_a_table_are_joined(saved):
    path = saved("ID,TIME,DV,AMT|1,0,.,10|1,0,.,10|1,1,5,.")
    events = tidy(path, **PK, events={"TIME": [0, 6], "AMT": 10}).events
    assert listed(events) == [(0, 0, 10, 0), (0, 0, 10, 0), (0, 6, 10, 0)]


@pytest.mark.parametrize(
    "text", ["TIME,AMT,DV,EVID|0,100,.,1|12,50,.,1", "TIME,AMT,DV|0,100,0|12,50,0", "TIME,AMT|0,100|12,50"]
)
def test_a_context_may_have_only_doses(text, saved):
    seen = later(tidy(LAB / "pk_repeated_doses.csv", **PK), saved(text))
    assert (len(seen.y), listed(seen.doses)) == (0, [(0, 0, 100, 0), (0, 12, 50, 0)])
