"""Writes that leave either the old content or the new, whatever interrupts them and whoever else writes."""

import contextlib
import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from informed_np.core.errors import InputError, warn

_LOCK = ".lock"
_SCRATCH = r"\.\w+\.tmp|\.lock"


def cache_folder() -> Path:
    """Where compiled programs, embeddings and downloaded data are kept. Deleting it loses only time."""
    return Path(os.environ.get("INFORMED_NP_CACHE") or platformdirs.user_cache_path("informed_np"))


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer of a folder, waiting for any other. A process that dies lets go of its lock."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK, mode=0o666)  # The file stays, and the next writer may be another user.
    try:
        acquired = lock.acquire(timeout=2, poll_interval=0.005)
    except filelock.Timeout:
        warn(f"Another process is writing to {folder}. Waiting for it to finish.")
        acquired = lock.acquire()
    with acquired:
        yield


def claim(folder: Path, record: str, kind: str, leftovers: str = _SCRATCH) -> dict[str, Any]:
    """Refuse a folder that is someone else's or can't be written.

    A folder is free if it is new, or holds only files whose names match `leftovers`: those of an interrupted write.

    Returns:
        The content of the JSON file `record` if it says that the folder is a `kind`, and nothing for a free folder.
    """
    if os.path.isfile(folder):  # noqa: PTH113
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    check_writable(folder / record)
    check_writable(folder / _LOCK)
    if not folder.exists() or all(re.fullmatch(f"{_SCRATCH}|{leftovers}", path.name) for path in folder.iterdir()):
        return {}
    with contextlib.suppress(OSError, ValueError):
        content = json.loads((folder / record).read_bytes())
        if isinstance(content, dict) and content.get("kind") == kind:
            return content
    raise InputError(f"{folder} holds files that are no {kind}. Give --out a new or empty folder.")


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if the file can't be written. Permissions alone don't tell, so this tries."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise InputError(f"{path} is a folder. Give a file's name.")
    parent = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    new_names = [name for name in path.absolute().relative_to(parent).parts if name != ".."]
    try:
        with tempfile.TemporaryDirectory(".tmp", ".", parent) as scratch:
            Path(scratch, *new_names).mkdir(parents=True)
    except OSError as error:
        cause = f"{parent} is a file" if parent.is_file() else f"{error.strerror} in {parent}"
        raise InputError(f"{path} can't be written: {cause}.") from error
