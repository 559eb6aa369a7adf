"""Small tables that a reader could easily take for something else. In their text, `/` ends a line."""

import json
import shutil
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy

NAMES = {"task": "id", "x": "t", "y": "y"}
TWO = [("a", 0, 1), ("a", 1, 2), ("a", 2, 4), ("b", 0, 3), ("b", 1, 5), ("b", 2, 6)]
WELLS = [({"a": "A1", "b": "A2"}[task], x, y) for task, x, y in TWO]
LONG = "id,t,y/a,0,1/a,1,2/a,2,4/b,0,3/b,1,5/b,2,6"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace("/", "\n"), encoding="utf-8")
        return tmp_path / name

    return save


def quietly(source, **options):
    with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
        return inp.read(source, **options)


def rows(tables):
    return sorted(tables.readings.iloc[:, :3].itertuples(index=False, name=None))


SHAPES = {
    "a line that groups the names": ("Details,,Values/" + LONG, {}, TWO),
    "a row of units with a dash": (LONG.replace("y/", "y/,,-/"), {}, TWO),
    "a logger's four lines": ("TOA5,site,CR3000,1,2/" + LONG.replace("y/", "y/,s,Deg C/,,Avg/"), NAMES, TWO),
    "a header in a comment": ("# made today/#" + LONG, {}, TWO),
    "a count headed by a hash": ("Title/#,t,y/1,0,1/2,1,2/3,2,4", {"y": "y"}, [("table", *r[1:]) for r in TWO[:3]]),
    "an id on its first row only": ("id,t,y/a,0,1/,1,2/,2,4/b,0,3/,1,5/,2,6", {}, TWO),
    "settings right below": ("/".join("," + line for line in LONG.split("/")) + "/EOC,QUANT,low,x", NAMES, TWO),
    "a stamp right below": ("id,0,1,2/a,1,2,4/b,3,5,6/Exported,2031-05-02 10:00", {}, TWO),
    "a short task after an empty row": ("id,0,1,2,3,4/a,1,2,4,,//b,3,5,,,", {}, TWO[:5]),
    "words in one task's row": ("id,0,1,2/a,1,2,4/c,lost,dead,lost/b,3,5,6", {"missing": ["lost", "dead"]}, TWO),
    "R's matrix": ('"0" "1" "2"/"a" 1 2 4/"b" 3 5 6', {}, TWO),
    "R's negative headers": ("id,X.1,X0,X1/a,1,2,4/b,3,5,6", {}, [(task, x - 1, y) for task, x, y in TWO]),
    "days beside weeks": ("Mouse,Day 1,Day 2,Week 1/1,1,2,4", {}, [("1", 24, 1), ("1", 48, 2), ("1", 168, 4)]),
    "names of several words": ("id   t   mean y/" + LONG[7:].replace(",", "   "), {"y": "mean y"}, TWO),
    "spaces and decimal commas": (
        "  1  0,5  1,25/  2  1,5  2,25",
        {"x": "2", "y": "3"},
        [("table", 0.5, 1.25), ("table", 1.5, 2.25)],
    ),
    "spreads beside means": ("Time,a,a SD,b,b SEM/0,1,9,3,9/1,2,9,5,9/2,4,9,6,9", {"layout": "columns"}, TWO),
    "an x for each task, in two units": ("time (h),A1,time (min),A2/0,1,0,3/1,2,60,5/2,4,120,6", {}, WELLS),
    "a unit for each task": ("time,A1,A2/h,mg,g/0,1,0.003/1,2,0.005/2,4,0.006", {}, WELLS),
    "a temperature above named tasks": ("sample,0,1,2/Temp. [°C],37,36,38/a,1,2,4/b,3,5,6", {}, TWO),
    "a plate for each time": (
        "Time 0 h/,1,2,3/A,1,3,//Time 1 h/,1,2,3/A,2,5,//Time 2 h/,1,2,3/A,4,6,",
        {},
        WELLS,
    ),
    "an oil company": (LONG.replace("a,", "Total,"), NAMES, [(t.replace("a", "Total"), x, y) for t, x, y in TWO]),
    "ids with a hash": ("id,t,y/#1,0,1/#1,1,2", NAMES, [("#1", 0, 1), ("#1", 1, 2)]),
    "a column that only shares NONMEM's name": (
        "id,t,y,MDV/a,0,1,3.5/a,1,2,3.5",
        NAMES,
        TWO[:2],
    ),
    "two bounds": (LONG, {"where": ["t<2", "t<9"], "missing": 0}, [row for row in TWO if row[1] < 2]),
    "a condition on the labels": ("drug,0,1,2/a,1,2,4/b,3,5,6", {"where": "drug=a"}, TWO[:3]),
    "unknown rows above wells": ("Ciclo,1,2,3/Tid (h),0,1,2/Kammer,37,37,37/A1,1,2,4/A2,3,5,6/B1,,,", {}, WELLS),
    "unknown columns before wells": (
        "Lfd,Time,T∞ 600,A1,A2,B1,B2,B3/1,0,30,1,3,,,/2,1,30,2,5,,,/3,2,30,4,6,,,",
        {},
        WELLS,
    ),
    "a dose of zero among doses": ("id,0,1,2/C0,1,2,4/C1,,,/D1,,,/D2,,,", {}, [("C0", *row[1:]) for row in TWO[:3]]),
    "a relative deviation": ("t,a,b,Mean,%RSD/0,1,3,2,71/1,2,5,3.5,61/2,4,6,5,28", {"layout": "columns"}, TWO),
    "a rounded mean": ("id,0,1,2/a,1,2,4/Mean (n=2),2,3.5,5/b,3,5,6", {}, TWO),
    "a spread after each task": ("Time,a,SD,b,SD/0,1,9,3,9/1,2,9,5,9/2,4,9,6,9", {"layout": "columns"}, TWO),
    "lines of results": ("Time,A1,A2,A3/0,1,3,9/1,2,5,9/2,4,6,9//Vmax,1,1,1/Lag,2,2,2", {"where": "well=A1,A2"}, WELLS),
    "names over pairs": ("A1,,A2,/Wavelength,Abs,Wavelength,Abs/0,1,0,3/1,2,1,5/2,4,2,6", {}, WELLS),
    "a time named for each task": ("t A1,A1,t A2,A2/0,1,0,3/1,2,1,5/2,4,2,6", {}, WELLS),
    "a column of units": ("id,t,t unit,y/a,0,h,1/a,60,min,2/a,2,h,4", NAMES, TWO[:3]),
    "doses under another name": ("ID,TIME,DOSE,DV/a,0,100,0/a,0,0,1/a,1,0,2", {"task": "ID"}, TWO[:2]),
    "x named under the wells": ("Well,A1,A2/Time,wt,wt/0,1,3/1,2,5/2,4,6", {"task": "Well", "y": "od"}, WELLS),
    "seconds of one digit": ("id,t,y/a,0d 00:00:0,1/a,0d 01:00:0,2", NAMES, TWO[:2]),
    "full-width digits": ("id,t,y/a,0,１/a,1,２", NAMES, TWO[:2]),
    "full-width headers": ("id,０,１,２/a,1,2,4/b,3,5,6", {"task": "id"}, TWO),
    "freezing point": ("id,t,y (°C)/a,0,32 °F/a,1,212 °F", NAMES, [("a", 0, 0), ("a", 1, 100)]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_gives_its_readings(name, saved):
    text, options, expected = SHAPES[name]
    assert rows(quietly(saved(text), **options)) == sorted(expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("S1,S2,S3/1,2,3/2,3,5/4,5,8", {}, "no column of x or of ids"),
        (",V1,V2,V3/1,1,2,4/2,3,5,6/3,3,5,7", {}, "--layout=rows"),
        ("time,voltage,current/0,3,1/1,4,1/2,5,2", {}, "--y"),
        (LONG + "/" + "," * 3000 + "/a,0,1" * 10_000, NAMES, "as long as the longest"),
    ],
)
def test_a_doubtful_shape_is_asked_about(text, options, message, saved):
    with pytest.raises(inp.InputError, match=message):
        inp.read(saved(text), **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('id,t,y,n/a,0,1,"5 inch/a,1,2,x/a,2,3,6"/b,0,1,y', NAMES, "quotation mark a stray"),
        ("ID,TIME,DV,censored/1,0,0,1/1,1,2,0", {}, "beyond a limit"),
        ("ID,TIME,DV,CMT/1,0,1,2/1,1,2,3/1,2,2,2/1,3,2,3", {}, "'CMT' splits each task"),
        ("id,date,y/a,45000,1/a,45001,2", {}, "--kind 'date=date'"),
        (LONG + "/b,3,999.0", NAMES, "--missing=999"),
        ("plate,id,t,y/p,a,0,1/p,a,1,2/q,a,0.1,3/q,a,1.1,5", NAMES, "'plate' splits each task"),
        ("Time,A1,A2,A3,A4,Chamber/0,1,1,1,1,3/1,2,2,2,2,3", {}, "'Chamber' is no well"),
        ("id,t,y/a,00:00,1/a,50:00,2", NAMES, "--kind 't=minutes'"),
        (LONG, {"where": "id!=c"}, "no row"),
    ],
)
def test_what_may_be_misread_is_warned_of(text, options, message, saved):
    with pytest.warns(inp.InputWarning, match=message):
        inp.read(saved(text), **options)


