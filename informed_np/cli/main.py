"""The `informed-np` command."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

import cyclopts

from informed_np import __version__
from informed_np.cli.classify import classify
from informed_np.cli.example import example
from informed_np.cli.experiment import experiment
from informed_np.cli.explore import explore
from informed_np.cli.fit import fit
from informed_np.cli.info import info
from informed_np.cli.predict import ask, evaluate, predict, suggest
from informed_np.cli.read import read
from informed_np.core.errors import InputError, InputWarning, TrainingError

app = cyclopts.App(
    name="informed-np",
    help="Learn from a few points plus what an expert knows.",
    version=__version__,
    default_parameter=cyclopts.Parameter(negative=()),
    result_action="return_value",
)
_COMMANDS: list[Callable[..., None]] = [
    explore,
    read,
    fit,
    predict,
    ask,
    suggest,
    evaluate,
    info,
    classify,
    example,
    experiment,
]
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code: 2 for bad input, 1 for a run that failed, 130 for an interrupt."""
    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:  # The reader, such as head, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (cyclopts.CycloptsError, InputError) as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 2)
    except TrainingError as error:
        return _fail(str(error), 1)
    return 0


def run(arguments: Sequence[str] | None = None) -> NoReturn:
    """`main` as a whole process."""
    # Imports make many long-lived objects. Sweeping them, as they come and again at exit, costs about a second.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' labels may hold any character. Windows would write a file or a pipe in its code page, which lacks most.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    code = main(arguments)
    gc.freeze()
    sys.exit(code)


def _fail(message: str, code: int) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return code
