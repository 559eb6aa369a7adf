"""Bad input to the commands for users' tables: exit code 2, one message, and nothing written."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

import informed_np as inp
from conftest import FIXTURES
from informed_np.cli.main import main

FIT = "fit readings.csv --task=culture --x=hour --y=density --out=new"
TABLES = inp.example_tables(20)
READINGS, FACTS = TABLES["readings"], TABLES["facts"]


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURES / "format_1/conjugate", "model")

    def run(command, **tables):
        for name, table in (TABLES | tables).items():
            table.to_csv(f"{name}.csv", index=False, header=bool(table.size), lineterminator="\n")
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        assert main(shlex.split(command)) == 2
        assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        out, err = capsys.readouterr()
        assert (out, err.count("Error: ")) == ("", 1)
        return err

    return run


def with_cell(value):
    return READINGS.assign(density=READINGS.density.astype(object).mask(np.arange(len(READINGS)) == 3, value))


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        (READINGS.rename(columns={"density": "densty"}), "Did you mean 'densty'"),
        (with_cell("high"), "readings.csv, column 'density', row 5: 'high'"),
        (with_cell(np.inf), "row 5: 'inf'"),
        (READINGS.assign(density=2), "is 2 in every reading"),
        (READINGS.drop_duplicates("culture"), "a single reading"),
        (pd.DataFrame(), "readings.csv is empty"),
    ],
)
def test_bad_readings(refusal, readings, message):
    assert message in refusal(FIT, readings=readings)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (pd.concat([FACTS, FACTS[:1].assign(shelf=99)]), "'99' differs from an earlier row of the same task"),
        (FACTS.assign(culture="X" + FACTS.culture), "No id in column 'culture' of facts.csv matches"),
        (FACTS.join(pd.DataFrame(np.ones((len(FACTS), 97)))), "101, and the limit is 100"),
    ],
)
def test_bad_knowledge(refusal, facts, message):
    assert message in refusal(f"{FIT} --knowledge=facts.csv", facts=facts)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{FIT} --model=conjugat", "Did you mean 'conjugate'"),
        (f"{FIT} --knowledge=facts.csv --kind shelf=label", "date, day_of_year, ratio, category"),
        (FIT.replace("=new", "=."), "new or empty folder"),
        ("predict nowhere", "not a model folder"),
        ("predict model --know temprature=3", "Did you mean 'temperature'"),
        ("predict model --know temperature", "takes NAME=VALUE"),
        ("predict model --context=today.csv --out=today.csv", "already an input"),
        ("predict model --plot=a.bmp --out=a.csv", ".png, .svg"),
        ("predict model --out=a.xlsx", "name it a.csv"),
        ("predict model --samples=1 --seed=99999999999999999999", "The seed must be from 0"),
        ("predict model --know temperature=30C", "In the knowledge, column 'temperature': '30C'"),
        ("suggest model --context=test.csv", "one task at a time"),
        ("evaluate model test.csv --out=model", "new or empty folder"),
        ("example . --seed=1", "would be overwritten"),
    ],
)
def test_bad_flags(refusal, command, message):
    assert message in refusal(command)


@pytest.mark.slow
def test_a_redirected_table_is_utf8_whatever_the_code_page(python, tmp_path):
    (tmp_path / "today.csv").write_text("culture,hour,density\nŁódź,1,0.05\n東京,1,0.07\n", encoding="utf-8")
    flags = FIXTURES / "format_1/gaussian", f"--context={tmp_path / 'today.csv'}", "--at=12"
    process = python("-m", "informed_np", "predict", *flags, PYTHONIOENCODING="cp1252")
    assert [line.split(",")[0] for line in process.stdout.buffer.read().decode().split()] == ["culture", "Łódź", "東京"]
