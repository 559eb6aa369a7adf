"""A user's simulator as a source of tasks: a Python function `f(x, rng)`, or a NumPyro model `model(x, y=None)`."""

import abc
import importlib.util
import inspect
import numbers
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, some

X = Float[np.ndarray, " points"]
SimulatorSource: TypeAlias = Callable[..., Any] | str | os.PathLike[str]
BATCH = 512


class Draws(NamedTuple):
    """Readings, and each scalar site's value. A function's sites are the entries of its dict."""

    y: Float[np.ndarray, "draws points"]
    sites: dict[str, np.ndarray]

    @classmethod
    def joined(cls, parts: "list[Draws]") -> "Draws":
        sites = {name: np.concatenate([part.sites[name] for part in parts]) for name in parts[0].sites}
        return cls(np.concatenate([part.y for part in parts]), sites)


class Simulator(abc.ABC):
    """Each draw is new. `drawn` counts them, so that a message can say which one failed."""

    def __init__(self, function: Callable[..., Any], seed: int) -> None:
        self.function, self.seed, self.drawn = function, seed, 0

    def draw(self, x: X, count: int) -> Draws:
        """`x` rises, and the readings of one draw are of one curve."""
        draws = self._draw(x, count)
        bad = ~(np.abs(draws.y) < limits.MAGNITUDE)
        if bad.any():
            draw, point = np.argwhere(bad)[0]
            raise self.failure(f"gave y = {draws.y[draw, point]} at x = {x[point]:.6g}", draw, draws)
        for name, values in draws.sites.items():
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                draw = np.argmin(np.isfinite(values))
                raise self.failure(f"gave {name!r} the value {values[draw]}", draw, draws)
        self.drawn += count
        return draws

    def failure(self, what: str, draw: Any = 0, draws: Draws | None = None) -> InputError:
        values = [] if draws is None else [(name, own[draw]) for name, own in list(draws.sites.items())[:8]]
        where = ", ".join(
            f"{name} = {value:.4g}" if isinstance(value, numbers.Real) else f"{name} = {value}"
            for name, value in values
        )
        return InputError(
            f"In draw {self.drawn + draw + 1:,}{where and f' ({where})'}, the simulator {what.rstrip('.')}."
        )

    def _raised(self, error: Exception, draw: int = 0) -> InputError:
        lines = [line for line in str(error).splitlines() if line.strip()] or [""]
        return self.failure(f"raised {type(error).__name__}: {lines[0]:.300}".rstrip(": "), draw)

    @abc.abstractmethod
    def _draw(self, x: X, count: int) -> Draws: ...


class Function(Simulator):
    _names: list[str] | None = None

    def _draw(self, x: X, count: int) -> Draws:
        rng, y, facts = np.random.default_rng([self.seed, self.drawn]), np.empty((count, len(x))), list[Mapping]()
        for draw in range(count):
            try:
                result = self.function(x.copy(), rng)
            except Exception as error:
                raise self._raised(error, draw) from error
            has_facts = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)
            values, own = result if has_facts else (result, {})
            y[draw] = self._checked(values, len(x), draw)
            facts.append({str(name): value for name, value in own.items() if np.ndim(value) == 0})
            names = self._names = list(facts[0]) if self._names is None else self._names
            if facts[-1].keys() != set(names) or None in facts[-1].values():
                found = [name for name, value in facts[-1].items() if value is not None]
                raise self.failure(f"gave values for {some(found) or 'nothing'}, and must for {some(names)}", draw)
        return Draws(y, {name: np.array([np.asarray(own[name]).item() for own in facts]) for name in facts[0]})

    def _checked(self, values: Any, points: int, draw: int) -> np.ndarray:
        try:
            y = np.asarray(values, float)
        except (TypeError, ValueError):
            y = None
        if y is None or values is None or y.shape not in ((points,), (points, 1)):
            found = f"a {type(values).__name__}" if y is None or values is None else f"y of shape {list(y.shape)}"
            raise self.failure(f"returned {found}. It must return y of x's shape, [{points}], or y and a dict", draw)
        return y.ravel()