def test_each_file_of_a_folder_keeps_its_decimal_mark_and_units(saved):
    saved("t (h),y (mg)/0,1.234/1,2.345", "runs/a.csv")
    folder = saved("t (min);y (g)/0;1,5 /60;2,5", "runs/b.csv").parent
    assert rows(inp.read(folder)) == [("a", 0, 1.234), ("a", 1, 2.345), ("b", 0, 1500), ("b", 1, 2500)]


def test_ids_in_several_files_are_pointed_out(saved):
    saved(LONG, "runs/a.csv")
    folder = saved(LONG.replace(",0,", ",3,").replace(",1,", ",4,").replace(",2,", ",5,"), "runs/b.csv").parent
    with pytest.warns(inp.InputWarning, match="--task='file,id'"):
        assert len(inp.read(folder).knowledge) == 2


def test_a_date_is_joined_with_the_time_beside_it(saved):
    text = "Date,Time,Sensor,Temp" + "".join(
        f"/2024-03-{d},{h}:00,{s},{d + h}" for s in "ab" for d in (13, 14) for h in (8, 20)
    )
    table = inp.read(saved(text)).readings
    assert list(table.iloc[:4, 1]) == list(pd.date_range("2024-03-13 08:00", periods=4, freq="12h"))


def test_cells_merged_over_rows_are_in_each(tmp_path):
    book = openpyxl.Workbook()
    for line in [("plate", "well", 0, 1, 2), ("p", "A1", 1, 2, 4), (None, "A2", 3, 5, 6)]:
        book.active.append(line)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    assert rows(inp.read(tmp_path / "book.xlsx", task="plate,well")) == [(f"p,{w}", x, y) for w, x, y in WELLS]


