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

_REPLICATE = re.compile(r"(?:rep(?:licate|eat)?|trial|run|[rny#])?[ _.#-]?\d{1,2}|[a-e]", re.IGNORECASE)


def are_wells(labels: Sequence[str]) -> bool:
    return 2 * sum(well_key(label) is not None for label in labels) > len(labels)


def are_a_series(labels: Sequence[str]) -> bool:
    """Whether most are named alike, as `S1` and `S2` are, or several have one name, as replicates do."""
    stems = collections.Counter(map(stem, labels))
    return are_wells(labels) or 2 * sum(count for count in stems.values() if count > 1) > len(labels)


def are_replicates(labels: Sequence[str]) -> bool:
    return all(_REPLICATE.fullmatch(label) for label in labels) and len(set(labels)) < len(labels)


def accompanies(label: str, among_wells: bool) -> bool:
    """Whether a label names the time, the cycle or a condition such as the temperature, and so no task."""
    if well_key(label):
        return False
    has_unit = among_wells and bool(re.search(r"[%°]|\[.*\]", label))
    return has_unit or bool(CONDITION_WORDS.search(label)) or x_rank(label) is not None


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
