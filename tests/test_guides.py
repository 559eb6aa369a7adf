"""The commands and code of the docs, run as they stand."""

import contextlib
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from public_surface import command_columns
from releases import RECORDS, column_breaks
from runs import draft_figures, small_fits

import informed_np as inp
from conftest import ROOT
from informed_np.cli.main import main
from informed_np.curves.fitting import fit
from informed_np.models.registry import MODELS


def code(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def fit_once():
    """A function for `fit`'s last stage, which trains only if it is given other data or settings than before."""
    train, models = fit._fit, {}

    def cached(dataset, simulated, name, steps, seed, progress, guard):
        key = repr((dataset.columns, dataset.known.tolist(), dataset.fingerprints().tolist(), name, steps, seed))
        if key not in models:
            with small_fits(members=1, most_steps=400):
                models[key] = train(dataset, simulated, name, steps, seed, progress, guard)
        return models[key]

    return cached


def run_page(page, patch):
    """Each command's standard output and error, by its last word."""
    outputs = {}
    for program, *words in map(shlex.split, "".join(code(page, "sh")).splitlines()):
        if program == "cd":
            patch.chdir(*words)
            continue
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
            assert (program, main(words)) == ("informed-np", 0), err.getvalue()
        outputs[words[-1]] = out.getvalue(), err.getvalue()
    return outputs


@pytest.fixture(scope="module")
def guide(tmp_path_factory, fit_once):
    """Where the guide's commands ended, and what they said."""
    with pytest.MonkeyPatch.context() as patch, small_fits(), draft_figures():
        patch.setattr(fit, "_fit", fit_once)
        patch.chdir(tmp_path_factory.mktemp("guide"))
        outputs = run_page("docs/your-own-data.md", patch)
        return Path.cwd(), outputs


@pytest.fixture
def said(guide, monkeypatch):
    monkeypatch.chdir(guide[0])
    return guide[1]


@pytest.mark.slow
def test_fit_says_what_it_read_and_how_it_did(said):
    verdict, notes = said["--out=model"]
    assert re.search(r"medium +category", notes)
    assert re.search(r"shelf +number", notes) and "not used" not in notes
    assert "Hiding 'shelf' makes no clear difference" in verdict
    assert all(words in verdict for words in ("knowledge helped", "ahead of the mixed model"))
    assert 87 <= float(re.search(r"intervals cover ([\d.]+)%", verdict)[1]) <= 94
    assert verdict.removesuffix("\n\nModel: model\n") in said["model"][0]


@pytest.mark.slow
def test_predictions_cover_new_cultures(said):
    truth, predicted = pd.read_csv("test.csv"), pd.read_csv("many.csv")
    assert predicted[["culture", "hour"]].equals(truth[["culture", "hour"]])
    assert 0.8 < truth.density.between(predicted.q05, predicted.q95).mean() < 0.97
    assert "below the mixed model's" in said["--out=report"][0]


@pytest.mark.slow
def test_only_wrong_knowledge_loses_trust(said):
    assert pd.read_csv("doubted.csv").trust[0] < 0.05 < 0.9 < pd.read_csv("pred.csv").trust[0]
    assert "Trust in the knowledge is low" in said["--out=doubted.csv"][1]
    assert said["--plot=pred.png"] == ("", "")


@pytest.mark.slow
def test_suggest_asks_for_the_sugar(said):
    advice = pd.read_csv(io.StringIO(said["medium=lactose"][0]))
    assert advice.kind.tolist() == ["reading"] * 3 + ["field"] * 2
    assert advice.field[3] == "sugar"


@pytest.mark.slow
@small_fits()
@draft_figures()
def test_the_commands_released_columns_come_first(guide, tmp_path):
    found = command_columns(tmp_path, guide[0] / "model")
    for record in RECORDS.values():
        assert list(column_breaks(record["command_columns"], found)) == []


@pytest.mark.slow
def test_python_gives_what_the_command_gave(said, fit_once, monkeypatch):
    monkeypatch.setattr(fit, "_fit", fit_once)
    names = {}
    exec(*code("docs/your-own-data.md", "python"), names)
    expected = pd.read_csv("pred.csv").set_index("hour").loc[[8, 12, 24]]
    np.testing.assert_allclose(names["table"].set_index("hour"), expected, rtol=1e-4)
    assert names["curves"].shape == (100, 3)


@pytest.mark.slow
@draft_figures()
@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
def test_the_guide_to_doses_finds_the_dose_that_keeps_the_trough_in_range(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    verdict = run_page("docs/doses.md", monkeypatch)["--out=model"][0]
    halves = map(float, re.search(r"half-lives of ([\d.]+) and ([\d.]+)", verdict).groups())
    np.testing.assert_allclose(list(halves), [1.15, 11.6], rtol=0.25)  # Of the model that made the study, at 70 kg.
    planned, lower = (pd.read_csv(name, index_col="TIME").q50[60] for name in ("planned.csv", "lower.csv"))
    assert 10 < lower < 15 < planned
    exec(*code("docs/doses.md", "python"), {})
    assert np.argmax([float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]) == 1


@pytest.mark.slow
@draft_figures()
@pytest.mark.usefixtures("optimised")
def test_the_guide_to_statements_narrows_the_plateau(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = run_page("docs/statements.md", monkeypatch)
    last = pd.read_csv(io.StringIO(said["--plot=pred.png"][0])).iloc[-1]
    assert 1.1 < last.q05 < last.q95 < 1.5 and "density never falls" in said["--plot=pred.png"][1]
    assert pd.read_csv(io.StringIO(said["time to 1"][0])).hour[0] > 6
    names = {}
    exec(*code("docs/statements.md", "python"), names)
    assert names["prediction"].expectations.trust.min() > 0.5


@pytest.mark.slow
def test_more_sugar_would_have_raised_the_same_cultures_plateau():
    names = {}
    exec(*code("docs/measurements.md", "python"), names)
    ratio = names["today"].what_if({"sugar": 4.5}).quantile(0.5)[1] / names["today"].quantile(0.5)[1]
    assert ratio == pytest.approx(1.5**0.7, rel=0.1)


@pytest.mark.slow
def test_the_example_for_researchers_learns(capsys):
    names = {}
    exec(code("docs/models.md", "python")[0], names)
    nll = names["scores"].groupby(["knowledge", "n_context"]).nll.mean()
    assert nll["ab", 15] < nll["ab", 0] < nll["none", 0]


@pytest.mark.slow
def test_the_example_classifier_needs_no_shots():
    names = {}
    exec(code("docs/models.md", "python")[1], names)
    assert (names["labels"] == np.arange(10)).mean() >= 0.7


@pytest.mark.slow
def test_the_new_model_learns_the_new_family_from_the_new_knowledge():
    names = {}
    exec("".join(code("docs/extending.md", "python")), names)
    means = names["scores"].groupby(["knowledge", "n_context"]).nll.mean()
    assert means["none", 0] - 0.5 > max(means["none", 8], means["both", 0])


@pytest.mark.slow
@small_fits(members=1)
def test_one_line_in_the_table_brings_a_new_model_to_fit(monkeypatch, tmp_path):
    names, tables = {}, inp.example_tables()
    exec("".join(code("docs/extending.md", "python")).partition("\nkeys = ")[0], names)
    monkeypatch.setitem(MODELS, "smoother", names["Smoother"])
    columns = {"task": "culture", "x": "hour", "y": "density", "knowledge": tables["facts"]}
    inp.fit(tables["readings"], **columns, model="smoother", steps=500).save(tmp_path)
    assert "The knowledge helped" in inp.load(tmp_path).verdict
    assert inp.load(tmp_path).predict([2, 20]).sample(3).shape == (3, 2)


@pytest.mark.slow
@small_fits(most_steps=100)
def test_four_cultures_and_an_equation_give_the_plateau():
    names = {}
    exec(code("docs/pretraining.md", "python")[0], names)
    low, high = names["pred"].quantile([0.05, 0.95])[:, 1]
    assert 0.3 < low < 0.6 * 2**0.7 < high < 2
    assert "500 simulated curves" in names["model"].verdict
    # Four cultures could not teach this. In the equation, the plateau is proportional to the sugar.
    little, much = (names["model"].predict([4, 24], knowledge={"sugar": sugar}).quantile(0.5) for sugar in (1.5, 4.5))
    assert much[1] / little[1] == pytest.approx(3, rel=0.35)


@pytest.mark.slow
def test_graphs_and_an_equation_teach_what_the_data_does_not(monkeypatch):
    names, pretrain = {}, inp.pretrain

    def shorter(*arguments, prototype_steps, **options):
        return pretrain(*arguments, prototype_steps=prototype_steps // 2, **options)

    monkeypatch.setattr(inp, "pretrain", shorter)
    exec("".join(code("docs/pretraining.md", "python")[1:]), names)
    np.testing.assert_allclose(names["later"][:, 0], names["swing"](np.array([1, 2])), atol=0.3)
    assert names["accuracy"]["with"] > max(names["accuracy"]["without"] + 0.15, 0.85)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.stem)
def test_every_link_and_named_module_exists(page):
    text = page.read_text(encoding="utf-8")
    for file, _, heading in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", text)):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    for module in re.findall(r"[\w/]+\.py", " ".join(re.findall(r"`[^`\n]*\.py\b[^`\n]*`", text))):
        is_the_users = module in ("FILE.py", "drug.py")
        assert is_the_users or any([*ROOT.glob(module), *ROOT.glob(f"informed_np/**/{module}")]), module


@pytest.mark.slow
@draft_figures()
@pytest.mark.usefixtures("optimised")
@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
def test_the_guide_to_one_curve_finds_its_plateau(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = run_page("docs/one-curve.md", monkeypatch)
    assert 1.2 < pd.read_csv(io.StringIO(said["--plot=pred.png"][0])).q50.iloc[-1] < 1.4
    names = {}
    exec(*code("docs/one-curve.md", "python"), names)
    assert names["pred"].shapes["shape"][0] == "logistic"


@pytest.mark.slow
def test_the_guide_to_simulators_finds_the_rate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulator, *uses = code("docs/simulators.md", "python")
    Path("drug.py").write_text(simulator)
    run_page("docs/simulators.md", monkeypatch)
    names = {}
    exec("".join(uses).replace("10_000", "1000"), names)
    assert names["answers"].q05[0] < np.log(8.9 / 3.1) / 7 < names["answers"].q95[0] < 0.2
    assert names["cups"].parameters == ("room", "rate")
