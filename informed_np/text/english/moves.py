"""The moves that a text tells of, such as a rise or a peak, each with its stretch of x and its size."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from informed_np.text.english.cues import PLACES, Cue

_KINDS = {
    "rise": "rise", "speed_up": "rise", "fall": "fall", "peak": "peak", "high": "peak", "one_peak": "peak",
    "bump": "bump", "trough": "trough", "low": "trough", "one_trough": "trough", "dip": "dip", "flat": "flat",
    "level_off": "flat", "higher": "higher", "lower": "lower", "same": "same",
}  # fmt: skip
_COMPARISONS = {"above": "higher", "at_least": "higher", "below": "lower", "at_most": "lower"}
_ENDS = ("stop", "question", "but", "then", "comma", "and")
_SIZES = {"sharp": 1.0, "steepest": 1.0, "slight": -1.0}


class Move(NamedTuple):
    """`size` is 1 if sharp and −1 if slight. A move with no place lasts from 0 to 1."""

    kind: str
    start: float
    end: float
    size: float
    is_denied: bool

    @property
    def is_placed(self) -> bool:
        return self.kind.startswith("net") or self.end - self.start < 1


def read_moves(cues: Sequence[Cue]) -> list[Move]:
    """All places must be in shares of x already."""
    return [move for clause in _clauses(cues) for move in _moves(clause)]


def _clauses(cues: Sequence[Cue]) -> Iterator[list[Cue]]:
    """A piece with no move of its own, such as "at the end" or "slow and", stays with its neighbour in the sentence."""
    clause: list[Cue] = []
    for index, cue in enumerate([*cues, Cue("stop", "")]):
        if cue.tag in ("stop", "question") or (cue.tag in _ENDS and _has_move(clause) and _goes_on(cues[index + 1 :])):
            yield clause
            clause = []
        elif cue.tag not in _ENDS or cue.tag == "and":
            clause.append(cue)


def _has_move(clause: Sequence[Cue]) -> bool:
    return any(cue.tag in _KINDS and cue.text.lower() != "steady" for cue in clause)


def _goes_on(rest: Sequence[Cue]) -> bool:
    end = next((index for index, cue in enumerate(rest) if cue.tag in ("stop", "question")), len(rest))
    return _has_move(rest[:end])


def _moves(clause: list[Cue]) -> Iterator[Move]:
    tags = [cue.tag for cue in clause]
    size = max(min(sum(_SIZES.get(tag, 0.0) for tag in tags), 1.0), -1.0)
    kinds = {index: _KINDS[tag] for index, tag in enumerate(tags) if tag in _KINDS}
    if "number" not in tags:
        kinds |= {index: _COMPARISONS[tag] for index, tag in enumerate(tags) if tag in _COMPARISONS}
    if {"rise", "fall", "dip"} & set(kinds.values()):  # A steady rise is not flat.
        kinds = {index: kind for index, kind in kinds.items() if kind != "flat"}
    for index, kind in kinds.items():
        is_denied = "not" in tags[max(index - 3, 0) : index]
        if kind in ("higher", "lower", "same"):
            yield from _compared(clause, kind, size, is_denied)
        else:
            yield Move(kind, *_stretch(clause, index, len(set(kinds.values())) > 1), size, is_denied)


def _compared(clause: list[Cue], kind: str, size: float, is_denied: bool) -> Iterator[Move]:
    """A net rise is told by "ends higher than it began", and by "starts lower" too."""
    subject = next((cue.centre for cue in clause if cue.tag in PLACES), 1.0)
    if kind == "same":
        yield Move("flat", 0.0, 1.0, size, is_denied)
    elif 0.35 < subject < 0.65:
        yield Move("peak" if kind == "higher" else "trough", 0.4, 0.6, size, is_denied)
    else:
        yield Move("net_rise" if (kind == "higher") == (subject > 0.5) else "net_fall", 0.0, 1.0, size, is_denied)


def _stretch(clause: list[Cue], move: int, is_shared: bool) -> tuple[float, float]:
    """If the clause has moves of several kinds, each takes the nearest place, and rather one that follows it."""
    places = [index for index, cue in enumerate(clause) if cue.tag in PLACES]
    if not places:
        return 0.0, 1.0
    if is_shared:
        places = [min(places, key=lambda index: abs(index - move - 1.1))]
    if len(places) > 1:
        return min(clause[index].value for index in places), max(clause[index].until for index in places)
    place = clause[places[0]]
    lead = next((cue.tag for cue in reversed(clause[max(places[0] - 2, 0) : places[0]]) if cue.tag != "about"), "")
    if lead in ("from", "since", "after") or any(cue.tag == "onward" for cue in clause):
        return place.centre, 1.0 if place.centre > 0.3 else 0.7
    if lead == "until":
        return 0.0, place.centre
    if lead == "before":
        return max(place.value - 0.2, 0.0), place.centre
    return place.value, place.until
