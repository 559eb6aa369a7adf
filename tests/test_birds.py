import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from runs import experiment, without_training
from synthetic_data import BIRD_ATTRIBUTES, BIRDS, write_birds

import informed_np as inp
from conftest import ENCODERS
from informed_np.cli.main import main
from informed_np.experiments.birds.data import read_birds, without_name
from informed_np.nn.pretrained.transformer import Frozen
from informed_np.report.tables import select


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("birds")
    write_birds(folder, np.random.default_rng(0))
    return folder


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


def content(birds):
    photos = [sorted(photo.digest() for photo in each) for each in birds.photos]
    return birds.names, birds.splits, photos, birds.attributes.tolist(), birds.texts


def run(data, out, flags=""):
    return experiment(out, f"--task=birds --data-dir={data} --tower={ENCODERS / 'clip'} {flags}")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("A Black-footed albatross; black feet", "001.Black_footed_Albatross", "A bird; black feet"),
        ("Clark's nutcrackers have long bills", "093.Clark_Nutcracker", "bird have long bills"),
        ("a sparrow-like FINCH, as finches are", "035.Purple_Finch", "a sparrow-like bird, as bird are"),
        ("a tern with a pattern", "141.Artic_Tern", "a bird with a pattern"),
    ],
)
def test_a_classs_name_is_cut_from_its_texts(text, name, expected):
    assert without_name(text, name) == expected


def test_folders_and_archives_give_the_same_birds(original, tmp_path):
    birds = read_birds(original, 0)
    assert (birds.names, birds.splits[:4]) == (BIRDS[:40], ["train", "val", "test", "train"])
    assert birds.texts["captions"][1] == ["a bird in photo 0", "a bird in photo 1", "size 1", "size 1"]
    np.testing.assert_allclose(birds.attributes[3] * 255, np.mean(birds.photos[3][0].open(), (0, 1)), atol=8)
    zipped = shutil.make_archive(tmp_path / "cub" / "CUB_200_2011", "zip", original)
    packed = shutil.move(shutil.make_archive(tmp_path / "other", "gztar", original), tmp_path / "other.tgz")
    for given in (original / "CUB_200_2011", zipped, tmp_path / "cub", tmp_path, packed):
        assert content(read_birds(Path(given), 0)) == content(birds)


def test_without_a_split_the_seed_makes_one(data):
    (data / "splits.csv").unlink()
    first, again, other = (read_birds(data, seed).splits for seed in (0, 0, 1))
    assert first == again != other
    assert [first.count(split) for split in ("train", "val", "test")] == [20, 10, 10]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("CUB_200_2011/classes.txt", None, r"holds no CUB_200_2011/classes.txt\. Fetch"),
        (f"CUB_200_2011/images/{BIRDS[2]}/3.jpg", None, r"lacks '003.*3.jpg'\. Fetch"),
        (BIRD_ATTRIBUTES, lambda text: text[:-40], "needs a full row of numbers"),
        ("CUB_200_2011/images.txt", lambda text: text[:500], "images.txt"),
        ("splits.csv", lambda text: text + f"{BIRDS[0]},,test\n", "puts '001.* in 2 splits"),
        ("splits.csv", lambda text: text.replace("test", "train", 1), "'test' has 9 classes"),
        ("descriptions.csv", lambda text: text.replace(BIRDS[5], "other"), "no description for '006"),
    ],
)
def test_bad_data_is_named(data, name, change, message):
    (data / name).unlink() if change is None else (data / name).write_text(change((data / name).read_text()))
    with pytest.raises(inp.InputError, match=message):
        read_birds(data, 0)


