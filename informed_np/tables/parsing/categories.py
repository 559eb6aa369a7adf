"""Cells to categories: which spellings are one level, and which marks are gaps."""

import decimal
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.errors import some
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.numbers import looks_numeric

_DASHES = str.maketrans("−–—", "---")
_COMMON_SHARE = 0.15


def label_key(text: str) -> str:
    """A label normalised for comparison, so that `7` matches `07.0` and letter case is ignored."""
    key = _exact_key(text)
    return str(decimal.Decimal(key).normalize()) if re.fullmatch(r"[+-]?\d{1,25}(\.\d*)?", key) else key.casefold()


def learn_levels(
    cells: pd.Series, row_task: Int[np.ndarray, " rows"], spelling: Spelling, stated: bool
) -> tuple[tuple[str, ...], list[str]]:
    """The levels, and what a user should hear of them. `stated` says that the user called the column a category."""
    codes, texts = distinct(cells)
    gap = _gaps(texts, spelling, stated)
    counts = pd.Series(row_task).groupby(texts.map(_exact_key).mask(gap).to_numpy()[codes], sort=False).nunique()
    spelt = dict(
        zip(texts.map(_exact_key)[::-1], texts.str.replace(r"^'(?=[=+@-])", "", regex=True)[::-1], strict=True)
    )
    groups: dict[str, dict[str, int]] = {}
    for key, count in counts.items():
        groups.setdefault(label_key(key), {})[spelt[key]] = count
    levels, merged, apart = [], [], []
    for _, group in sorted(groups.items()):
        usual = max(group, key=lambda label: group[label])
        if len(group) > 1 and _case_matters(group):
            levels += sorted(group)
            apart += sorted(group)
        else:
            levels.append(usual)
            merged += [f"{label} as {usual}" for label in group if label != usual]
    remarks = []
    if apart:
        remarks.append(
            f"spellings that differ only in case or in zeros stay apart, as levels of their own: {some(apart)}"
        )
    if merged:
        remarks.append(f"a stray spelling counts as the usual one: {some(merged)}")
    marks = [text for text in texts[gap] if text and text not in spelling.missing]
    if marks and levels:
        as_level = set(marks) & set(texts[~_gaps(texts, spelling, stated=True)])
        advice = f". If it is a level, give --kind '{cells.name}=category'" if as_level else ""
        remarks.append(f"{some(marks)} counts as a gap{advice}")
    return tuple(levels), remarks


def level_indices(
    cells: pd.Series, levels: Sequence[str], spelling: Spelling
) -> tuple[Float[np.ndarray, " rows"], pd.Series]:
    """Each row's level or NaN, and the labels that are neither a level nor a gap."""
    codes, texts = distinct(cells)
    exact = {_exact_key(level): index for index, level in enumerate(levels)}
    keys = pd.Series([label_key(level) for level in levels], dtype=object).drop_duplicates(keep=False)
    loose = dict(zip(keys, keys.index, strict=True))
    indices = np.array([exact.get(_exact_key(text), loose.get(label_key(text), np.nan)) for text in texts], float)
    indices[texts.isin(spelling.missing)] = np.nan
    return indices[codes], texts[np.isnan(indices) & ~_gaps(texts, spelling, stated=False)]


def _exact_key(text: str) -> str:
    """Without what only a spreadsheet adds: an apostrophe in front, another dash, or the `.0` of a whole number."""
    return re.sub(r"^([+-]?\d+)\.0*$", r"\1", text.removeprefix("'").translate(_DASHES))


def _gaps(texts: pd.Series, spelling: Spelling, stated: bool) -> Bool[np.ndarray, " texts"]:
    """`none` is a label, as in "treatment: none". So is a dash beside a plus, or beside one other label alone."""
    gap = is_missing(texts, spelling)
    labels = texts[~gap]
    # Numeric codes are called a category for another reason, and their NA is still a gap.
    stated = stated and not looks_numeric(labels).all()
    is_sign = stated or len(labels) == 1 or any(re.fullmatch(r"'?[+±][+/-]*", label) for label in labels)
    is_dash = texts.map(label_key).isin(["-", "--", "---"])
    kept = (texts.str.lower() == "none") | (is_dash & is_sign) | (texts.isin(["NA", "Na"]) & stated)
    return gap & ~(kept & ~texts.isin(spelling.missing)).to_numpy()


def _case_matters(counts: dict[str, int]) -> bool:
    """Whether spellings of one word are several levels. In a code such as `Aa` or `1.10`, even a rare one is."""
    second = sorted(counts.values())[-2]
    is_code = len(next(iter(counts))) <= 4 and any(re.search(r"([A-Z])(?i:\1)", label) for label in counts)
    is_version = any(re.fullmatch(r"\d+\.\d+", label) for label in counts)
    return is_code or is_version or (second > 1 and second >= _COMMON_SHARE * sum(counts.values()))
