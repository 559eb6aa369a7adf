"""docs/paper.md: our figures beside those of Kobalczyk and van der Schaar."""

import itertools

import numpy as np

from doc_tables.experiments import PAPER_BIRDS, SHOTS_IN_PAPER
from doc_tables.findings import Finding, above_zero, findings, near
from doc_tables.markdown import beside, table
from doc_tables.result import Result
from informed_np.experiments.sinusoid.findings import PAPER_TABLE as TABLE_A3
from informed_np.experiments.sinusoid.studies.complexity import PAPER_TABLE as TABLE_A5
from informed_np.experiments.sinusoid.studies.correlation import PAPER_TABLES as TABLE_A6
from informed_np.experiments.weather.report import PAPER_TABLE as TABLE_7B

_SIZES = tuple(TABLE_A3.index)
_BIRD_KINDS = ("attributes", "captions", "descriptions")
_DRAWN = "the report draws them"
_THEIRS = "with their settings"
_WEATHER_RUNS = {"ours": "weather", "theirs": "weather_authors"}


def inp_findings() -> None:
    names = ("paper_budget_inp", "paper_budget_authors", "ood_b", "ood_b_authors", "task_count", "aggregators")
    ours, authors, shifted, authors_shifted, task_count, aggregators = runs = [Result(name) for name in names]
    flags = "`--budget=paper`"
    rows = [
        Finding("Figures 1 to 3, Tables A.1, A.2 and A.4", "", "diagrams and examples", ""),
        _figure_4(ours, flags),
        _figure_4(authors, _THEIRS),
        _figure_5(shifted, "`--shift=ood_b`"),
        _figure_5(authors_shifted, _THEIRS),
        Finding("Figures 6 and A.1", "none", "sampled curves, and the uncertainty that knowledge removes", _DRAWN),
        Finding("Figures 7a and A.2", "`--task=weather`", "sampled days", _DRAWN),
        _table_7b(Result("weather"), "`--task=weather`"),
        _table_7b(Result("weather_authors"), _THEIRS),
        _table_1(Result("birds")),
        _table_a3(ours, flags),
        _table_a3(authors, _THEIRS),
        _figure_a3(task_count),
        _table_a5(Result("complexity")),
        _table_a6(Result("correlation")),
        _figure_a5(ours, flags),
        _figure_a5(authors, _THEIRS),
        _section_a4(aggregators),
    ]
    findings(rows, *runs)


def table_7b() -> None:
    runs, rows = {title: Result(name) for title, name in _WEATHER_RUNS.items()}, []
    for kind in TABLE_7B.columns:
        for title, run in runs.items():
            cells = [run.cell(knowledge=kind, **_gain_at(n)) for n in TABLE_7B.index]
            rows.append([f"`{kind}`", title, *cells])
        rows.append([f"`{kind}`", "the paper", *TABLE_7B[kind]])
    table(["knowledge", "settings", *(f"n = {n}" for n in _SIZES), "area"], rows, *runs.values())


def table_1() -> None:
    run, columns, rows = Result("birds"), list(itertools.product((5, 10), SHOTS_IN_PAPER)), []
    for model, kind in [("np", "none"), *(("inp", kind) for kind in _BIRD_KINDS)]:
        row = [f"`{model}`, `{kind}`"]
        for n, k in columns:
            ours = (
                run.cell("accuracy", model=model, knowledge=kind, n_way=n, n_context=k) if k or model == "inp" else ""
            )
            row.append(beside(ours, PAPER_BIRDS[n, kind][SHOTS_IN_PAPER.index(k)]))
        rows.append(row)
    table(["", *(f"{n}-way, k = {k}" for n, k in columns)], rows, run)


def table_a3() -> None:
    runs = Result("paper_budget_inp"), Result("paper_budget_authors")

    def cell(n: int, known: str) -> str:
        ours = " / ".join(run.value("nll_paper", model="inp", knowledge=known, n_context=n) for run in runs)
        return beside(ours, TABLE_A3.loc[n, known])

    rows = [[str(n), *(cell(n, known) for known in TABLE_A3.columns)] for n in _SIZES]
    table(["n", *TABLE_A3.columns], rows, *runs)


