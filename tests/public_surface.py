"""What a user can rely on, read from the installed package: names, signatures, flags and output columns."""

import contextlib
import csv
import inspect
import io
import types
import typing
from pathlib import Path

import pandas as pd
from PIL import Image

import informed_np as inp
from informed_np.cli.main import app, main

ENCODERS = Path(__file__).parent / "fixtures" / "encoders"
# Users get these from a call, and never construct them.
RESULTS = ("Model", "Prediction", "Tables")
RETURNED = ("sinusoids()", "sinusoids().train", "load_tower()", "prototypes.from_graphs()", "uncertainty()")
_OPERATORS = ("__call__", "__getitem__", "__len__")


def resolve(name):
    """The object of a dotted name. A call, such as `sinusoids()`, or a field stands for its annotated type."""
    target = inp
    for part in name.split("."):
        if part.endswith("()"):
            target = typing.get_type_hints(getattr(target, part[:-2]))["return"]
        elif inspect.isclass(target) and part in fields(target):
            target = typing.get_type_hints(target)[part]
        else:
            target = getattr(target, part)
    return target


def _classes_in_package(cls):
    return [base for base in cls.__mro__ if base.__module__.startswith("informed_np.")]


def fields(cls):
    return [name for base in reversed(_classes_in_package(cls)) for name in inspect.get_annotations(base)]


def members(cls):
    defined = {name for base in _classes_in_package(cls) for name in vars(base)} | set(fields(cls))
    return sorted(name for name in defined if not name.startswith("_") or name in _OPERATORS)


def is_method(cls, name):
    member = inspect.getattr_static(cls, name, None)
    return name not in fields(cls) and not hasattr(member, "__set__") and callable(getattr(cls, name, None))


def method(cls, name):
    """As an instance has it, so without `self`."""
    if isinstance(inspect.getattr_static(cls, name), classmethod | staticmethod):
        return getattr(cls, name)
    return types.MethodType(getattr(cls, name), cls)


def signature(target):
    has_init = inspect.isclass(target) and not issubclass(target, tuple)
    return inspect.signature(method(target, "__init__") if has_init else target)


def default_text(value):
    """A plain value as Python writes it, and `...` for any other."""
    return repr(value) if isinstance(value, int | float | str | tuple | None) else "..."


class _Unquoted(str):
    __repr__ = str.__str__


def signature_text(target):
    """Without annotations, such as `(x, y=None, *, seed=0)`."""
    parameters = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else _Unquoted(default_text(p.default)))
        for p in signature(target).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def describe(name):
    target = resolve(name)
    if not inspect.isclass(target):
        return {"signature": signature_text(target)} if callable(target) else {}
    constructed = name in inp.__all__ and name not in RESULTS and not issubclass(target, Exception)
    has_constructor = any({"__init__", "__new__"} & set(vars(base)) for base in _classes_in_package(target))
    bases = [base for base in target.__mro__[1:-1] if base.__module__ == "builtins" or base.__name__ in inp.__all__]
    return ({"signature": signature_text(target)} if constructed and has_constructor else {}) | {
        "bases": [base.__name__ for base in bases],
        "tuple": list(getattr(target, "_fields", ())),
        "attributes": [member for member in members(target) if not is_method(target, member)],
        "methods": {m: signature_text(method(target, m)) for m in members(target) if is_method(target, m)},
    }


def names():
    modules = [name for name in inp.__all__ if inspect.ismodule(resolve(name))]
    return [*inp.__all__, *(f"{module}.{name}" for module in modules for name in resolve(module).__all__), *RETURNED]


def arguments(command):
    return [argument for argument in app[command].assemble_argument_collection() if argument.show]


def commands():
    return [name for name in app if not name.startswith("-")]


def headers(folder):
    """The columns of each CSV file in a folder."""
    return {path.name: next(csv.reader(path.read_text("utf-8").splitlines())) for path in sorted(folder.glob("*.csv"))}


def command_columns(folder, model):
    """Run every command but `experiment` in an empty folder, and give the columns of what it writes."""
    known, encoder = "--context=example/today.csv --know temperature=30", ENCODERS / "siglip"
    lines = [
        "example example",
        f"predict {model} {known} --samples=2 --out=predict.csv",
        f"predict {model} --at=example/test.csv --out=predict_many.csv",
        f"suggest {model} {known} --out=suggest.csv",
        f"evaluate {model} example/test.csv --knowledge=example/facts.csv --question=peak --out=evaluate",
        f"ask {model} peak {known} --out=ask.csv",
        f"ask {model} peak --context=example/test.csv --out=ask_many.csv",
        "read example/readings.csv --knowledge=example/facts.csv --out=read.csv --out-knowledge=read_knowledge.csv",
        "example doses --topic=doses",
        "read doses/study.csv --task=ID --x=TIME --y=DV --out=read_censored.csv",
        f"classify photo.png --knowledge=example/classes.txt --tower={encoder} --out=classify.csv",
    ]
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        assert main(lines[0].split()) == 0
        Path("example/classes.txt").write_text("class,description\nred,a red bird\nblue,blue wings\n")
        Image.new("RGB", (8, 8), "red").save("photo.png")
        for line in lines[1:]:
            assert main(line.split()) == 0, line
    nested = {
        f"{part}/{name}": row
        for part in ("example", "doses", "evaluate")
        for name, row in headers(folder / part).items()
    }
    return headers(folder) | nested | _table_columns(folder, model)


def _table_columns(folder, model):
    """Of the tables that only Python gives."""
    fitted = inp.load(model)
    prediction = fitted.predict(context=folder / "example/today.csv")
    tables = inp.read(folder / "doses/study.csv", task="ID", x="TIME", y="DV")
    found = {f"Prediction.{name}": getattr(prediction, name) for name in ("expectations", "shapes")}
    found |= {"Prediction.next_readings": prediction.next_readings(), "Model.columns": fitted.columns}
    found |= {"Model.interpret": fitted.interpret("rises"), **_with_two_outputs(folder)}
    found |= {f"Tables.{name}": getattr(tables, name) for name in ("events", "columns", "left_out")}
    return {name: list(table) for name, table in (found | {"Prediction.plot_table": prediction.plot_table()}).items()}


def _with_two_outputs(folder):
    readings = pd.read_csv(folder / "example/test.csv").assign(acid=lambda table: table.density**2)
    model = inp.fit(readings, task="culture", x="hour", y=["density", "acid"], model="gaussian")
    prediction = model.predict([9], readings, expect="acid ends above 0")
    found = {"predict": prediction.to_frame(), "expectations": prediction.expectations, "metrics": model.metrics}
    return {f"{name} of two outputs": table for name, table in found.items()}


def experiment_kind(flags):
    """The flags that decide which tables an experiment writes, and their columns."""
    given = dict(flag.partition("=")[::2] for flag in flags)
    task = given.get("--task", "sinusoid")
    study = given.get("--study", {"gp": "eq", "pretrain": "mnist"}.get(task))
    kind = f"--task={task} --study={study}" if study else f"--task={task}"
    return f"{kind} --seeds=2" if int(given.get("--seeds", 1)) > 1 and task != "pretrain" else kind
