"""Readings that are only known to lie below or above a limit: which they are, and what the limit is."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.errors import warn
from informed_np.tables.choices import Choices
from informed_np.tables.names import name_key, split_unit
from informed_np.tables.parsing.cells import Spelling, as_text, distinct, has_numbers, is_missing, matches
from informed_np.tables.parsing.marks import NOT_DETECTED, Mark, sides_of_words, split_bounds
from informed_np.tables.parsing.numbers import OUT_OF_RANGE, Values, parse_quantities, with_either_mark
from informed_np.tables.parsing.units import convertible
from informed_np.tables.table import Table, matching

SUFFIX = "_censored"
_ADVICE = " If it marks one beyond a limit, name it with --censored."
_YES_OR_NO = {"y": 1, "yes": 1, "true": 1, "t": 1, "x": 1, "blq": 1, "bql": 1, "n": 0, "no": 0, "false": 0, "f": 0}
# The side that a 1 stands for in each column of flags. Monolix's CENS has −1 for the other side.
_FLAGS = {"blq": -1, "bql": -1, "bloq": -1, "cens": -1}
_LIMIT_COLUMNS = {-1: ("LLOQ", "LOQ"), 1: ("ULOQ",)}


class Bounded(NamedTuple):
    """A y column. Where `sides` is −1 or 1, the true value is below or above the one here.

    Attributes:
        words: The marks whose limits are not among the values yet, each with its rows.
    """

    values: Float[np.ndarray, " rows"]
    sides: Int[np.ndarray, " rows"]
    unit: str
    words: dict[str, Bool[np.ndarray, " rows"]]


def marks_of(name: str, choices: Choices) -> dict[str, tuple[Mark, bool]]:
    """The marks that hold in a column, by their word's key, and whether each comes from a model."""
    general, own = {}, {}
    for text in choices.censored:
        mark = Mark.of(text)
        column, _, word = mark.word.rpartition(":")
        if column and matching(column.strip(), [name]):
            own[name_key(word)] = (mark, text in choices.remembered)
        else:
            general[name_key(mark.word)] = (mark, text in choices.remembered)
    return general | own


def read_cells(table: Table, name: str, unit: str | None, choices: Choices) -> Bounded:
    """As far as the column's own cells tell."""
    cells, spelling, stated = table.column(name), choices.spelling, marks_of(name, choices)
    codes, texts, sides, words = _split(cells, spelling, stated)
    if texts is None:
        rows = {word: np.isin(codes, found) for word, found in words.items()}
        cells = cells.mask(np.logical_or.reduce(list(rows.values()))) if rows else cells
        values, unit = parse_quantities(table, cells, spelling, unit)
        return Bounded(values, sides, unit, rows)
    _refuse_unclear(table, cells, codes, texts, spelling)
    values, unit = parse_quantities(table, cells, spelling, unit, _ADVICE, (codes, texts))
    return Bounded(values, sides[codes], unit, {word: np.isin(codes, found) for word, found in words.items()})


def are_marked(table: Table, names: Sequence[str], choices: Choices) -> Bool[np.ndarray, " rows"]:
    """The rows in which a flag or the words of a cell say that a reading is censored. A numeric mark is not enough."""
    marked = np.zeros(len(table.cells), bool)
    for name in names:
        stated = {key: mark for key, mark in marks_of(name, choices).items() if np.isnan(with_either_mark([key])[0])}
        codes, texts, sides, _ = _split(table.column(name), choices.spelling, stated)
        marked |= (sides if texts is None else sides[codes]) != 0
        if flag := flag_column(table, name, names, choices):
            marked |= _flags(table, flag, choices.spelling) != 0
    return marked


def flag_column(table: Table, name: str, outputs: Sequence[str], choices: Choices) -> str | None:
    """The header of the column that says which of a y's readings are censored. NONMEM's are about `DV`."""
    header = str(table.column(name).name)
    keys = {name_key(other): other for other in table.unique_columns if other not in table.headers_for(outputs)}
    names = [name_key(each + SUFFIX) for each in (header, name, split_unit(header)[0])]
    if header == table.find("DV") or (len(outputs) == 1 and not table.find("DV")):
        names += _FLAGS
    found = (keys[key] for key in names if key in keys and choices.flags)
    return next((flag for flag in found if not np.isnan(_flags(table, flag, choices.spelling)).any()), None)


