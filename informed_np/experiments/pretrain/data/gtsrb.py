"""The German traffic signs (GTSRB), in their publisher's layout or Kaggle's, with a template of each of the 43."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from informed_np.core.errors import InputError, some
from informed_np.experiments.common.data_files import advising, find_file, unpacked
from informed_np.experiments.common.downloads import advice, fetched
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.nn.pretrained.photos import Photo
from informed_np.pretraining.labelled import Labelled
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling, as_text
from informed_np.tables.parsing.numbers import parse_numbers

ADVICE = advice("gtsrb")
SIDE = 32


class _Files(NamedTuple):
    paths: list[Path]
    labels: np.ndarray


def read_signs(given: Path | None) -> tuple[LabelledSet, list[Path]]:
    """The photos at 32 pixels, and each class's template."""
    with fetched(given, "gtsrb") as folder:
        pool, test, templates = _as_published(folder) or _as_on_kaggle(folder)
    classes = sorted(templates.labels)
    if classes != list(range(len(classes))) or not {*test.labels} <= {*pool.labels} == {*classes}:
        raise InputError(f"In {folder}, the templates and the photos do not each have all classes, from 0 up. {ADVICE}")
    named = [re.fullmatch(r"(?:\d+_)?(\d+)_\d+", path.stem) for path in pool.paths]
    if odd := [path.name for path, match in zip(pool.paths, named, strict=True) if match is None]:
        raise InputError(f"In {folder}, {some(odd, 2)} is not named TRACK_FRAME, so its track is unknown. {ADVICE}")
    tracks = [f"{label} {match[1]}" for label, match in zip(pool.labels, named, strict=True) if match]
    signs = LabelledSet(
        "gtsrb", _images(pool), pd.factorize(np.array(tracks))[0], {"test": _images(test)}, 1290, whole_tracks=4710
    )
    _images(templates)  # So that a damaged one gets the same advice.
    return signs, [templates.paths[index] for index in np.argsort(templates.labels)]


def _as_published(given: Path) -> tuple[_Files, _Files, _Files] | None:
    """Each of four archives may be unpacked where it lay. The templates are those of the program for analysis."""
    try:
        home = find_file(given, "gtsrb", ("GTSRB_Final_Test_GT.zip", "GT-final_test.csv"), ADVICE).parent
    except InputError:
        return None
    if any(path.name.lower() == "meta.csv" for path in (*home.iterdir(), *home.resolve().parent.iterdir())):
        return None  # Kaggle's has that table too.

    def found(archive: str, pattern: str) -> list[Path]:
        root = unpacked(home / archive, ADVICE) if (home / archive).is_file() else home
        if not (paths := sorted(root.glob(f"**/{pattern}"))):
            raise InputError(f"{home} holds no {archive}, packed or unpacked. {ADVICE}")
        return paths

    photos = found("GTSRB_Final_Training_Images.zip", "Final_Training/Images/[0-9][0-9][0-9][0-9][0-9]/*.ppm")
    tests = found("GTSRB_Final_Test_Images.zip", "Final_Test/Images/*.ppm")
    signs = [path for path in found("tsr-analysis-src.zip", "resources/signs/*.jpg") if path.stem.isdecimal()]
    return (
        _Files(photos, np.array([int(path.parent.name) for path in photos])),
        _listed(found("GTSRB_Final_Test_GT.zip", "GT-final_test.csv")[0], "Filename", tests[0].parent),
        _Files(signs, np.array([int(path.stem) for path in signs])),
    )


def _as_on_kaggle(given: Path) -> tuple[_Files, _Files, _Files]:
    root = None
    with contextlib.suppress(InputError):
        root = find_file(given, "gtsrb", ("Train.csv",), ADVICE).parent
    if root is None:
        archive = find_file(given, "gtsrb", ("gtsrb*.zip", "archive.zip"), ADVICE)
        found = sorted(path for path in unpacked(archive, ADVICE).glob("**/*.csv") if path.name.lower() == "train.csv")
        if not found:
            raise InputError(f"{archive} holds no Train.csv, and no GTSRB_Final_Test_GT.zip lies beside it. {ADVICE}")
        root = found[0].parent
    pool, test, templates = (
        _listed(find_file(root, "gtsrb", (f"{name}.csv",), ADVICE), "Path", root) for name in ("Train", "Test", "Meta")
    )
    return pool, test, templates


def _listed(path: Path, column: str, root: Path) -> _Files:
    with advising(ADVICE):
        table = read_table(path, "", ["ClassId", column])
        labels = parse_numbers(table, table.column("ClassId"), Spelling())
        names = table.column(column).map(as_text)
    if not len(labels) or (labels % 1 != 0).any():
        raise InputError(f"{path} is incomplete: each row needs a ClassId and a {column}. {ADVICE}")
    files = [root / entry.replace("\\", "/") for entry in names]
    absent = [entry for entry, file in zip(names, files, strict=True) if not file.is_file()]
    if absent:
        raise InputError(f"{root} lacks {some(absent, 2)}, which {path.name} lists. {ADVICE}")
    return _Files(files, labels.astype(int))


@advising(ADVICE)
def _images(files: _Files) -> Labelled:
    resized = (Photo(str(path), path).open().resize((SIDE, SIDE), Image.Resampling.BILINEAR) for path in files.paths)
    return Labelled(np.stack([np.asarray(image) for image in resized]), files.labels)
