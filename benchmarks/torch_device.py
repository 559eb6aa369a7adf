"""PyTorch runs where JAX does, so that a ratio compares the programs and not the processors."""

import time

import jax
import torch

DEVICE = torch.device("cuda" if jax.default_backend() == "gpu" else "cpu")

if DEVICE.type == "cuda":
    torch.set_float32_matmul_precision("high")  # As JAX has it there.


def describe() -> str:
    return f"PyTorch {torch.__version__} on {DEVICE} with {torch.get_num_threads()} threads"


def clock() -> float:
    """Seconds, once the device has done all that it was asked to."""
    torch.get_device_module(DEVICE).synchronize()
    return time.perf_counter()