def table_a5() -> None:
    run, counts, rows = Result("complexity"), TABLE_A5.columns, []
    for fields, published in TABLE_A5.iterrows():
        cells = [beside(run.cell("auc_gain", fields=fields, train_tasks=n), published[n], 0) for n in counts]
        rows.append([", ".join(fields), *cells])
    table(["training reveals one of", *(f"{count:,} tasks" for count in counts)], rows, run)


def table_a6() -> None:
    run, rows = Result("correlation"), []
    correlations = sorted(run.labels("correlation"), key=float)
    for (row, n), model in itertools.product(enumerate(_SIZES), TABLE_A6):
        cells = [run.cell("nll_paper", model=model, correlation=each, n_context=n) for each in correlations]
        rows.append([str(n), f"`{model}`", *map(beside, cells, TABLE_A6[model][row])])
    table(["n", "model", *correlations], rows, run)


def _figure_4(run: Result, flags: str) -> Finding:
    def curve(model: str, known: str) -> np.ndarray:
        return np.array([run.number("nll_paper", model=model, knowledge=known, n_context=n) for n in _SIZES])

    plain = curve("np", "none")
    gains = {known: plain - curve("inp", known) for known in TABLE_A3.columns}
    one, two = (np.mean([gain for known, gain in gains.items() if len(known) == size], axis=0) for size in (1, 2))
    mean = (one + two) / 2
    share = {
        name: np.trapezoid(gain, _SIZES) / np.trapezoid(plain, _SIZES)
        for name, gain in (gains | {1: one, 2: two}).items()
    }
    level = all(
        near(run, score, "nll_paper", model="inp", knowledge="none", n_context=n)
        for n, score in zip(_SIZES, plain, strict=True)
    )
    there = "knowledge helps most with few points, two fields more than one, and without any the INP equals the NP"
    here = (
        f"`nll_paper` drops by {mean[0]:z.0f} with no points and {mean[-1]:z.0f} with 15. Of its area one field gains "
        f"{share[1]:z.0%}, two {share[2]:z.0%}, and none {share['none']:z.0%}"
    )
    return Finding(
        "Figure 4", flags, there, here.replace("-", "−"), (mean[0] == mean.max() > 0, share[2] > share[1], level)
    )


def _figure_5(run: Result, flags: str) -> Finding:
    where = {"metric": "nll_gain_n0", "model": "inp", "knowledge": "b"}
    there = "knowing b helps at frequencies that training seldom had"
    here = f"`nll` drops by {run.cell(**where)} with no points"
    return Finding("Figure 5", flags, there, here, (above_zero(run, **where),))


def _gain_at(n: str) -> dict[str, str]:
    return {"metric": "auc_gain"} if n == "AUC" else {"metric": "nll_paper_gain", "n_context": n}


def _table_7b(run: Result, flags: str) -> Finding:
    def agrees(n: str, kind: str) -> bool:
        published, error = (float(number) / 100 for number in TABLE_7B.loc[n, kind].split("±"))
        return near(run, published, error=error, knowledge=kind, **_gain_at(n))

    claims = tuple(itertools.starmap(agrees, itertools.product(TABLE_7B.index, TABLE_7B.columns)))
    there = "what the extremes and the forecast gain over the NP, by the number of readings"
    return Finding(
        "Table 7b", flags, there, f"{sum(claims)} of [its {len(claims)} cells](#table-7b) are within error", claims
    )


def _table_1(run: Result) -> Finding:
    def loses(kind: str, k: int, n: int) -> bool:
        plain = {"metric": "accuracy", "n_context": k, "n_way": n, "model": "np"}
        informed = plain | {"model": "inp", "knowledge": kind}
        return run.number(**plain) - run.number(**informed) > 2 * run.stderr(**plain)

    losses = {
        kind: [str(k) for k in SHOTS_IN_PAPER[1:] if loses(kind, k, 5) or loses(kind, k, 10)] for kind in _BIRD_KINDS
    }
    here = f"[so it does](#table-1) with {' and '.join(kind for kind in losses if not losses[kind])}"
    for kind in filter(losses.get, losses):
        here += f". With {kind} `inp` is behind at k = {', '.join(losses[kind])}"
    there = "knowledge helps or is level at every number of shots"
    return Finding("Table 1", "`--task=birds`", there, here, tuple(not each for each in losses.values()))


