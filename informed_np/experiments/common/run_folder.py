"""The folder that a run writes, and the checks that stop it from overwriting unrelated files."""

import contextlib
import dataclasses
import hashlib
import importlib.metadata
import json
import platform
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from jax.experimental import multihost_utils

from informed_np.core.system import devices
from informed_np.core.system.files import claim, locked, write_atomically, write_json
from informed_np.experiments.settings import Experiment
from informed_np.report.page import Page
from informed_np.training.defaults import changed

_MARK = "informed_np run"
_SMOKE_WARNING = " The smoke budget only checks that everything runs: do not quote these figures."
_PACKAGES = ("informed-np", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpyro", "numpy")


@dataclasses.dataclass(frozen=True)
class Results:
    """What an experiment found. `tables` become CSV files, and `headline` goes to the terminal."""

    page: Page
    tables: dict[str, pd.DataFrame]
    headline: pd.DataFrame


class RunFolder:
    """`experiment.folder`, which must be new, empty or an earlier run's. Only the lead host writes.

    Nothing is written before `begin`. From then until `close`, any other run in this folder waits.
    """

    def __init__(self, experiment: Experiment) -> None:
        self.path = experiment.folder
        self.timings: dict[str, float] = {}
        self._started = time.perf_counter()
        self._begun = False
        self._lock = contextlib.ExitStack()
        self.config: dict[str, Any] = {
            "kind": _MARK,
            "settings": json.loads(json.dumps(vars(experiment) | {"out": self.path}, default=str)),
            "details": {},
            "versions": {"python": platform.python_version()} | {p: importlib.metadata.version(p) for p in _PACKAGES},
            "device": devices.describe(),
        }

    def check(self) -> dict[str, Any]:
        """Refuse a folder that can't be used. Returns the config of an earlier run in it, if there was one."""
        return claim(self.path, "config.json", _MARK)

    def begin(self, **details: Any) -> None:
        """Call this once all arguments have been checked. `details` are JSON or dataclasses, for `config.json`."""
        self.config["details"] = json.loads(json.dumps(details, default=dataclasses.asdict))
        multihost_utils.sync_global_devices("folder checked")
        self._begun = True
        if devices.is_lead_host():
            self._lock.enter_context(locked(self.path))
            if not self.check():  # An earlier run's config stays until its results are replaced.
                write_json(self.path / "config.json", self.config)

    def close(self) -> None:
        self._lock.close()

    def checkpoints(self, model: str, depends_on: Any) -> Path | None:
        """A folder named for all that the weights depend on, so that other settings never resume from it."""
        digest = hashlib.sha256(json.dumps(depends_on, sort_keys=True, default=changed).encode()).hexdigest()
        return self.path / "checkpoints" / f"{model}-{digest[:8]}" if self._begun else None

    @contextlib.contextmanager
    def timed(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - started

    def finish(self, results: Results) -> None:
        if not devices.is_lead_host():
            return
        page = results.page
        if self.config["settings"]["budget"] == "smoke":
            page = dataclasses.replace(page, introduction=page.introduction + _SMOKE_WARNING)
        with self.timed("report"):
            files = page.render(self.config)
        files |= {f"{name}.csv": table.to_csv(index=False).encode() for name, table in results.tables.items()}
        for name, content in files.items():
            write_atomically(self.path / name, content)
        stale = set(self.check().get("files", ())) - set(files)
        for path in (*self.path.glob("*.csv"), *self.path.glob("figures/*.png")):
            if path.relative_to(self.path).as_posix() in stale:
                path.unlink()
        timings = self.timings | {"total": time.perf_counter() - self._started}
        write_json(self.path / "timings.json", {name: round(seconds, 3) for name, seconds in timings.items()})
        write_json(self.path / "config.json", self.config | {"files": sorted(files)})
