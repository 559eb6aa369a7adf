"""CUB-200-2011 in its publisher's layout, with whichever captions, descriptions and class split lie beside it."""

import collections
import dataclasses
import re
from pathlib import Path

import numpy as np
from jaxtyping import Float

from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.experiments.common.data_files import is_archive, unpacked
from informed_np.experiments.common.downloads import advice
from informed_np.experiments.common.tfds import prepared_photos
from informed_np.nn.pretrained.photos import Photo, entries
from informed_np.tables.files.sources import read_table
from informed_np.tables.names import name_key
from informed_np.tables.parsing.cells import as_text

SPLITS = ("train", "val", "test")
FEWEST_PHOTOS, FEWEST_CLASSES = 11, 10  # Ten shots and a target, for each class of a 10-way task.
ADVICE = advice("cub")
_ROOT = "CUB_200_2011"
_ATTRIBUTES = "attributes/class_attribute_labels_continuous.txt"


@dataclasses.dataclass(frozen=True)
class Birds:
    """Each list has an entry for each class that has photos. `texts` has `captions` and `descriptions`, if found."""

    names: list[str]
    splits: list[str]
    split_is_given: bool
    photos: list[list[Photo]]
    attributes: Float[np.ndarray, "classes attributes"]
    texts: dict[str, list[list[str]]]

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(np.array(self.splits) == split)


def read_birds(given: Path, seed: int, tfds: bool = False) -> Birds:
    """`seed` splits the classes if no file does. With `tfds`, the photos come from tensorflow-datasets."""
    root, beside = _locate(given)
    classes = _numbered(root / "classes.txt")
    attributes = _attributes(root / _ATTRIBUTES, len(classes))
    photos = collections.defaultdict(list)
    for photo, label in _prepared_photos() if tfds else _listed_photos(root):
        photos[label].append(photo)
    few = [name for number, name in classes.items() if 0 < len(photos[number]) < FEWEST_PHOTOS]
    if few:
        warn(f"Left out, with fewer than {FEWEST_PHOTOS} photos: {some(few)}.")
    kept = {number: name for number, name in classes.items() if len(photos[number]) >= FEWEST_PHOTOS}
    names = list(kept.values())

    def find(*wanted: str) -> Path | None:
        return next((near / name for near in beside for name in wanted if (near / name).exists()), None)

    texts = {}
    if folder := find("text", "text_c10"):
        texts["captions"] = _captions(folder, names)
    if file := find("descriptions.csv"):
        texts["descriptions"] = _by_class(file, "description", names)
    for kind, by_class in texts.items():
        texts[kind] = [[without_name(text, name) for text in each] for name, each in zip(names, by_class, strict=True)]
    file = find("splits.csv")
    splits = _given_splits(file, names) if file else _drawn_splits(len(names), seed)
    for split in SPLITS:
        if splits.count(split) < FEWEST_CLASSES:
            raise InputError(
                f"In {file or given}, the split {split!r} has {splits.count(split)} classes with photos, and "
                f"{FEWEST_CLASSES} are needed."
            )
    rows = [list(classes).index(number) for number in kept]
    return Birds(names, splits, file is not None, [photos[number] for number in kept], attributes[rows], texts)


def plain_name(name: str) -> str:
    return name.lstrip("0123456789.").replace("_", " ")


def without_name(text: str, name: str) -> str:
    """With "bird" in place of the class's whole name and of its last word, in any case, plural or possessive."""
    words = [re.escape(word) for word in plain_name(name).split()]
    whole = r"(?:['’]?s)?[\s_-]*".join(words)
    return re.sub(rf"\b(?:{whole}|{words[-1]})(?:e?s)?\b", "bird", text, flags=re.IGNORECASE)