class NumPyroModel(Simulator):
    def __init__(self, function: Callable[..., Any], seed: int) -> None:
        super().__init__(function, seed)
        self._programs: dict[bytes, Callable] = {}

    def _draw(self, x: X, count: int) -> Draws:
        """With x as a constant, so that the model may hand it to NumPy."""
        program = self._programs.setdefault(x.tobytes(), jax.jit(jax.vmap(lambda number: self._one(x, number))))
        parts = []
        for start in range(0, count, BATCH):
            numbers = self.drawn + start + np.arange(BATCH)
            try:
                y, sites = jax.device_get(program(numbers))
            except InputError:
                raise
            except Exception as error:
                raise self._raised(error, start + _first_failing(program, numbers, error)) from error
            parts.append(Draws(y.astype(float), {name[3:]: values for name, values in sites.items()}))
        y, sites = Draws.joined(parts)
        return Draws(y[:count], {name: values[:count] for name, values in sites.items()})

    def _one(self, x: X, number: jax.Array) -> tuple[jax.Array, dict[str, jax.Array]]:
        from numpyro import handlers  # Slow to import.

        seeded = handlers.seed(self.function, jax.random.fold_in(jax.random.key(self.seed), number))
        trace = handlers.trace(seeded).get_trace(jnp.asarray(x))
        sites = {name: site for name, site in trace.items() if site["type"] in ("sample", "deterministic")}
        if "y" not in sites:
            advice = f"Its sites are: {some(sites, 12)}" if sites else "A plain function is written f(x, rng)"
            raise self.failure(f"has no site 'y', for its readings. {advice}")
        if observed := [name for name, site in sites.items() if site.get("is_observed")]:
            raise self.failure(f"observes {some(observed)} though it was given no y, so that can't be simulated")
        site = sites.pop("y")
        y = jnp.asarray(site["value"], float)
        if y.shape != x.shape:
            raise self.failure(f"gave the site 'y' the shape {list(y.shape)}. It must have x's, {list(x.shape)}")
        if site["type"] == "sample" and site["fn"].is_discrete:  # A whole number can't be NaN, though its rate is.
            y = jnp.where(_has_mean(site["fn"]), y, jnp.nan)
        scalars = [(name, site["value"]) for name, site in sites.items() if jnp.shape(site["value"]) in ((), (1,))]
        # Numbered, since a compiled function sorts a dict.
        return y, {
            f"{index:03}{name}": jnp.asarray(value, float).reshape(())
            for index, (name, value) in enumerate(scalars[:999])
        }


def _has_mean(distribution: Any) -> Any:
    try:
        return jnp.isfinite(distribution.mean) & (distribution.mean >= 0)
    except NotImplementedError:
        return True


def _first_failing(program: Callable, numbers: np.ndarray, error: Exception) -> int:
    """By bisection, if the program failed as it ran, as a solver may. One that can't be traced fails on any draw."""
    low, high = 0, len(numbers) if isinstance(error, RuntimeError | ValueError) else 1
    while high - low > 1:
        middle = (low + high) // 2
        try:
            jax.block_until_ready(program(np.minimum(numbers, numbers[middle - 1])))
            low = middle
        except Exception:
            high = middle
    return low


def simulator_of(source: SimulatorSource, seed: int) -> Simulator:
    """A function whose second argument has no default, or is named `rng`, is a plain one."""
    function = _loaded(os.fspath(source)) if isinstance(source, str | os.PathLike) else source
    try:
        signature = inspect.signature(function)
        second = [*signature.parameters.values(), None, None][1]
        is_plain = (
            second is not None and second.name != "y" and (second.name == "rng" or second.default is second.empty)
        )
        signature.bind(*[None] * (2 if is_plain else 1))
    except (TypeError, ValueError) as error:
        raise InputError("A simulator is a function f(x, rng), or a NumPyro model model(x, y=None).") from error
    return (Function if is_plain else NumPyroModel)(function, seed)


def _loaded(source: str) -> Any:
    """FILE.py:NAME, which runs that file. NAME is `model` by default."""
    file, name = source.rsplit(":", 1) if not source.endswith(".py") and ":" in source else (source, "model")
    spec = importlib.util.spec_from_file_location(f"simulator_{Path(file).stem}", file)
    if spec is None or spec.loader is None or not Path(file).is_file():
        raise InputError(f"There is no Python file {file}. Name a simulator as FILE.py:FUNCTION.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(Path(file).resolve().parent))  # As for a script, so that it can import its neighbours.
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file} raised {type(error).__name__} as it was run: {error}") from error
    finally:
        sys.path.pop(0)
    check_choice("function", name, [key for key, value in vars(module).items() if callable(value)], where=file)
    return getattr(module, name)
