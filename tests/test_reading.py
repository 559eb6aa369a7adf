"""Files as people save them give the clean file's tasks, or a message that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from informed_np.core import limits
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy

IDS = ["007", "7", "NA", "café", "b", "c"]
READINGS = pd.DataFrame(
    [(name, hour, 10.25 * number + hour**2) for number, name in enumerate(IDS) for hour in (0.5, 1.0, 13.25)],
    columns=["day", "hour", "temp"],
)
FACTS = pd.DataFrame({"day": IDS, "low": [-1.5, 2, 3, np.nan, 5, 6], "sky": ["sun", "rain", "", "sun", "none", "rain"]})
CLEAN = READINGS.to_csv(index=False)


def read(readings, knowledge=None, x=("hour",), y=("temp",), fields=None, kinds=None, log_y=False, **spelling):
    tidy = read_tidy(readings, "day", x, y, knowledge, fields, kinds, Choices(**spelling), positive=log_y)
    return training_dataset(tidy, log_y)


def rows(dataset):
    return sorted(zip(dataset.ids[dataset.task], dataset.x[:, 0], dataset.y[:, 0], strict=True))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def spreadsheet():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as book:
        pd.DataFrame({"About": ["a sheet of notes"]}).to_excel(book, sheet_name="notes")
        READINGS.to_excel(book, sheet_name="data", startrow=2, index=False)
    return buffer.getvalue()


WIDE = READINGS.pivot(index="day", columns="hour", values="temp")
FORMS = {
    "clean.csv": CLEAN,
    "tabs.tsv": READINGS.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas.csv": READINGS.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas.csv": READINGS.to_csv(index=False, decimal=","),
    "byte-order mark.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.txt": READINGS.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "an accent typed apart.csv": CLEAN.replace("é", "e\u0301", 1),
    "title.csv": 'Station 4, exported in May\n"a note"\n\n' + CLEAN,
    "empty rows.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "letter case.CSV": CLEAN.replace("day,hour,temp", "DAY, Hour ,Temp"),
    "joined files.csv": CLEAN.replace("\nNA", "\nday,hour,temp\nNA", 1),
    "shuffled.csv": READINGS.sample(frac=1, random_state=0)[["temp", "day", "hour"]].to_csv(),
    "clock.csv": READINGS.replace({"hour": {0.5: "0:30", 1.0: "1 am", 13.25: "1:15 PM"}}).to_csv(index=False),
    "wide.csv": WIDE.to_csv(),
    "wide with labels.csv": WIDE.add_prefix("hour_").to_csv(),
    "table.parquet": READINGS.to_parquet(),
    "book.xlsx": spreadsheet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_readings(name, saved):
    assert rows(read(saved(FORMS[name], name))) == sorted(READINGS.itertuples(index=False, name=None))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"])
def test_dates_in_any_spelling_are_days_since_1970(form, saved):
    dates = pd.to_datetime(["2024-01-02", "2024-02-01", "2024-03-31"] * len(IDS))
    dataset = read(saved(READINGS.assign(hour=dates.strftime(form)).to_csv(index=False)))
    assert (dataset.columns.axes[0].kind, sorted(set(dataset.x[:, 0]))) == ("date", [19724, 19754, 19813])


def test_an_ambiguous_date_order_is_asked_for(saved):
    path = saved(READINGS.assign(hour=["01/01/2024", "01/02/2024", "01/03/2024"] * len(IDS)).to_csv(index=False))
    with pytest.raises(inp.InputError, match=r"row 3: '01/02/2024' could be day first.*--date-order"):
        read(path)
    assert [np.ptp(read(path, date_order=order).x) for order in ("dmy", "mdy")] == [60, 2]


def test_an_ambiguous_decimal_mark_is_asked_for(saved):
    table = READINGS.assign(hour=[1, 2, 3] * len(IDS), temp=[f"1,{number:03}" for number in range(18)])
    path = saved(table.to_csv(index=False, sep="\t"))
    with pytest.raises(inp.InputError, match="--decimal"):
        read(path)
    assert [read(path, decimal=mark).y.max() for mark in ("point", "comma")] == [1017, 1.017]


def test_timestamps_of_separate_days_become_times_of_day():
    days = pd.to_timedelta(READINGS.day.map(IDS.index), "D")
    dataset = read(READINGS.assign(hour=pd.Timestamp("2024-05-01") + days + pd.to_timedelta(READINGS.hour, "h")))
    assert (dataset.columns.axes[0].kind, rows(dataset)) == ("time", rows(read(READINGS)))


def test_knowledge_joins_by_id_and_not_by_row(saved):
    dataset = read(saved(CLEAN), saved(FACTS[::-1].to_csv(index=False, sep=";", decimal=","), "facts.csv"))
    low, sky = dataset.columns.fields
    assert (low.kind, sky.kind, sky.levels) == ("number", "category", ("none", "rain", "sun"))
    expected = [[-1.5, 2], [2, 1], [3, np.nan], [np.nan, 2], [5, 0], [6, 1]]
    np.testing.assert_array_equal(dataset.known[dataset.ids.get_indexer(IDS)], expected)


def test_knowledge_may_sit_beside_the_readings_or_repeat_itself():
    expected = read(READINGS, FACTS).known
    np.testing.assert_array_equal(read(READINGS.merge(FACTS), fields=["low,sky"]).known, expected)
    np.testing.assert_array_equal(read(READINGS, pd.concat([FACTS, FACTS])).known, expected)


def test_ids_that_are_dates_join_across_spellings():
    days = dict(zip(IDS, pd.date_range("2024-01-11", periods=6), strict=True))
    facts = FACTS.assign(day=FACTS.day.map(days).dt.strftime("%d/%m/%Y"))
    np.testing.assert_array_equal(
        read(READINGS.assign(day=READINGS.day.map(days)), facts).known, read(READINGS, FACTS).known
    )


def test_a_kind_can_be_overridden():
    assert read(READINGS, FACTS, kinds={"LOW": "category"}).columns.fields[0].levels == ("-1.5", "2", "3", "5", "6")


def test_sentinels_are_gaps_once_named_and_warned_of_before(saved):
    path = saved(CLEAN + "b,2,-9999.0\n")
    with pytest.warns(inp.InputWarning, match="--missing=-9999"):
        read(path)
    assert rows(read(path, missing=("-9999",))) == rows(read(READINGS))


def test_several_columns_with_gaps():
    table = READINGS.assign(depth=np.arange(18) % 4, wind=np.where(np.arange(18) % 3, np.arange(18), np.nan))
    data = read(table, x=["hour,depth"], y=["temp", "wind"]).ragged()
    assert (data.points.x.shape, data.points.mask.sum(axis=0).tolist()) == ((18, 2), [18, 12])


BAD = {
    "a misspelt column": (CLEAN, {"y": ["tmep"]}, "Unknown column 'tmep'.*Did you mean 'temp'"),
    "a misspelt field": (CLEAN, {"knowledge": FACTS, "fields": ["skye"]}, "Did you mean 'sky'"),
    "text among numbers": (CLEAN + "b,2,warm\n", {}, "column 'temp', row 20: 'warm' is not a finite number"),
    "text among x": (CLEAN + "b,soon,2\n", {}, "column 'hour', row 20: 'soon'"),
    "an infinity": (CLEAN + "b,2,-inf\n", {}, "row 20: '-inf'"),
    "an overflow": (CLEAN + "b,2,1e999\n", {}, "row 20: '1e999' is infinite"),
    "no id": (CLEAN + ",2,3\n", {}, "column 'day', row 20"),
    "a long row": (CLEAN + "b,2,3,4\n", {}, "row 20 has more cells"),
    "an open quotation": (CLEAN + 'b,2,"3\nb,3,4\n', {}, "quotation mark"),
    "a constant y": (READINGS.assign(temp=4).to_csv(), {}, "'temp' is 4 in every reading"),
    "a constant x": (READINGS.assign(hour=4).to_csv(), {}, "'hour' is 4 in every reading"),
    "one row a task": (READINGS[::3].to_csv(), {}, "single reading"),
    "the log of zero": (CLEAN + "b,2,0\n", {"log_y": True}, "row 20: '0' is not positive"),
    "knowledge that disagrees": (CLEAN, {"knowledge": pd.concat([FACTS, FACTS.assign(low=9)])}, "'low'.*earlier row"),
    "ids that match nothing": (CLEAN, {"knowledge": FACTS.assign(day=list("uvwxyz"))}, "No id in column 'day'"),
    "a column twice": (CLEAN.replace("temp", "temp,temp", 1), {}, "2 columns are named 'temp'"),
    "two roles": (CLEAN, {"y": ["hour"]}, "'hour' is named for two roles"),
    "an empty file": ("", {}, "is empty"),
    "only a header": ("day,hour,temp\n", {}, "no readings"),
    "not text": (bytes(range(256)), {}, "not a text table"),
    "too many fields": (CLEAN, {"knowledge": FACTS.join(pd.DataFrame(np.ones((6, 99))))}, "101, and the limit is 100"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_named(case, saved):
    content, options, message = BAD[case]
    with pytest.raises(inp.InputError, match=message):
        read(saved(content), **options)


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_a_damaged_file_is_named(name, saved):
    with pytest.raises(inp.InputError, match=f"{name} can't be read"):
        read(saved(CLEAN, name))


def test_too_many_rows_are_refused_before_they_are_parsed(saved):
    with pytest.raises(inp.InputError, match="the limit is 10,000,000"):
        read(saved(b'"\n' * (limits.ROWS + 1000)))


def wide(*headers):
    return pd.DataFrame(np.arange(6.0 * len(headers)).reshape(6, -1), columns=headers).assign(day=IDS)


@pytest.mark.filterwarnings("error::informed_np.InputWarning")
@pytest.mark.parametrize(
    ("headers", "x"),
    [(("t-2", "t-1", "t0", "t1"), (-2, -1, 0, 1)), (("OD600_0h", "OD600_2h", "OD600_12h"), (0, 2, 12))],
)
def test_labelled_headers_give_their_numbers(headers, x):
    assert tuple(np.unique(read(wide(*headers)).x)) == x


def test_wide_form_names_what_it_leaves_out():
    with pytest.warns(inp.InputWarning, match="headers are no x: 'baseline'"):
        dataset = read(wide("baseline", "0 min", "15 min", "30 min", "45 min", "1 h", "dose"), fields=["dose"])
    assert np.unique(dataset.x).tolist() == [0, 0.25, 0.5, 0.75, 1]
    with pytest.raises(inp.InputError, match=r"'time' varies within a task.*--x and --y"):
        read(pd.concat([wide("ch1", "ch2", "ch3").assign(time=time) for time in (1, 2)]))


@pytest.mark.parametrize(
    ("start", "step", "tasks_apart", "form", "span"),
    [
        ("2024-03-01 22:00", "1h", "1D", "%H:%M", "22:00 to 30:00"),
        ("2024-03-01 22:00", "1h", "1D", "%Y-%m-%d %H:%M", "22:00 to 30:00"),
        ("2024-03-01 08:00", "1h", "1D", "%H:%M", "08:00 to 16:00"),
        ("2001-11-01", "15D", "1461D", "%Y-%m-%d", "305 to 425"),
    ],
)
def test_tasks_that_cross_midnight_or_new_year_stay_whole(start, step, tasks_apart, form, span):
    moments = pd.date_range(start, periods=9, freq=step)
    table = pd.concat(
        pd.DataFrame({"day": name, "hour": (moments + n * pd.Timedelta(tasks_apart)).strftime(form), "temp": range(9)})
        for n, name in enumerate(IDS)
    )
    dataset = read(table)
    assert dataset.columns.axes[0].span == span
    assert np.corrcoef(dataset.x[:, 0], dataset.y[:, 0])[0, 1] == pytest.approx(1)
    long = dataset.columns.find_tasks(table, "", Choices())
    np.testing.assert_array_equal(dataset.columns.read(long, Choices()).x, dataset.x)


@pytest.mark.parametrize(
    ("low", "high", "span"),
    [(1.23456789, 2.5, "1.23456789 to 2.5"), (1 / 3, 0.1 + 0.7, "0.333333 to 0.8"), (0, 1e7 / 3, "0 to 3333333.33333")],
)
def test_a_range_keeps_typed_digits_and_cuts_computed_ones(low, high, span):
    (field,) = read(READINGS, pd.DataFrame({"day": IDS, "dose": [low, high] * 3})).columns.fields
    assert field.span == span


@pytest.mark.parametrize("last", ["23:30", "24:00"])
def test_times_since_a_dose_are_not_taken_for_a_night(last):
    times = ["0:00", "0:30", "1:00", "2:00", "4:00", "8:00", "12:00", last]
    assert read(wide(*times)).columns.axes[0].span == f"00:00 to {last}"


@pytest.mark.parametrize(
    ("form", "options"),
    [("%y-%m-%d", {"date_order": "ymd"}), ("%m.%d.%Y", {"date_order": "mdy"}), ("%Y%m%d", {"kinds": {"hour": "date"}})],
)
def test_unusual_dates_are_read_as_the_user_says(form, options):
    dates = pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-04"] * len(IDS))
    assert np.unique(read(READINGS.assign(hour=dates.strftime(form)), **options).x).tolist() == [19783, 19784, 19786]


def test_a_year_that_may_come_first_is_asked_about():
    with pytest.raises(inp.InputError, match="year first or last"):
        read(READINGS.assign(hour=["24-03-01", "24-03-02", "24-03-04"] * len(IDS)))


def test_frequent_text_among_numeric_knowledge_is_named():
    readings = pd.concat([READINGS.assign(day=READINGS.day + f"_{copy}") for copy in range(5)])
    facts = pd.DataFrame({"day": readings.day.unique(), "dose": [*np.arange(12.5), *["not recorded"] * 17]})
    with pytest.raises(inp.InputError, match=r"'not recorded' is not a finite number.*--missing"):
        read(readings, facts)
