"""The weather experiment's days and sentences, as the arrays that models take."""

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
from informed_np.experiments.weather.data import HOURS, Weather, augmented
from informed_np.experiments.weather.generated_forecasts import generate_forecast
from informed_np.nn.pretrained.loading import PretrainedText
from informed_np.tables.fields import FieldReader
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.x_columns import XColumn
from informed_np.tasks.ragged import Ragged

CANDIDATES = 15
_TOKENS = 96  # The longest of the paper's forecasts has fewer.


class WeatherDays:
    """`facts` is a table with any of `min`, `max` and `forecast`. Only the training days shape an encoding.

    `training_facts` has those of the training days, and then of `generated` augmented copies of each.
    """

    def __init__(self, weather: Weather, fields: tuple[str, ...], encoder: str, generated: int, seed: int) -> None:
        self.weather = weather
        rows = weather.rows("train")
        self._real = weather.temperatures[rows]
        rng = np.random.default_rng(seed)
        self._generated = augmented(np.tile(self._real, (generated, 1)), rng) if generated else self._real[:0]
        more = pd.DataFrame({"min": self._generated.min(axis=1), "max": self._generated.max(axis=1)})
        if "forecast" in fields:
            # Few real days cool strongly, so a third run backwards. Only their forecasts could tell, so they have no
            # extremes.
            backwards = np.arange(len(more)) >= len(more) * 2 / 3
            self._generated[backwards] = self._generated[backwards, ::-1]
            more[backwards] = np.nan
            more["forecast"] = [generate_forecast(day, rng) for day in self._generated]
        self.training_facts = pd.concat([weather.days.iloc[rows], more], ignore_index=True)
        ids = pd.Index(weather.days.day[rows])

        table = read_table(self.training_facts, "the forecasts", ())
        rows = np.arange(len(self.training_facts))
        learnt = [
            TextColumn.learn_texts(table, name, rows, len(rows), Spelling(), encoder, devices.is_lead_host())
            if name == "forecast"
            else FieldColumn.of(*FieldReader.guess(table, name, "number", rows, len(rows), Spelling()))
            for name in fields
        ]
        self._known = np.hstack([np.empty((len(rows), 0)), *(known for _, known in learnt)])
        x, y = np.tile(HOURS, len(ids)), self._real.reshape(-1, 1)
        axes = (Axis.of(XColumn("time", "time"), x),)
        units = Standardiser.of(y, log=False)
        self.columns = Columns("day", axes, ("temperature",), units, tuple(field for field, _ in learnt))
        self._x = self.columns.standard_x(HOURS[:, None])
        task = np.arange(len(ids)).repeat(len(HOURS))
        self.dataset = Dataset(
            self.columns, ids, task, x[:, None], y, self._known[: len(ids)], np.zeros(y.shape, int), y[:, :0]
        )
        self.encoder = next((field.tower for field in self.columns.fields if isinstance(field, TextColumn)), None)

    @functools.cached_property
    def fingerprint(self) -> str:
        text = f"{self.encoder and self.encoder.fingerprint}{self.training_facts.to_csv()}{self.weather.days.to_csv()}"
        return hashlib.sha256(text.encode() + self.weather.temperatures.tobytes()).hexdigest()

    def training(self, generated: bool, tuned: PretrainedText | None = None) -> tuple[Ragged, np.ndarray]:
        """The tasks, and a pool of them in which real days, with their real forecasts, are at least an eighth."""
        days = np.r_[self._real, self._generated] if generated else self._real
        count = len(days)
        y = quantise(self.columns.units.standardise(days.reshape(-1, 1)))
        knowledge = to_knowledge(self.columns.fields, self._known[:count], only_used=False)
        knowledge = knowledge if tuned is None else self.knowledge(self.training_facts[:count], tuned)
        points = Points(np.tile(self._x, (count, 1)), y, np.ones(y.shape, bool))  # type: ignore[arg-type]
        counts = np.full(count, len(HOURS))
        pool = np.r_[np.arange(count), np.tile(np.arange(len(self._real)), count // len(self._real) // 8)]
        return Ragged(points, np.cumsum(counts) - counts, counts, knowledge), pool  # type: ignore[arg-type]

    def knowledge(self, facts: pd.DataFrame, tuned: PretrainedText | None = None) -> Knowledge:
        """With `tuned`, the forecast is that encoder's tokens."""
        fields = [field for field in self.columns.fields if not (tuned and field.name == "forecast")]
        table = read_table(facts, "the facts", ())
        rows = np.arange(len(facts))
        with no_warnings():  # Of a test day that is colder than any in training.
            known = [field.read(table, rows, len(rows), Spelling()) for field in fields]
        plain = to_knowledge(fields, np.hstack([np.empty((len(rows), 0)), *known]), only_used=False)
        if tuned is None:
            return plain
        tokens = tuned.tokenize(facts.forecast.tolist(), _TOKENS)
        size = min(_TOKENS, tuned.tower.most_tokens)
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
    return Weather(weather.days.iloc[kept].reset_index(drop=True), weather.temperatures[kept])
