"""The weather experiment's days and sentences, as the arrays that models take."""

import dataclasses
import functools
import hashlib

import numpy as np
import pandas as pd

from informed_np.core.episode import Episode, Points
from informed_np.core.errors import no_warnings
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.system import devices
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.fields import FieldColumn, to_knowledge
from informed_np.curves.columns.standardisation import Standardiser, quantise
from informed_np.curves.columns.text_fields import TextColumn
from informed_np.experiments.weather.data import HOURS, Weather, varied
from informed_np.experiments.weather.generated_forecasts import generate_forecast
from informed_np.nn.pretrained.hub import EncoderId
from informed_np.nn.pretrained.loading import PretrainedText
from informed_np.tables.cells import Spelling
from informed_np.tables.table import read_table
from informed_np.tasks.ragged import Ragged

CANDIDATES = 15
_TOKENS = 96  # The longest of the paper's forecasts has fewer.


class WeatherDays:
    """`facts` is a table with any of `min`, `max` and `forecast`. Only the training days shape an encoding.

    `told` is the facts of the training days, and then of `generated` variations on each, with generated forecasts.
    """

    def __init__(self, weather: Weather, fields: tuple[str, ...], tower: str, generated: int, seed: int) -> None:
        self.weather, self.own = weather, weather.rows("train")
        rng, real = np.random.default_rng(seed), weather.temperatures[self.own]
        self._generated = varied(np.tile(real, (generated, 1)), rng) if generated else real[:0]
        more = pd.DataFrame({"min": self._generated.min(axis=1), "max": self._generated.max(axis=1)})
        if "forecast" in fields:
            # Few real days cool strongly, so a third run backwards. Only their forecasts could tell, so they have no
            # extremes.
            backwards = np.arange(len(more)) >= len(more) * 2 / 3
            self._generated[backwards], more[backwards] = self._generated[backwards, ::-1], np.nan
            more["forecast"] = [generate_forecast(day, rng) for day in self._generated]
        self.told = pd.concat([weather.days.iloc[self.own], more], ignore_index=True)

        table, rows = read_table(self.told, "the forecasts", ()), np.arange(len(self.told))
        learnt = [
            TextColumn.learn_texts(table, name, rows, len(rows), Spelling(), tower, devices.is_lead_host())
            if name == "forecast"
            else FieldColumn.learn(table, name, "number", rows, len(rows), Spelling())
            for name in fields
        ]
        self._known = np.hstack([np.empty((len(rows), 0)), *(known for _, known in learnt)])
        x, y = np.tile(HOURS, len(self.own)), weather.temperatures[self.own].reshape(-1, 1)
        axes, units = (Axis.of("time", "time", x),), Standardiser.of(y, log=False)
        self.columns = Columns("day", axes, ("temperature",), units, tuple(field for field, _ in learnt), ())
        self._x = self.columns.standard_x(HOURS[:, None])
        task, ids = np.arange(len(self.own)).repeat(len(HOURS)), pd.Index(weather.days.day[self.own])
        self.dataset = Dataset(self.columns, ids, task, x[:, None], y, self._known[: len(self.own)])

    @property
    def tower(self) -> EncoderId | None:
        return next((field.tower for field in self.columns.fields if isinstance(field, TextColumn)), None)

    @functools.cached_property
    def fingerprint(self) -> str:
        content = f"{self.tower and self.tower.fingerprint}{self.told.to_csv()}{self.weather.days.to_csv()}".encode()
        return hashlib.sha256(content + self.weather.temperatures.tobytes()).hexdigest()

    def training(self, generated: bool, tuned: PretrainedText | None = None) -> tuple[Ragged, np.ndarray]:
        """The tasks, and a pool of them in which real days, with their real forecasts, are at least an eighth."""
        days = np.r_[self.weather.temperatures[self.own], self._generated[: None if generated else 0]]
        count, real = len(days), np.arange(len(self.own))
        x, y = np.tile(self._x, (count, 1)), quantise(self.columns.units.standardise(days.reshape(-1, 1)))
        knowledge = to_knowledge(self.columns.fields, self._known[:count], only_used=False)
        knowledge = knowledge if tuned is None else self.knowledge(self.told[:count], tuned)
        points, counts = Points(x, y, np.ones(y.shape, bool)), np.full(count, len(HOURS))  # type: ignore[arg-type]
        pool = np.r_[np.arange(count), np.tile(real, count // len(real) // 8)]
        return Ragged(points, np.cumsum(counts) - counts, counts, knowledge), pool  # type: ignore[arg-type]

    def knowledge(self, facts: pd.DataFrame, tuned: PretrainedText | None = None) -> Knowledge:
        """With `tuned`, the forecast is that tower's tokens."""
        fields = [field for field in self.columns.fields if not (tuned and field.name == "forecast")]
        table, rows = read_table(facts, "the facts", ()), np.arange(len(facts))
        with no_warnings():  # Of a test day that is colder than any in training.
            known = [field.read(table, rows, len(rows), Spelling()) for field in fields]
        plain = to_knowledge(fields, np.hstack([np.empty((len(rows), 0)), *known]), only_used=False)
        if tuned is None:
            return plain
        tokens, size = tuned.tokenize(facts.forecast.tolist(), _TOKENS), min(_TOKENS, tuned.tower.most_tokens)
        ids = np.pad((tokens.ids + 1) * tokens.mask, ((0, 0), (0, size - tokens.ids.shape[1]))).astype(np.float32)
        schema = Schema((*plain.schema.fields, Field("forecast", "tokens", size)))
        return Knowledge(np.c_[plain.values, ids], np.c_[plain.present, np.ones(len(rows), bool)], schema)

    def episodes(self, days: np.ndarray, knowledge: Knowledge, rng: np.random.Generator) -> Episode:
        """The context is 15 random readings in order of time. The targets are those, and then the day's other 273."""
        order = np.argsort(rng.random((len(days), len(HOURS))), axis=1)
        order[:, :CANDIDATES].sort(axis=1)
        y = quantise(self.columns.units.standardise(self.weather.temperatures[days[:, None], order, None]))
        points = Points(self._x[order], y, np.ones(y.shape, bool))  # type: ignore[arg-type]
        return Episode(points[:, :CANDIDATES], points, knowledge)


def thinned(weather: Weather, most: int | None) -> Weather:
    """At most that many days of each split, spread over the seasons."""
    each = [rows[:: -(-len(rows) // (most or len(rows)))] for rows in weather.days.groupby("split").indices.values()]
    kept = np.sort(np.concatenate(each))
    return dataclasses.replace(
        weather, days=weather.days.iloc[kept].reset_index(drop=True), temperatures=weather.temperatures[kept]
    )
