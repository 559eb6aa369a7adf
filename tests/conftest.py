import os
import subprocess
import sys
from pathlib import Path

import jax
import pytest
from hypothesis import settings

import informed_np as inp

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
ENCODERS = FIXTURES / "encoders"

os.environ["HF_HUB_OFFLINE"] = "1"  # No test may reach the network.

# The tests are many small programs, so nearly all of their time is compilation.
jax.config.update("jax_disable_most_optimizations", True)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """One cache for this process and its children, and not the user's."""
    os.environ["INFORMED_NP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    folder = os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@pytest.fixture
def unrounded():
    """For holding an ordinary layer to an exact answer: accelerators round the inputs of its products."""
    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture(scope="session")
def python():
    """Start a fresh Python on the CPU."""

    def start(*arguments, **environment):
        quick = {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1", "JAX_PLATFORMS": "cpu"}
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | quick | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture(scope="session")
def growth_model():
    return inp.load(FIXTURES / "format_1/conjugate")
