"""docs/api.md pins the public surface. A line of it may gain an optional argument, and may never lose anything."""

import functools
import inspect
import re

import pytest
from conftest import ROOT

import informed_np as inp
from informed_np.cli.main import app


@functools.cache
def reference():
    return (ROOT / "docs/api.md").read_text(encoding="utf-8")


def entries():
    """The name, any arguments, and the description of each item."""
    return re.findall(r"^ *- `([\w.]+)(\(.*?\))?`:(.*)", reference(), re.MULTILINE)


def named(name):
    return functools.reduce(getattr, name.split("."), inp)


class Shown(str):
    __repr__ = str.__str__


def spelled(name):
    """As the reference has it: without annotations, and with ... for a default that is no plain value."""
    target = named(name)
    own_init = inspect.isclass(target) and not issubclass(target, tuple)
    parameters = []
    for p in inspect.signature(target.__init__ if own_init else target).parameters.values():
        plain = p.default is p.empty or isinstance(p.default, int | float | str | tuple | None)
        if p.name != "self":
            parameters.append(p.replace(annotation=p.empty, default=p.default if plain else Shown("...")))
    return name + str(inspect.Signature(parameters)).replace("'", '"')


def flags():
    commands = (name for name in app if not name.startswith("-"))
    return {name: [a.name for a in app[name].assemble_argument_collection() if a.show] for name in commands}


def test_the_reference_lists_every_public_name_and_no_other():
    names = {name for name, *_ in entries()}
    assert {name for name in names if "." not in name} == set(inp.__all__)
    for module in ("masking", "prototypes"):
        listed = {name.partition(".")[2] for name in names if name.startswith(f"{module}.")}
        assert listed == set(named(module).__all__)


def test_each_takes_the_arguments_and_has_the_attributes_that_are_listed():
    for name, arguments, description in entries():
        target = named(name)
        if arguments:
            assert spelled(name) == name + arguments
        for attribute in re.findall(r"`\.(\w+)`", description):
            assert hasattr(target, attribute) or attribute in inspect.get_annotations(target), (name, attribute)


def test_each_command_has_the_flags_that_are_listed():
    rows = re.findall(r"^\| `(\w+)` \| `(.*)` \|$", reference(), re.MULTILINE)
    assert {command: listed.split() for command, listed in rows} == flags()


@pytest.mark.parametrize("name", ["masking.drop_all", "prototypes.DIGITS"])
def test_a_module_is_there_on_first_use(python, name):
    assert python("-c", f"import informed_np as inp; inp.{name}").communicate() == ("", "")
