"""Process-wide set-up for the command. The library itself never changes JAX's settings."""

import os
import warnings

import jax

from informed_np.core.system.files import cache_folder


def use_compilation_cache() -> None:
    """Keep compiled programs between runs, in the user's cache folder unless JAX has been told of another."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        folder = cache_folder() / "compiled"
        if not os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK):
            return
        jax.config.update("jax_compilation_cache_dir", str(folder))
    # An entry that another process is still writing only costs a compilation.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def prefer_quick_compilation() -> None:
    """Compile in half the time, and run about three times slower."""
    jax.config.update("jax_disable_most_optimizations", True)


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """Join a run that spans several hosts. `coordinator` is host 0's address and port, or `auto`.

    With `auto`, JAX reads all three from the cluster: Slurm, Open MPI or a TPU pod.
    """
    if coordinator == "auto":
        jax.distributed.initialize()
    else:
        jax.distributed.initialize(
            coordinator, hosts, host, coordinator_bind_address=coordinator, cluster_detection_method="deactivate"
        )
