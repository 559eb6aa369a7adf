"""The studies of informed pre-training, and their data, on synthetic files in the publishers' formats."""

import gzip
import io
import os
import shutil
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
import synthetic_data
from PIL import Image
from runs import experiment, without_training

import informed_np as inp
from informed_np.cli.main import main
from informed_np.experiments.common import setup as common_setup
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.pretrain.data import co2, digits, gtsrb
from informed_np.experiments.pretrain.problems import co2_problem, sign_problem
from informed_np.experiments.pretrain.recipes import ALEXNET
from informed_np.experiments.pretrain.setup import PretrainSetup
from informed_np.experiments.pretrain.trials import STUDY_ARMS, Trial
from informed_np.experiments.settings import Experiment
from informed_np.report.tables import select


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("sets"), np.random.default_rng(0)
    for write in (synthetic_data.write_digits, synthetic_data.write_signs, synthetic_data.write_co2):
        write(root, rng)
    return root


def run(data, out, *flags):
    return main(["experiment", "--task=pretrain", "--budget=smoke", f"--data-dir={data}", f"--out={out}", *flags])


def test_digits_are_read_from_their_folder_or_its_parent_zipped_or_not(data, tmp_path):
    images, labels = synthetic_data.digits(200, np.random.default_rng(0))
    for path in (data / "mnist").iterdir():
        (tmp_path / path.stem.replace("-idx", ".idx")).write_bytes(gzip.decompress(path.read_bytes()))
    for folder in (data, data / "mnist", tmp_path):
        pool = digits.read_mnist(folder).pool
        assert (pool.x[..., 0] == images).all()
        assert (pool.y == labels).all()
    filled, framed = digits.read_usps(digits.find_usps(data / "mnist")).values()
    assert filled.x[:, :4].mean() > 20
    assert framed.x.sum() == framed.x[:, 4:24, 4:24].sum() > 0


def test_a_look_alike_is_not_taken_for_mnist(data, tmp_path):
    shutil.copytree(data / "mnist", tmp_path / "fashion-mnist")
    with pytest.raises(inp.InputError, match="holds no train-images"):
        digits.read_mnist(tmp_path)


def test_signs_are_read_from_a_folder_or_an_archive(data, tmp_path):
    signs, templates = gtsrb.read_signs(data)
    assert [path.name for path in templates] == ["0.png", "1.png", "2.png"]
    assert (signs.pool.x[signs.pool.y == 1, 16, 16] == [0, 0, 255]).all()
    shutil.make_archive(tmp_path / "archive", "zip", data / "gtsrb")
    for given in (data / "gtsrb", tmp_path, tmp_path / "archive.zip"):
        assert (gtsrb.read_signs(given)[0].pool.x == signs.pool.x).all()


@pytest.mark.parametrize("seed", range(5))
def test_no_track_is_split_and_the_classes_keep_their_shares(data, seed):
    signs, rng = gtsrb.read_signs(data)[0], np.random.default_rng(seed)
    names = pd.read_csv(data / "gtsrb/Train.csv").Path.str.rpartition("_")[0]
    training, held = signs.split(rng)
    assert not set(names[training]) & set(names[held])
    assert (len(held), len(training) >= signs.room) == (24, True)
    drawn = signs.draw(training, 30, rng)
    assert len(set(drawn) & set(training)) == 30
    np.testing.assert_allclose(np.bincount(signs.pool.y[drawn]), [5, 10, 15], atol=2)


def test_the_equation_is_recovered_and_no_later_reading_moves_a_prototype(data):
    months = co2.read_co2(data)
    equation = co2.TrendAndSeason.fitted(months["train"])
    np.testing.assert_allclose(equation.constants, [315, 0.8, 0.012, 3, 0, 0, 0], rtol=0.02, atol=0.04)
    assert months["train"].x.max() < months["val"].x.min() < months["val"].x.max() < months["test"].x.min()
    moved = months | {"test": months["test"]._replace(y=months["test"].y + 50)}
    assert (co2_problem(moved, equation).prototypes.y == co2_problem(months, equation).prototypes.y).all()


def test_noaas_csv_saved_by_a_spreadsheet_gives_the_same_months(data, tmp_path):
    table = pd.DataFrame(np.loadtxt(data / "co2/co2_mm_mlo.txt")[:, :4], columns=["year", "month", "date", "average"])
    (tmp_path / "co2_mm_mlo.csv").write_text("# Mauna Loa\n" + table.to_csv(sep=";", decimal=",", index=False))
    np.testing.assert_array_equal(co2.read_co2(tmp_path)["test"], co2.read_co2(data)["test"])