def test_a_cut_archive_and_wrong_flags_are_refused_before_anything_is_written(original, tmp_path, capsys):
    archive = Path(shutil.make_archive(tmp_path / "cub", "gztar", original))
    archive.write_bytes(archive.read_bytes()[:9000])
    for flags, message in {
        f"--data-dir={archive}": "can't be unpacked",
        f"--data-dir={original} --tower={original}": "has no config.json",
        f"--data-dir={original} --knowledge=attributes --models=zero_shot": "needs captions or descriptions",
        "--text-encoder=quantities": "frozen, tuned",
    }.items():
        assert main(f"experiment --task=birds --out={tmp_path / 'run'} {flags}".split()) == 2
        assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_run_scores_every_model_and_never_learns_from_the_test_classes(data, tmp_path):
    metrics, page = run(data, tmp_path / "first")
    assert set(metrics.model) == {"np", "inp", "conjugate", "nearest_mean", "zero_shot"}
    assert {column: set(metrics[column]) for column in ("n_way", "n_context", "metric")} == {
        "n_way": {5, 10},
        "n_context": {0, 1, 3, 5, 10},
        "metric": {"accuracy", "nll", "ece"},
    }
    blind = select(metrics, metric="accuracy", n_context=0, knowledge="none")
    np.testing.assert_allclose(blind.value, 1 / blind.n_way, atol=1e-5)
    told = select(metrics, metric="accuracy", n_context=0, model="conjugate", knowledge="attributes", n_way=5)
    assert told.value.item() > 0.4
    assert all(words in page for words in ("[87.5]", "differs from the paper's CLIP", "is 8 × 8 pixels", "Akata"))

    for name in json.loads((tmp_path / "first" / "config.json").read_text())["details"]["classes"]["test"]:
        for path in (data / "CUB_200_2011" / "images" / name).iterdir():
            Image.new("RGB", (8, 8)).save(path)
        (data / "text" / name / "0.txt").write_text("quite different")
    run(data, tmp_path / "second", "--models=inp,conjugate")
    before, after = (pd.read_csv(tmp_path / folder / "validation.csv") for folder in ("first", "second"))
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.slow
def test_the_publishers_files_alone_run_and_say_what_they_lack(data, tmp_path, capsys):
    alone = shutil.move(data / "CUB_200_2011", tmp_path / "alone")
    with without_training():
        metrics, page = run(alone, tmp_path / "run", "--models=conjugate --seeds=2")
    assert set(metrics.knowledge) == {"none", "attributes"}
    for text in (page, capsys.readouterr().err):
        assert "no captions and no descriptions" in text and "the seed splits" in text


@pytest.mark.slow
def test_the_text_encoder_can_be_tuned(original, tmp_path):
    """`test_classifiers.py` trains such a model."""
    with without_training() as training:
        metrics, page = run(original, tmp_path, "--models=inp --knowledge=descriptions --text-encoder=tuned")
    assert set(metrics.model) == {"inp"}
    assert Frozen in training.call_args.kwargs["trainable"]
    assert set(pd.read_csv(tmp_path / "history.csv").model) == {"np", "inp_descriptions"}
    assert "fine-tunes the text encoder" in page


@pytest.mark.slow
def test_photos_can_come_from_tensorflow_datasets(original, data, tmp_path, monkeypatch):
    tfds = pytest.importorskip("tensorflow_datasets")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    shutil.rmtree(data / "CUB_200_2011" / "images")
    with pytest.raises(inp.InputError, match="tfds build caltech_birds2011"):
        read_birds(data, 0, tfds=True)

    birds, real = read_birds(original, 0), tfds.builder("caltech_birds2011", data_dir=tmp_path / "tfds")
    Image.new("L", (8, 8)).save(mask := tmp_path / "mask.png")
    unused = {
        "bbox": tfds.features.BBox(0.0, 0.0, 1.0, 1.0),
        "image/filename": "",
        "label_name": "",
        "segmentation_mask": mask,
    }
    examples = [{"image": photo.source, "label": label} for label, each in enumerate(birds.photos) for photo in each]

    class Prepared(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        name, VERSION = real.name, real.VERSION

        def _info(self):
            return tfds.core.DatasetInfo(builder=self, features=real.info.features)

        def _split_generators(self, _):
            return {split: self._generate_examples(first) for first, split in enumerate(("train", "test"))}

        def _generate_examples(self, first):
            yield from enumerate(example | unused for example in examples[first::2])

    Prepared(data_dir=tmp_path / "tfds", file_format="array_record").download_and_prepare()
    assert content(read_birds(data, 0, tfds=True)) == content(birds)


@pytest.mark.slow
@pytest.mark.skipif("INFORMED_NP_DATA" not in os.environ, reason="INFORMED_NP_DATA does not name the real data")
def test_no_real_text_holds_its_classs_name():
    birds = read_birds(Path(os.environ["INFORMED_NP_DATA"]), 0)
    assert birds.attributes.shape == (len(birds.names), 312)
    for kind in ("captions", "descriptions"):
        for name, texts in zip(birds.names, birds.texts[kind], strict=True):
            words = "".join(c if c.isalpha() else " " for c in " ".join(texts).lower()).split()
            assert name.replace(".", "_").split("_")[-1].lower() not in words