def _locate(given: Path) -> tuple[Path, list[Path]]:
    """The folder with classes.txt, and the folders where the files that the publisher lacks may lie."""
    if not given.exists():
        raise InputError(f"There is no {given}. {ADVICE}")
    homes = [given, *(p for p in entries(given) if p.is_dir() and "cub" in p.name.lower())] if given.is_dir() else []
    for root in (folder for home in homes for folder in (home, home / _ROOT)):
        if (root / "classes.txt").is_file():
            return root, [root, root.absolute().parent]
    archives = [path for home in homes for path in entries(home) if "cub" in path.name.lower()] or [given]
    for archive in filter(is_archive, archives):
        if found := sorted(unpacked(archive, ADVICE).glob("**/classes.txt")):
            return found[0].parent, [archive.parent, found[0].parent, found[0].parent.parent]
    raise InputError(f"{given} holds no {_ROOT}/classes.txt. {ADVICE}")


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path} is missing. {ADVICE}")
    return [line.strip() for line in path.read_text("utf-8-sig", errors="replace").splitlines() if line.strip()]


def _numbered(path: Path) -> dict[int, str]:
    found = {}
    for line in _lines(path):
        if not (parts := re.fullmatch(r"(\d+)\s+(.+)", line)):
            raise InputError(f"In {path}, the line {line[:60]!r} is not a number and then a name. {ADVICE}")
        found[int(parts[1])] = parts[2]
    return found


def _attributes(path: Path, classes: int) -> Float[np.ndarray, "classes attributes"]:
    lines = _lines(path)
    try:
        table = np.array([line.split() for line in lines], float)
    except ValueError:
        table = np.zeros(0)
    if len(table) != classes or not np.isfinite(table).all():
        raise InputError(f"{path} needs a full row of numbers for each of the {classes} classes. {ADVICE}")
    return table / 100


def _listed_photos(root: Path) -> list[tuple[Photo, int]]:
    files, labels = _numbered(root / "images.txt"), _numbered(root / "image_class_labels.txt")
    if files.keys() != labels.keys() or not all(label.isdecimal() for label in labels.values()):
        raise InputError(f"In {root}, image_class_labels.txt does not give each photo of images.txt a class. {ADVICE}")
    if absent := [name for name in files.values() if not (root / "images" / name).is_file()]:
        raise InputError(f"{root / 'images'} lacks {some(absent, 2)}. {ADVICE}")
    return [(Photo(f"images/{name}", root / "images" / name), int(labels[number])) for number, name in files.items()]


def _prepared_photos() -> list[tuple[Photo, int]]:
    photos, labels = prepared_photos("caltech_birds2011", "train+test")
    return [(photo, label + 1) for photo, label in zip(photos, labels, strict=True)]


def _captions(folder: Path, names: list[str]) -> list[list[str]]:
    """Each photo's first caption comes before any second, so that a class's first few cover many photos."""
    captions = []
    for name in names:
        files = [path for path in entries(folder / name) if path.suffix == ".txt"] if (folder / name).is_dir() else []
        ranked = sorted(((rank, line) for path in files for rank, line in enumerate(_lines(path))), key=lambda r: r[0])
        if not ranked:
            raise InputError(f"{folder / name} has no captions. It needs .txt files with one caption to a line.")
        captions.append([" ".join(line.replace("\ufffd", " ").split()) for _, line in ranked])
    return captions


def _by_class(path: Path, column: str, names: list[str]) -> list[list[str]]:
    """The column's cells for each class, whether or not its name has the publisher's number in front."""
    table = read_table(path, "", ["class_name", column])
    cells = collections.defaultdict[str, list[str]](list)
    for name, cell in zip(table.column("class_name").map(as_text), table.column(column).map(as_text), strict=True):
        cells[name_key(plain_name(name))] += [cell] if cell else []
    if absent := [name for name in names if not cells[name_key(plain_name(name))]]:
        raise InputError(f"{path} has no {column} for {some(absent, 3)}.")
    return [cells[name_key(plain_name(name))] for name in names]


def _given_splits(path: Path, names: list[str]) -> list[str]:
    splits = []
    for name, cells in zip(names, _by_class(path, "split", names), strict=True):
        split, *others = {cell.lower().replace("validation", "val") for cell in cells}
        if others:
            raise InputError(f"{path} puts {name!r} in {1 + len(others)} splits.")
        splits.append(split)
        check_choice("split", split, SPLITS, where=str(path))
    return splits


def _drawn_splits(count: int, seed: int) -> list[str]:
    """A half, a quarter and a quarter, as in the paper."""
    return [("test", "val", "train", "train")[index % 4] for index in np.random.default_rng(seed).permutation(count)]
