"""One BLAS thread for the host's many small matrix operations.

More threads wait for each other by spinning. If another process has one of their cores, a fit takes many times as long.
"""

import contextlib
import threading
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limits: list[threadpool_limits] = []


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's. Whichever caller leaves last restores what the first one found."""
    with _lock:
        _limits.append(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
