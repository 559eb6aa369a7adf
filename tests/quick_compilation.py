"""JAX's settings for many small programs that each run briefly, so that most of the time goes into compiling them."""

import atexit
import importlib.metadata
import os
import shutil
import tempfile

# JAX's writes to its cache are not atomic. A process that meets half an entry warns, and compiles the program itself.
_HALF_WRITTEN = "ignore:Error reading persistent compilation cache entry"
_MALLOC = (f"trim_threshold={2**30}", f"mmap_threshold={2**25}", "hugetlb=1")


def environment():
    """Settings that the caller's environment already has take precedence."""
    flags = ["--xla_cpu_parallel_codegen_split_count=1", "--xla_gpu_autotune_level=0"]
    # The older code generator takes a third of the time. Later releases lack it, and XLA aborts on an unknown flag.
    if importlib.metadata.version("jaxlib").startswith("0.10."):
        flags.append("--xla_cpu_use_fusion_emitters=false")
    settings = {
        "XLA_FLAGS": " ".join(flags),
        "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        # Idle threads spin, on the core that another process needs.
        "OPENBLAS_NUM_THREADS": "1",
        "PJRT_NPROC": "1",
        # glibc keeps the memory that is freed, and does not fetch it from the kernel again page by page.
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{each}" for each in _MALLOC),
        "PYTHONWARNINGS": _HALF_WRITTEN,
    }
    return {name: os.environ.get(name, value) for name, value in settings.items()}


def share_a_cache():
    """One compilation cache for this process and all that it starts, which is deleted when it ends."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="compiled-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
