"""Files as labs save them: each is read rightly, or refused with the flag that settles it."""

import warnings

import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES

LAB = FIXTURES / "lab_files"
PLATE = pd.read_csv(LAB / "plate_long.csv")
WELLS = list(PLATE.well.unique())
PK = {"task": "ID", "x": "TIME", "y": "DV"}
BASE = {"task": "id", "x": "t", "y": "y"}


def read(name, **options):
    """The tables, and all warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", inp.InputWarning)
        tables = inp.read(LAB / name, **options)
    return tables, "\n".join(str(w.message) for w in caught if issubclass(w.category, inp.InputWarning))


def refusal(name, **options):
    with pytest.raises(inp.InputError) as error:
        read(name, **options)
    return str(error.value)


def columns(tables):
    return [tables.readings.iloc[:, i] for i in range(3)]


def field(name, **options):
    tables, warned = read("base_readings.csv", **BASE, knowledge=LAB / name, **options)
    return tables.knowledge.iloc[:, 1], warned


@pytest.mark.parametrize("names", [{}, {"task": "well", "y": "od"}], ids=["unnamed", "named"])
@pytest.mark.parametrize(
    ("name", "per_hour"),
    [
        ("plate_long.csv", 1),
        ("plate_long.csv.gz", 1),
        ("plate_columns.csv", 1),
        ("plate_export.txt", 1),
        ("plate_export_preamble.txt", 1),
        ("plate_durations.xlsx", 1),
        ("plate_cycles.csv", 3600),
        ("plate_cycles_nofooter.csv", 3600),
        ("plate_blank_corner.txt", 3600),
        ("plate_two_line_header.asc", 3600),
    ],
)
def test_every_export_of_a_plate_gives_the_same_readings(name, per_hour, names):
    task, x, y = columns(read(name, **names)[0])
    assert sorted(zip(task, x / per_hour, y, strict=True)) == sorted(PLATE.itertuples(index=False, name=None))
    assert (task.nunique(), len(y), y.mean()) == (24, 240, pytest.approx(0.473725))


@pytest.mark.parametrize(
    ("name", "options", "tasks", "readings", "x_range", "mean"),
    [
        ("today_columns.csv", {}, 3, 12, (0, 9), 0.1333),
        ("dose_replicate_columns.csv", {}, 6, 126, (0, 1e-4), 51.416),
        ("dose_unit_headers.csv", {}, 12, 72, (1, 100_000), 43.110),
        ("databank.csv", {}, 12, 85, (2015, 2022), 68.668),
        ("cells", {}, 6, 60, (0, 900), 1.055),
        ("station_rows.txt", {"task": "2", "x": "3", "y": "4", "missing": -9999}, 12, 94, (0, 2100), 10.2117),
        ("two_plates.csv", {"task": "plate,well", "x": "hour", "y": "od"}, 24, 240, (0, 27), 0.3623),
        ("two_plates.csv", {"task": ["plate", "well"]}, 24, 240, (0, 27), 0.3623),
        ("pk_two_analytes.csv", PK | {"where": "DVID=1"}, 14, 98, (0.5, 24), 9.083),
        ("pk_two_analytes.csv", PK | {"where": {"DVID": 1}}, 14, 98, (0.5, 24), 9.083),
        ("pk_repeated_doses.csv", PK, 14, 112, (2, 42), 16.306),
        ("summary_rows.csv", {}, 3, 12, (0, 4), 37 / 12),
        ("commented_row.csv", BASE, 3, 11, (0, 4), 44.5 / 11),
        ("units_row.csv", BASE, 3, 12, (0, 4), 4),
    ],
)
def test_counts_and_means(name, options, tasks, readings, x_range, mean):
    tables, warned = read(name, **options)
    task, x, y = columns(tables)
    assert (task.nunique(), len(tables.knowledge), len(y)) == (tasks, tasks, readings)
    assert (x.min(), x.max()) == pytest.approx(x_range)
    assert y.mean() == pytest.approx(mean, abs=5e-4)
    assert "splits" not in warned


@pytest.mark.parametrize(
    ("name", "rows", "left_columns", "named"),
    [
        ("plate_columns.csv", [], [], []),
        ("plate_export.txt", [1, 2, 4, 17, 18, 19, 21, 22, 23, 24], ["T° 600"], ["Reader", "Results", "T° 600"]),
        ("plate_export_preamble.txt", [1, 2, 3, 4, 6, *range(19, 119)], ["T° 600"], ["Shake", "T° 600"]),
        ("plate_cycles.csv", [1, 3, 6, 32], [], ["Instrument", "Temp. [°C]", "End Time"]),
        ("plate_cycles_nofooter.csv", [1, 3, 6], [], ["Instrument", "Temp. [°C]"]),
        ("plate_two_line_header.asc", [27], [], ["Measured on"]),
        ("databank.csv", [17, 18], [], ["Data from a made-up source"]),
        ("summary_rows.csv", [5, 6], [], ["'Mean'", "'SD'"]),
        ("commented_row.csv", [7], [], ["'#B'"]),
    ],
)
def test_what_is_left_out_is_named(name, rows, left_columns, named):
    tables, _ = read(name)
    assert sorted(tables.left_out["row"].dropna()) == rows
    assert list(tables.left_out["column"].dropna()) == left_columns
    assert [word for word in named if word not in tables.info()] == []


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("two_plates.csv", {"task": "well", "x": "hour", "y": "od"}, ["'plate' splits each task", "--task", "--where"]),
        ("pk_two_analytes.csv", PK, ["'DVID' splits each task", "--where"]),
        ("summary_rows.csv", {}, ["'Mean'", "'SD'"]),
        ("commented_row.csv", BASE, ["'#B'"]),
        ("launches.csv", {}, ["--since-start"]),
    ],
)
def test_what_could_mislead_is_warned_of(name, options, words):
    _, warned = read(name, **options)
    assert [word for word in words if word not in warned] == []


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("plate_cycles_two_reads.csv", {}, ["OD600", "GFP", "--block"]),
        ("station_rows.txt", {}, ["no header", "by number"]),
        ("station_rows.txt", {"task": "day", "x": "time", "y": "temperature"}, ["no header", "by number"]),
        ("pk_weight_changes.csv", PK | {"fields": "WT"}, ["'WT'", "--first-value"]),
    ],
)
def test_a_refusal_names_the_cause_and_the_remedy(name, options, words):
    message = refusal(name, **options)
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(("block", "scale"), [("OD600", 1), (1, 1), ("GFP", 4000), ("2", 4000)])
def test_a_block_is_picked_by_name_or_number(block, scale):
    task, _, y = columns(read("plate_cycles_two_reads.csv", block=block)[0])
    assert (list(task.unique()), len(y), y.mean()) == (WELLS, 240, pytest.approx(0.473725 * scale))


def test_dose_rows_are_events_and_no_readings():
    tables, warned = read("pk_repeated_doses.csv", **PK)
    first = tables.events[tables.events.ID == "1"]
    assert (list(first.TIME), list(first.amount)) == ([0, 12, 24, 36], [100] * 4)
    assert (len(tables.events), len(tables.left_out), warned) == (56, 0, "")


def test_the_first_value_of_a_changing_column_is_a_field():
    tables, _ = read("pk_weight_changes.csv", **PK, first_value="WT")
    assert list(tables.knowledge.WT) == list(pd.read_csv(LAB / "pk_weight_changes.csv").groupby("ID").WT.first())


def test_files_name_their_tasks():
    expected = [f"cell_0{i}" for i in range(1, 7)]
    assert list(read("cells")[0].knowledge.file) == expected
    assert list(inp.read(sorted((LAB / "cells").iterdir())).knowledge.file) == expected


@pytest.mark.parametrize(
    ("name", "units"), [("units_row.csv", ["in h,", "in mg/L,"]), ("dose_unit_headers.csv", ["in nM,"])]
)
def test_units_are_reported(name, units):
    info = read(name)[0].info()
    assert [unit for unit in units if unit not in info] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pandas_durations.csv", [0, 12.5, 24, 36.25]),
        ("elapsed_times.csv", [0, 1, 2, 4, 23.5]),
        ("minutes_then_hours.csv", np.arange(0, 100, 10) / 60),
        ("dose_unit_headers.csv", [1, 10, 100, 1e3, 1e4, 1e5]),
    ],
)
def test_x_of_every_task(name, expected):
    task, x, _ = columns(read(name)[0])
    np.testing.assert_allclose(x, np.tile(expected, task.nunique()))


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("compact_dates.csv", [0, 24, 48, 72]),
        ("timestamps_gmt.csv", [0, 1]),
        ("timestamps_ampm.csv", [0, 1, 2, 3]),
        ("clock_change.csv", [0, 1, 2, 3]),
        ("mixed_offsets.csv", [0, 1, 2, 3]),
    ],
)
def test_dates_keep_the_order_and_spacing_of_their_instants(name, hours):
    _, x, y = columns(read(name, **BASE)[0])
    assert list((x - x.min()) / pd.Timedelta(hours=1)) == hours * 3
    assert list(y) == list(pd.read_csv(LAB / name).y)


@pytest.mark.parametrize(
    ("cells", "options", "days"),
    [
        ([20240131, 20240201], {}, ["2024-01-31", "2024-02-01"]),
        ([45322, 45323.5], {"kinds": {"t": "date"}}, ["2024-01-31", "2024-02-01 12:00"]),
        pytest.param(
            ["1659-01-31", "1659-02-01"],
            {},
            ["1659-01-31", "1659-02-01"],
            marks=pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 parses dates only from 1677"),
        ),
    ],
    ids=["compact", "Excel's serial", "before 1677"],
)
def test_unusual_dates(tmp_path, cells, options, days):
    path = tmp_path / "dates.csv"
    path.write_text("id,t,y\n" + "".join(f"{task},{t},{i}.5\n" for task in "ABC" for i, t in enumerate(cells)))
    assert list(inp.read(path, **BASE, **options).readings.t) == [pd.Timestamp(day) for day in days] * 3


def test_since_start_counts_from_each_tasks_first_reading():
    tables, warned = read("launches.csv", since_start=True)
    assert list(tables.readings.date) == [week * 7 * 24 for week in range(10)] * 14
    assert warned == ""


@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        ("utf8_category.csv", {}, ["≥65", "<65"] * 3),
        ("field_genotypes.csv", {}, ["AA", "Aa", "aa"] * 2),
        ("field_plus_minus.csv", {}, ["+", "-"] * 3),
        ("field_plus_minus.csv", {"kinds": {"serum": "category"}}, ["+", "-"] * 3),
        ("field_region_na.csv", {"kinds": {"region": "category"}}, ["NA", "EU", "NA", "APAC", "EU", "APAC"]),
        ("field_units.csv", {}, [2.5, 5, 10, 20, 40, 80]),
        ("field_currency.csv", {}, [1200, 1350, 900, 2000, 450, 780]),
        ("field_below_limit.csv", {}, [0.025, 0.025, 0.025, 0.2, 0.7, 1.4]),
        ("field_dilutions.csv", {}, ["1:10", "1:20", "1:50", "1:10", "1:20", "1:40"]),
    ],
)
def test_fields(name, options, values):
    assert list(field(name, **options)[0]) == values


def test_a_minus_sign_in_text_survives():
    assert field("utf8_minus_in_text.csv")[0][0] == "Stored at −20 degrees for a week before use."


@pytest.mark.parametrize(("name", "words"), [("field_genotypes.csv", "stay apart"), ("field_below_limit.csv", "<0.05")])
def test_a_choice_about_a_field_is_reported(name, words):
    assert words in field(name)[1]


def test_a_gap_in_a_category_is_reported():
    values, warned = field("field_region_na.csv")
    assert list(values.isna()) == [True, False, True, False, False, False]
    assert "'NA'" in warned
    assert "--kind" in warned


def test_a_stray_spelling_merges_and_is_reported():
    knowledge = {"id": list("ABCDEF"), "sex": ["Male", "Male", "Male", "male", "Female", "Female"]}
    tables, warned = read("base_readings.csv", **BASE, knowledge=knowledge)
    assert list(tables.knowledge.sex) == ["Male"] * 4 + ["Female"] * 2
    assert "stray" in warned


@pytest.mark.parametrize("name", ["plate_list.csv", "plate_list_padded.csv", "plate_grid.csv"])
def test_a_plate_map_gives_one_field_for_every_well(name):
    tables, warned = read("plate_long.csv", knowledge=LAB / name)
    assert tables.knowledge.to_numpy().tolist() == pd.read_csv(LAB / "plate_list.csv").to_numpy().tolist()
    assert warned == ""


def test_the_lab_files_with_limits_are_read_whole():
    levels = inp.read(LAB / "pk_blq.csv")
    assert levels.readings.DV_censored.value_counts().to_dict() == {0: 91, -1: 7}
    assert "7 censored below 1.5" in levels.info()
    assert sum(len(line.get_xdata()) for line in levels.plot().axes[0].lines if line.get_marker() == "v") == 7
    written = pd.read_csv(LAB / "plate_overflow.csv").od
    with pytest.warns(inp.InputWarning, match="OVRFLW"):
        plate = inp.read(LAB / "plate_overflow.csv").readings
    assert list(plate.od_censored == 1) == list(written == "OVRFLW")
    assert set(plate.od[plate.od_censored == 1]) == {pd.to_numeric(written, errors="coerce").max()}


def test_small_negative_readings_of_a_blanked_plate_are_all_measurements():
    tables, warned = read("plate_blanked.csv")
    assert (list(tables.readings.od), warned) == (list(pd.read_csv(LAB / "plate_blanked.csv").od), "")
