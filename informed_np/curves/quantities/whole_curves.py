"""A query's curves as draws, under any statements: at its targets, and measured by questions."""

import dataclasses
import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from informed_np.core import limits
from informed_np.core.batching import take
from informed_np.core.choices import DRAWS
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.link import LINEAR
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.chunks import each_real, in_chunks
from informed_np.curves.quantities.drawn import Drawn, drawn_under, unit_grid
from informed_np.curves.quantities.grid import Grid, frames, grid_for
from informed_np.curves.quantities.measures import Terms, measured
from informed_np.curves.quantities.moves import SPARE_ROWS, noise_table
from informed_np.curves.quantities.named import named_values
from informed_np.curves.quantities.on_grid import curves_on_grid
from informed_np.curves.quantities.scales import Heights, Scales
from informed_np.curves.statements.condition import Statement, is_named
from informed_np.curves.statements.frame import Frame

Said = Sequence[Sequence[Statement]]


class Answers(NamedTuple):
    """Of one question: the value of its first condition on each curve, and whether all its conditions hold there."""

    values: Float[np.ndarray, "tasks draws"]
    holds: Bool[np.ndarray, "tasks draws"]


class AtTargets(NamedTuple):
    """Standardised. A draw's noise has the variance of its task's `sizes`, squared, times `noise_var`."""

    functions: Float[np.ndarray, "draws targets outputs"]
    sizes: Float[np.ndarray, "draws tasks"]
    noise_var: Float[np.ndarray, "targets outputs"]


