"""What frozen encoders have computed, kept on disk by a hash of the encoder and the content."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

import numpy as np
from jaxtyping import Float

from informed_np.core.errors import warn
from informed_np.core.system.files import cache_folder
from informed_np.core.system.progress import progress_bar

Vector = Float[np.ndarray, " width"]


class EmbeddingCache:
    """Each batch is a transaction, so an interrupt loses at most one. A cache that fails only costs time."""

    def __init__(self, encoder: str) -> None:
        self._encoder, self._path, self._warned = encoder, cache_folder() / "embeddings.sqlite", False

    def vectors(
        self,
        contents: Sequence[str],
        compute: Callable[[list[str]], Float[np.ndarray, "rows width"]],
        batch: int,
        progress: str | None,
        unkept: Container[str] = (),
    ) -> Float[np.ndarray, "contents width"]:
        """What is new is computed in batches of like length, and kept unless it is in `unkept` by then."""
        distinct = list(dict.fromkeys(contents))
        found = self._fetch(distinct)
        new = sorted((content for content in distinct if content not in found), key=len)
        with progress_bar(progress if new else None, len(new)) as report:
            for start in range(0, len(new), batch):
                chunk = new[start : start + batch]
                found |= dict(zip(chunk, compute(chunk), strict=False))  # Any further rows are padding.
                self._store({content: found[content] for content in chunk if content not in unkept})
                report(start + len(chunk), "")
        return np.stack([found[content] for content in contents])

    def _fetch(self, contents: list[str]) -> dict[str, Vector]:
        found = {}
        with self._connection() as database:
            for content in contents:
                if row := database.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(content)]).fetchone():
                    found[content] = np.frombuffer(row[0], "<f4")
        return found

    def _store(self, vectors: Mapping[str, Vector]) -> None:
        rows = [(self._key(content), vector.astype("<f4").tobytes()) for content, vector in vectors.items()]
        with self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _key(self, content: str) -> bytes:
        return hashlib.sha256(f"{self._encoder}\0{content}".encode()).digest()

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        table = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
        with contextlib.ExitStack() as stack:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                database = stack.enter_context(contextlib.closing(sqlite3.connect(self._path, timeout=60)))
                database.execute(table)
            except (OSError, sqlite3.Error) as error:
                self._give_up(error)
                database = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
                database.execute(table)
            try:
                with database:
                    yield database
            except sqlite3.Error as error:
                self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        if not self._warned:
            warn(
                f"Embeddings can't be kept in {self._path} ({error}). Delete it, or set INFORMED_NP_CACHE to a folder."
            )
        self._warned = True
