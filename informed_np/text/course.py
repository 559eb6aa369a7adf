"""The course that a text describes, as a few regressors: what its numbers imply along x, and its moves by place."""

import collections
import dataclasses
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.text_layout import KNOTS, LEVELS, MOVES
from informed_np.text.english.cues import Cue
from informed_np.text.english.moves import read_moves
from informed_np.text.english.placed_numbers import placed_numbers
from informed_np.text.implied_line import LinePrior, Points, hats

_GRID = np.linspace(0, 1, 101)
_HATS = hats(_GRID, KNOTS)
# The row of each kind of move, and its sign there. A last value is for the net change.
_ROWS = {
    "rise": (0, 1), "fall": (0, -1), "peak": (1, 1), "trough": (1, -1), "bump": (2, 1), "dip": (2, -1), "flat": (3, 1),
}  # fmt: skip
_NET = {"net_rise": 1, "net_fall": -1}
_SHARP = 1.8  # How many plain moves a sharp one is worth, and how many slight ones a plain one is.
_FEWEST_TEXTS, _LEAST_SHARE = 5, 0.05

Scale = Callable[[Float[np.ndarray, " numbers"]], Float[np.ndarray, " numbers"]]


@dataclasses.dataclass(frozen=True)
class CourseReader:
    """What the training texts settle.

    Attributes:
        unit: Their commonest unit. A number in another is not of the curve.
        hours: The earliest and latest time that they name, as in "day 3", which stand for the ends of x.
        line: How their numbers go together along x.
        level_gain: Scales the `levels` to about unit variance. It is zero if too few texts place a number.
        move_gain: The same for the `moves`.
    """

    unit: str = ""
    hours: tuple[float, float] = (0.0, 0.0)
    line: LinePrior | None = None
    level_gain: float = 0.0
    move_gain: float = 0.0

    @classmethod
    def learn(cls, texts: Sequence[Sequence[Cue]], scale: Scale) -> Self:
        cues = [cue for text in texts for cue in text]
        units = collections.Counter(cue.text for cue in cues if cue.tag == "number" and cue.text)
        times = [time for cue in cues if cue.tag == "time" for time in (cue.value, cue.until)]
        first, last = np.quantile(times or [0.0], [0.02, 0.98]).tolist()
        raw = cls(max(sorted(units), key=units.__getitem__, default=""), (first, last), None, 1.0, 1.0)

        points, line, level_gain = raw._points(texts, scale), None, 0.0
        if _are_enough(np.array([len(each) > 0 for each in points])):
            line = LinePrior.learn(points, KNOTS)
            level_gain = _gain(_summaries(line.lines(points))[:, 1:])
        # A bare "grown" or "fall" is often no move at all, and the embedding holds it anyway.
        placed = [any(move.is_placed for move in read_moves(raw._in_shares(text))) for text in texts]
        move_gain = _gain(raw.moves(texts)) if _are_enough(np.array(placed)) else 0.0
        return dataclasses.replace(raw, line=line, level_gain=level_gain, move_gain=move_gain)

    def levels(self, texts: Sequence[Sequence[Cue]], scale: Scale) -> Float[np.ndarray, "texts levels"]:
        """The mean of the line that a text's numbers imply, the line less that mean, and its trend."""
        if self.line is None:
            return np.zeros((len(texts), LEVELS))
        levels = _summaries(self.line.lines(self._points(texts, scale)))
        levels[:, 1:] *= self.level_gain
        return levels

    def moves(self, texts: Sequence[Sequence[Cue]]) -> Float[np.ndarray, "texts moves"]:
        """Direction, extreme, bump and flatness at each knot, and then the net change."""
        moves = np.zeros((len(texts), MOVES))
        for row, text in zip(moves, texts, strict=True):
            for move in read_moves(self._in_shares(text)):
                # To deny a move says less than to tell of its opposite.
                weight = -0.5 if move.is_denied else _SHARP**move.size
                if move.kind in _NET:
                    row[-1] += _NET[move.kind] * weight
                else:
                    kind, sign = _ROWS[move.kind]
                    inside = np.abs(_GRID - (move.start + move.end) / 2) <= abs(move.end - move.start) / 2 + _GRID[1]
                    row[KNOTS * kind : KNOTS * (kind + 1)] += sign * weight * _HATS[inside].mean(axis=0)
        return self.move_gain * moves

    def _points(self, texts: Sequence[Sequence[Cue]], scale: Scale) -> list[Points]:
        placed = (placed_numbers(self._in_shares(text)) for text in texts)
        return [np.c_[points[:, 0], scale(points[:, 1])] for points in placed]

    def _in_shares(self, text: Sequence[Cue]) -> list[Cue]:
        """With every place as a share of x. Times that can't be placed, and numbers in other units, mean nothing."""
        cues = []
        for cue in text:
            if cue.tag == "time" and self.hours[0] < self.hours[1]:
                cues.append(Cue("share", cue.text, *np.interp([cue.value, cue.until], self.hours, [0, 1])))
            elif cue.tag == "time" or (cue.tag == "number" and cue.text not in ("", self.unit)):
                cues.append(Cue("", cue.text))
            else:
                cues.append(cue)
        return cues


def _summaries(lines: Float[np.ndarray, "texts knots"]) -> Float[np.ndarray, "texts knots+2"]:
    mean, half = lines.mean(axis=1, keepdims=True), lines.shape[1] // 2
    return np.c_[mean, lines - mean, lines[:, -half:].mean(axis=1) - lines[:, :half].mean(axis=1)]


def _are_enough(say_any: Bool[np.ndarray, " texts"]) -> bool:
    return bool(say_any.sum() >= max(_FEWEST_TEXTS, _LEAST_SHARE * len(say_any)))


def _gain(values: Float[np.ndarray, "texts columns"]) -> float:
    """From the texts that say anything, so that a rare remark does not become a huge value."""
    say_any = np.abs(values).max(axis=1) > 1e-9
    return float(1 / np.sqrt((values[say_any] ** 2).mean())) if say_any.any() else 0.0
