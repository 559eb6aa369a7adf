"""The page of `informed-np explore`, driven in Chromium. Its numbers are held to the Python API's."""

import json
import os
import re
import runpy
import shlex
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import informed_np as inp
from conftest import FIXTURES, ROOT
from informed_np.cli.main import main

sys.path.append(str(ROOT / "benchmarks"))
from page_driver import CHROMIUM, chromium, click, drag, launched, say, settle

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="There is no Chromium on the PATH.")]
MODEL, FILES = FIXTURES / "format_2/conjugate", FIXTURES / "lab_files"
HOURS = np.linspace(0, 24, 121).round(1)
MARKUP = "<img src=x onerror=alert(1)><b>a"
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def tabs():
    """Opens a tab. A script's error, a dialogue or a request to any other place is a fault."""
    faults = []
    with launched(MODEL, env=os.environ | {"JAX_PLATFORMS": "cpu"}) as (_, address), chromium() as browser:
        context = browser.new_context(viewport={"width": 1280, "height": 800})
        context.set_default_timeout(120_000)
        context.route("**/prepare", lambda route: route.fulfill(json={"messages": []}))  # It would only take time.
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        context.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))

        def opened():
            page = context.new_page()
            page.goto(address)
            settle(page)
            return page

        yield opened, faults


@pytest.fixture
def page(tabs):
    opened, faults = tabs
    with opened() as page:
        yield page
    found, faults[:] = list(faults), []
    assert found == []


def trace(page, name):
    """As Plotly holds it, without the gaps between lines."""
    (found,) = page.evaluate("name => document.getElementById('plot').data.filter(t => t.name === name)", name)
    return pd.DataFrame({"x": found["x"], "y": found["y"]}).dropna()


def assert_shows(page, prediction):
    np.testing.assert_allclose(trace(page, "median").y, prediction.quantile(0.5), rtol=1e-4, atol=1e-6)


def cells(page, grid="readings"):
    return [each.input_value() for each in page.locator(f"#{grid} input").all() if each.input_value()]


def enter(page, label, text):
    box = page.locator("main:visible").get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")
    settle(page)


def paste(page, text):
    page.evaluate(
        """(text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }""",
        text,
    )
    settle(page)


