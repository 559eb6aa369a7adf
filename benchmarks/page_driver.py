"""`informed-np explore` as a process, and its page in Chromium. The tests drive it through this too."""

import contextlib
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextlib.contextmanager
def launched(*arguments: object, **options: Any) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The process and the page's address. It ends as by Ctrl-C."""
    command = [sys.executable, "-m", "informed_np", "explore", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


def settle(page: Page, view: str = "curve") -> None:
    """Wait until the view shows the answer to its last change."""
    page.wait_for_function("view => document.getElementById(view).ariaBusy === 'false'", arg=view)


def say(page: Page, text: str, kind: str = "expect") -> None:
    page.fill(f"#{kind}-text", text)
    page.press(f"#{kind}-text", "Enter")
    settle(page)


def pixel(page: Page, x: float, y: float) -> list[float]:
    """Where Plotly itself draws a point."""
    return page.evaluate(
        """([x, y]) => {
            const plot = document.getElementById("plot"), {left, top} = plot.getBoundingClientRect();
            const {xaxis, yaxis} = plot._fullLayout;
            return [left + xaxis._offset + xaxis.d2p(x), top + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )


def click(page: Page, x: float, y: float) -> None:
    page.mouse.click(*pixel(page, x, y))
    settle(page)


def drag(page: Page, start: tuple[float, float], end: tuple[float, float]) -> None:
    page.mouse.move(*pixel(page, *start))
    page.mouse.down()
    page.mouse.move(*pixel(page, *end), steps=3)
    page.mouse.up()
    settle(page)
