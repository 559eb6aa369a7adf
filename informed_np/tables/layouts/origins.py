"""The file and the block that each row came from, which may be parts of its task's id."""

import dataclasses
import difflib
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError
from informed_np.tables.choices import Choices
from informed_np.tables.layouts.gathering import Gathered
from informed_np.tables.layouts.roles import Roles, groups
from informed_np.tables.names import name_key
from informed_np.tables.table import Table
from informed_np.tables.task_ids import count_parts

FILE, BLOCK = "file", "block"
KEYWORDS = {"file": FILE, "filename": FILE, "block": BLOCK, "sheet": BLOCK}


@dataclasses.dataclass(frozen=True)
class Origins:
    """`labels` has each row's file and block, and `varying` those of the two of which there are several."""

    labels: dict[str, pd.Categorical]
    varying: tuple[str, ...]
    is_file: bool

    @classmethod
    def of(cls, files: Sequence[str], blocks: Sequence[Sequence[Table]], sizes: Sequence[int]) -> Self:
        """`blocks` has those of each file, and `sizes` their rows in the long table. A frame's one file has no name."""
        labels = {
            FILE: [name for name, tables in zip(files, blocks, strict=True) for _ in tables],
            BLOCK: [label for tables in blocks for label in _block_labels(tables)],
        }
        part = np.arange(len(sizes)).repeat(sizes)
        is_several = {FILE: len(files) > 1, BLOCK: any(len(tables) > 1 for tables in blocks)}
        varying = tuple(name for name in labels if is_several[name])
        return cls(
            {name: pd.Categorical(values).take(part) for name, values in labels.items()}, varying, bool(files[0])
        )

    def shared(self, origin: str, keys: Sequence[pd.Series | pd.Categorical]) -> float:
        """The share of the distinct keys that are in several files, or in several blocks."""
        counts = pd.Series(self.labels[origin].codes).groupby(groups(keys)).nunique()
        return float((counts > 1).mean()) if len(counts) else 0.0


def check_blocks(table: Table, first: Gathered, blocks: Sequence[Table], roles: Roles, origins: Origins) -> None:
    """Blocks that were not picked are one table only if they don't measure the same tasks again."""
    parts = roles.task_parts(table) or first.task
    has_titles, is_wide = len({block.title for block in blocks} - {""}) > 1, first.layout != "long"
    # Of joined files, a warning will name any repeats.
    are_joined = not has_titles and (not is_wide or (roles.task and all(block.find(roles.task) for block in blocks)))
    if are_joined or not parts or not all(map(table.find, parts)):
        return
    task = [origins.labels[FILE], *map(table.column, parts)]
    has_same_x = origins.shared(BLOCK, [*task, *map(table.column, first.x)]) > 0.5
    if has_same_x or (is_wide and has_titles and origins.shared(BLOCK, task)):
        listed = ", ".join(f"{b.number} {b.title!r} (from row {b.cells.index.min()})" for b in blocks[:24])
        raise InputError(
            f"{blocks[0].name} has several tables of the same tasks: {listed}. Pick one by its name or number, as in "
            f"--block={blocks[0].number}, or give --block=all to read each as tasks of its own."
        )


def task_parts(table: Table, first: Gathered, roles: Roles, origins: Origins) -> list[str]:
    """As the user named them. Otherwise what the layout gives, with the file or the block if ids repeat."""
    if roles.task is not None:
        return [roles.task] if roles.of_model and count_parts(roles.task) == 1 else roles.task_parts(table)
    keys = [table.column(name) for name in (*first.task, *(first.x if first.layout == "long" else ()))]
    needed = [origin for origin in origins.varying if not first.task or origins.shared(origin, keys)]
    return [*needed, *first.task] or [FILE if origins.is_file else "task"]


def origin_of_parts(
    table: Table, parts: Sequence[str], roles: Roles, choices: Choices, origins: Origins
) -> dict[str, str]:
    """For each part of the task that no column has, the origin that supplies it, if one does."""
    absent = [part for part in parts if not table.find(part)]
    found = {part: KEYWORDS[name_key(part)] for part in absent if name_key(part) in KEYWORDS}
    if choices.file_column in absent:
        is_sheet = choices.is_stated("block") and table.title and FILE not in origins.varying
        found[choices.file_column] = BLOCK if is_sheet else FILE
    # Joined files are blocks too, so a block is a task only if the user has picked it, or if it has a title.
    has_blocks = choices.block or (table.title and not roles.of_model)
    free = [origin for origin in origins.varying if origin not in found.values() and (origin == FILE or has_blocks)]
    keys = [name_key(header) for header in table.columns]
    others = [
        part for part in absent if part not in found and not difflib.get_close_matches(name_key(part), keys, 1, 0.8)
    ]
    return found | dict(zip(others, free, strict=False))


def _block_labels(tables: Sequence[Table]) -> list[str]:
    titles = [table.title for table in tables]
    is_distinct = all(titles) and len(set(titles)) == len(titles)
    return titles if is_distinct else [str(table.number) for table in tables]
