"""Slow measurements, kept in the user's cache folder until what they depend on changes."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import informed_np
from informed_np.core.system.files import cache_folder, write_json


def kept(label: str, sources: Iterable[Path], measure: Callable[[], dict]) -> dict:
    """What `measure` gave when the `sources` were last as they are now. `label` is a path within the cache folder."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    path = cache_folder() / f"{label}-{digest.hexdigest()[:16]}.json"
    if not path.exists():
        write_json(path, measure())
    return json.loads(path.read_bytes())


def library_files() -> list[Path]:
    return sorted(Path(informed_np.__file__).parent.rglob("*.py"))
