"""Questions that name a parameter of a simulator."""

import math
import re

from informed_np.curves.statements.condition import PARAMETER, Condition, Statement, Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.models.robust import PRIOR_TRUST
from informed_np.text.english.tokens import tokenise

_COMPARISONS = {"above": 0, "at_least": 0, "below": 1, "at_most": 1}


def named_parameter(text: str, frame: Frame, is_question: bool) -> Statement | None:
    """A site's name, alone or with a comparison. Case matters only between names that differ in nothing else."""
    words = re.sub(r"^(?:what is |is |what's )?(?:the )?(?:parameter )?|\?$", "", text.strip(), flags=re.IGNORECASE)
    for flags in (re.NOFLAG, re.IGNORECASE):
        found = [
            (name, match[1])
            for name in frame.parameters
            for source in dict.fromkeys((text.strip(), words))
            if (match := re.fullmatch(rf"{re.escape(name).replace('_', '[_ -]')}(?!\w)\s*(.*)", source, flags))
            and _bounds(match[1], frame) is not None
        ]
        if len({name for name, _ in found}) == 1:
            if not is_question:
                advice = (
                    "give its value as knowledge" if found[0][0] in frame.others else "change the simulator's prior"
                )
                raise Unreadable(f"a statement is about the curve. For the parameter {found[0][0]!r}, {advice}")
            low, high = _bounds(found[0][1], frame) or (0, 0)
            condition = Condition(PARAMETER, 0, frame.start, frame.end, low=low, high=high, names=(found[0][0],))
            return Statement(text, (condition,), PRIOR_TRUST)
    return None


def _bounds(text: str, frame: Frame) -> tuple[float, float] | None:
    if not text:
        return -math.inf, math.inf
    tokens = [token for token in tokenise(text, decimal=frame.spelling.decimal) if token.tag not in ("be", "question")]
    tags, numbers = [token.tag for token in tokens], [token.value for token in tokens if token.tag == "number"]
    if tags in (["between", "number", "and", "number"], ["from", "number", "to", "number"]):
        return min(numbers), max(numbers)
    if tags[1:] == ["number"] and tags[0] in _COMPARISONS:
        return (-math.inf, numbers[0]) if _COMPARISONS[tags[0]] else (numbers[0], math.inf)
    return None
