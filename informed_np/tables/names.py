"""What headers and labels mean: their spelling, their unit, and the words that labs use for each role."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable

_TIME_UNIT = r"ms|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|wks?|weeks?|months?|yrs?|years?"
_MEASURE = r"[fpnuµμmck]?(?:g|l|L|m|M|mol|V|W|Wh|Ah|Pa|Hz|N|J|Ω|U)|[pnuµμm]A|mcg|IU|hPa|bar|psi|rpm|ppm|ppb|lbs?|oz"
_COMMON_UNIT = re.compile(rf"(?i:{_TIME_UNIT})|(?:{_MEASURE})(?:/\w+)*|%|[°º] ?[CF]?|deg ?[CF]|[CKx×]")
_BRACKETED = re.compile(r"(.*?\S) ?(?:\(([^()]+)\)|\[([^\[\]]+)\])")
_AFTER_A_MARK = re.compile(r"(.+?) ?[/_,] ?(\S+)")
_WELL = re.compile(r"(A?[A-Z])[ :-]?0*([1-9]\d?)", re.IGNORECASE)


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words)})s?(?![a-z])", re.IGNORECASE)


# From the likeliest x to the least. The last kind names tasks as often, as in a row for each day.
X_WORDS = (
    _words(
        "time",
        "elapsed",
        "hour",
        "hr",
        "minute",
        "second",
        "sec",
        "zeit",
        "temps",
        "tiempo",
        "^[tx]$",
        "(?-i:^t)(?=[ _][A-Z])",
        "^min$",
    ),
    _words("timestamp", "datetime", "wavelength", "wavenumber", "frequency", "cycle", "step", "epoch", "^h$"),
    _words("date", "day", "week", "wk", "month", "year", "age", "dose", "conc", "concentration", "dilution", "depth"),
)
_TIME_WORDS = _words(
    "time", "elapsed", "timestamp", "datetime", "date", "hour", "hr", "minute", "second", "day", "week", "month",
    "year", "age", "cycle", "epoch", "step", "zeit", "temps", "tiempo", "^[th]$", "^tad$",
)  # fmt: skip
TASK_WORDS = _words(
    "id", "task", "well", "subject", "subj", "usubjid", "patient", "sample", "individual", "animal", "mouse", "curve"
)
Y_WORDS = _words("^dv$", "^y$", "^value$", "^response$")
CONDITION_WORDS = _words(
    "temp",
    "temperature",
    "temperatur",
    "temperatura",
    "température",
    "t ?[°º]",
    "index",
    "record",
    "nr",
    "^no$",
    "^[#n]$",
    "kinetic read",
)
QUANTITY_WORDS = _words(
    "temp", "temperature", "voltage", "current", "capacity", "power", "energy", "pressure", "humidity", "speed", "rain",
    "weight", "height", "mass", "force", "od", "ph", "density", "signal", "rate", "error", "loss", "value", "^y$",
)  # fmt: skip


@functools.lru_cache(100_000, typed=True)
def name_key(name: object) -> str:
    """A name normalised for comparison: without regard to letter case, spacing or underscores."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("_", " ").split()).casefold()


def is_common_unit(text: str) -> bool:
    """Whether text is a unit beyond doubt. The units library knows more, but also takes `2D` and `1st` for measures."""
    return bool(_COMMON_UNIT.fullmatch(text))


@functools.lru_cache(100_000)
def split_unit(header: str) -> tuple[str, str]:
    """A header's name and unit, as in `Time [s]`, `dose (mg)`, `time/s` or `time_h`. `hour` is its own unit."""
    if len(header) > 200:
        return header, ""
    if match := _BRACKETED.fullmatch(header):
        return match[1], (match[2] or match[3]).strip()
    if (match := _AFTER_A_MARK.fullmatch(header)) and is_common_unit(match[2]) and match[2] not in ("x", "C", "K", "N"):
        return match[1], match[2]
    return header, header.lower() if len(header) > 2 and re.fullmatch(_TIME_UNIT, header.lower()) else ""


def is_time_unit(text: str) -> bool:
    return bool(re.fullmatch(_TIME_UNIT, text.lower()))


def is_time_name(header: str) -> bool:
    return has_time_unit(header) or bool(_TIME_WORDS.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)))


def has_time_unit(header: str) -> bool:
    return is_time_unit(split_unit(header)[1])


def x_rank(header: str) -> int | None:
    """Which of `X_WORDS` a header has, if any."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(header)[0])
    return next((rank for rank, words in enumerate(X_WORDS) if words.search(name)), None)


def is_task_name(header: str) -> bool:
    return bool(TASK_WORDS.search(header)) and x_rank(header) is None


def well_key(label: str) -> str | None:
    """`A1` for a well written `A01` or `a1`, and None for any other label."""
    match = _WELL.fullmatch(label)
    return match and f"{match[1].upper()}{match[2]}"


def is_row_letter(label: str) -> bool:
    return bool(re.fullmatch(r"[A-S]|A[A-F]", label))


def stem(label: str) -> str:
    """What a label shares with its series: `S1` with `S12`, `cpdA` with `cpdB`, and one well with another."""
    return "#well" if well_key(label) else re.sub(r"\d+|(?:(?<=[a-z _-])|^)[A-Z]$", "#", label).casefold()


def spanned(line: Iterable[str]) -> list[str]:
    """A header's line with each merged cell spread over the empty ones that follow it."""
    return [*itertools.accumulate(line, lambda last, cell: str(cell or last))]


def count_named(cells: Iterable[str], wanted: Collection[str]) -> int:
    """How many of the wanted names a row has. A number may be a column's position, and is in any row by chance."""
    keys = {_bare_key(name) for name in wanted if not name.isdigit()} - {""}
    return len(keys & {_bare_key(cell) for cell in cells}) if keys else 0


@functools.lru_cache(10_000)
def _bare_key(name: str) -> str:
    return name_key(split_unit(name.strip().removeprefix("#").strip() or name.strip())[0] if len(name) < 100 else name)