@pytest.mark.parametrize("damage", ["missing", "cut", "empty"])
@pytest.mark.parametrize(
    ("study", "file"),
    [
        ("mnist", "mnist/train-images-idx3-ubyte.gz"),
        ("mnist", "mnist/t10k-labels-idx1-ubyte.gz"),
        ("gtsrb", "gtsrb/Train.csv"),
        ("gtsrb", "gtsrb/Meta/1.png"),
        ("gtsrb", "gtsrb/Test/10001.png"),
        ("co2", "co2/co2_mm_mlo.txt"),
    ],
)
def test_damaged_data_gets_one_message_of_what_to_fetch(data, study, file, damage, tmp_path, capsys):
    shutil.copytree(data / study, tmp_path / study)
    content = (tmp_path / file).read_bytes()
    (tmp_path / file).unlink()
    if damage != "missing":
        (tmp_path / file).write_bytes(content[: len(content) // 2 * (damage == "cut")])
    assert run(tmp_path, tmp_path / "out", f"--study={study}") == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert all(words in message for words in ("Fetch", "https://", f"a folder {study}"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--sizes=5,x", "whole numbers"),
        ("--sizes=5000", "has 160 examples"),
        ("--study=co2 --models=samples", "Valid values: default, prototypes, concurrent, combined"),
        ("--study=gtsrb --tfds", "belongs to --study=mnist"),
        ("--study=imagenet --tower=/absent", "not a folder"),
    ],
)
def test_bad_flags_write_nothing(data, flags, words, tmp_path, capsys):
    assert run(data, tmp_path / "out", *flags.split()) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_arms_differ_only_in_their_start_and_repetitions_share_nothing(data, tmp_path, monkeypatch):
    calls = []

    def shift_the_weights(networks, loss, batches, validate, settings, keys, **_):
        calls.append({"start": networks, "batches": batches, "settings": settings, "keys": keys})
        history = pd.DataFrame({"step": [1], "seconds": 0.0, "loss": 0.0, "validation": 0.0})
        return [inp.Trained(jax.tree.map(lambda a: np.asarray(a) + 1, each), history, 0.0, 1) for each in networks]

    monkeypatch.setattr(common_setup, "train_together", shift_the_weights)
    settings, problem = Experiment(task="pretrain", budget="smoke", out=tmp_path), sign_problem(data)
    setup, tunings = PretrainSetup(settings, RunFolder(settings)), {}
    for name in STUDY_ARMS["gtsrb"]:
        setup.run(Trial(problem, name, 20))
        tunings[name] = calls[-1]
    setup.run(Trial(problem, "prototypes", 20, kept_layers=3))

    def moved(call):
        layers = (each["start"][0].layers[1].layers for each in (call, tunings["default"]))
        return [round(float((a[0] - b[0]).mean())) for a, b in zip(*(map(jax.tree.leaves, x) for x in layers))]  # noqa: B905

    real = [each.examples.x for each in tunings["default"]["batches"]]
    assert not np.array_equal(*real)
    for name, call in tunings.items():
        assert (call["settings"], call["keys"]) == (tunings["default"]["settings"], tunings["default"]["keys"])
        assert np.array_equal([getattr(each, "first", each).examples.x for each in call["batches"]], real)
        assert moved(call) == [name not in ("default", "concurrent")] * 8
    assert moved(calls[-1]) == [1] * 3 + [0] * 5
    assert not np.array_equal(*(jax.tree.leaves(each)[1] for each in calls[0]["start"]))


def test_sgd_is_heavy_ball_at_a_constant_rate():
    optimiser = ALEXNET.tuning(Experiment(task="pretrain", optimiser="sgd"), 74).optimiser()
    state, steps = optimiser.init(np.zeros(1, np.float32)), []
    for _ in range(3):
        step, state = optimiser.update(np.ones(1, np.float32), state)
        steps.append(step[0])
    assert steps == pytest.approx([-0.01, -0.019, -0.0271])


def study(data, out, flags):
    return experiment(out, f"--task=pretrain --data-dir={data} {flags}")


@pytest.mark.slow
def test_the_equation_lowers_the_error_on_later_years(data, tmp_path, capsys):
    metrics, page = study(data, tmp_path, "--study=co2 --models=default,prototypes --steps=300 --sizes=24,900")
    rmse = select(metrics, split="test").set_index("model").value
    assert rmse["prototypes"] < rmse["default"] / 2
    assert "size 900" in capsys.readouterr().err
    assert "size 900" in page


@pytest.mark.slow
def test_prototypes_help_with_ten_digits(data, tmp_path):
    metrics, _ = study(data, tmp_path, "--models=default,prototypes_augmented,combined --steps=40 --sizes=10 --seeds=1")
    assert set(metrics.split) == {"test", "usps", "usps_margin", "val"}
    accuracy = select(metrics, split="test").set_index("model").value
    assert accuracy["prototypes_augmented"] > accuracy["default"] + 0.1
    figures = {path.stem for path in tmp_path.glob("figures/*")}
    assert figures == {"accuracy", "gains", "learning", "prototypes_mnist"}


@pytest.mark.slow
def test_the_study_of_layers_trains_alexnet_on_photographed_templates(data, tmp_path):
    metrics, _ = study(data, tmp_path, "--study=layers --models=prototypes_augmented --seeds=1 --steps=1")
    assert set(metrics.kept_layers) == {0, 8}


@pytest.mark.slow
def test_the_study_of_augmentation_varies_the_copies_of_each_prototype(data, tmp_path):
    with without_training() as training:
        metrics, _ = study(data, tmp_path, "--study=augmentation --models=prototypes_augmented --seeds=1")
    assert (set(metrics.copies), metrics.data.nunique()) == ({1, 100}, 2)
    pretraining = [call.args[2][0] for call in training.call_args_list[::2]]
    assert [(batches.copies, batches.augment is None) for batches in pretraining] == [(1, True), (100, False)] * 2


@pytest.mark.slow
def test_the_prototypes_get_only_the_early_layers_of_imagenet(data, tmp_path):
    flags = f"--study=imagenet --tower={synthetic_data.write_resnet(tmp_path / 'resnet')} --seeds=1"
    with without_training() as training:
        study(data, tmp_path / "out", f"{flags} --models=imagenet,imagenet_prototypes")
    whole, truncated = (call.args[0][0].layers[1].layers for call in training.call_args_list[:2])
    same = [all(map(np.array_equal, *map(jax.tree.leaves, pair))) for pair in zip(whole, truncated, strict=True)]
    assert same == [True, True, True, True, False, True]  # The head is new in both.


@pytest.mark.slow
def test_the_imagenet_study_fine_tunes_a_resnet(data, tmp_path):
    flags = f"--study=imagenet --models=imagenet --tower={synthetic_data.write_resnet(tmp_path / 'resnet')}"
    metrics, _ = study(data, tmp_path / "out", f"{flags} --seeds=1 --steps=1")
    assert set(metrics.n_context) == {74}


@pytest.mark.slow
def test_mnist_from_tensorflow_datasets_is_the_same(data, tmp_path, monkeypatch):
    tfds = pytest.importorskip("tensorflow_datasets")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    with pytest.raises(inp.InputError, match="tfds build mnist"):
        digits.read_mnist(None, tfds=True)
    ours, real = digits.read_mnist(data), tfds.builder_cls("mnist")

    class Prepared(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        name, VERSION = real.name, real.VERSION

        def _info(self):
            features = {
                "image": tfds.features.Image(shape=(28, 28, 1)),
                "label": tfds.features.ClassLabel(num_classes=10),
            }
            return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

        def _split_generators(self, _):
            return {"train": self._generate_examples(ours.pool), "test": self._generate_examples(ours.tests["test"])}

        def _generate_examples(self, examples):
            for index, (image, label) in enumerate(zip(*examples, strict=True)):
                Image.fromarray(image[..., 0]).save(png := io.BytesIO(), "png")
                yield index, {"image": png.getvalue(), "label": label}

    Prepared(data_dir=tmp_path, file_format="array_record").download_and_prepare()
    theirs = digits.read_mnist(None, tfds=True)
    assert {(x.tobytes(), y) for x, y in zip(*theirs.pool, strict=True)} == {
        (x.tobytes(), y) for x, y in zip(*ours.pool, strict=True)
    }


@pytest.mark.skipif("INFORMED_NP_DATA" not in os.environ, reason="INFORMED_NP_DATA does not name the real data")
def test_the_real_files_have_their_published_facts():
    root = Path(os.environ["INFORMED_NP_DATA"])
    mnist = digits.read_mnist(root)
    assert (len(mnist.pool.y), mnist.pool.y[:5].tolist()) == (60_000, [5, 0, 4, 1, 9])
    assert len(digits.read_usps(digits.find_usps(root))["usps"].y) == 2007
    assert co2.read_co2(root)["train"].y[0] == pytest.approx(315.71, abs=0.05)