def noting_unread_flags(table: Table, read: Sequence[str], choices: Choices) -> Table:
    """Of flags that don't say which y they are about, or on which side. Any table may have such a name by chance."""
    advice = f"If so, name the column as its y with {SUFFIX} after it, and fill it with -1 for below, 1 for above or 0"
    if not choices.flags:
        advice = "Only the default model, fitted anew without prototypes, takes censored readings"
    for header in table.unique_columns:
        key = name_key(header)
        is_named = header not in read and (key.endswith("censored") or (key in _FLAGS and not read))
        if is_named and not set(distinct(table.column(header))[1]) <= {"", ".", "0"}:
            text = f"{header!r} may mark readings as beyond a limit, but they are read as if measured"
            table = table.noting(f"{text}. {advice}", serious=True)
    return table


def with_flags(column: Bounded, table: Table, name: str, flag: str, spelling: Spelling) -> Bounded:
    """A cell that is censored by itself stays as it is. For any other, a row's own limit comes before the cell."""
    flags = _flags(table, flag, spelling).astype(np.int8)
    flagged = (flags != 0) & (column.sides == 0)
    sides, values = np.where(flagged, flags, column.sides), column.values
    is_unknown = np.isnan(values)
    if name_key(flag) in _FLAGS:
        own = _row_limits(table, name, np.where(flagged, sides, 0), column.unit, spelling)
        values = np.where(np.isnan(own), values, own)
        is_unknown = np.isnan(own) & (is_unknown | (values == 0))  # NONMEM writes 0 for nothing.
    words = {flag: flagged & is_unknown & (sides < 0), f"{flag} above": flagged & is_unknown & (sides > 0)}
    words = column.words | {word: rows | column.words.get(word, False) for word, rows in words.items() if rows.any()}
    return Bounded(np.where(flagged & is_unknown, np.nan, values), sides, column.unit, words)


def with_limits(
    column: Bounded, table: Table, name: str, choices: Choices, *, may_assume: bool, is_only_y: bool
) -> tuple[Bounded, list[str]]:
    """With a limit for every mark: the row's own, the stated one, or else the most extreme measurement.

    Also returns the marks whose limit was assumed, as `--censored` takes them.
    """
    if not column.words:
        return column, []
    values, stated, assumed = column.values.copy(), marks_of(name, choices), []
    measured = values[(column.sides == 0) & ~np.isnan(values)]
    if is_only_y or table.find(name) == table.find("DV"):
        own = _row_limits(table, name, np.where(np.isnan(values), column.sides, 0), column.unit, choices.spelling)
        values = np.where(np.isnan(values), own, values)
    for word, marked in column.words.items():
        if not (rows := marked & np.isnan(values)).any():
            continue
        side = int(column.sides[rows][0])
        if name_key(word) in stated:
            mark, is_remembered = stated[name_key(word)]
            written_in = "" if is_remembered else table.unit(table.find(name))
            values[rows] = _stated_limit(mark, written_in, column.unit, choices.spelling)
            continue
        mark = Mark(word if is_only_y else f"{name}:{word}", side, "LIMIT")
        beyond = f"{'below' if side < 0 else 'above'} a limit"
        if not may_assume or not len(measured):
            cells = table.column(name).astype(object).mask(rows, word)
            table.refuse(cells, rows, f"marks a reading {beyond}. Give the limit, as in --censored '{mark}'.")
        # A zero may stand for nothing at all, but a negative reading shows a scale without a floor.
        lowest = measured[measured > 0].min() if measured.min() == 0 < measured.max() else measured.min()
        values[rows] = limit = lowest if side < 0 else measured.max()
        assumed.append(str(mark._replace(limit=as_text(limit))))
        warn(
            f"In {table.name}, {word!r} marks {rows.sum():,} reading(s) of {name!r} as {beyond}. That is taken to be "
            f"{as_text(limit)}, the {'smallest' if side < 0 else 'largest'} measured. To state it, give --censored "
            f"'{mark}'."
        )
    return Bounded(values, column.sides, column.unit, {}), assumed


