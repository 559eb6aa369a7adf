"""The simulator of a run, and the test tasks on which every model and NUTS are scored."""

import dataclasses
import importlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.errors import InputError, check_choice
from informed_np.curves.fitting.simulation import checked_range
from informed_np.evaluation.sweep import CONTEXT_SIZES
from informed_np.experiments.settings import SIMULATORS, Experiment
from informed_np.tasks.simulators import NumPyroModel, simulator_of

POINTS = 31  # Of each task. Those that no context takes are its targets.
_CONTEXT = max(CONTEXT_SIZES)


class Problem(NamedTuple):
    name: str
    simulator: NumPyroModel
    x_range: tuple[float, float]
    fields: list[str]

    @classmethod
    def of(cls, experiment: Experiment, seed: int) -> Self:
        name, x_range, fields = experiment.simulator or SIMULATORS[0], experiment.x_range, experiment.fields
        source = name
        if ".py" not in name:
            check_choice("simulator", name, SIMULATORS, where="the examples. Name your own as FILE.py:FUNCTION")
            example = importlib.import_module(f"{__package__}.examples.{name}")
            source, x_range, fields = example.model, x_range or example.X_RANGE, fields or example.FIELDS
        if x_range is None:
            raise InputError("Give the simulator's lowest and highest x, such as --x-range=0,24.")
        simulator = simulator_of(source, seed)
        if not isinstance(simulator, NumPyroModel):
            raise InputError("NUTS needs a NumPyro model, model(x, y=None). fit --simulator takes a plain function.")
        names = [part.strip() for part in (fields or "").split(",") if part.strip() not in ("", "none")]
        return cls(name, simulator, checked_range(x_range), list(dict.fromkeys(names)))


class Cell(NamedTuple):
    """What is given of each task: the fields, and this many readings."""

    knowledge: str
    fields: tuple[str, ...]
    n_context: int


@dataclasses.dataclass(frozen=True)
class Tasks:
    """All are read at the same `x`, so that NUTS compiles once. Each reveals its readings in its own `order`."""

    x: Float[np.ndarray, " points"]
    y: Float[np.ndarray, "tasks points"]
    sites: dict[str, np.ndarray]
    order: Int[np.ndarray, "tasks points"]
    fields: tuple[str, ...]

    @classmethod
    def drawn(cls, problem: Problem, count: int, rng: np.random.Generator) -> Self:
        low, high = problem.x_range
        x = low + (high - low) * (np.arange(POINTS) + rng.random(POINTS)) / POINTS
        y, sites = problem.simulator.draw(x, count)
        for name in problem.fields:
            check_choice("field", name, sites, where="the simulator's sites")
        return cls(x, y, sites, rng.random(y.shape).argsort(axis=1), tuple(problem.fields))

    def __getitem__(self, some: slice) -> Self:
        sites = {name: values[some] for name, values in self.sites.items()}
        return dataclasses.replace(self, y=self.y[some], sites=sites, order=self.order[some])

    def cells(self) -> Iterator[Cell]:
        for fields in dict.fromkeys([(), self.fields]):
            yield from (Cell("+".join(fields) or "none", fields, size) for size in CONTEXT_SIZES)

    def seen(self, cell: Cell) -> Bool[np.ndarray, "tasks points"]:
        return self.order.argsort(axis=1) < cell.n_context

    @property
    def is_target(self) -> Bool[np.ndarray, "tasks points"]:
        return self.order.argsort(axis=1) >= _CONTEXT

    def readings(self, chosen: Bool[np.ndarray, "tasks points"]) -> pd.DataFrame:
        task, point = np.nonzero(chosen)
        return pd.DataFrame({"task": task, "x": self.x[point], "y": self.y[chosen]})

    def given(self, cell: Cell) -> dict[str, Any]:
        """As `Model.predict` takes it."""
        known = pd.DataFrame({"task": np.arange(len(self.y))} | {name: self.sites[name] for name in cell.fields})
        context = self.readings(self.seen(cell))
        return {"context": context if len(context) else None, "knowledge": known if cell.fields else None}
