"""A clause whose words and phrases are taken one by one. What nobody takes makes it unreadable."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from informed_np.curves.statements.condition import Condition, Unreadable
from informed_np.curves.statements.frame import Frame, Span
from informed_np.text.english.grammar import Amount, Clause, Term

LOWER_BOUNDS, UPPER_BOUNDS = ("above", "at_least"), ("below", "at_most", "within")
_X_LEADS = ("from", "since", "after", "before", "until", "in", "for")
# These change no meaning once the rest is read.
_IDLE = {"be", "modal", "get", "value", "output", "at", "in", "of", "to", "for", "by", "from", "over", "about", "ask"}
_NOUNS = ("growth", "warming", "cooling", "absorption", "elimination")
_FARTHEST = 3  # Lengths of the curve beyond its ends, past which a number is more likely a mistake than an x.


class Figure(NamedTuple):
    """An amount, and which `dimension` it is of, if its terms show that."""

    lead: str
    relation: str
    terms: tuple[Term, ...]
    index: int
    dimension: str

    @property
    def is_vague(self) -> bool:
        return any(term.kind in ("position", "share") for term in self.terms)


class Slots:
    """If it `is_question`, a quantity may lack its comparison."""

    def __init__(self, clause: Clause, frame: Frame, output: int, is_question: bool) -> None:
        self.frame, self.output, self.is_question = frame, output, is_question
        self.words = list(clause.words)
        self.figures = [self._figure(amount) for amount in clause.amounts]
        self.wants_number = is_question and (self.has("when") or (self.has("ask") and not self.has("chance")))

    def has(self, *tags: str) -> bool:
        return any(word.tag in tags for word in self.words)

    def take(self, *tags: str) -> bool:
        found = self.has(*tags)
        self.words = [word for word in self.words if word.tag not in tags]
        return found

    def index(self, *tags: str) -> float:
        """Where the first such word stands."""
        return min((word.index for word in self.words if word.tag in tags), default=math.inf)

    def is_noun(self, *tags: str) -> bool:
        return any(word.tag in tags and word.text.lower() in _NOUNS for word in self.words)

    def sign(self, up: str, down: str) -> int:
        """Takes either word. With both it is unreadable, and with neither 0."""
        if self.has(up) and self.has(down):
            raise Unreadable("it says two things in one clause. Part them with a comma")
        return self.take(up) - self.take(down)

    def find(self, *dimensions: str, where: Callable[[Figure], bool] = lambda figure: True) -> list[Figure]:
        return [figure for figure in self.figures if figure.dimension in dimensions and where(figure)]

    def pop(self, figure: Figure) -> Figure:
        self.figures.remove(figure)
        return figure

    def add_place(self, position: float) -> None:
        self.figures.append(Figure("in", "is", (Term("position", "", position),), 0, "x"))

    def finish(self) -> None:
        if left := [word.text for word in self.words if word.tag not in _IDLE] + [
            f.terms[0].text for f in self.figures
        ]:
            raise Unreadable(f"it is not clear what {left[0]!r} means here")

    def over_part(self, measure: str, sign: int = 1, level: float = 0.0) -> Condition:
        """Takes all the figures that could be of x, as the part of the curve that they leave."""
        start, end = -math.inf, math.inf
        for figure in self.find("x", ""):
            if self.is_point(figure) or (
                figure.lead == "for" and not figure.is_vague and figure.terms[0].kind == "number"
            ):
                raise Unreadable(
                    f"it needs a part of the curve, such as 'after {figure.terms[0].text}', and no one point"
                )
            low, high = self.x_bounds(self.pop(figure))
            start, end = max(start, low), min(end, high)
        start, end = (self.frame.start if start == -math.inf else start), (self.frame.end if end == math.inf else end)
        if not start < end:
            raise Unreadable(f"that part is empty, or outside the curve's range of {self.frame.axis.name!r}")
        return Condition(measure, self.output, start, end, sign, level)

    def is_point(self, figure: Figure) -> bool:
        """As in "at hour 5", "at dawn" and "at the end", but not "in March" or "early"."""
        if figure.lead not in ("at", "", "of") or figure.relation not in ("is", "exactly", "about"):
            return False
        if figure.terms[0].kind == "position":
            return False
        first, last = self.frame.span(figure.terms[0])
        return first == last or (figure.lead == "at" and figure.terms[0].kind == "daytime")

    def point(self, figure: Figure) -> float:
        first, last = self._checked(self.frame.span(self.pop(figure).terms[0], figure.lead == "by"), figure)
        return (first + last) / 2

    def x_bounds(self, figure: Figure) -> Span:
        """The stretch of x that a figure allows."""
        lead, relation, term = figure.lead, figure.relation, figure.terms[0]
        is_upper = lead in ("before", "by", "until", "to") or relation in UPPER_BOUNDS
        first, last = self._checked(self.frame.span(term, is_upper), figure)
        if relation == "between":
            last = self._checked(self.frame.span(figure.terms[1], True), figure)[1]
            if first > last:
                raise Unreadable(f"{term.text!r} comes after {figure.terms[1].text!r}")
        if relation == "outside":
            raise Unreadable("a part of a curve is one stretch. Say it once for each side")
        if relation == "around":
            margin = self.frame.duration(figure.terms[1])
            first, last = first - margin, last + margin
        if is_upper and not (relation == "within" and first < last and term.kind != "number"):
            return -math.inf, first if lead == "before" and relation != "between" else last
        if lead == "after" or relation in LOWER_BOUNDS:
            return (first, last) if relation == "between" and lead == "after" else (last, math.inf)
        if lead in ("from", "since") and relation != "between":
            return first, math.inf
        if term.kind == "position" and relation != "between":
            third = (self.frame.end - self.frame.start) / 3
            return first - third * term.value, first + third * (1 - term.value)
        margin = 0 if first < last else self.frame.x_margin(first) / (5 if relation == "exactly" else 1)
        return first - margin, last + margin

    def comparison(self, dimension: str, leads: Collection[str] = ("", "at", "of", "to")) -> Figure | None:
        """Takes the figure that a quantity is compared with: the last one that could be of its dimension."""
        found = self.find(dimension) or self.find(
            "", where=lambda figure: figure.lead in leads and not self.wants_number
        )
        if not found:
            return None
        figure = self.pop(found[-1])
        # A verb may hold the comparison, as in "the area exceeds 100" and "the mean falls between 3 and 5".
        for tag, relation in (("exceed", "above"), ("undercut", "below")):
            if figure.relation in ("is", "about", relation) and self.take(tag):
                return figure._replace(relation=relation)
        return figure

    def compared(self, condition: Condition, figure: Figure | None, scale: str = "y") -> Condition:
        """With the figure's bounds. `scale` names the `Frame`'s method that reads its terms."""
        if figure is None:
            if not self.is_question:
                raise Unreadable("it names a quantity, but no range, bound or rough value for it")
            return condition
        values = [
            self._value(term, scale, index and figure.relation == "around") for index, term in enumerate(figure.terms)
        ]
        value, relation = values[0], figure.relation
        if relation in (*LOWER_BOUNDS, *UPPER_BOUNDS):
            return condition.within(*((value, math.inf) if relation in LOWER_BOUNDS else (-math.inf, value)))
        if relation in ("between", "outside"):
            if min(values) == max(values):
                raise Unreadable("its range is empty")
            return condition.within(min(values), max(values))._replace(outside=relation == "outside")
        margin = abs(values[1]) if relation == "around" else self._margin(value, scale, condition)
        margin /= 5 if relation == "exactly" else 1
        return condition.within(value - margin, value + margin)

    def _value(self, term: Term, scale: str, is_margin: object) -> float:
        if scale == "duration":
            return self.frame.duration(term)
        return getattr(self.frame, "difference" if is_margin and scale == "y" else scale)(term, self.output)

    def _margin(self, value: float, scale: str, condition: Condition) -> float:
        """Of a rough value: a tenth of it, but for 0 °C not nothing, and for 290 K not everything."""
        about, length = self.frame.outputs[self.output], self.frame.end - self.frame.start
        extent = about.span[1] - about.span[0]
        if scale in ("y", "difference"):
            least = extent / 50 if about.span[0] < 0 or scale == "difference" or not value else 0
            return min(max(abs(value) / 10, least), max(extent / 10, abs(value - about.span[0]) / 10))
        sizes = {"rate": about.swing / length, "area": extent * (condition.end - condition.start), "duration": length}
        return abs(value) / 10 or sizes[scale] / 20

    def _checked(self, span: Span, figure: Figure) -> Span:
        frame = self.frame
        beyond = max(frame.start - span[0], span[1] - frame.end) / (frame.end - frame.start)
        low, high = frame.outputs[self.output].span
        is_bare = not any(term.unit or term.is_point or term.kind != "number" for term in figure.terms)
        if beyond > _FARTHEST or (beyond > 0.25 and is_bare and low <= span[0] <= high):
            raise Unreadable(
                f"it would be about {frame.axis.name!r}, and lies outside its range, {frame.axis.span}. Give a unit, "
                "or name the column"
            )
        return span

    def _figure(self, amount: Amount) -> Figure:
        terms = _sharing(*amount.terms) if len(amount.terms) == 2 else amount.terms
        dimensions = {self.frame.dimension(term, self.output) for term in terms} - {""}
        if len(dimensions) > 1:
            raise Unreadable(f"{terms[0].text!r} and {terms[1].text!r} are not of one kind")
        dimension = dimensions.pop() if dimensions else "x" if amount.lead in _X_LEADS else ""
        return Figure(amount.lead, amount.relation, terms, amount.index, dimension)


def _sharing(first: Term, second: Term) -> tuple[Term, Term]:
    """A range may give its unit once, as in "3 to 5 g", "days 3 to 5", "2 to 4pm" and "5 to 10 March"."""

    def like(bare: Term, other: Term) -> Term:
        if bare.kind != "number" or bare.unit or bare.is_point:
            return bare
        if other.kind == "number":
            return other._replace(text=bare.text, value=bare.value)
        if other.kind == "clock":
            is_afternoon = bare.value + 12 < other.value if bare is first else bare.value < other.value
            return other._replace(text=bare.text, value=bare.value + 12 * is_afternoon)
        if other.kind == "date" and any(map(str.isdigit, other.text)):
            words = (word for word in other.text.split() if not word[0].isdigit() or len(word) == 4 and word.isdigit())
            return other._replace(text=" ".join([bare.text, *words]))
        return bare

    return like(first, second), like(second, first)
