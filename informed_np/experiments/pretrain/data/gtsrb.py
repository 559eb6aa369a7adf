"""The German traffic signs (GTSRB) in Kaggle's layout, with a template of each of the 43 signs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from informed_np.core.errors import InputError, some
from informed_np.experiments.common.data_files import advising, find_file, unpacked
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.nn.pretrained.photos import Photo
from informed_np.pretraining.labelled import Labelled
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling, as_text
from informed_np.tables.parsing.numbers import parse_numbers

ADVICE = (
    "Fetch the archive of https://www.kaggle.com/datasets/meowmeowmeowmeowmeow/gtsrb-german-traffic-sign into a folder "
    "gtsrb, zipped or not, and give --data-dir that folder or its parent."
)
SIDE = 32


def read_signs(given: Path | None) -> tuple[LabelledSet, list[Path]]:
    """The photos at 32 pixels, and each class's template."""
    root = _locate(given)
    files, labels = _listed(root, "Train")
    tests = _listed(root, "Test")
    templates, classes = _listed(root, "Meta")
    if sorted(classes) != list(range(len(classes))) or not {*tests[1]} <= {*labels} == {*classes}:
        raise InputError(f"In {root}, Meta.csv and Train.csv do not each have all classes, from 0 up. {ADVICE}")
    named = [re.fullmatch(r"(\d+_\d+)_\d+", path.stem) for path in files]
    odd = [path.name for path, match in zip(files, named, strict=True) if match is None]
    if odd:
        raise InputError(f"In {root}, {some(odd, 2)} is not named CLASS_TRACK_FRAME, so its track is unknown. {ADVICE}")
    tracks = pd.factorize(np.array([match[1] for match in named if match]))[0]
    pool, test = _images(files, labels), _images(*tests)
    signs = LabelledSet("gtsrb", pool, tracks, {"test": test}, max_validation=1290, whole_tracks=4710)
    _images(templates, classes)  # So that a damaged one gets the same advice.
    return signs, [templates[index] for index in np.argsort(classes)]


def _locate(given: Path | None) -> Path:
    try:
        return find_file(given, "gtsrb", ("Train.csv",), ADVICE).parent
    except InputError:
        archive = find_file(given, "gtsrb", ("gtsrb*.zip", "archive.zip"), ADVICE)
    folder = unpacked(archive, ADVICE)
    found = sorted(path for path in folder.glob("**/*.csv") if path.name.lower() == "train.csv")
    if not found:
        raise InputError(f"{archive} holds no Train.csv. {ADVICE}")
    return found[0].parent


def _listed(root: Path, name: str) -> tuple[list[Path], np.ndarray]:
    path = find_file(root, "gtsrb", (f"{name}.csv",), ADVICE)
    with advising(ADVICE):
        table = read_table(path, "", ["ClassId", "Path"])
        labels = parse_numbers(table, table.column("ClassId"), Spelling())
        names = table.column("Path").map(as_text)
    if not len(labels) or (labels % 1 != 0).any():
        raise InputError(f"{path} is incomplete: each row needs a ClassId and a Path. {ADVICE}")
    files = [root / entry.replace("\\", "/") for entry in names]
    absent = [entry for entry, file in zip(names, files, strict=True) if not file.is_file()]
    if absent:
        raise InputError(f"{root} lacks {some(absent, 2)}, which {path.name} lists. {ADVICE}")
    return files, labels.astype(int)


@advising(ADVICE)
def _images(files: list[Path], labels: np.ndarray) -> Labelled:
    resized = (Photo(str(path), path).open().resize((SIDE, SIDE), Image.Resampling.BILINEAR) for path in files)
    return Labelled(np.stack([np.asarray(image) for image in resized]), labels)
