"""A user's classes: a folder of examples for each, and a table that describes them."""

import dataclasses
import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.data.cells import Spelling, as_text, is_missing, looks_numeric
from informed_np.data.delimited import name_key
from informed_np.data.photos import SUFFIXES, Paths, Photo, entries, find_photos
from informed_np.data.tables import Source, Table, read_table
from informed_np.data.task_ids import label_key

Examples: TypeAlias = str | os.PathLike[str] | Mapping[str, Paths]

_CLASS_COLUMNS = ("class", "class_name", "label", "name")
_PROSE_COLUMNS = ("description", "caption", "text", "note", "notes")
_YES, _NO = {"yes", "y", "true", "1", "x"}, {"no", "n", "false", "0"}


@dataclasses.dataclass(frozen=True)
class OwnClass:
    name: str
    examples: list[Photo]
    texts: list[str]


def read_classes(
    examples: Examples | None, knowledge: Source | None, fields: Sequence[str] | None, names: bool
) -> list[OwnClass]:
    """In the table's order, and then the folders'. With `names`, each class's name joins its texts."""
    if fields and knowledge is None:
        raise InputError("--fields names columns of --knowledge, so give that too.")
    shown = {} if examples is None else _read_examples(examples)
    described = {} if knowledge is None else _read_descriptions(knowledge, fields)
    if described and (bare := [key for key in shown if key not in described]):
        spare = [key for key in described if key not in shown]
        near = [(key, match) for key in bare[:20] for match in difflib.get_close_matches(key, spare, 1)]
        hint = "".join(f" {shown[a].name!r} and {described[b].name!r} count as two classes." for a, b in near[:2])
        warn(f"The table of classes has no row for {some(shown[key].name for key in bare)}.{hint}")

    classes = []
    for key, own in (described | shown).items():
        texts = described[key].texts if key in described else []
        if names:
            texts = [f"a photo of {own.name.replace('_', ' ')}, {text}".removesuffix(", ") for text in texts or [""]]
        classes.append(dataclasses.replace(own, texts=texts))
    _check(classes)
    return classes


def _check(classes: list[OwnClass]) -> None:
    if len(classes) < 2:
        raise InputError(
            f"At least two classes are needed, and there {'is one' if classes else 'are none'}. Give --examples a "
            "folder with a folder for each class, or --knowledge a table with a row for each, or both."
        )
    limits.check("classes", len(classes), limits.CLASSES)
    limits.check("texts", sum(len(own.texts) for own in classes), limits.CLASS_TEXTS)
    limits.check("examples", sum(len(own.examples) for own in classes), limits.IMAGES)
    blank = [own.name for own in classes if not own.examples and not own.texts]
    if len(blank) == len(classes):
        raise InputError("No class has an example or a description. If their names say what they are, give --names.")
    if blank:
        warn(f"With no example and no description, {some(blank)} can only get what fits no other class.")


def _key(name: str) -> str:
    return label_key(name_key(name))


def _read_examples(examples: Examples) -> dict[str, OwnClass]:
    if not isinstance(examples, Mapping):
        if not (folder := Path(examples)).is_dir():
            raise InputError(f"{folder} is no folder. --examples takes one with a folder of images for each class.")
        if loose := [path for path in entries(folder) if path.suffix.lower() in SUFFIXES and path.is_file()]:
            warn(f"Skipped, as in no class's folder: {some(loose, 3)}.")
        examples = {os.fsencode(p.name).decode(errors="backslashreplace"): p for p in entries(folder) if p.is_dir()}
    limits.check("classes", len(examples), limits.CLASSES)
    found: dict[str, OwnClass] = {}
    for name, paths in ((as_text(name), paths) for name, paths in examples.items()):
        if _key(name) in found:
            raise InputError(f"The examples have both {found[_key(name)].name!r} and {name!r}. Merge or rename them.")
        found[_key(name)] = OwnClass(name, find_photos(paths), [])
    return found


def _read_descriptions(source: Source, fields: Sequence[str] | None) -> dict[str, OwnClass]:
    """A row is one text. A class may have several."""
    table = read_table(source, "the classes", [*_CLASS_COLUMNS, *_PROSE_COLUMNS, *(fields or ())])
    limits.check(f"rows in {table.name}", len(table.cells), limits.CLASS_TEXTS)
    cells = table.column(next(filter(None, map(table.find, _CLASS_COLUMNS)), "class"))
    if (empty := (labels := cells.fillna("").map(as_text)).eq("").to_numpy()).any():
        table.refuse(labels, empty, "is empty, and every row needs its class. Merged cells leave rows without one.")
    headers = table.split(fields) if fields else [header for header in table.columns if header != cells.name]
    phrases = [_phrases(table, header, len(headers) == 1, bool(fields)) for header in headers]
    found: dict[str, OwnClass] = {}
    for name, *parts in zip(labels, *phrases, strict=True):
        own = found.setdefault(_key(name), OwnClass(name, [], []))
        if text := "; ".join(filter(None, parts)):
            own.texts.append(text[: limits.TEXT_CHARACTERS])
    return found


def _phrases(table: Table, header: str, alone: bool, asked_for: bool) -> Iterable[str]:
    """Prose stays as it is. A yes becomes the column's name, and any other cell is said together with that name."""
    cells: pd.Series = table.column(header).astype(object).fillna("").map(as_text)
    cells, topic = cells.mask(is_missing(cells, Spelling()), ""), name_key(header)
    if set(cells.str.casefold()) <= {"", *_YES, *_NO}:
        return [topic * (cell.casefold() in _YES) for cell in cells]
    if not asked_for and looks_numeric(cells[cells != ""]).all():
        warn(f"Column {header!r} of {table.name} is not used: it holds numbers, and the tower understands words.")
        return [""] * len(cells)
    return [
        cell if not cell or topic in _PROSE_COLUMNS or (alone and " " in cell) else f"{cell} {topic}" for cell in cells
    ]
