"""The line that says where a benchmark ran, and a timer."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax


def describe() -> str:
    device = jax.devices()[0]
    accelerator = [] if device.platform == "cpu" else [device.device_kind]
    return ", ".join([_processor(), f"{os.cpu_count()} cores", *accelerator, f"JAX {jax.__version__}"])


def result_name(name: str) -> str:
    """An accelerator's results have a folder of their own, such as `gpu`, so that they never replace the CPU's."""
    backend = jax.default_backend()
    return name if backend == "cpu" else f"{backend}/{name}"


def usable_cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _processor() -> str:
    """On Linux `platform` knows only the architecture."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)", cpuinfo.read_text(), re.MULTILINE) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median time of `work`, waiting for the device."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - started)
    return statistics.median(times)
