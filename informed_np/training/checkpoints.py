"""Training state on disk. The only module that uses Orbax."""

import contextlib
import logging
from pathlib import Path
from typing import Any, TypeVar

import jax
from jax.experimental import multihost_utils

from informed_np.core.errors import InputError
from informed_np.core.system import devices
from informed_np.core.system.files import check_writable, locked

FORMAT_VERSION = 1
State = TypeVar("State")


class Checkpoints:
    """Keeps the latest state of one training run. A save is atomic, and every host must call it.

    `identity` is JSON that describes the run. A checkpoint of another run is refused. Until `close`, any other
    process that opens the folder waits.
    """

    def __init__(self, directory: Path, identity: dict[str, Any]) -> None:
        from orbax.checkpoint import v1 as ocp  # Slow to import, and most callers never save.

        logging.getLogger("absl").setLevel(logging.ERROR)
        self.directory, self._identity = directory, identity
        with contextlib.ExitStack() as stack:
            if devices.is_lead_host():
                check_writable(directory / "checkpoint")
                stack.enter_context(locked(directory))
            multihost_utils.sync_global_devices("checkpoints locked")
            self._store = ocp.training.Checkpointer(
                directory.resolve(),
                preservation_policy=ocp.training.preservation_policies.LatestN(1),
                cleanup_tmp_directories=True,
            )
            stack.callback(self._store.close)
            self.close = stack.pop_all().close

    @property
    def step(self) -> int | None:
        """The step of the latest checkpoint, if there is one."""
        return None if self._store.latest is None else self._store.latest.step

    def save(self, step: int, state: Any, history: list[dict[str, Any]]) -> None:
        notes = {"format_version": FORMAT_VERSION, "identity": self._identity, "history": history}
        self._store.save_checkpointables(step, {"state": _named(state)}, custom_metadata=notes, force=True)

    def restore(self, like: State) -> tuple[State, list[dict[str, Any]]]:
        """The latest state, placed on the devices of `like`, and the history up to it."""
        try:
            notes: Any = self._store.checkpointables_metadata().custom_metadata
            self._check(notes)
            named = self._store.load_checkpointables(None, {"state": _named(like)})["state"]
        except InputError:
            raise
        except Exception as error:  # Orbax and its storage layer raise many types for a damaged folder.
            raise InputError(f"The checkpoint in {self.directory} is damaged. Delete it to train afresh.") from error
        return jax.tree.unflatten(jax.tree.structure(like), [named[name] for name in _named(like)]), notes["history"]

    def _check(self, notes: dict[str, Any]) -> None:
        if notes["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The checkpoint in {self.directory} has format {notes['format_version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade informed_np."
            )
        saved, own = notes["identity"], self._identity
        changed = [name for name in own | saved if saved.get(name) != own.get(name)]
        if changed:
            raise InputError(
                f"The checkpoint in {self.directory} is of a run that differs in: {', '.join(changed)}. "
                "Use another folder, or delete it to train afresh."
            )


def _named(state: Any) -> dict[str, jax.Array]:
    """Leaves by path, so that the format does not depend on the classes that hold them."""
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="-"): leaf for path, leaf in leaves}
