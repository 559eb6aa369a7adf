"""The folder that a run writes, and the guard that keeps it out of anyone else's."""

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
from informed_np.core.system.files import claim, write_atomically, write_json
from informed_np.experiments.settings import Experiment
from informed_np.report.page import Page
from informed_np.training.defaults import changed

_MARK = "informed_np run"
_PACKAGES = ("informed-np", "jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpyro", "numpy")


@dataclasses.dataclass(frozen=True)
class Results:
    """What an experiment found. `tables` become CSV files, and `headline` goes to the terminal."""

    page: Page
    tables: dict[str, pd.DataFrame]
    headline: pd.DataFrame


class RunFolder:
    """Claims `experiment.folder` if it is new, empty or an earlier run's. Only the lead host writes."""

    def __init__(self, experiment: Experiment) -> None:
        self.path, self.timings = experiment.folder, dict[str, float]()
        self._started = time.perf_counter()
        self._earlier = claim(self.path, "config.json", _MARK)
        self.config: dict[str, Any] = {
            "kind": _MARK,
            "settings": json.loads(json.dumps(vars(experiment) | {"out": self.path}, default=str)),
            "details": {},
            "versions": {"python": platform.python_version()} | {p: importlib.metadata.version(p) for p in _PACKAGES},
            "device": devices.describe(),
        }

    def begin(self, details: dict[str, Any]) -> None:
        """Call this once all input has been checked: it is the first write."""
        self.config["details"] = details
        multihost_utils.sync_global_devices("folder checked")
        # An earlier run's config stays until its results are replaced.
        if not self._earlier and devices.is_lead_host():
            write_json(self.path / "config.json", self.config)

    def checkpoints(self, model: str, depends_on: Any) -> Path:
        """A folder named for all that the weights depend on, so that other settings never resume from it."""
        digest = hashlib.sha256(json.dumps(depends_on, sort_keys=True, default=changed).encode()).hexdigest()
        return self.path / "checkpoints" / f"{model}-{digest[:8]}"

    @contextlib.contextmanager
    def timed(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - started

    def finish(self, results: Results) -> None:
        if not devices.is_lead_host():
            return
        with self.timed("report"):
            files = results.page.render(self.config)
        files |= {f"{name}.csv": table.to_csv(index=False).encode() for name, table in results.tables.items()}
        for name, content in files.items():
            write_atomically(self.path / name, content)
        stale = set(self._earlier.get("files", ())) - set(files)
        for path in (*self.path.glob("*.csv"), *self.path.glob("figures/*.png")):
            if path.relative_to(self.path).as_posix() in stale:
                path.unlink()
        timings = self.timings | {"total": time.perf_counter() - self._started}
        write_json(self.path / "timings.json", {name: round(seconds, 3) for name, seconds in timings.items()})
        write_json(self.path / "config.json", self.config | {"files": sorted(files)})
