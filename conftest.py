"""The set-up that the tests and the docstrings' examples share."""

import gc
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import quick_compilation
import shape_checks
from hypothesis import settings

ROOT = Path(__file__).parent
FIXTURES = ROOT / "tests" / "fixtures"
ENCODERS = FIXTURES / "encoders"
_LIBRARIES = ("flax.nnx", "matplotlib.figure", "numpyro", "optax", "orbax.checkpoint", "pandas", "scipy.stats")

# Scripts are not imported in search of examples.
collect_ignore_glob = ["tests/fixtures/*", "tests/make_*.py"]

# These are set before JAX is imported, and pass on to every process that a test starts.
quick_compilation.share_a_cache()
os.environ.update(quick_compilation.environment())
os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or the first worker takes most of a GPU's memory.
os.environ["HF_HUB_OFFLINE"] = "1"  # No test may reach the network.

pytest.register_assert_rewrite("runs")
shape_checks.install("informed_np")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# Imports and tracing make many long-lived objects, which the garbage collector would sweep again and again.
gc.set_threshold(200_000)


def pytest_collectstart():
    """A library that is first imported under jaxtyping's hook has its bytecode compiled anew."""
    for library in _LIBRARIES:
        importlib.import_module(library)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    long = {item.path for item in items if item.get_closest_marker("slow")} | {ROOT / "tests/test_predictors.py"}
    items.sort(key=lambda item: item.path not in long)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _not_the_users_cache(tmp_path_factory):
    os.environ["INFORMED_NP_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _no_data_from_elsewhere(monkeypatch):
    """A test that downloads points the sources at its own server."""
    from informed_np.experiments.common.downloads import SOURCES

    for name, files in SOURCES.items():
        monkeypatch.setitem(
            SOURCES, name, {file: each._replace(address=f"https:///{file}") for file, each in files.items()}
        )


@pytest.fixture(scope="session")
def _hub_with_tiny_encoders(tmp_path_factory):
    """A Hugging Face cache in which the default encoders' names lead to tiny ones of random weights."""
    from informed_np.core.choices import DEFAULT_IMAGE_ENCODER, DEFAULT_TEXT_ENCODER

    hub, commit = tmp_path_factory.mktemp("hub"), "0" * 40
    for name, stand_in in {DEFAULT_IMAGE_ENCODER: "clip", DEFAULT_TEXT_ENCODER: "bert"}.items():
        repository = hub / f"models--{name.replace('/', '--')}"
        shutil.copytree(ENCODERS / stand_in, repository / "snapshots" / commit)
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(commit)
    return hub


@pytest.fixture
def tiny_default_encoders(monkeypatch, _hub_with_tiny_encoders):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(_hub_with_tiny_encoders))


@pytest.fixture(autouse=True)
def _examples_write_and_download_nothing(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("tiny_default_encoders")
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))


@pytest.fixture
def unrounded():
    """For holding an ordinary layer to an exact answer: accelerators round the inputs of its products."""
    import jax

    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture
def optimised():
    """For a test whose programs take longer to run than to compile."""
    import jax

    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


@pytest.fixture(scope="session")
def python():
    """Start a fresh Python on the CPU."""

    def start(*arguments, **environment):
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | {"JAX_PLATFORMS": "cpu"} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture(scope="session")
def growth_model():
    import informed_np as inp

    return inp.load(FIXTURES / "format_1/conjugate")


@pytest.fixture(scope="session")
def default_model():
    """Of the same cultures as `growth_model`, which is a network."""
    import informed_np as inp

    tables = inp.example_tables()
    return inp.fit(tables["readings"], task="culture", x="hour", y="density", knowledge=tables["facts"], log_y=True)
