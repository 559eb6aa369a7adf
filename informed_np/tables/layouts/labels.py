"""What the labels of a wide table's rows or columns say: which are tasks, and which only accompany them."""

import collections
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.tables.names import CONDITION_WORDS, spanned, stem, well_key, x_rank
from informed_np.tables.parsing.cells import Spelling, is_missing
from informed_np.tables.parsing.dates import looks_like_date
from informed_np.tables.parsing.durations import looks_like_time
from informed_np.tables.parsing.kinds import looks_like_ratio
from informed_np.tables.parsing.numbers import looks_like_quantity, looks_numeric

_CONTROL = re.compile(
    r"blank|blk|control|ctrl|empty|medi(a|um)$|^(neg|pos|ref|std|standard|wt|ntc|dmso|veh|untreated)", re.IGNORECASE
)
_REPLICATE = re.compile(r"(?:rep(?:licate|eat)?|trial|run|[rny#])?[ _.#-]?\d{1,2}|[a-e]", re.IGNORECASE)


def are_wells(labels: Sequence[str]) -> bool:
    """Whether most are. With one letter past H, they are rather a series such as `S1` and `S2`."""
    rows = [key.rstrip("0123456789") for key in map(well_key, labels) if key]
    return 2 * len(rows) > len(labels) and (len(set(rows)) > 1 or rows[0] <= "H")


def are_a_plate(labels: Sequence[str]) -> bool:
    """Whether they are wells beyond doubt, as `C1` to `C5` are not."""
    wells = [key for key in map(well_key, labels) if key]
    return are_wells(labels) and (len(wells) >= 8 or len({well[0] for well in wells}) > 1)


def are_a_series(labels: Sequence[str]) -> bool:
    """Whether most are named alike, as `S1` and `S2` are, or several have one name, as replicates do."""
    stems = collections.Counter(map(stem, labels))
    return are_wells(labels) or 2 * sum(count for count in stems.values() if count > 1) > len(labels)


def are_replicates(labels: Sequence[str]) -> bool:
    return all(_REPLICATE.fullmatch(label) for label in labels) and len(set(labels)) < len(labels)


def is_control(label: str) -> bool:
    return bool(_CONTROL.search(label))


def accompanies(label: str, among_wells: bool, is_leading: bool = True) -> bool:
    """Whether a label names the time, the cycle or a condition such as the temperature, and so no task.

    Before the first well, any label does that is no well and no control.
    """
    if re.fullmatch(r"[A-Za-z]{1,2}[ :-]?\d{1,2}", label) or is_control(label):
        return False
    is_odd = among_wells and (is_leading or bool(re.search(r"[%°]|\[.*\]", label)))
    return is_odd or bool(CONDITION_WORDS.search(label)) or x_rank(label) is not None


def fill_merged(line: Sequence[str]) -> list[str]:
    """A header's line with its merged cells filled in, if those are the rule. A lone gap stays one."""
    named = [index for index, cell in enumerate(line) if cell]
    merged = sum(index + 1 < len(line) and not line[index + 1] for index in named)
    return spanned(line) if 2 * merged >= len(named) - 1 and merged else list(line)


def look_like_x(texts: pd.Series) -> np.ndarray:
    plain = looks_numeric(texts)
    if not any(character.isdigit() for text in texts[~plain] for character in text[:12]):
        return plain & ~is_missing(texts, Spelling())
    others = looks_like_time(texts) | looks_like_date(texts) | looks_like_quantity(texts)
    return plain | others | looks_like_ratio(texts, np.ones(len(texts), bool))