@dataclasses.dataclass(frozen=True, eq=False)
class WholeCurves:
    """The statements that each task has `said` are about its actual curve, and the curves are those of `asked`.

    `reach` holds further conditions that the grid must cover. Without statements, draws are cheap, and there are more.
    """

    fitted: Fitted
    query: Query
    asked: Query
    lifted: Bool[np.ndarray, "tasks outputs 2"]
    said: Said
    draws: int = DRAWS
    reach: Said = ()
    _parts: dict[Hashable, list[Any]] = dataclasses.field(default_factory=dict, init=False)

    @functools.cached_property
    def frames(self) -> list[Frame]:
        return frames(self.fitted, self.query)

    @functools.cached_property
    def grid(self) -> Grid:
        said = [(*own, *more) for own, more in zip(self.said, self.reach or self.said, strict=True)]
        grid = grid_for(self.fitted, [self.query, self.asked], self.frames, said)
        values = self.count * grid.shape[1] * len(self.fitted.columns.outputs)
        limits.check(
            "values of one task's drawn curves (--draws times points times outputs)", values, limits.DRAWN_VALUES
        )
        return grid

    @property
    def count(self) -> int:
        return self.draws if any(self.said) else max(self.draws, SPARE_ROWS * DRAWS)

    @functools.cached_property
    def scales(self) -> Scales:
        return Scales.of(self.fitted.columns.units, self.lifted, self.grid)

    @functools.cached_property
    def drawn(self) -> Drawn:
        return drawn_under(self.fitted, self.query, self.grid, self.scales, self.said, self.draws)

    def reaching(self, questions: Said) -> Self:
        wider = dataclasses.replace(self, reach=questions)
        return self if np.array_equal(wider.grid, self.grid) else wider

    def log_evidence(self) -> Float[np.ndarray, " tasks"]:
        if any(self.said):
            return self.drawn.log_evidence
        evidence = np.zeros(len(self.grid))
        for tasks, curves in curves_on_grid(self.fitted, self.query, self.query, self.grid):
            evidence[tasks] = np.logaddexp.reduce(np.asarray(curves.log_weights, float), axis=1)
        return evidence

    def answers(self, questions: Said) -> Iterator[tuple[Int[np.ndarray, " tasks"], list[Answers]]]:
        """For some tasks at a time, to the questions that each task has. The grid must reach them."""
        return self._kept(tuple(map(tuple, questions)), self._answers(questions))

    def _kept(self, key: Hashable, parts: Iterator[Any]) -> Iterator[Any]:
        """One task's table, picture and advice all need the same parts. Those of many tasks would fill the memory."""
        if len(self.said) > 1:
            return parts
        if key not in self._parts:
            self._parts[key] = list(parts)
        return iter(self._parts[key])

    def _answers(self, questions: Said) -> Iterator[tuple[Int[np.ndarray, " tasks"], list[Answers]]]:
        x, heights = unit_grid(self.grid), self.scales.heights()
        for tasks, curves, draws in self._batches():
            scales, y, answers = self.scales.of_tasks(tasks), None, []
            for own in zip(*(questions[task] for task in tasks), strict=True):
                if is_named(own[0]):
                    answers.append(self._named(own[0], tasks, curves, draws))
                    continue
                y = in_chunks(_heights_batch, (curves, *draws, take(heights, tasks))) if y is None else y
                answers.append(answers_on(scales, x[tasks], y, own))
            yield tasks, answers

    def _named(
        self, question: Statement, tasks: np.ndarray, curves: GaussianCurves, draws: tuple[np.ndarray, np.ndarray]
    ) -> Answers:
        values, (condition,) = named_values(self.fitted, question, tasks, curves, *draws), question.conditions
        return Answers(values, (condition.low <= values) & (values <= condition.high))

    @functools.cached_property
    def at_targets(self) -> AtTargets:
        """Between the points of the grid a curve is straight in y, so it keeps a stated shape at any targets."""
        link, task, x = self.fitted.columns.units.link, self.query.target_task, self.query.target_x[:, 0]
        count, (tasks, points) = self.count, self.grid.shape
        limits.check(
            "values to keep for statements (targets times --draws)", count * len(x) * len(link.form), limits.KEPT_VALUES
        )
        after = np.searchsorted((np.arange(tasks)[:, None] + 1j * self.grid).ravel(), task + 1j * x) - task * points
        ends = np.clip(after, 1, points - 1) + np.array([[-1], [0]])
        left, right = self.grid[task, ends]
        share = ((x - left) / (right - left))[:, None]
        found = AtTargets(
            np.empty((count, len(x), len(link.form)), np.float32),
            np.empty((count, tasks)),
            np.empty((len(x), len(link.form))),
        )
        for some, curves, draws in self._batches():
            place = np.full(tasks, -1)
            place[some] = np.arange(len(some))
            rows = np.flatnonzero(place[task] >= 0)
            item, weights = place[task[rows]], np.stack([1 - share[rows], share[rows]])
            standard = np.moveaxis(in_chunks(_standard_batch, (curves, *draws))[item, :, ends[:, rows]], 2, 0)
            is_straight = (link.form == LINEAR).all()
            blend = ((standard if is_straight else link.inverse(standard)) * weights).sum(axis=1)
            found.functions[:, rows] = blend if is_straight else link(blend)
            found.sizes[:, some] = np.take_along_axis(np.asarray(curves.sizes), draws[0], axis=1).T
            found.noise_var[rows] = (np.asarray(curves.noise_var)[item, ends[:, rows]] * weights).sum(axis=0)
        return found

    def _batches(self) -> Iterator[tuple[np.ndarray, GaussianCurves, tuple[np.ndarray, np.ndarray]]]:
        """With the draws' components and normals."""
        for tasks, curves in self._kept("curves", curves_on_grid(self.fitted, self.query, self.asked, self.grid)):
            normals = noise_table(max(self.draws, DRAWS), curves.dimension)[-self.count :, : curves.dimension]
            step = max(limits.KEPT_VALUES // 16 // (len(normals) * curves.noise_var[0].size), 1)
            for start in range(0, len(tasks), step):
                some, own = take((tasks, curves), slice(start, start + step))
                yield some, own, self._draws(some, own, np.broadcast_to(normals, (len(some), *normals.shape)))

    def _draws(self, tasks: np.ndarray, curves: GaussianCurves, fresh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not any(self.said):
            return _shared_out(np.asarray(curves.log_weights, float), self.count), fresh
        # Another treatment may add a direction, which no statement has narrowed.
        drawn = self.drawn.normals[tasks]
        return self.drawn.component[tasks], np.concatenate([drawn, fresh[..., drawn.shape[2] :]], axis=2)


def _shared_out(log_weights: Float[np.ndarray, "tasks components"], count: int) -> Int[np.ndarray, "tasks draws"]:
    totals = np.cumsum(np.exp(log_weights - log_weights.max(axis=1, keepdims=True)), axis=1)
    counts = np.diff(np.round(totals / totals[:, -1:] * count).astype(int), prepend=0)
    return np.tile(np.arange(totals.shape[1], dtype=np.int32), len(totals)).repeat(counts.ravel()).reshape(-1, count)


def answers_on(
    scales: Scales,
    x: Float[np.ndarray, "tasks points"],
    y: Float[np.ndarray, "tasks draws points outputs"],
    questions: Sequence[Statement],
) -> Answers:
    """In the user's units, from curves in those of `scales`. Each task has one question."""
    values, holds = in_chunks(_measured_batch, (x, y, scales.terms([[each] for each in questions], limits.CONDITIONS)))
    offset, factor = np.transpose([scales.line(task, each.conditions[0]) for task, each in enumerate(questions)])
    return Answers(offset[:, None] + factor[:, None] * values, holds)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _standard_batch(inputs: tuple[Any, ...], is_real: Bool[Array, " items"]) -> Array:
    return each_real(GaussianCurves.at, inputs, is_real)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _heights_batch(inputs: tuple[Any, ...], is_real: Bool[Array, " items"]) -> Array:
    def one(curves: GaussianCurves, component: Array, normals: Array, heights: Heights) -> Array:
        return heights(curves.at(component, normals))

    return each_real(one, inputs, is_real)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def _measured_batch(inputs: tuple[Any, ...], is_real: Bool[Array, " items"]) -> tuple[Array, Array]:
    def one(x: Array, y: Array, terms: Terms) -> tuple[Array, Array]:
        def add(index: Int[Array, ""], found: tuple[Array, Array]) -> tuple[Array, Array]:
            values, violations = measured(x, y, take(terms, index))
            return jnp.where(index == 0, values, found[0]), found[1] & (violations == 0)

        return jax.lax.fori_loop(0, (terms.statement >= 0).sum(), add, (jnp.zeros(len(y)), jnp.ones(len(y), bool)))

    return each_real(one, inputs, is_real)
