"""What a refusal offers in place of a text: the nearest word, and the nearest forms."""

import collections
import difflib
import functools
from collections.abc import Sequence

from informed_np.core.errors import some
from informed_np.curves.statements.condition import Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.named import is_shape_word
from informed_np.text.english.lexicon import lexicon
from informed_np.text.english.tokens import Token, tokenise

FORMS = (
    "never falls", "never rises after 6", "has one peak", "levels off between 15 and 25", "stays flat late",
    "speeds up early", "slows down", "is convex", "value at 12 about 5", "final value between 15 and 25",
    "initial value below 1", "peak above 20", "trough above 0", "time of peak between 1 and 3", "time to 10 below 8",
    "time to fall to 2 above 12", "time above 5 between 3 and 6", "area from 0 to 24 about 100", "mean above 5",
    "change from 2 to 8 above 3", "steepest slope below 2", "slope at 12 above 0", "ends higher than it starts",
)  # fmt: skip
QUESTIONS = (
    "time to 10", "peak above 20", "area from 0 to 24", "value at 12", "final value", "time of peak", "trough",
    "time above 5", "mean", "change from 2 to 8", "steepest slope", "does it level off?", "does it ever fall?",
)  # fmt: skip


def refusal(text: str, reason: object, tokens: Sequence[Token], is_question: bool) -> Unreadable:
    """The nearest forms are those that share the rarest tags with the text."""
    forms, tags = _tags_of(QUESTIONS if is_question else FORMS), {token.tag for token in tokens}
    counts = collections.Counter(tag for own in forms.values() for tag in own)
    nearest = sorted(forms, key=lambda form: -sum(1 / counts[tag] for tag in tags & forms[form]))
    return Unreadable(f"Can't read {text!r}: {reason}. The nearest forms are {some(nearest[:3])}.")


def about_unknown(word: str, frame: Frame) -> str:
    if any(word.casefold() == name.casefold() for name in frame.others):
        return f"{word!r} is a field or an input, and a statement is about {some(each.name for each in frame.outputs)}"
    if parameter := difflib.get_close_matches(word, frame.parameters, n=1, cutoff=0.7):
        return f"the parameter {parameter[0]!r} is asked for by its name, alone or with one comparison"
    if frame.names_shapes and is_shape_word(word):
        return f"the name of a shape has a clause to itself, as in '{word}, and never falls'"
    known = [phrase[0] for phrase in (*frame.names, *lexicon().listed) if len(phrase) == 1]
    nearest = difflib.get_close_matches(word.casefold(), known, n=1, cutoff=0.82)
    return f"the reader doesn't know {word!r}" + (f" (did you mean {nearest[0]!r}?)" if nearest else "")


@functools.cache
def _tags_of(forms: tuple[str, ...]) -> dict[str, set[str]]:
    return {form: {token.tag for token in tokenise(form)} for form in forms}
