"""`informed-np explore`."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from informed_np.core.errors import InputError, check_range


def explore(
    model: Path | None = None,
    /,
    *,
    port: int = 0,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
    tower: str | None = None,
) -> None:
    """Open a page on this machine, to fit, predict, say what you know and ask, with no code. Ctrl-C stops it.

    Args:
        model: A folder that fit wrote, to start from. Without one, the page offers files, an example or no model.
        port: The port to listen on. By default, any free one.
        browser: Open the page in a browser. Its address is printed either way.
        tower: The pretrained encoder of text fields, by its Hugging Face name or folder.
    """
    check_range("--port", port, 0, 65_535)
    if not all(map(importlib.util.find_spec, ("plotly", "starlette", "uvicorn"))):
        raise InputError("The page needs the extra explore. In a clone, run: pip install '.[explore]'")
    from informed_np.cli import runtime
    from informed_np.explore.launch import serve

    runtime.use_compilation_cache()
    runtime.prefer_quick_answers()
    serve(model, port, browser, tower)
    sys.stdout.flush()
    os._exit(0)  # A thread may be compiling. It can't be interrupted, and would crash Python's own shutdown.
