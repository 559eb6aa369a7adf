"""How long the page of `explore` takes from a change to its redrawn plot, in Chromium on the same cores.

    python benchmarks/page_speed.py [--picture=FILE]

A change is a new value of one reading. `early` changes come straight after the first plot,
while the server still compiles, from an empty cache. The others follow that, over 4 to 30 readings.
The last two cases have a question open.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmark import Benchmark
from page_driver import chromium, drag, launched, say, settle
from playwright.sync_api import Page

STATEMENTS = ["never falls", "levels off between 1.2 and 1.4", "time to 1 after 7"]
COUNTS, REPEATS, PAUSE_MS = (4, 8, 9, 16, 17, 30), 3, 700
_TIMED = """([label, value]) => new Promise((done) => {
    const input = document.querySelector(`[aria-label="${label}"]`), view = document.getElementById("curve");
    const start = performance.now();
    input.value = value;
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type));
    const look = () => view.ariaBusy === "false" ? setTimeout(() => done(performance.now() - start)) : next();
    const next = () => requestAnimationFrame(look);
    next();
})"""


def changes(page: Page, y: str, counts: tuple[int, ...], rng: np.random.Generator) -> list[float]:
    """In milliseconds. The readings are entered without waiting, so the first change has their new count to pay for."""
    times = []
    for count in counts:
        hours = np.linspace(0, 7, count).round(2)
        levels = (1.3 / (1 + 36 * np.exp(-0.55 * hours)) * rng.lognormal(0, 0.03, count)).round(4)
        page.click("#clear-readings")
        settle(page)
        page.wait_for_timeout(PAUSE_MS)
        page.evaluate(
            """(rows) => rows.forEach((cells, row) => cells.forEach((cell, column) => {
                const input = document.querySelectorAll("#readings input")[2 * row + column];
                input.value = cell;
                input.dispatchEvent(new Event("input"));
            }))""",
            np.c_[hours, levels].tolist(),
        )
        for _ in range(REPEATS):
            times.append(page.evaluate(_TIMED, [f"{y} of reading {count}", f"{levels[-1] * rng.normal(1, 0.02):.4f}"]))
            assert page.locator("#plot.stale, #curve .error").count() == 0
            page.wait_for_timeout(PAUSE_MS)
    return times


def measure(benchmark: Benchmark, page: Page, model: str, y: str) -> None:
    def add(case: str, times: list[float]) -> None:
        for statistic, function in {"median": np.median, "slowest": np.max}.items():
            benchmark.add("ms", function(times), model=model, case=case, statistic=statistic)

    rng, start = np.random.default_rng(0), time.perf_counter()
    add("early", changes(page, y, COUNTS[:1] * 2, rng))
    page.wait_for_selector("#curve[data-preparing=false]")
    benchmark.add("seconds", time.perf_counter() - start, model=model, case="compiling")
    add("no question", changes(page, y, COUNTS, rng))
    say(page, "when will it pass 1?", "question")
    add("no statements", changes(page, y, COUNTS, rng))
    for statement in STATEMENTS:
        say(page, statement)
    add("three statements", changes(page, y, COUNTS, rng))


def photograph(page: Page, path: Path) -> None:
    page.click("[data-example=growth]")
    page.click("#go-on")
    page.wait_for_selector("#source details")
    page.locator("#fields").get_by_label("medium", exact=True).select_option("lactose")
    say(page, "never falls")
    drag(page, (17, 1.2), (20, 1.4))
    say(page, "when will it pass 1?", "question")
    say(page, "peak above 1.5", "question")
    page.wait_for_selector("#next b")
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.screenshot(path=path)


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--picture", type=Path, help="take a screenshot of the example")
    picture = benchmark.parse().picture
    with chromium() as browser:

        def opened(address: str) -> Page:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.set_default_timeout(180_000)
            page.goto(address)
            return page

        for model, y in {"fitted": "density", "general": "y"}.items():
            with tempfile.TemporaryDirectory() as cache:  # noqa: SIM117
                with launched(env=os.environ | {"INFORMED_NP_CACHE": cache}) as (_, address), opened(address) as page:
                    for button in ["#general"] if model == "general" else ["[data-example=growth]", "#go-on"]:
                        page.click(button)
                    if model == "general":
                        page.get_by_label("Highest x").fill("24")
                    else:
                        page.wait_for_selector("#source details")
                    settle(page)
                    measure(benchmark, page, model, y)
                    if picture and model == "fitted":
                        photograph(opened(address), picture)
        benchmark.save(f"Chromium {browser.version.partition('.')[0]}")


if __name__ == "__main__":
    main()
