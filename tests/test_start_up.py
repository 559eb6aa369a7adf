"""What the commands import and compile for the default model, which is most of a small run's time."""

import json
import shlex

import pytest

import informed_np as inp

COMMAND = """
import json, sys
from informed_np.cli.main import main
assert main(sys.argv[1:]) == 0
print(json.dumps(list(sys.modules)))
"""
NEVER = {"flax", "optax", "orbax", "numpyro", "transformers", "matplotlib", "scipy.stats"}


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
def test_fit_compiles_one_program_and_predict_two(runs):
    assert runs["fit"][1] == ["jit__answer"]
    assert runs["predict"][1] == ["jit_predict_batch", "jit_quantile_batch"]
