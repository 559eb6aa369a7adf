"""A clause whose words and figures are taken one by one. What nobody takes makes it unreadable."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from informed_np.curves.statements.condition import Unreadable
from informed_np.curves.statements.frame import Frame
from informed_np.text.english.grammar import Amount, Clause, Term, Word

_SIDES = {"above": 1, "at_least": 1, "below": -1, "at_most": -1, "within": -1}
_X_LEADS = ("from", "since", "after", "before", "until", "in", "for")
# These change no meaning once the rest is read.
_IDLE = {"be", "modal", "get", "value", "output", "at", "in", "of", "to", "for", "by", "from", "over", "ask"}


class Figure(NamedTuple):
    """An amount, and its `dimension`: x, y, rate or area, or empty if only its place in the clause can tell."""

    lead: str
    relation: str
    terms: tuple[Term, ...]
    offset: int
    dimension: str
    written: str = ""  # The relation as the grammar had it.

    @property
    def side(self) -> int:
        """1 for a lower bound, −1 for an upper one, and 0 for a range or a rough value."""
        return _SIDES.get(self.relation, 0)

    @property
    def is_single(self) -> bool:
        return len(self.terms) == 1

    @property
    def is_plain_range(self) -> bool:
        return self.relation == "between" and not self.lead

    @property
    def is_vague(self) -> bool:
        return any(term.kind in ("position", "share") for term in self.terms)

    @property
    def is_length(self) -> bool:
        """As "5 days" could be, and "day 5" could not."""
        return all(term.kind == "number" and not term.is_point for term in self.terms)

    @property
    def is_bare(self) -> bool:
        return self.is_length and not any(term.unit for term in self.terms)


class Slots:
    """If it `is_question`, a quantity may lack its comparison. If it also `wants_number`, it has none."""

    def __init__(self, clause: Clause, frame: Frame, output: int, is_question: bool) -> None:
        self.frame, self.output, self.is_question = frame, output, is_question
        self.words = list(clause.words)
        self.figures = [self._past_name(self._figure(amount)) for amount in clause.amounts]
        asks_how_long = any(word.tag == "duration" and word.text.lower().startswith("how") for word in self.words)
        self.has_verb = any(word.tag in ("chance", "reach") or word.text.endswith("s") for word in self.words)
        self.wants_number = is_question and (
            self.has("when") or asks_how_long or (self.has("ask") and not self.has("chance"))
        )

    @property
    def is_bare_question(self) -> bool:
        """With no verb to make it a yes-or-no question, as "area 0 to 24" is."""
        return self.wants_number or (self.is_question and not self.has("be", "modal", "occur"))

    def has(self, *tags: str) -> bool:
        return any(word.tag in tags for word in self.words)

    def take(self, *tags: str) -> bool:
        found = self.has(*tags)
        self.words = [word for word in self.words if word.tag not in tags]
        return found

    def add(self, tag: str) -> None:
        self.words.append(Word(tag, "", 0, -1))

    def offset(self, *tags: str) -> float:
        """Where the first such word stands."""
        return min((word.offset for word in self.words if word.tag in tags), default=math.inf)

    def follows(self, tag: str, *earlier: str) -> bool:
        """Whether the word comes straight after one of the others."""
        return any(word.tag in earlier and word.offset + 1 == self.offset(tag) for word in self.words)

    def sign(self, up: str, down: str) -> int:
        """Takes either word. With both it is unreadable, and with neither 0."""
        if self.has(up) and self.has(down):
            raise Unreadable("it says two things in one clause. Part them with a comma")
        return self.take(up) - self.take(down)

    def find(self, *dimensions: str, where: Callable[[Figure], object] = lambda figure: True) -> list[Figure]:
        return [figure for figure in self.figures if figure.dimension in dimensions and where(figure)]

    def places(self, where: Callable[[Figure], object] = lambda figure: True) -> list[Figure]:
        """The figures that could be of x."""
        return self.find("x", "", where=where)

    def heights(self) -> list[Figure]:
        """Those that could be a level of y."""
        return self.find("y", "", where=lambda figure: figure.lead != "by")

    def pop(self, figure: Figure) -> Figure:
        self.figures.remove(figure)
        return figure

    def change(self, figure: Figure, **parts: str) -> None:
        self.figures[self.figures.index(figure)] = figure._replace(**parts)  # type: ignore[arg-type]

    def comparison(self, dimension: str, leads: Collection[str] = ("", "at", "of", "to")) -> Figure | None:
        """Takes the figure that a quantity is compared with: the last one that could be of its dimension.

        A verb may hold the comparison, as in "the area exceeds 100" and "the mean falls between 3 and 5".
        """
        bare = [] if self.wants_number else self.find("", where=lambda figure: figure.lead in leads)
        if not (found := self.find(dimension) or bare):
            return None
        figure = self.pop(found[-1])
        for tag, relation in (("exceed", "above"), ("undercut", "below")):
            if figure.relation in ("is", "about", relation) and self.take(tag):
                return figure._replace(relation=relation)
        verb = {"between": "fall", "below": "fall", "above": "rise"}.get(figure.relation, "")
        if self.offset(verb) + 1 == figure.offset:
            self.take(verb)
        return figure

    def finish(self) -> None:
        left = [word.text for word in self.words if word.tag not in _IDLE] + [f.terms[0].text for f in self.figures]
        if left:
            raise Unreadable(f"it is not clear what {left[0]!r} means here")

    def _past_name(self, figure: Figure) -> Figure:
        """In "to a weight of 20" and "below level 5", the word before the name leads the figure, which is of y."""
        words, place = {word.offset: word for word in self.words}, figure.offset - 1
        while place in words and words[place].tag in ("output", "value"):
            place -= 1
        is_named = place < figure.offset - 1 and figure.lead in ("", "of") and figure.dimension in ("", "y")
        match words[place].tag if is_named and place in words else "":
            case "to" | "from" as lead:
                figure = figure._replace(lead=lead)
            case "above" | "below" as relation if figure.relation == "is":
                figure = figure._replace(lead="", relation=relation, written=relation)
            case _:
                return figure
        self.words.remove(words[place])
        return figure._replace(offset=place, dimension="y")

    def _figure(self, amount: Amount) -> Figure:
        terms = _sharing(*amount.terms) if len(amount.terms) == 2 else amount.terms
        dimensions = {self.frame.dimension(term, self.output) for term in terms} - {""}
        if len(dimensions) > 1:
            raise Unreadable(f"{terms[0].text!r} and {terms[1].text!r} are not of one kind")
        if len({term.unit.removesuffix("s") for term in terms} - {""}) > 1 and not self.frame.has_unit(
            min(dimensions), self.output
        ):
            raise Unreadable("it has two units, and the column's name has none to convert them to")
        dimension = dimensions.pop() if dimensions else "x" if amount.lead in _X_LEADS else ""
        relation = {"over": "above", "to": "between"}.get(amount.relation, amount.relation)
        figure = Figure(amount.lead, relation, terms, amount.offset, dimension, amount.relation)
        if figure.lead == "in" and figure.relation == "is" and terms[0].is_point:
            if self.frame.duration(terms[0]._replace(value=1.0)) <= 1:
                return figure._replace(lead="at")
            # "In week 3" is all of it, if x counts days.
            return figure._replace(relation="between", terms=(terms[0]._replace(value=terms[0].value - 1), terms[0]))
        return figure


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
            month_and_year = (word for word in other.text.split() if word[0].isalpha() or word[2:].isdigit())
            return other._replace(text=" ".join([bare.text, *month_and_year]))
        return bare

    return like(first, second), like(second, first)