def test_an_unnamed_index_of_times_is_x():
    frame = pd.DataFrame({"A1": [1, 2, 4], "A2": [3, 5, 6]}, index=[0, 1, 4])
    assert rows(inp.read(frame)) == [(well, x * x, y) for well, x, y in WELLS]


@pytest.mark.parametrize(
    "maps",
    [
        "strain,1,2,3/A,wt,mut,wt/B,wt,wt,wt//dose,1,2,3/A,0,1 mg,2 mg/B,0,0,0",
        "strain,1,2,3,,dose,1,2,3/A,wt,mut,wt,,A,0,1 mg,2 mg/B,wt,wt,wt,,B,0,0,0",
    ],
)
def test_each_of_several_plate_maps_is_a_field(maps, saved):
    tables = inp.read(saved("Time,A1,A2/0,1,3/1,2,5"), knowledge=saved(maps, "maps.csv"))
    assert "no task has the id 'A3', 'B1'" in tables.info()
    assert tables.knowledge.to_dict("list") == {"well": ["A1", "A2"], "strain": ["wt", "mut"], "dose": [0, 1]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.1", "1.10", "1.2", "1.2"], ["1.1", "1.10", "1.2", "1.2"]),
        (["316L", "304L", "304", "316L"], ["316L", "304L", "304", "316L"]),
        (["HeLa", "Hela", "HeLa", "CHO"], ["HeLa", "HeLa", "HeLa", "CHO"]),
        (["'+", "'-", "'+", "'-"], ["+", "-", "+", "-"]),
        (["A", "B", "A+B", "-"], ["A", "B", "A+B", "gap"]),
    ],
)
def test_labels_that_look_like_something_else(cells, expected):
    readings = pd.DataFrame({"id": range(4), "t": 0, "y": 1, "f": cells})
    kinds = {"f": "category"} if cells[0] == "1.1" else {}
    assert quietly(readings, **NAMES, fields="f", kinds=kinds).knowledge.f.fillna("gap").tolist() == expected


