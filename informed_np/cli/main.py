"""The `informed-np` command."""

import sys
from collections.abc import Sequence

import cyclopts

from informed_np import __version__
from informed_np.cli.experiment import experiment
from informed_np.core.errors import InputError, TrainingError

app = cyclopts.App(
    name="informed-np",
    help="Learn from a few points plus what an expert knows.",
    version=__version__,
    default_parameter=cyclopts.Parameter(negative=()),
    result_action="return_value",
)
app.command(experiment)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code: 2 for bad input, 1 for a run that failed, 130 for an interrupt."""
    try:
        app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False)
    except (cyclopts.CycloptsError, InputError) as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 2)
    except TrainingError as error:
        return _fail(str(error), 1)
    return 0


def _fail(message: str, code: int) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return code
