"""The line that says where a benchmark ran, and a timer."""

import os
import platform
import statistics
import time
from collections.abc import Callable
from typing import Any

import jax


def describe() -> str:
    device = jax.devices()[0].device_kind
    return f"{platform.machine()}, {os.cpu_count()} cores, device {device}, JAX {jax.__version__}"


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median time of `work`, waiting for the device."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - started)
    return statistics.median(times)