def test_a_plate_map_that_is_taken_for_another_field_is_warned_of(saved):
    with pytest.warns(inp.InputWarning, match="headed 'strain' is taken for the field 'dose'"):
        inp.read(saved("Time,A1,A2/0,1,3/1,2,5"), knowledge=saved("strain,1,2/A,1,2/B,3,4", "map.csv"), fields="dose")


def test_rows_with_only_an_x_are_targets(growth_model, saved):
    assert list(growth_model.predict(saved("hour,density/1,0.05/2,/3,")).to_frame().hour) == [1, 2, 3]


def test_a_context_without_columns_is_no_context(growth_model):
    np.testing.assert_array_equal(growth_model.predict([9], {}).mean, growth_model.predict([9]).mean)


def test_a_model_of_a_wide_table_takes_a_long_context():
    wide = inp.example_tables(12)["readings"].pivot(index="hour", columns="culture", values="density")
    model = inp.fit(wide, model="gaussian")
    with pytest.warns(inp.InputWarning, match="'od' is taken for 'y'"):
        named = model.predict([9], {"culture": ["z", "z"], "hour": [1, 4], "od": [0.05, 0.19]}).mean
    np.testing.assert_array_equal(named, model.predict([9], {"hour": [1, 4], "y": [0.05, 0.19]}).mean)


def test_a_model_whose_x_was_in_the_header_takes_a_named_one():
    wide = inp.example_tables(12)["readings"].pivot(index="culture", columns="hour", values="density")
    model = inp.fit(wide.add_suffix(" h").rename_axis(columns=None).reset_index(), y="od", model="gaussian")
    with pytest.warns(inp.InputWarning, match="'Time \\(min\\)' is taken for 'x'"):
        named = model.predict([9], {"Time (min)": [60, 240], "od": [0.05, 0.19]}).mean
    np.testing.assert_allclose(named, model.predict([9], {"x": [1, 4], "od": [0.05, 0.19]}).mean)


def test_a_column_of_minima_holds_no_minutes(saved):
    tables = quietly(saved("t,a,b,Min/0,1,3,1/1,2,5,2/2,4,6,4"), layout="columns")
    assert (rows(tables), set(tables.columns.unit)) == (TWO, {""})


def test_a_context_without_a_header_is_refused(growth_model, saved):
    with pytest.raises(inp.InputError, match="Unknown column 'density'"):
        growth_model.predict([9], saved("1,0.05/4,0.19"))


def test_a_wide_context_may_have_two_readings(growth_model, saved):
    long = growth_model.predict([9], {"hour": [1, 4], "density": [0.05, 0.19]}).mean
    np.testing.assert_array_equal(growth_model.predict([9], saved("culture,1,4/z,0.05,0.19")).mean, long)


def test_a_joined_context_is_of_one_task(growth_model, saved):
    whole = growth_model.predict([9], {"hour": [1, 4], "density": [0.05, 0.19]}).mean
    joined = growth_model.predict([9], saved("hour,density/1,0.05/hour,density/4,0.19")).mean
    np.testing.assert_array_equal(joined, whole)


