"""What a sentence's numbers and places mean for one task: its stretch of x, and the columns' names, units and sizes."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Self

import numpy as np

from informed_np.core.errors import warn
from informed_np.core.limits import EDGE
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.fitted import Fitted
from informed_np.curves.statements.condition import Statement, Unreadable
from informed_np.tables.files.sources import read_table
from informed_np.tables.names import is_time_unit, name_key, split_unit
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.parsing.kinds import HOUR_KINDS, day_of_year, parse
from informed_np.tables.parsing.units import convert, convertible, is_unit
from informed_np.text.english.grammar import Term
from informed_np.text.english.lexicon import Phrase, lexicon
from informed_np.text.english.tokens import UNKNOWN, Date, Token, words_of

Span = tuple[float, float]
_OWN_UNITS = ("", "unit", "units", "points", "°", "deg", "degree", "degrees")
_ANY_OUTPUT = ("response", "concentration")  # These name a lone y column, whatever its header.
_THIRDS = {"start": 0, "early": 0, "middle": 1, "end": 2, "late": 2}


@dataclasses.dataclass(frozen=True)
class Output:
    """`span` holds its training readings, and `swing` is how far a typical training curve moves.

    It `is_open` if there was no training, so that nothing says where y may go.
    """

    name: str
    unit: str
    span: Span
    swing: float
    is_open: bool = False

    def could_hold(self, y: float) -> bool:
        margin = (self.span[1] - self.span[0]) / 2
        return self.is_open or self.span[0] - margin / 10 <= y <= self.span[1] + margin


@dataclasses.dataclass(frozen=True)
class Frame:
    """The curve runs from `start` to `end`. `origin` is its first x, for a model that counts from there.

    `others` are the names of the fields and inputs, which a sentence can't be about. `doses` is the most events
    that a task is known to have. `parameters` are a simulator's.
    """

    axis: Axis
    outputs: tuple[Output, ...]
    start: float
    end: float
    origin: float | None = None
    task: str = ""
    others: tuple[str, ...] = ()
    spelling: Spelling = dataclasses.field(default_factory=Spelling)
    doses: int = 0
    names_shapes: bool = False
    shapes_of_log: bool = False
    parameters: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Columns, arrays: Mapping[str, np.ndarray]) -> Self:
        """Over training's range. Format 1 kept no spans or swings, and the standard deviation stands in."""
        units, axis = columns.units, columns.axes[0]
        spans = np.array([kind.span for kind in units.kinds], float)
        spans = np.where(np.isnan(spans), units.link.inverse(np.array([[-2.0], [2.0]])).T, spans)
        swings = arrays.get("swings", np.zeros(1))
        sizes = map(tuple, spans.tolist()), np.where(swings > 0, swings, np.ptp(spans, axis=1) / 2).tolist()
        outputs = tuple(map(Output, columns.outputs, columns.output_units or [""] * len(spans), *sizes))
        others = tuple(each.name for group in (columns.fields, columns.inputs, columns.axes[1:]) for each in group)
        doses, ends = len(columns.events.usual) if columns.events else 0, (axis.knots[0], axis.knots[-1])
        return cls(axis, outputs, *ends, None, columns.task, others, columns.choices.spelling, doses)

    @classmethod
    def of_model(cls, fitted: Fitted) -> Self:
        frame, parameters = cls.of(fitted.columns, fitted.arrays), tuple(fitted.record.get("parameters", ()))
        outputs = tuple(dataclasses.replace(each, is_open=fitted.is_general) for each in frame.outputs)
        frame = dataclasses.replace(frame, outputs=outputs, parameters=parameters, names_shapes=fitted.is_general)
        return dataclasses.replace(frame, shapes_of_log=fitted.is_general and fitted.columns.units.log)

    @functools.cached_property
    def known_texts(self) -> dict[tuple[str, bool], tuple[Statement, ...]]:
        """What has been read in this frame, by its text and whether it is a question."""
        return {}

    @functools.cached_property
    def names(self) -> dict[Phrase, Token]:
        """Each y column answers to its name, and to any word of it or synonym that nothing else claims."""
        known, whole = lexicon(), [words_of(split_unit(output.name)[0]) for output in self.outputs]
        claims: dict[Phrase, set[int]] = {}
        for index, words in enumerate(whole):
            synonyms = [word for group in known.synonyms if set(words) & set(group) for word in group]
            for word in (*words, *synonyms, f"{words[-1]}s", words[-1].removesuffix("s")):
                claims.setdefault((word,), set()).add(index)
        if len(whole) == 1:
            claims |= {(word,): {0} for word in _ANY_OUTPUT}
        names = {
            key: Token("output", "", *own) for key, own in claims.items() if len(own) == 1 and key not in known.tags
        }
        x_name = words_of(split_unit(self.axis.name)[0])
        names |= {words_of(name): Token(UNKNOWN, "") for name in self.others}
        names |= {key: Token("x_name", "") for key in (x_name, (*x_name[:-1], f"{x_name[-1]}s"))}
        names |= {words_of(self.task): Token("filler", "")}
        names = {key: token for key, token in names.items() if key not in known.tags or token.tag == "x_name"}
        names = {key: token for key, token in names.items() if known.tags.get(key) not in (("unit",), ("time",))}
        return names | {words: Token("output", "", index) for index, words in enumerate(whole)}

    def is_unit(self, word: str) -> bool:
        own = (*_OWN_UNITS, self.axis.unit.casefold(), *(output.unit.casefold() for output in self.outputs))
        return word.casefold() in own or is_unit(word.replace("*", "·"))

    def could_hold(self, x: float) -> bool:
        """Nobody names an x a hair past the start, such as 0.8 of 1,000 cycles, without its unit."""
        return x == self.start or self.start + (self.end - self.start) / 500 < x <= self.end

    def has_unit(self, dimension: str, output: int) -> bool:
        return bool(self.axis.step_unit if dimension == "x" else self.outputs[output].unit)

    def dimension(self, term: Term, output: int) -> str:
        """`x`, `y`, `rate` or `area`, if the term shows which it is of."""
        if term.kind != "number" or term.is_point:
            return "y" if term.kind == "zero" else "x"
        unit, own, step = term.unit.replace("*", "·"), self.outputs[output].unit, self.axis.step_unit
        if term.per:
            return "rate"
        if unit.casefold() in _OWN_UNITS:
            return "y" if unit else ""
        is_x = self._names_x(unit) or (convertible([unit, step]) if step else is_time_unit(unit))
        if is_x or (own and (unit.casefold() == own.casefold() or convertible([unit, own]))):
            return "y" if not is_x else "" if own and convertible([unit, own]) else "x"
        if is_time_unit(unit.rpartition("/")[2]) and "/" in unit:
            return "rate"
        if any(is_time_unit(part) for part in unit.partition("/")[0].split("·")) and not is_time_unit(unit):
            return "area"
        if (own and step) or is_time_unit(unit):
            raise Unreadable(f"{unit!r} is a unit of neither {self.axis.name!r} nor {self.outputs[output].name!r}")
        return "x" if own else "y"

    def span(self, term: Term, is_end: bool = False) -> Span:
        """The stretch of x that a term covers, which may be one point. Midnight `is_end` of a day or else its start."""
        length = self.end - self.start
        if term.kind in ("position", "share"):
            return self.start + term.value * length, self.start + max(term.until, term.value) * length
        if term.kind == "stretch":
            size = self.duration(term)
            # A clock starts at 0, even if the first sample is taken a little later.
            zero = 0 if self.axis.shown_as == "number" and 0 < self.start <= length / 4 else self.start
            first = self.start if self.start < zero + size else zero
            return (first, zero + size) if term.side == "start" else (self.end - size, self.end)
        if term.kind == "number":
            return (self._number(term),) * 2
        if term.kind == "daytime" and is_end and not term.until:
            return (min(self._clock(24.0, term), self.end),) * 2
        first, last = (
            self._days(term)
            if term.kind in ("date", "figures")
            else (self._clock(term.value, term), self._clock(max(term.until, term.value), term))
        )
        if term.side and first < last:
            third = _THIRDS[term.side]
            shares = (third / 3, (third + 1) / 3) if term.side in ("early", "late") else (third / 2,) * 2
            first, last = (first + share * (last - first) for share in shares)
        overlaps = first < last and first < self.end and last > self.start
        return (max(first, self.start), min(last, self.end)) if overlaps else (first, last)

    def duration(self, term: Term) -> float:
        if term.kind == "share":
            return term.value * (self.end - self.start)
        if term.kind not in ("number", "stretch"):
            raise Unreadable(f"{term.text!r} is no length of {self.axis.name!r}")
        if not term.unit or self._names_x(term.unit):
            return term.value
        return _converted(term.value, term.unit, self.axis.step_unit, self.axis.name)

    def y(self, term: Term, output: int) -> float:
        """A level. If the column names no unit, only its size can show that the term's unit is another."""
        about, value = self.outputs[output], self._in_own_unit(term, output)
        if not about.unit and term.unit.casefold() not in _OWN_UNITS and value and not about.could_hold(value):
            raise Unreadable(
                f"{about.name!r} has no unit in its name, and {value:g} is far from its readings of {about.span[0]:g} "
                f"to {about.span[1]:g}. Give the number in the readings' unit, and leave out {term.unit!r}"
            )
        if not (term.unit or about.unit or about.could_hold(value)) and 0 <= about.span[0] < about.span[1] <= 1 < value:
            warn(f"{value:g} is far above every {about.name!r} in training. If it is a percentage, write {value:g}%.")
        return value

    def _in_own_unit(self, term: Term, output: int) -> float:
        about = self.outputs[output]
        if term.unit.casefold() in (*_OWN_UNITS, about.unit.casefold()) and term.unit in (
            about.unit,
            term.unit.lower(),
        ):
            return term.value
        if term.unit == "%" and not about.unit and about.span[1] <= 1.5:
            return term.value / 100
        return _converted(term.value, term.unit, about.unit, about.name)

    def difference(self, term: Term, output: int) -> float:
        if term.unit == "%":
            raise Unreadable("a change in % could be relative or not. Give it as a bare number, in the column's unit")
        if not term.unit:
            return term.value
        return self._in_own_unit(term, output) - self._in_own_unit(term._replace(value=0.0), output)

    def rate(self, term: Term, output: int) -> float:
        unit, per = term.unit, term.per
        if not per and self.dimension(term, output) == "rate":
            unit, _, per = unit.rpartition("/")
        return self.difference(term._replace(unit=unit), output) / self.duration(Term("number", per, 1.0, unit=per))

    def area(self, term: Term, output: int) -> float:
        top, slash, bottom = term.unit.replace("*", "·").partition("/")
        factors = top.split("·")
        time = next((factor for factor in factors if is_time_unit(factor)), "")
        unit = "·".join(factor for factor in factors if factor != time) + slash + bottom
        return self.difference(term._replace(unit=unit), output) * self.duration(Term("number", time, 1.0, unit=time))

    def x_margin(self, x: float) -> float:
        """Of a rough x: a twentieth of the range, on the model's scale, which is finer where readings crowd."""
        step = (self.axis.knots[-1] - self.axis.knots[0]) / 200
        low, high = self.axis.standardise(
            np.clip(x, self.axis.knots[0] + step, self.axis.knots[-1] - step) + np.array([-step, step])
        )
        return float(f"{2 * EDGE / 20 * 2 * step / (high - low):.2g}")

    def _names_x(self, unit: str) -> bool:
        return name_key(unit).removesuffix("s") == name_key(split_unit(self.axis.name)[0]).removesuffix("s")

    def _number(self, term: Term) -> float:
        kind = self.axis.shown_as
        if kind == "date" and (term.is_point or not term.unit):
            raise Unreadable(f"{self.axis.name!r} holds dates, so give one in place of {term.text}")
        if kind in ("date", "day_of_year", "time") and term.unit and not term.is_point:
            return self.start + self.duration(term)
        return self._unwrapped(self.duration(term))

    def _clock(self, hours: float, term: Term) -> float:
        if self.axis.since_start and self.axis.kind == "time":
            return self._elapsed(hours)
        if self.axis.kind in HOUR_KINDS or is_time_unit(self.axis.unit):
            x, day = (_converted(each, "h", self.axis.step_unit, self.axis.name) for each in (hours, 24))
            if term.kind == "clock" or self.axis.kind == "time" or self.axis.knots[-1] <= day:
                return self._unwrapped(x)
        raise Unreadable(f"{self.axis.name!r} is no time of day")

    def _days(self, term: Term) -> Span:
        if self.axis.kind not in ("date", "day_of_year"):
            raise Unreadable(f"{self.axis.name!r} holds no dates")

        def read(*texts: str) -> list[float]:
            table = read_table({"date": texts}, "the sentence", ["date"])
            days = parse("date", table, table.column("date"), self.spelling)
            if self.axis.kind == "day_of_year":
                days = day_of_year(days)
            return [self._elapsed(day) if self.axis.since_start else self._unwrapped(day) for day in days.tolist()]

        if term.kind == "figures":
            return (read(term.text)[0],) * 2
        date, first = Date.of(term.text), self.origin if self.axis.since_start else self.start
        year = 2001 if self.axis.kind == "day_of_year" else np.datetime64(int(first or 0), "D").item().year
        years = [each for each in ([date.year] if date.year else (year, year + 1)) if date.exists_in(each)]
        if not years:
            raise Unreadable(f"there is no {term.text!r}")
        spans = [read(*date.days(each)) for each in years]
        inside = [span for span in spans if span[0] <= self.end and span[1] >= self.start]
        if len(inside) > 1 and self.axis.kind == "date":
            raise Unreadable(f"{term.text!r} comes more than once in the curve, so give its year")
        first, last = (inside or spans)[0]
        return first, last

    def _elapsed(self, value: float) -> float:
        if self.origin is None:
            raise Unreadable(f"the model counts {self.axis.name!r} from a task's first reading, and there is none")
        return self.axis.elapsed(np.array([value]), np.array([self.origin])).item()

    def _unwrapped(self, value: float) -> float:
        return value + (24 if self.axis.kind == "time" else 365) * (self.axis.cut is not None and value < self.axis.cut)


def _converted(value: float, unit: str, own: str, column: str) -> float:
    if not own:
        warn(f"{column!r} has no unit in its name, so {unit!r} is taken to be its unit.")
        return value
    if not convertible([unit, own]):
        raise Unreadable(f"{unit!r} can't be converted to {own!r}, the unit of {column!r}")
    return convert(np.array([value], float), unit, own).item()
