"""Write the record of a release's public surface, which `test_releases.py` holds all later code to.

    python tests/make_release_record.py COMMIT

Run it once, with the release installed. It refuses to replace a record.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import public_surface
import synthetic_data

import informed_np as inp
from informed_np.cli.main import main

FIXTURES = Path(__file__).resolve().parent / "fixtures"
REFERENCE = FIXTURES.parent.parent / "docs" / "api.md"
EXPERIMENTS = [
    "--models=np",
    "--models=np --seeds=2",
    "--study=wrong_knowledge --models=conjugate",
    *(f"--study={study} --models=inp" for study in ("task_count", "complexity", "correlation", "aggregators")),
    *(f"--task=gp --study={study} --models=cnp" for study in ("eq", "matern", "sawtooth", "informed")),
    "--task=weather --data-dir={data} --models=conjugate --tower={encoders}/bert",
    "--task=simulator --models=conjugate",
    "--task=birds --data-dir={data} --models=conjugate --tower={encoders}/clip",
    "--task=birds --data-dir={data} --models=conjugate --tower={encoders}/clip --seeds=2",
    *(f"--task=pretrain --data-dir={{data}} --study={study} --models=default" for study in ("mnist", "gtsrb", "co2")),
    "--task=pretrain --data-dir={data} --study=augmentation --models=prototypes_augmented",
    "--task=pretrain --data-dir={data} --study=layers --models=prototypes_augmented",
    "--task=pretrain --data-dir={data} --study=imagenet --models=imagenet --tower={data}/resnet",
]


def typed_name(argument):
    """A switch that is on by default is typed in its negative form."""
    return argument.negatives[0] if argument.field_info.default is True else argument.name


def describe_argument(argument):
    """`values` are examples that it takes: all its choices, or one of its type."""
    count, repeatable = argument.token_count()
    default = "required" if argument.required else public_surface.default_text(argument.field_info.default)
    values = list(argument.get_choices(force=True) or ["1"]) if count else []
    return {"default": default, "values": values, "repeatable": repeatable}


def experiment_columns(folder):
    (data := folder / "data").mkdir()
    for name in ("digits", "signs", "co2", "weather", "birds"):
        getattr(synthetic_data, f"write_{name}")(data, np.random.default_rng(0))
    synthetic_data.write_resnet(data / "resnet")
    columns = {}
    for number, line in enumerate(EXPERIMENTS):
        flags, out = line.format(data=data, encoders=public_surface.ENCODERS).split(), folder / str(number)
        assert main(["experiment", *flags, "--budget=smoke", "--steps=2", f"--out={out}"]) == 0, line
        columns[public_surface.experiment_kind(flags)] = public_surface.headers(out)
    return columns


def promised(name):
    """Without the members that the reference does not name. Those that were released stay in the older records."""
    item, listed = public_surface.describe(name), set(re.findall(r"\.(\w+)", REFERENCE.read_text("utf-8")))
    if "methods" in item:
        item["attributes"] = [member for member in item["attributes"] if member in listed]
        item["methods"] = {member: text for member, text in item["methods"].items() if member in listed}
    return item


def record(commit):
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        return {
            "version": inp.__version__,
            "commit": commit,
            "names": {name: promised(name) for name in public_surface.names()},
            "commands": {
                command: {typed_name(each): describe_argument(each) for each in public_surface.arguments(command)}
                for command in public_surface.commands()
            },
            "command_columns": public_surface.command_columns(Path(first), FIXTURES / "format_1/conjugate"),
            "experiment_columns": experiment_columns(Path(second)),
        }


if __name__ == "__main__":
    path = FIXTURES / "releases" / f"{inp.__version__}.json"
    if path.exists():
        sys.exit(f"{path} exists, and a release's record never changes.")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(record(sys.argv[1]), indent=1) + "\n", encoding="utf-8")