def drop(page, **files):
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
        }""",
        files,
    )


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_the_walk_from_a_plate_file_to_an_answer(page, tmp_path, monkeypatch, capsys):
    page.get_by_role("button", name="Start").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files([FILES / "plate_export.txt", FILES / "plate_list.csv"])
    expect(page.locator("#account")).to_contain_text("24 tasks, 240 readings")
    page.locator("#role-options [name=y]").fill("od")
    page.keyboard.press("Tab")
    expect(page.locator("#read-plot")).to_contain_text("od")

    page.click("#fit")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#progress")).to_be_hidden()
    page.click("#fit")
    expect(page.locator("#progress")).to_be_visible()
    page.reload()
    expect(page.locator("#progress")).to_contain_text(re.compile(r"Fitting|Scoring"))
    expect(page.locator("#fitted")).to_be_visible()
    verdict = page.locator("#fitted .verdict").text_content()
    page.get_by_role("button", name="Predict a new curve").click()
    settle(page)

    for x, y in [(0, 0.1), (3, 0.15), (20, 0.2), (6, 0.3)]:
        click(page, x, y)
    click(page, 20, 0.2)
    readings = np.reshape(cells(page), (-1, 2)).astype(float)
    np.testing.assert_allclose(readings, [(0, 0.1), (3, 0.15), (6, 0.3)], atol=0.011)
    say(page, "never falls")
    drag(page, (20, 0.7), (24, 0.9))
    say(page, "when will it pass 0.5?", "question")
    expect(page.locator("#next")).to_contain_text("Measure next")

    zipfile.ZipFile(downloaded(page, "Everything", tmp_path)).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    model, at = inp.load("model"), trace(page, "median").x
    said = ["never falls", page.get_by_label("Text of statement 2").input_value()]
    prediction = model.predict(at, pd.DataFrame(readings, columns=["Time", "od"]), expect=said)
    assert model.verdict == verdict and len(trace(page, "training curves")) == 240
    assert_shows(page, prediction)
    np.testing.assert_allclose(trace(page, "90% of readings").y[: len(at)], prediction.quantile(0.05), rtol=1e-4)
    for item, (_, row) in zip(page.locator("#expect li").all(), prediction.expectations.iterrows(), strict=True):
        expect(item).to_contain_text(row.read_as)
        assert item.locator("meter").evaluate("meter => meter.value") == pytest.approx(row.trust, abs=1e-4)
    assert prediction.expectations.read_as[1] == "od is between 0.7 and 0.9 at some point from Time 20:00 to 24:00"
    assert page.locator(".answer").text_content() == prediction.ask("time to 0.5").answer[0]
    best = prediction.next_readings("time to 0.5").Time[0]
    expect(page.locator("#next")).to_contain_text(best)
    marked = page.evaluate("document.getElementById('plot').layout.shapes.at(-1).x0")
    assert marked == pytest.approx(pd.Timedelta(f"{best}:00") / pd.Timedelta("1h"))

    taken = pd.read_csv("prediction.csv")
    np.testing.assert_allclose(taken.q95, prediction.quantile(0.95), rtol=1e-4)
    assert downloaded(page, "Picture (PNG)", tmp_path).read_bytes().startswith(b"\x89PNG")
    (tmp_path / "prediction.csv").unlink()
    assert [main(shlex.split(line)[1:]) for line in page.locator("#command").text_content().splitlines()] == [0, 0]
    assert page.locator(".answer").text_content() in capsys.readouterr().out
    for again in (pd.read_csv("prediction.csv"), runpy.run_path("predict.py")["prediction"].to_frame()):
        np.testing.assert_allclose(again.iloc[:, 1:], taken.iloc[:, 1:], rtol=1e-4)

    page.get_by_label("Use statement 2").uncheck()
    settle(page)
    assert_shows(page, model.predict(at, pd.DataFrame(readings, columns=["Time", "od"]), expect=said[0]))


def test_a_quick_run_of_changes_ends_on_the_last(page):
    page.get_by_label("temperature, from").focus()
    for _ in range(25):
        page.keyboard.press("ArrowRight")
    settle(page)
    temperature = page.get_by_label("temperature", exact=True).input_value()
    assert_shows(page, inp.load(MODEL).predict(HOURS, knowledge={"temperature": temperature}))
    page.get_by_label("Leave temperature unknown").click()
    settle(page)
    assert_shows(page, inp.load(MODEL).predict(HOURS))


def test_a_reload_keeps_the_work_and_two_tabs_do_not_mix(page, tabs):
    paste(page, "1\t0.05\n4\t0.19")
    page.get_by_label("medium", exact=True).select_option("lactose")
    page.fill("#expect-text", "half a sen")
    with tabs[0]() as other:
        assert cells(other) == []
        click(other, 10, 1)
    page.reload()
    settle(page)
    assert (cells(page), page.input_value("#expect-text")) == (["1", "0.05", "4", "0.19"], "half a sen")
    assert_shows(page, inp.load(MODEL).predict(HOURS, {"hour": [1, 4], "density": [0.05, 0.19]}, {"medium": "lactose"}))


@pytest.mark.parametrize(
    "text",
    ["1;0,05\n4;0,19", "1, 0.05\n4, 0.19\n", "1 0.05\r\n4 0.19", "1,0.05\n4,0.19", "Density\tHour\n0.05\t1\n0.19\t4"],
)
def test_a_paste_in_any_spelling_gives_the_same_readings(page, text):
    paste(page, text)
    expect(page.get_by_label("hour of reading 2")).to_have_value("4")
    settle(page)
    assert trace(page, "readings").to_numpy().tolist() == [[1, 0.05], [4, 0.19]]


def test_a_pasted_column_keeps_its_gaps_and_its_first_row(page):
    paste(page, "1\n2\n3\n4")
    page.get_by_label("density of reading 1").focus()
    paste(page, "<0,1\n\n0,15\n0,19\n")
    assert cells(page) == ["1", "<0,1", "2", "3", "0,15", "4", "0,19"]
    assert trace(page, "readings").to_numpy().tolist() == [[3, 0.15], [4, 0.19]]


def test_the_facts_of_one_curve_in_a_file_do_not_stay_for_the_next(page):
    drop(page, **{"two.csv": "culture,hour,density,sugar\nA,1,0.05,3\nB,1,0.07,\n"})
    expect(page.get_by_label("sugar", exact=True)).to_have_value("3")
    page.get_by_label("Which curve").select_option("B")
    expect(page.get_by_label("sugar", exact=True)).to_have_value("")
    page.get_by_role("button", name="Undo").click()
    assert (cells(page), page.get_by_label("sugar", exact=True).input_value()) == (["1", "0.05"], "3")


def test_each_message_stands_beside_its_cause_and_no_input_is_lost(page):
    enter(page, "temperature", "warm")
    enter(page, "sugar", "9")
    enter(page, "Highest x", "30")
    say(page, "wobbles")
    say(page, "why?", "question")
    for place, words in {
        "[data-item=temperature] .error": "'warm'",
        "[data-item=sugar] .warning": "outside the range",
        "#range + .messages .warning": "lie outside",
        "#expect li .error": "Can't read 'wobbles'",
        "#question li .error": "Can't read 'why?'",
    }.items():
        expect(page.locator(place)).to_contain_text(words)
    expect(page.locator("#plot")).not_to_have_class(re.compile("stale"))
    page.get_by_label("hour of reading 1").focus()
    paste(page, "1\t0.05\n4\ttall")
    expect(page.locator("#readings-card .error")).to_contain_text("row 2: 'tall'")
    expect(page.locator("#plot")).to_have_class(re.compile("stale"))
    assert cells(page)[-1] == "tall" and page.get_by_label("Text of statement 1").input_value() == "wobbles"


def test_a_file_in_doubt_brings_out_the_control_that_settles_it(page):
    page.get_by_role("button", name="Start").click()
    drop(page, **{"reads.csv": (FILES / "plate_cycles_two_reads.csv").read_text(encoding="utf-8")})
    expect(page.locator("#read-messages .error")).to_contain_text("--block")
    expect(page.locator("#fit")).to_be_disabled()
    page.locator(".named [name=block]").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#account")).to_contain_text("24 tasks")


def test_names_stay_text(page):
    rows = "".join(f"{MARKUP}{task},{x},{x * (task + 1)},{MARKUP}{task % 2}\n" for task in range(4) for x in range(5))
    page.get_by_role("button", name="Start").click()
    drop(page, **{f"{MARKUP}.csv": f"id,{MARKUP}x,{MARKUP}y,{MARKUP}f\n{rows}"})
    for role, name in {"task": "id", "x": f"{MARKUP}x", "y": f"{MARKUP}y"}.items():
        page.locator(f"#role-options [name={role}]").fill(name)
        page.keyboard.press("Enter")
    expect(page.locator("#read-plot")).to_contain_text(f"{MARKUP}y")
    expect(page.locator("#other-columns")).to_contain_text(f"{MARKUP}f")

    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Use the general model").click()
    page.get_by_text("What x and y are").click()
    enter(page, "Name of y", MARKUP)
    paste_into = page.get_by_label("x of reading 1")
    paste_into.focus()
    paste(page, "0\t1\n1\t2\n2\t2.5")
    say(page, MARKUP)
    expect(page.locator("#plot")).to_contain_text(MARKUP)
    expect(page.locator("#expect .error")).to_contain_text(MARKUP)
    assert page.locator("img, main b:not(#next b)").count() == 0
    assert json.dumps(MARKUP)[1:-1] in shlex.split(page.locator("#command").text_content())[3]


def test_the_general_model_by_keyboard_alone_at_800_pixels(page):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                box, plot = page.locator(":focus").bounding_box(), page.locator("#plot-card").bounding_box()
                assert plot is None or box["y"] >= plot["y"] + plot["height"] or selector == "[data-view=start]"
                return
        raise AssertionError(f"No key leads to {selector}.")

    page.route("**/prepare", lambda route: route.continue_())  # Here it answers beside the thread that compiles.
    page.set_viewport_size({"width": 800, "height": 700})
    for selector in ("[data-view=start]", "#general"):
        tab_to(selector)
        page.keyboard.press("Enter")
    expect(page.locator("#plot-note")).to_contain_text("Click to add")
    tab_to("#readings input")
    today = {"x": [0, 2, 4, 6], "y": [0, -0.3, 0.7, 1.0]}
    page.keyboard.type("".join(f"{x}\n{y}\n" for x, y in zip(*today.values(), strict=True)))
    tab_to("#question-text")
    page.keyboard.type("value at 10\n")
    settle(page)
    prediction = inp.general(x="x", y="y").predict(context=today)
    assert_shows(page, prediction)
    assert trace(page, "readings").to_dict("list") == today
    assert page.locator(".answer").text_content() == prediction.ask("value at 10").answer[0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 800
    expect(page.locator("#curve")).to_have_attribute("data-preparing", "false")


def test_dates_stay_dates_for_a_model_that_counts_from_the_start(page, tmp_path):
    model = inp.fit(FILES / "launches.csv", since_start=True, model="gaussian")
    model.save(tmp_path / "model")
    page.get_by_role("button", name="Start").click()
    page.set_input_files("#training-files", list((tmp_path / "model").glob("[!.]*")))
    expect(page.locator("#model-name")).to_have_text("Model: model")
    page.set_input_files("#readings-file", FILES / "launch_today.csv")
    expect(page.get_by_label("date of reading 2")).to_have_value("2030-10-14")
    settle(page)
    click(page, 336, 50)
    say(page, "value at 2030-11-18", "question")
    today = pd.DataFrame(np.reshape(cells(page), (-1, 2)), columns=["date", "sold"])
    assert today.date[2] == "2030-10-21"
    prediction = model.predict(trace(page, "median").x, today)
    assert_shows(page, prediction)
    assert page.locator(".answer").text_content() == prediction.ask("value at 2030-11-18").answer[0]
    expect(page.locator("#next")).to_contain_text("at date 2030-1")


def test_doses_and_an_input_reach_the_model(page, tmp_path):
    tables = inp.example_doses(12)
    tables["study"]["WT"] += tables["study"].TIME / 10
    model = inp.fit(tables["study"], task="ID", x="TIME", y="DV", inputs="WT")
    model.save(tmp_path / "model")
    page.get_by_role("button", name="Start").click()
    page.set_input_files("#training-files", list((tmp_path / "model").glob("[!.]*")))
    expect(page.locator("#events-card .warning")).to_contain_text("No events were given")
    drop(page, **{"patient.csv": tables["patient"].to_csv(index=False)})
    expect(page.get_by_label("amount of event 2")).not_to_have_value("")
    enter(page, "WT", "70")
    page.get_by_label("TIME of event 3").focus()
    paste(page, "24\t500\t1")
    at = pd.DataFrame({"TIME": trace(page, "median").x, "WT": 70})
    assert_shows(page, model.predict(at, tables["patient"], events={"TIME": [24], "amount": [500], "duration": [1]}))
