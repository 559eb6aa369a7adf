"""A fit that can be watched and cancelled. It has its own process, since compiled code can't be interrupted."""

import json
import os
import subprocess
import sys
import threading
from typing import Any

import jax

import informed_np as inp
from informed_np.explore.forms import Training
from informed_np.explore.messages import Message, caught, listed
from informed_np.explore.workspace import Workspace

_CACHE_SETTINGS = ("jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs")


class Fit:
    """`state` has the `stage`, `done` and `total`, and at the end `messages` and any `model` and `verdict`."""

    def __init__(self, workspace: Workspace, training: Training) -> None:
        self.state: dict[str, Any] = {"stage": "Reading the files", "done": 0, "total": 0}
        self._workspace, self._reading = workspace, workspace.arguments(training)
        self._folder, self._is_cancelled = workspace.new_folder() / "model", False
        self._name = workspace.file(next(file.id for file in training.files if file.role == "readings")).name
        cache = {name.upper(): str(value) for name in _CACHE_SETTINGS if (value := jax.config.values[name]) is not None}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "informed_np.explore.fit_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | cache | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},  # The server shares any GPU.
            start_new_session=True,  # Ctrl-C is for the server, which ends this process.
        )
        arguments = self._reading | training.scale.given() | {"group": training.group, "tower": workspace.tower}
        threading.Thread(target=self._watch, args=[arguments], daemon=True).start()

    def cancel(self) -> None:
        self._is_cancelled = True
        self._process.kill()

    def _watch(self, arguments: dict[str, Any]) -> None:
        ending: dict[str, Any] = {"messages": listed([Message("error", "The fit failed. The terminal may say why.")])}
        try:
            ending = self._ending(arguments) or ending
        finally:
            self.state = {"messages": []} if self._is_cancelled else ending

    def _ending(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        ending = None
        with self._process as process:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([arguments, str(self._folder)]))
            process.stdin.close()
            for report in map(json.loads, process.stdout):
                ending, self.state = (report, self.state) if "messages" in report else (None, report)
        if ending is None or not self._folder.exists():
            return ending
        with caught():  # The fit has given the same warnings.
            opened = self._workspace.open(self._folder, self._name, None, inp.read(**self._reading))
            return ending | {"model": opened.id, "verdict": opened.model.verdict}
        return None
