"""Process-wide set-up for the command. The library itself never changes JAX's settings."""

import contextlib
import ctypes
import os
import platform
import sys
import warnings
from collections.abc import Mapping

import jax

from informed_np.core.errors import InputError
from informed_np.core.system.files import cache_folder, check_writable

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # Options of glibc's mallopt.


def use_compilation_cache() -> None:
    """Keep compiled programs between runs, in the user's cache folder unless JAX has been told of another."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        with contextlib.suppress(InputError):
            check_writable(cache_folder() / "compiled" / "entry")
            jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
    # An entry that another process is still writing only costs a compilation.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def prefer_quick_compilation() -> None:
    """Compile in half the time, and run about three times slower."""
    jax.config.update("jax_disable_most_optimizations", True)


def prefer_quick_answers() -> None:
    """For a server, where a thread that answers runs beside one that compiles."""
    sys.setswitchinterval(0.0002)  # NumPy lets go of the interpreter all the time, and waits so long to get it back.
    if platform.libc_ver()[0] == "glibc":  # Or it fetches each large array from the kernel anew, page by page.
        for option in (_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**25 if option == _MMAP_THRESHOLD else 2**27)


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """Join a run that spans several hosts. `coordinator` is host 0's address and port, or `auto`.

    With `auto`, JAX reads all three from the cluster: Slurm, Open MPI or a TPU pod. Host 0 listens on all its
    addresses, since behind NAT the one that the others use is not its own.
    """
    if coordinator == "auto":
        jax.distributed.initialize(local_device_ids=[] if takes_every_gpu(os.environ) else None)
    else:
        jax.distributed.initialize(coordinator, hosts, host, cluster_detection_method="deactivate")


def takes_every_gpu(environment: Mapping[str, str]) -> bool:
    """Whether a process of a cluster has its GPUs to itself. JAX would give it only the one of its rank on the node."""
    if "JAX_LOCAL_DEVICE_IDS" in environment:
        return False
    if "," not in environment.get("CUDA_VISIBLE_DEVICES", ","):
        return True
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in environment:
        return environment["OMPI_COMM_WORLD_LOCAL_SIZE"] == "1"
    return environment.get("SLURM_NTASKS", "") == environment.get("SLURM_STEP_NUM_NODES")
