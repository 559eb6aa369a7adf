"""docs/api.md lists the public surface as it is now. `test_releases.py` holds the code to what was released."""

import functools
import inspect
import re

from public_surface import arguments, commands, method, resolve, signature_text

import informed_np as inp
from conftest import ROOT


@functools.cache
def reference():
    return (ROOT / "docs/api.md").read_text(encoding="utf-8")


def entries():
    """The name, any arguments, and the description of each item."""
    return re.findall(r"^ *- `([\w.]+)(\(.*?\))?`:(.*)", reference(), re.MULTILINE)


def test_the_reference_lists_every_public_name_and_no_other():
    names = {name for name, *_ in entries()}
    assert {name for name in names if "." not in name} == set(inp.__all__)
    for module in ("masking", "prototypes"):
        listed = {name.partition(".")[2] for name in names if name.startswith(f"{module}.")}
        assert listed == set(resolve(module).__all__)


def test_each_takes_the_arguments_and_has_the_attributes_that_are_listed():
    for name, listed, description in entries():
        target, (owner, _, last) = resolve(name), name.rpartition(".")
        if owner and inspect.isclass(resolve(owner)):
            target = method(resolve(owner), last)
        if listed:
            assert signature_text(target).replace("'", '"') == listed, name
        for attribute in re.findall(r"`\.(\w+)`", description):
            assert hasattr(target, attribute) or attribute in inspect.get_annotations(target), (name, attribute)


def test_each_command_has_the_flags_that_are_listed():
    rows = re.findall(r"^\| `(\w+)` \| `(.*)` \|$", reference(), re.MULTILINE)
    flags = {command: [argument.name for argument in arguments(command)] for command in commands()}
    assert {command: listed.split() for command, listed in rows} == flags


def test_a_module_is_there_on_first_use(python):
    script = "import informed_np as inp; inp.masking.drop_all; inp.prototypes.DIGITS"
    assert python("-c", script).communicate() == ("", "")
