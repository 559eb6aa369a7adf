"""Writes that leave either the old content or the new, whatever interrupts them."""

import contextlib
import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

import platformdirs

from informed_np.core.errors import InputError

_DRAFT = r"\.[0-9a-f]{32}\.tmp"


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


def claim(folder: Path, record: str, kind: str, leftovers: str = _DRAFT) -> dict[str, Any]:
    """Refuse a folder that is someone else's. Returns the JSON file `record` if it says that the folder is a `kind`.

    A folder is free if it is new, or holds only files whose names match `leftovers`: those of an interrupted write.
    """
    if not folder.exists():
        check_writable(folder / record)
        return {}
    if folder.is_dir() and all(re.fullmatch(f"{_DRAFT}|{leftovers}", path.name) for path in folder.iterdir()):
        return {}
    with contextlib.suppress(OSError, ValueError):
        content = json.loads((folder / record).read_bytes())
        if isinstance(content, dict) and content.get("kind") == kind:
            return content
    what = f"holds files that are no {kind}" if folder.is_dir() else "is a file"
    raise InputError(f"{folder} {what}. Give --out a new or empty folder.")


def check_writable(path: Path) -> None:
    """Fail now, and not after the work, if the file can't be written."""
    parent = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{path} can't be written: {parent} is {'read-only' if parent.is_dir() else 'a file'}.")