def _table_a3(run: Result, flags: str) -> Finding:
    published = TABLE_A3.to_numpy().mean()
    where = {"metric": "nll_paper", "knowledge": "all"}
    there = f"`nll_paper` of {published:.1f}, over its {TABLE_A3.size} cells"
    here = f"[{run.cell(**where, model='inp')}](#table-a3). Exact Bayes has {run.value(**where, model='exact')}"
    return Finding("Table A.3", flags, there, here, (near(run, published, **where, model="inp"),))


def _figure_a3(run: Result) -> Finding:
    fewest, *others = sorted(run.labels("train_tasks"), key=int)
    helps = all(above_zero(run, "auc_gain", train_tasks=count) for count in others)
    least = min(run.number("auc_gain", train_tasks=count) for count in others)
    there = "knowledge helps from 50 training tasks on, and harms with 25"
    here = (
        f"it gains {least:.0%} of the area or more from 50 on, and {run.value('auc_gain', train_tasks=fewest)}% with 25"
    )
    claims = (helps, run.number("auc_gain", train_tasks=fewest) < 0)
    return Finding("Figure A.3", "`--study=task_count`", there, here, claims)


def _table_a5(run: Result) -> Finding:
    totals = [np.mean(run.numbers("auc_gain", fields=fields)) for fields in TABLE_A5.index]
    fewest, most = (run.numbers("auc_gain", train_tasks=count) for count in TABLE_A5.columns[[0, -1]])
    harmed = sum(gain < 0 for gain in fewest)
    there = "simpler knowledge and more tasks gain more, and with 25 tasks all three kinds harm"
    gains = ", ".join(f"{total:.0%}" for total in totals)
    here = f"[the kinds gain](#table-a5) {gains}, and with 25 tasks there is harm in {harmed} of the three"
    claims = (totals == sorted(totals, reverse=True), min(most) > max(fewest), harmed == len(fewest))
    return Finding("Figure A.4, Table A.5", "`--study=complexity`", there, here, claims)


def _table_a6(run: Result) -> Finding:
    correlations = sorted(run.labels("correlation"), key=float)
    theirs = {model: rows[0] for model, rows in TABLE_A6.items()}
    ours = {
        model: [run.number("nll_paper", model=model, correlation=each, n_context=0) for each in correlations]
        for model in theirs
    }
    there, here = (
        next(each for each, inp, np_ in zip(correlations, scores["inp"], scores["np"], strict=True) if np_ < inp)
        for scores in (theirs, ours)
    )
    harm = {model: scores[-1] - scores[0] for model, scores in ours.items()}
    return Finding(
        "Table A.6",
        "`--study=correlation`",
        f"a spurious correlation harms the INP more than the NP, which with no points leads from {there} on",
        f"[it costs](#table-a6) `inp` {harm['inp']:,.0f} and `np` {harm['np']:,.0f}, which leads from {here} on",
        (harm["inp"] > harm["np"] > 0, here == there),
    )


def _figure_a5(run: Result, flags: str) -> Finding:
    where = {"metric": "gap", "model": "inp", "knowledge": "all"}
    there = "the INP falls short of exact inference"
    return Finding("Figure A.5", flags, there, f"its `gap` is {run.cell(**where)}", (above_zero(run, **where),))


def _section_a4(run: Result) -> Finding:
    scores = {name: run.number("nll_paper", aggregator=name) for name in run.labels("aggregator")}
    here = "`nll_paper` is " + ", ".join(f"{run.value('nll_paper', aggregator=name)} for `{name}`" for name in scores)
    there = "the sum is the best aggregator in most cases"
    return Finding("section A.4", "`--study=aggregators`", there, here, (scores["sum"] == min(scores.values()),))
