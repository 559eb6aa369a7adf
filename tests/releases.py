"""The records of past releases, and the ways in which today's code could break a script that was written for one."""

import inspect
import json
from pathlib import Path

import cyclopts
import public_surface

FOLDER = Path(__file__).parent / "fixtures" / "releases"
RECORDS = {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.json"))}


def call_breaks(recorded, target):
    """Bind the extreme calls that the recorded signature allowed. Each argument's value is its name."""
    old = inspect.signature(eval(f"lambda {recorded[1:-1]}: None")).parameters.values()
    new = public_surface.signature(target)
    named = [p for p in old if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    positional = [p for p in named if p.kind != p.KEYWORD_ONLY]
    positional_only = [p for p in named if p.kind == p.POSITIONAL_ONLY]
    required = [p for p in named if p.default is p.empty]
    extra = ["extra"] if any(p.kind == p.VAR_POSITIONAL for p in old) else []
    extra_keywords = {"extra": "extra"} if any(p.kind == p.VAR_KEYWORD for p in old) else {}

    for given, by_position, more in [
        (named, positional, extra),
        (named, positional_only, []),
        (required, positional_only, []),
    ]:
        args = [p.name for p in given if p in by_position] + more
        keywords = {p.name: p.name for p in given if p not in by_position} | extra_keywords
        try:
            bound = new.bind(*args, **keywords).arguments
        except TypeError as error:
            yield str(error)
        else:
            yield from (
                f"{p.name} has moved" for p in given if bound.get(p.name) != p.name and p not in positional_only
            )
    for p in named:
        if p.default not in (p.empty, ...) and p.name in new.parameters and new.parameters[p.name].default != p.default:
            yield f"{p.name} has another default"


def name_breaks(recorded, target):
    if "signature" in recorded:
        yield from call_breaks(recorded["signature"], target)
    if "methods" not in recorded:
        return
    bases, members = [base.__name__ for base in target.__mro__], public_surface.members(target)
    yield from (f"it is no {base}" for base in recorded["bases"] if base not in bases)
    if recorded["tuple"] and list(getattr(target, "_fields", ())) != recorded["tuple"]:
        yield "it unpacks differently"
    for name in recorded["attributes"]:
        if name not in members or public_surface.is_method(target, name):
            yield f"{name} is no attribute"
    for name, signature in recorded["methods"].items():
        if public_surface.is_method(target, name):
            yield from (f"{name}: {problem}" for problem in call_breaks(signature, public_surface.method(target, name)))
        else:
            yield f"{name} is no method"


def _words(name, argument, choice):
    if not argument["values"]:
        return [name]
    value = argument["values"][choice % len(argument["values"])]
    return [f"{name}={value}" if name.startswith("-") else value] * (2 if argument["repeatable"] else 1)


def command_breaks(recorded, app, command):
    """Parse the shortest command line, and lines with every flag until each has had all its values."""
    required = {name: argument for name, argument in recorded.items() if argument["default"] == "required"}
    most_values = max(len(argument["values"]) for argument in recorded.values())
    for given, choice in [(required, 0), *((recorded, choice) for choice in range(most_values))]:
        words = [word for name, argument in given.items() for word in _words(name, argument, choice)]
        try:
            app.parse_args([command, *words], exit_on_error=False, print_error=False)
        except cyclopts.CycloptsError as error:
            yield str(error)
    arguments = app[command].assemble_argument_collection()
    old_positions = [name for name in recorded if not name.startswith("-")]
    new_positions = [argument.name for argument in arguments if argument.show and not argument.name.startswith("-")]
    if new_positions[: len(old_positions)] != old_positions:
        yield "the positional arguments have moved"
    for argument in arguments:
        for name in set(argument.names) & set(recorded) - set(required):
            if public_surface.default_text(argument.field_info.default) != recorded[name]["default"]:
                yield f"{name} has another default"


def column_breaks(recorded, found):
    """Both give the columns of each file. New columns may only follow the old."""
    for file, columns in recorded.items():
        if found.get(file, [])[: len(columns)] != columns:
            yield f"{file} had {columns}, and has {found.get(file)}"
