"""The German traffic signs (GTSRB) in Kaggle's layout, with a template of each of the 43 signs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from informed_np.core.errors import InputError, some
from informed_np.experiments.common.data_files import find_file, is_archive, unpacked
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.nn.pretrained.photos import Photo
from informed_np.pretraining.labelled import Labelled
from informed_np.tables.cells import Spelling, as_text, parse_numbers
from informed_np.tables.table import read_table

ADVICE = (
    "Fetch the archive of https://www.kaggle.com/datasets/meowmeowmeowmeowmeow/gtsrb-german-traffic-sign into a folder "
    "gtsrb, zipped or not, and give --data-dir that folder or its parent."
)
SIDE = 32


def read_signs(given: Path | None) -> tuple[LabelledSet, list[Path]]:
    """The photos at 32 pixels, and each class's template."""
    root = _locate(given)
    (files, labels), tests, (templates, classes) = (_listed(root, name) for name in ("Train", "Test", "Meta"))
    if sorted(classes) != list(range(len(classes))) or not {*tests[1]} <= {*labels} == {*classes}:
        raise InputError(f"In {root}, Meta.csv and Train.csv do not each have all classes, from 0 up. {ADVICE}")
    named = [re.fullmatch(r"(\d+_\d+)_\d+", path.stem) for path in files]
    if odd := [path.name for path, match in zip(files, named, strict=True) if match is None]:
        raise InputError(f"In {root}, {some(odd, 2)} is not named CLASS_TRACK_FRAME, so its track is unknown. {ADVICE}")
    tracks = pd.factorize(np.array([match[1] for match in named if match]))[0]
    pool, test = _images(files, labels), _images(*tests)
    signs = LabelledSet("gtsrb", pool, tracks, {"test": test}, most_held=1290, whole_tracks=4710)
    _images(templates, classes)  # So that a damaged one gets the same advice.
    return signs, [templates[place] for place in np.argsort(classes)]


def _locate(given: Path | None) -> Path:
    try:
        return find_file(given, "gtsrb", ("Train.csv",), ADVICE).parent
    except InputError:
        archive = find_file(given, "gtsrb", ("gtsrb*.zip", "archive.zip"), ADVICE)
    folder = unpacked(archive, ADVICE) if is_archive(archive) else archive
    if not (found := sorted(path for path in folder.glob("**/*.csv") if path.name.lower() == "train.csv")):
        raise InputError(f"{archive} holds no Train.csv. {ADVICE}")
    return found[0].parent


def _listed(root: Path, name: str) -> tuple[list[Path], np.ndarray]:
    path = find_file(root, "gtsrb", (f"{name}.csv",), ADVICE)
    try:
        table = read_table(path, "", ["ClassId", "Path"])
        labels, names = parse_numbers(table, table.column("ClassId"), Spelling()), table.column("Path").map(as_text)
    except InputError as error:
        raise InputError(f"{error} {ADVICE}") from error
    if not len(labels) or (labels % 1 != 0).any():
        raise InputError(f"{path} is incomplete: each row needs a ClassId and a Path. {ADVICE}")
    files = [root / own.replace("\\", "/") for own in names]
    if absent := [own for own, file in zip(names, files, strict=True) if not file.is_file()]:
        raise InputError(f"{root} lacks {some(absent, 2)}, which {path.name} lists. {ADVICE}")
    return files, labels.astype(int)


def _images(files: list[Path], labels: np.ndarray) -> Labelled:
    try:
        resized = (Photo(str(path), path).open().resize((SIDE, SIDE), Image.Resampling.BILINEAR) for path in files)
        return Labelled(np.stack([np.asarray(image) for image in resized]), labels)
    except InputError as error:
        raise InputError(f"{error} {ADVICE}") from error
