"""A user's classes: a folder of examples for each, and a table that describes them."""

import dataclasses
import difflib
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.images.class_table import class_key, read_descriptions
from informed_np.nn.pretrained.photos import SUFFIXES, Paths, Photo, entries, find_photos
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.table import Source

Examples: TypeAlias = str | os.PathLike[str] | Mapping[str, Paths]


@dataclasses.dataclass(frozen=True)
class UserClass:
    name: str
    examples: list[Photo]
    texts: list[str]
    attributes: tuple[float, ...] = ()

    @property
    def has_attributes(self) -> bool:
        return not all(map(math.isnan, self.attributes))

    @property
    def is_blank(self) -> bool:
        return not self.examples and not self.texts and not self.has_attributes


def read_classes(
    examples: Examples | None, knowledge: Source | None, fields: Sequence[str] | None, names: bool
) -> list[UserClass]:
    """In the table's order, and then the folders'. With `names`, each class's name joins its texts."""
    if fields and knowledge is None:
        raise InputError("--fields names columns of --knowledge, so give that too.")
    folders = {} if examples is None else _read_examples(examples)
    shown = [key for key, each in folders.items() if each.examples]
    rows = {} if knowledge is None else read_descriptions(knowledge, fields, shown)
    described = {class_key(name): UserClass(name, [], row.texts, tuple(row.attributes)) for name, row in rows.items()}
    undescribed = [key for key in folders if key not in described]
    if described and undescribed:
        unmatched = [key for key in described if key not in folders]
        near = [(key, match) for key in undescribed[:20] for match in difflib.get_close_matches(key, unmatched, 1)]
        hint = "".join(f" {folders[a].name!r} and {described[b].name!r} count as two classes." for a, b in near[:2])
        warn(f"The table of classes has no row for {some(folders[key].name for key in undescribed)}.{hint}")

    classes = []
    for key, each in (described | folders).items():
        row = described.get(key, each)
        texts = row.texts
        if names:
            texts = [f"a photo of {each.name.replace('_', ' ')}, {text}".removesuffix(", ") for text in texts or [""]]
        classes.append(dataclasses.replace(each, texts=texts, attributes=row.attributes))
    _check(classes)
    return classes


def _check(classes: list[UserClass]) -> None:
    if len(classes) < 2:
        raise InputError(
            f"At least two classes are needed, and there {'is one' if classes else 'are none'}. Give --examples a "
            "folder with a folder for each class, or --knowledge a table with a row for each, or both."
        )
    limits.check("classes", len(classes), limits.CLASSES)
    limits.check("texts", sum(len(each.texts) for each in classes), limits.CLASS_TEXTS)
    limits.check("examples", sum(len(each.examples) for each in classes), limits.IMAGES)
    blank = [each.name for each in classes if each.is_blank]
    lack = f"There is no example and no description of {some(blank)}"
    if len(classes) - len(blank) < 2:
        raise InputError(f"{lack}, which leaves no choice. Add some, or give --names if the names say what they are.")
    if blank:
        warn(f"{lack}, so no image can get that label.")


def _read_examples(examples: Examples) -> dict[str, UserClass]:
    if not isinstance(examples, Mapping | str | os.PathLike):
        raise InputError('Give examples as a folder or a dict. For names alone, give knowledge={"class": [...]}.')
    if not isinstance(examples, Mapping):
        if not (folder := Path(examples)).is_dir():
            raise InputError(f"{folder} is no folder. --examples takes one with a folder of images for each class.")
        loose = [path for path in entries(folder) if path.suffix.lower() in SUFFIXES and path.is_file()]
        if loose:
            warn(f"Skipped, as in no class's folder: {some(loose, 3)}.")
        folders = [path for path in entries(folder) if path.is_dir()]
        inner = [{path.name for path in entries(each) if path.is_dir()} for each in folders]
        if len(inner) > 1 and len(common := set.intersection(*inner)) > 1:
            warn(f"Each folder of {folder} holds {some(sorted(common), 3)}. If those are classes, go one level down.")
        examples = {os.fsencode(path.name).decode(errors="backslashreplace"): path for path in folders}
    limits.check("classes", len(examples), limits.CLASSES)
    found: dict[str, UserClass] = {}
    for name, paths in zip(map(as_text, examples), examples.values(), strict=True):
        key = class_key(name)
        if key in found:
            raise InputError(f"The examples have both {found[key].name!r} and {name!r}. Merge or rename them.")
        found[key] = UserClass(name, find_photos(paths), [])
    return found
