import hashlib
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from runs import experiment
from synthetic_data import WEATHER_NOISE, write_weather

import informed_np as inp
from conftest import ENCODERS
from informed_np.cli.main import main
from informed_np.experiments.common.downloads import SOURCES
from informed_np.experiments.settings import Experiment
from informed_np.experiments.weather.data import FILES, HOURS, read_weather
from informed_np.experiments.weather.generated_forecasts import generate_forecast
from informed_np.experiments.weather.pairs import read_pairs
from informed_np.experiments.weather.recipes import recipe
from informed_np.experiments.weather.report import paper_gains
from informed_np.report.tables import select
from informed_np.text.numbers import parse_text

READINGS, FACTS, TEXTS, SPLITS = FILES
SMOKE = ["experiment", "--task=weather", "--budget=smoke"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_weather(root, np.random.default_rng(0))
    return root / "temperatures"


@pytest.mark.slow
def test_the_run_scores_in_degrees_and_leaves_a_model(data, tmp_path):
    flags = f"--task=weather --data-dir={data.parent} --tower={ENCODERS / 'bert'} --text-encoder=tuned"
    metrics, page = experiment(tmp_path, f"{flags} --models=np,inp,convcnp,conjugate,gaussian")
    assert (metrics.n_tasks == 6).all()
    nll = select(metrics, metric="nll").set_index(["model", "knowledge", "n_context"]).value
    assert len(nll) == 13 * 6
    # Nothing beats the noise's entropy. Scores left in standardised units would be 2 below it.
    assert 0 < nll["gaussian", "minmax", 15] - np.log(WEATHER_NOISE * np.sqrt(2 * np.pi * np.e)) < 0.5
    assert nll["conjugate", "minmax", 0] < nll["conjugate", "none", 0] > nll["conjugate", "text", 0]
    assert nll["convcnp", "minmax", 0] < nll["convcnp", "none", 0] > nll["convcnp", "text", 0]

    assert all(words in page for words in ("oracle", "Figure 7a", "Figure A.2", "63.5 ± 1.8", "tuned encoder"))
    assert len(pd.read_csv(tmp_path / "pairs.csv")) == 4 * 20
    model = inp.load(tmp_path / "model")
    cold, warm = (model.predict(["12:00"], knowledge={"forecast": f"{t}°C all day"}).mean for t in (-6, 6))
    assert warm > cold + 4


def test_the_papers_gains_are_shares_of_the_uninformed_score():
    sizes = [0, 1, 3, 5, 10, 15]
    plain = pd.DataFrame(
        [(task, n, 100.0) for task in range(3) for n in sizes], columns=["task", "n_context", "nll_paper"]
    )
    informed = plain.assign(model="inp", knowledge="text", nll_paper=np.where(plain.n_context == 0, 40.0, 100.0))
    gains = paper_gains(pd.concat([plain.assign(model="np", knowledge="none"), informed]))
    assert gains.value.tolist() == pytest.approx([0.6, 0, 0, 0, 0, 0, 30 / 1500])


def test_the_authors_settings_reach_only_their_models():
    theirs = Experiment(task="weather", kl_weight=25, learning_rate=1e-4, aggregator="sum", train_targets=288)
    found = recipe("inp", theirs)
    assert (found.options["kl_weight"], found.options["aggregator"], found.training.learning_rate) == (25, "sum", 1e-4)
    assert found.context + found.targets == 288
    assert recipe("conjugate", theirs) == recipe("conjugate", Experiment(task="weather"))


def test_the_reader_joins_by_day_and_reads_the_clock(data):
    weather, table = read_weather(data), pd.read_csv(data / READINGS)
    assert weather.rows("train").tolist() == list(range(16))
    np.testing.assert_array_equal(weather.temperatures[:, HOURS == 13.25], table[["1315.0"]])
    np.testing.assert_array_equal(weather.temperatures.min(axis=1), weather.days["min"])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("share", [None, 0.5])
def test_missing_or_truncated_data_says_what_to_fetch(data, tmp_path, capsys, name, share):
    path = shutil.copytree(data, tmp_path / "data") / name
    lines = path.read_bytes().splitlines(keepends=True)
    path.unlink() if share is None else path.write_bytes(b"".join(lines[: int(share * len(lines))]))
    assert main([*SMOKE, f"--data-dir={path.parent}", f"--out={tmp_path / 'out'}"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert name in message.split("Fetch")[0] and "--data-dir" in message
    assert not (tmp_path / "out").exists()


def test_generated_forecasts_are_true_of_their_day():
    rng = np.random.default_rng(0)
    for _ in range(300):
        # On this day the temperature is the hour.
        parsed = parse_text(generate_forecast(HOURS, rng))
        amounts = [q.value for q in parsed.numbers if not q.clock]
        assert 0 <= min(amounts) <= 8 and 20 <= max(amounts) <= 24
        assert not any(word in parsed.words.lower() for word in ("falling", "cooling", "colder", "drop", "{"))


def test_only_the_words_tell_a_pair_apart():
    test, val = read_pairs("test"), read_pairs("val")
    assert len(test) == 20 and not set(test.to_numpy().ravel()) & set(val.to_numpy().ravel())
    numbers = pd.concat([test, val]).map(lambda text: re.findall(r"-?\d+(?:\.\d+)?", text))
    assert numbers.warming.tolist() == numbers.cooling.tolist()


@pytest.mark.skipif("INFORMED_NP_DATA" not in os.environ, reason="INFORMED_NP_DATA does not name the real data")
def test_the_real_files_have_the_checksums_and_the_papers_split():
    folder = Path(os.environ["INFORMED_NP_DATA"])
    for name, (_, checksum) in SOURCES["temperatures"].items():
        assert hashlib.sha256((folder / "temperatures" / name).read_bytes()).hexdigest() == checksum
    assert read_weather(folder).days.split.value_counts().to_dict() == {"train": 507, "test": 110, "val": 108}
