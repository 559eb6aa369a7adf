"""Where along x each number of a text holds, as in "up from 3 at dawn to 11 by supper"."""

import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from informed_np.text.english.cues import PLACES, Cue

# How far a cue sets a number apart from a place. Any other counts as `_WORD`.
_APART = {
    "stop": 9.0, "question": 9.0, "number": 5.0, "but": 3.0, "then": 3.0, "and": 2.5, "comma": 2.0, "joint": 3.0,
    "earlier": 3.0, "than": 3.0, "from": 2.0, "to": 1.5, "after": 1.0, "before": 1.0, "daytime": 1.5, "share": 1.0,
    "at": 0.0, "in": 0.0, "by": 0.0, "of": 0.0, "for": 0.1, "be": 0.1, "about": 0.1,
}  # fmt: skip
_WORD, _VAGUE, _UNPLACED = 0.4, 1.2, 11.0
_EARLY, _LATE = 0.15, 0.9
_SHIFTS = {"before": -0.06, "after": 0.06}
_LEADS = {
    "from": -1.0,
    "earlier": -1.0,
    "after": -0.5,
    "before": 0.5,
    "to": 1.0,
    "reach": 1.0,
    "at_most": 1.0,
    "then": 1.0,
}


def placed_numbers(cues: Sequence[Cue]) -> Float[np.ndarray, "numbers 2"]:
    """A row for each number that has a place: its share of x, and its value. All places must be in shares already."""
    numbers = [index for index, cue in enumerate(cues) if cue.tag == "number" and _is_level(cues, index)]
    found = _matched(cues, numbers)
    found |= _by_order(cues, [index for index in numbers if index not in found], found)
    return np.array([(place, cues[index].value) for index, place in found.items()]).reshape(-1, 2)


def _is_level(cues: Sequence[Cue], index: int) -> bool:
    """Not so in "rises by 5", "a drop of 5", "5 warmer" and "well below freezing"."""
    before = [cue.tag for cue in cues[max(index - 3, 0) : index] if cue.tag != "about"][-2:]
    after = cues[index + 1].tag if index + 1 < len(cues) else ""
    is_step = len(before) == 2 and before[0] in ("rise", "fall", "change") and before[1] in ("by", "of")
    is_step |= after in ("higher", "lower") and before[-1:] != ["at"]
    is_step &= cues[index].value > 0
    is_sign = cues[index].value == 0 and before[-1:] in (["above"], ["below"])
    return not (is_step or is_sign)


def _matched(cues: Sequence[Cue], numbers: list[int]) -> dict[int, float]:
    """Each number takes a place of its own, so that all of them together are as near as can be."""
    from scipy import optimize  # It is slow to import.

    places = [index for index, cue in enumerate(cues) if cue.tag in PLACES]
    steps = np.array([0.0 if cue.text == ":" else _APART.get(cue.tag, _WORD) for cue in cues])
    costs = np.full((len(numbers), len(places) + len(numbers)), _UNPLACED)
    for row, number in enumerate(numbers):
        for column, place in enumerate(places):
            between = steps[min(number, place) + 1 : max(number, place)].sum()
            if place < number:  # The place of "from 3" does not come before it.
                between += 0.1 + _UNPLACED * (cues[number - 1].tag == "from")
            costs[row, column] = between + _VAGUE * (cues[place].tag == "share")
    pairs = zip(*optimize.linear_sum_assignment(costs), strict=True)
    found = {numbers[row]: _share(cues, places[column]) for row, column in pairs if column < len(places)}
    # The two ends of a range, as in "3 to 5 at noon", share its place.
    for left, right in itertools.pairwise(numbers):
        is_range = right == left + 2 and cues[left + 1].tag in ("to", "comma") and cues[left + 1].text != ","
        if is_range and _lead(cues, left) >= 0 and (left in found) != (right in found):
            found[left] = found[right] = found.get(right, found.get(left, 0.0))
    return found


def _share(cues: Sequence[Cue], place: int) -> float:
    shift = _SHIFTS.get(cues[place - 1].tag, 0.0) if place else 0.0
    return float(np.clip(cues[place].centre + shift, 0, 1))


def _by_order(cues: Sequence[Cue], unplaced: list[int], found: dict[int, float]) -> dict[int, float]:
    """Numbers without a place take the ends that no other has, if the text tells of a course at all."""
    vacant = [end for end in (_EARLY, _LATE) if all(abs(place - end) > 0.28 for place in found.values())]
    direction = sum((cue.tag == "rise") - (cue.tag == "fall") for cue in cues)
    leads = {index: _lead(cues, index) for index in unplaced}
    if not unplaced or not vacant or len(unplaced) + len(found) < 2:
        return {}
    is_range = unplaced[-1] - unplaced[0] == 2 and min(leads.values()) >= 0
    if not found and not direction and (is_range or len(set(leads.values())) == 1):
        return {}
    by_size = np.sign(direction) if len(set(leads.values())) == 1 else 0
    ordered = sorted(unplaced, key=lambda index: (leads[index], by_size * cues[index].value, index))
    if len(vacant) == 1:
        return {ordered[0 if vacant[0] == _EARLY else -1]: vacant[0]}
    if len(ordered) == 1:
        is_later = leads[ordered[0]] > 0 or (leads[ordered[0]] == 0 and ordered[0] > max(found))
        return {ordered[0]: _LATE if is_later else _EARLY}
    return dict(zip(ordered, np.linspace(_EARLY, _LATE, len(ordered)).tolist(), strict=True))


def _lead(cues: Sequence[Cue], index: int) -> float:
    """Below zero if the words before a number say that it came first, and above if they say that it comes next."""
    for cue in reversed(cues[max(index - 4, 0) : index]):
        if cue.tag in _LEADS or cue.tag in ("number", "stop", "comma"):
            return _LEADS.get(cue.tag, 0.0)
    return 0.0
