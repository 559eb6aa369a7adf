"""Process-wide set-up for the command. The library itself never changes JAX's settings."""

import contextlib
import ctypes
import platform
import sys
import warnings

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