def test_a_format_1_model_takes_its_units_from_its_names(tmp_path):
    folder = shutil.copytree(FIXTURES / "format_1/conjugate", tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    manifest["columns"]["outputs"] = ["density (g/L)"]
    (folder / "model.json").write_text(json.dumps(manifest))
    model = inp.load(folder)
    in_grams = model.predict([9], {"hour": [1, 4], "density (g/L)": [0.05, 0.19]}).mean
    np.testing.assert_array_equal(model.predict([9], {"hour": [1, 4], "density (mg/L)": [50, 190]}).mean, in_grams)


@pytest.mark.parametrize(
    "text",
    [
        "t,WT,mutant/0,BLQ,BLQ/1,2,OVRFLW/2,<=3,OVRFLW/3,OVRFLW,OVRFLW",
        "id,0,1,2,3/WT,BLQ,2,<=3,OVRFLW/mutant,BLQ,OVRFLW,OVRFLW,OVRFLW",
    ],
)
def test_marks_do_not_hide_the_shape_of_a_wide_table(text, saved):
    readings = inp.read(saved(text), censored=["BLQ=<1", "OVRFLW=>9"]).readings
    assert list(readings.iloc[:, 0]) == ["WT"] * 4 + ["mutant"] * 4
    assert (list(readings.y), list(readings.y_censored)) == ([1, 2, 3, 9, 1, 9, 9, 9], [-1, 0, -1, 1, -1, 1, 1, 1])


def test_censored_readings_are_written_so_that_they_read_back(saved, tmp_path):
    first = inp.read(saved("hour,A1,A2/0,<0.1,0.2/1,0.3,0.4/2,0.5,>2"), y="od").readings
    first.to_csv(tmp_path / "tidy.csv", index=False)
    pd.testing.assert_frame_equal(inp.read(tmp_path / "tidy.csv").readings, first)


@pytest.mark.parametrize(
    "text",
    [
        "Time,Temp,A1,A2/0,30,1,3/1,31,2,4/2,32,,",
        "Time,A1,A2,Temp/0,1,3,30/1,2,4,31/2,,,32",
        "Time,0,1,2/Temp,30,31,32/A1,1,2,/A2,3,4,",
    ],
)
def test_an_input_of_a_wide_table_is_of_every_task(text, saved):
    readings = read_tidy(saved(text), None, None, None, None, None, None, Choices(), inputs="Temp").readings
    assert (list(readings.ids), readings.y[:, 0].tolist()) == (["A1", "A2"], [1, 2, 3, 4])
    assert np.column_stack(readings.input_rows).tolist() == [[task, x, 30 + x] for task in (0, 1) for x in (0, 1, 2)]


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ({"u": [1] * 13}, {"inputs": "u"}, "never changes"),
        ({"u": [None] * 13}, {"inputs": "u"}, "always empty"),
        ({"u": list("abcdefghijklm")}, {"inputs": "u"}, "13 labels"),
        ({"u": ["2024-01-31"] * 13}, {"inputs": "u"}, "holds dates"),
        ({}, {"inputs": "t"}, "two roles"),
        ({"u": range(13)}, {"inputs": "u", "first_value": "u"}, "two roles"),
        ({"u": range(13)}, {"fields": "u"}, "--first-value='u'.*--inputs='u'"),
        ({f"u{n}": range(13) for n in range(17)}, {"inputs": [f"u{n}" for n in range(17)]}, "Too many inputs"),
    ],
)
def test_an_input_that_cannot_serve_is_refused(more, options, message):
    with pytest.raises(inp.InputError, match=message):
        inp.read({"id": ["a"] * 13, "t": range(13), "y": range(13)} | more, **NAMES, **options)


def test_events_in_a_folder_of_readings_are_no_task_and_the_account_lists_them(saved):
    saved("t (h),y,heat/0,1,20/1,<2,21", "runs/a.csv")
    saved("t (h),y,heat/0,3,20/1,4,25", "runs/b.csv")
    events = saved("file,t,amount (mg),duration/b,0,5,2/b,4,10,0", "runs/doses.csv")
    with warnings.catch_warnings(action="error"):
        tables = inp.read(events.parent, y="y", inputs="heat", events=events)
    assert tables.events.to_numpy().tolist() == [["b", 0, 5, 2], ["b", 4, 10, 0]]
    assert list(tables.readings.columns) == ["file", "t (h)", "y", "heat", "y_censored"]
    assert "2 in 1 task(s), of 5 to 10 mg, 1 lasting 2 h" in tables.info()
    assert "20 to 25, known in 4 rows" in tables.info()


@pytest.mark.parametrize(
    ("source", "count"), [({}, 0), ([], 0), ({"t": [0, 1], "amount": 5}, 4), ([{"id": "a", "t": 0, "amount": 5}], 1)]
)
def test_events_may_be_given_in_python(source, count):
    assert (
        list(inp.read(pd.DataFrame(TWO, columns=["id", "t", "y"]), **NAMES, events=source).events.amount) == [5] * count
    )


def test_a_duration_with_a_unit_needs_one_for_x():
    with pytest.raises(inp.InputError, match="'t' has none"):
        inp.read(pd.DataFrame(TWO, columns=["id", "t", "y"]), events={"t": 0, "amount": 1, "duration (min)": 30})