def _split(
    cells: pd.Series, spelling: Spelling, stated: dict[str, tuple[Mark, bool]]
) -> tuple[np.ndarray, pd.Series | None, np.ndarray, dict[str, list]]:
    """Each row's code, the distinct texts without bounds or marks, their sides, and the codes of each mark.

    A numeric column has no texts: its codes are its numbers, and its sides are by row.
    """
    numbers = dict(zip(stated, with_either_mark(list(stated)), strict=True))
    numbers |= {key: float(key) for key in stated if key.lstrip("+-") == "inf"}
    numbers = {key: number for key, number in numbers.items() if not np.isnan(number)}
    if has_numbers(cells):
        values, sides = cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), np.int8)
        for key, number in numbers.items():
            sides[values == number] = stated[key][0].side
        return values, None, sides, {key: [number] for key, number in numbers.items()}
    codes, texts = distinct(cells)
    sides, words = np.zeros(len(texts), np.int8), dict[str, list]()
    odd = texts[~matches(texts, r"^[-+\d.,eE]*$") | texts.isin(stated)] if stated else texts[matches(texts, r"^[^-\d]")]
    keys = odd.map(name_key)
    for key, (mark, _) in stated.items():
        found = np.flatnonzero(with_either_mark(texts) == numbers[key]).tolist() if key in numbers else []
        words[key] = [*found, *odd.index[keys == key]]
        sides[words[key]] = mark.side
    odd = odd[(sides[odd.index] == 0) & ~is_missing(odd, spelling)]
    bare, bounds = split_bounds(odd)
    by_word = sides_of_words(odd)
    for index, word in odd[by_word != 0].items():
        words.setdefault(next((other for other in words if name_key(other) == name_key(word)), word), []).append(index)
    sides[odd.index] = bounds + by_word
    texts[odd.index] = bare
    texts[[index for found in words.values() for index in found]] = ""
    return codes, texts, sides, words


def _refuse_unclear(
    table: Table, cells: pd.Series, codes: Int[np.ndarray, " rows"], texts: pd.Series, spelling: Spelling
) -> None:
    """To advise only --missing for such a mark would bias the model."""
    words = texts[matches(texts, r"^[^-\d]")]
    is_unclear = matches(words, f"(?i)^(?:{OUT_OF_RANGE.pattern}|{NOT_DETECTED})$") & ~is_missing(words, spelling)
    if not is_unclear.any():
        return
    index, word = next(iter(words[is_unclear].items()))
    flag = f"--censored '{word}=<LIMIT'"
    if matches([word], f"(?i)^{NOT_DETECTED}$")[0]:
        problem = f"may mean not detected or not done. Give {flag} for the first, or --missing={word} for the second."
    else:
        problem = f"is not a finite number, and seems to lie beyond a limit. Give {flag} or '{word}=>LIMIT'."
    table.refuse(cells, codes == index, problem)


def _flags(table: Table, header: str, spelling: Spelling) -> Float[np.ndarray, " rows"]:
    """Each row's side, or NaN for a cell that is no flag."""
    key = name_key(header)
    codes, texts = distinct(table.column(header))
    numbers = np.where(is_missing(texts, spelling.for_x()), 0, with_either_mark(texts))
    if key in _FLAGS:
        numbers = np.where(np.isnan(numbers), texts.str.lower().map(_YES_OR_NO).to_numpy(float), numbers)
    is_signed = key == "cens" or key not in _FLAGS
    sides = np.where(np.isin(numbers, (-1, 0, 1)), numbers, np.nan) if is_signed else np.sign(np.abs(numbers))
    return sides[codes] * _FLAGS.get(key, 1)


def _row_limits(table: Table, y: str, sides: Int[np.ndarray, " rows"], unit: str, spelling: Spelling) -> Values:
    """From a column such as LLOQ, for the rows that have a side. NaN where there is none."""
    found = np.full(len(sides), np.nan)
    for side, names in _LIMIT_COLUMNS.items():
        header = next(filter(None, map(table.find, names)), None)
        if header and (rows := sides == side).any():
            part = table.only(rows)
            if not part.unit(header):  # Then it is written in y's, which may not be the model's.
                part = dataclasses.replace(part, units={**part.units, header: part.unit(part.find(y))})
                if (units := part.row_units(part.find(y))) is not None:
                    part = part.with_row_units(header, units.to_numpy())
            found[rows] = parse_quantities(part, part.column(header), spelling, unit or None)[0]
    return np.where(found == 0, np.nan, found)


def _stated_limit(mark: Mark, written_in: str, unit: str, spelling: Spelling) -> float:
    """A bare limit is in the unit of the column's header, as a cell would be."""
    units = {"limit": written_in} if written_in and unit and convertible([written_in, unit]) else {}
    table = Table(f"--censored '{mark}'", pd.DataFrame({"limit": [mark.limit]}), units=units)
    return float(parse_quantities(table, table.cells["limit"], Spelling(decimal=spelling.decimal), unit)[0][0])
