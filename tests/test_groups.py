import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from informed_np.cli.main import main
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy
from informed_np.tasks.held_out import folds, verdict_folds

COLUMNS = {"task": "id", "x": "x", "y": "y"}


def twins(batches=12, each=4):
    """The tasks of a batch share an offset of spread 1, and differ by noise of spread 0.05."""
    rng, tasks = np.random.default_rng(0), np.arange(batches * each)
    y = rng.normal(size=batches)[tasks // each, None] + 0.05 * rng.normal(size=(len(tasks), 6))
    readings = pd.DataFrame({"id": tasks.repeat(6), "x": np.tile(range(6), len(tasks)), "y": y.ravel()})
    return readings, pd.DataFrame({"id": tasks, "batch": [f"b{task // each}" for task in tasks]})


def dataset(readings, knowledge=None, group="batch", fields=None):
    return training_dataset(read_tidy(readings, "id", "x", "y", knowledge, fields, None, Choices(), group=group))


def partition(data):
    return {frozenset(map(int, data.ids[data.groups == code])) for code in data.groups}


def test_either_table_gives_the_groups_and_a_gap_stands_alone():
    readings, facts = twins(3, 3)
    facts.loc[[0, 3], "batch"] = None
    expected = set(map(frozenset, [{0}, {1, 2}, {3}, {4, 5}, {6, 7, 8}]))
    assert partition(dataset(readings, facts)) == partition(dataset(readings.merge(facts))) == expected
    assert dataset(readings, facts, group=None).groups.tolist() == list(range(9))


def test_several_columns_of_both_tables_make_one_group():
    readings, facts = twins(2, 4)
    found = dataset(readings.assign(side=readings.id % 2), facts, "batch,side")
    assert partition(found) == set(map(frozenset, [{0, 2}, {1, 3}, {4, 6}, {5, 7}]))


def test_the_codes_depend_on_neither_rows_nor_spelling():
    readings, facts = twins()
    other = [table.assign(id="t" + (99 - table.id).astype(str)).sample(frac=1, random_state=0) for table in twins()]
    other[1]["batch"] = other[1].batch.str[::-1]
    np.testing.assert_array_equal(dataset(*other).groups, dataset(readings, facts).groups)


def test_it_is_a_field_only_when_named():
    readings, facts = twins()
    facts["dose"] = facts.id
    for fields, expected in [(None, ["dose"]), ("batch,dose", ["batch", "dose"])]:
        assert [field.name for field in dataset(readings, facts, fields=fields).columns.fields] == expected


@pytest.mark.parametrize(
    ("batch", "group", "message"),
    [
        (lambda rows: rows.id // 4, "bach", "Unknown group column 'bach'.*Did you mean 'batch'"),
        (lambda rows: rows.x // 3, "batch", "column 'batch'.*a task is in one group only"),
        ("a", "batch", "All the tasks have the same 'batch'"),
        (None, "batch", "'batch' is empty for every task"),
    ],
)
def test_a_column_that_makes_no_groups_is_refused(batch, group, message):
    with pytest.raises(inp.InputError, match=message):
        inp.fit(twins()[0].assign(batch=batch), **COLUMNS, group=group, model="gaussian")


@pytest.mark.parametrize(
    ("sizes", "members", "held", "expected"),
    [([3] * 8, 4, 24, [6] * 4), ([5, 2], 4, 7, [5, 2]), ([90, *[2] * 5], 1, 20, [10]), ([40, 60], 1, 20, [40])],
)
def test_folds_keep_groups_whole(sizes, members, held, expected):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    splits = folds(len(groups), members, held, rng, groups)
    assert [len(part) for _, part in splits] == expected
    assert len(np.unique(np.concatenate([part for _, part in splits]))) == sum(expected)
    for training, part in splits:
        assert not set(groups[training]) & set(groups[part]) and len(training) + len(part) == len(groups)


@pytest.mark.parametrize(
    ("tasks", "groups", "expected"),
    [
        (3, 3, [1] * 3),
        (56, 56, [14] * 4),
        (200, 200, [50] * 2),
        (500, 100, [100]),
        (9000, 9000, [400]),
        (800, 4, [100] * 4),
    ],
)
def test_the_verdict_holds_out_less_of_more_tasks(tasks, groups, expected):
    assert [len(held) for _, held in verdict_folds(np.arange(tasks) % groups, np.random.default_rng(0))] == expected


def test_twins_flatter_the_verdict_unless_they_are_held_out_together(tmp_path, capsys):
    readings, facts = twins()
    apart = inp.fit(readings, **COLUMNS, knowledge=facts, model="gaussian")
    readings.merge(facts).to_csv(tmp_path / "twins.csv", index=False)
    flags = f"--task=id --x=x --y=y --fields=batch --group=batch --model=gaussian --out={tmp_path / 'model'}"
    assert main(["fit", str(tmp_path / "twins.csv"), *flags.split()]) == 0
    assert "On 48 held-out tasks in 12 groups" in capsys.readouterr().out
    cold = "metric == 'rmse' and knowledge == 'given' and n_context == 0"
    errors = [model.metrics.query(cold).value.item() for model in (apart, inp.load(tmp_path / "model"))]
    assert errors[0] < 0.25 and errors[1] > 0.5


def test_a_lone_task_beside_one_group_still_gives_a_model():
    readings = twins(1, 4)[0]
    model = inp.fit(readings.assign(batch=readings.id > 0), **COLUMNS, group="batch", model="gaussian")
    assert "One task is too few" in model.verdict
