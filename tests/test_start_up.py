"""What a run of the default model imports and compiles, and its threads. These are most of a small run's time."""

import json
import shlex
from unittest import mock

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import informed_np as inp
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.fitting import fit

COMMAND = """
import json, sys
from informed_np.cli.main import main
assert main(sys.argv[1:]) == 0
print(json.dumps(list(sys.modules)))
"""
NEVER = {"flax", "optax", "orbax", "numpyro", "transformers", "matplotlib", "bs4", "scipy.stats"}


@pytest.fixture(scope="module")
def runs(python, tmp_path_factory):
    """For `fit` and then `predict`, each in a new process: its modules, and the programs that it compiled."""
    folder, found = tmp_path_factory.mktemp("start_up"), {}
    for name, table in inp.example_tables(12).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    commands = {
        "fit": "{0}/readings.csv --task=culture --x=hour --y=density --knowledge={0}/facts.csv --out={0}/model",
        "predict": "{0}/model --context={0}/today.csv --know temperature=30",
    }
    for name, flags in commands.items():
        words = shlex.split(flags.format(shlex.quote(str(folder))))
        process = python("-c", COMMAND, name, *words, JAX_COMPILATION_CACHE_DIR=str(folder / name))
        out, err = process.communicate()
        assert process.returncode == 0, err
        programs = sorted(path.name.split("-")[0] for path in (folder / name).glob("*-cache"))
        found[name] = set(json.loads(out.splitlines()[-1])), programs
    return found


@pytest.mark.slow
@pytest.mark.parametrize(("command", "unneeded"), [("fit", NEVER), ("predict", NEVER | {"scipy.optimize"})])
def test_no_library_is_imported_that_only_networks_or_pictures_need(runs, command, unneeded):
    modules, _ = runs[command]
    assert "jax" in modules and not modules & unneeded


@pytest.mark.slow
def test_fit_and_predict_each_compile_two_programs(runs):
    assert runs["fit"][1] == ["jit__answer", "jit_predict_batch"]
    assert runs["predict"][1] == ["jit_predict_batch", "jit_quantile_batch"]


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_fit_has_one_blas_thread_and_gives_the_others_back():
    def stop(*_):
        raise inp.TrainingError(blas_threads())

    with threadpool_limits(2, "blas"), mock.patch.object(fit, "fit_empirical", stop):
        with pytest.raises(inp.TrainingError, match=r"^\{1\}$"):
            inp.fit(inp.example_tables(12)["readings"], task="culture", x="hour", y="density")
        assert blas_threads() == {2}


def test_the_threads_come_back_though_the_first_caller_leaves_first():
    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert blas_threads() == {1}
        assert blas_threads() == {2}
