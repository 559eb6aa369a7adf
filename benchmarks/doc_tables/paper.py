"""docs/paper.md: our figures beside the papers', and the verdicts that rest on them."""

import itertools
from collections.abc import Sequence

from doc_tables.experiments import IMAGE_ARMS, PAPER_BIRDS, SHOTS_IN_PAPER, paper_accuracy
from doc_tables.markdown import beside, table, verdict
from doc_tables.result import Result
from informed_np.experiments.sinusoid.findings import PAPER_TABLE as TABLE_A3
from informed_np.experiments.sinusoid.studies.complexity import PAPER_TABLE as TABLE_A5
from informed_np.experiments.sinusoid.studies.correlation import PAPER_TABLES as TABLE_A6
from informed_np.experiments.weather.report import PAPER_TABLE as TABLE_7B

_HEADER = ["in the paper", "flags", "there", "here"]


def inp_findings() -> None:
    names = ("sinusoid", "ood_b", "paper_budget_inp", "weather", "task_count", "aggregators")
    usual, shifted, paper_budget, weather, task_count, aggregators = runs = [Result(name) for name in names]
    rows = [
        _figure_4(usual),
        _figure_5(shifted),
        [
            "Figures 6 and A.1",
            "none",
            "sampled curves, and the uncertainty that knowledge removes",
            "the same pictures",
        ],
        _figure_a5(usual),
        _table_a3(paper_budget),
        ["Figures 7a and A.2", "`--task=weather`", "sampled days", "the same pictures"],
        _table_7b(weather),
        _figure_a3(task_count),
        _section_a4(aggregators),
    ]
    table(_HEADER, rows, *runs)


def _figure_4(run: Result) -> list[str]:
    where = {"model": "inp", "knowledge": "all"}
    overall, at_zero = run.cell("nll_gain", **where), run.cell("nll_gain_n0", **where)
    here = verdict(
        f"[it helps](results.md#sinusoids): `nll` drops by {at_zero} with no points, and by {overall} over all sizes",
        run.number("nll_gain", **where) > 2 * run.stderr("nll_gain", **where),
    )
    return ["Figure 4", "none", "knowledge helps, and most with few points", here]


def _figure_5(run: Result) -> list[str]:
    where = {"metric": "nll_gain_n0", "model": "inp", "knowledge": "b"}
    here = verdict(
        f"the same: `nll` drops by {run.cell(**where)} at n = 0", run.number(**where) > 2 * run.stderr(**where)
    )
    return ["Figure 5", "`--shift=ood_b`", "knowing b helps at frequencies that training seldom had", here]


def _figure_a5(run: Result) -> list[str]:
    where = {"metric": "gap", "model": "inp", "knowledge": "all"}
    here = verdict(f"the same: its `gap` is {run.cell(**where)}", run.number(**where) > 2 * run.stderr(**where))
    return ["Figure A.5", "none", "the INP falls short of exact inference", here]


def _table_a3(run: Result) -> list[str]:
    there = f"`nll_paper` of {TABLE_A3.to_numpy().mean():.1f}, over its {TABLE_A3.size} cells"
    here = f"{run.cell('nll_paper', model='inp')}. Exact Bayes has {run.value('nll_paper', model='exact')}"
    return ["Table A.3", "`--budget=paper --models=np,inp`", there, here]


def _table_7b(run: Result) -> list[str]:
    minmax, text = (TABLE_7B.loc["0", kind].split()[0] for kind in ("minmax", "text"))
    there = f"before any reading, {minmax}% better than the NP with the extremes, and {text}% with text"
    here = " and ".join(f"{run.value('paper_gain_n0', knowledge=kind)}%" for kind in ("minmax", "text"))
    return ["Table 7b", "`--task=weather`", there, here]


def _figure_a3(run: Result) -> list[str]:
    fewest = run.value("auc_gain", train_tasks=25)
    here = verdict(f"it helps from 50 on. With 25 it gains {fewest}% of the area", min(run.numbers("auc_gain")) > 0)
    return ["Figure A.3", "`--study=task_count`", "knowledge helps from 50 training tasks on, and harms with 25", here]


def _section_a4(run: Result) -> list[str]:
    names = run.labels("aggregator")
    best = min(names, key=lambda name: run.number("nll_paper", aggregator=name))
    scores = ", ".join(f"{run.value('nll_paper', aggregator=name)} for `{name}`" for name in names)
    here = f"`{best}` has the lowest `nll_paper`: {scores}. The report has the paired differences"
    return ["section A.4", "`--study=aggregators`", "the sum is best in most cases", here]


def table_1() -> None:
    run, columns, rows = Result("birds"), list(itertools.product((5, 10), SHOTS_IN_PAPER)), []
    kinds = ("attributes", "captions", "descriptions")
    for model, kind in [("np", "none"), *(("inp", kind) for kind in kinds)]:
        row = [f"`{model}`, `{kind}`"]
        for n, k in columns:
            ours = (
                run.cell("accuracy", model=model, knowledge=kind, n_way=n, n_context=k) if k or model == "inp" else ""
            )
            row.append(beside(ours, PAPER_BIRDS[n, kind][SHOTS_IN_PAPER.index(k)]))
        rows.append(row)
    table(["", *(f"{n}-way, k = {k}" for n, k in columns)], rows, run)

    def loses(kind: str, k: int) -> bool:
        """By more than two standard errors of either, for some number of ways."""
        informed, plain = (
            {"metric": "accuracy", "n_context": k} | each
            for each in ({"model": "inp", "knowledge": kind}, {"model": "np"})
        )
        return any(
            run.number(**plain, n_way=n) - run.number(**informed, n_way=n) > 2 * run.stderr(**plain, n_way=n)
            for n in (5, 10)
        )

    losses = {kind: [str(k) for k in SHOTS_IN_PAPER[1:] if loses(kind, k)] for kind in kinds}
    print("In the paper knowledge helps or is level at every k.", end=" ")
    print(
        verdict(
            f"So it does here with {' and '.join(kind for kind in kinds if not losses[kind])}.",
            not losses["attributes"],
        )
    )
    for kind in filter(losses.get, kinds):
        print(f"With {kind} it differs: `inp` is behind `np` at k = {', '.join(losses[kind])}.")


def table_a5() -> None:
    run, counts, rows = Result("complexity"), TABLE_A5.columns, []
    for fields, published in TABLE_A5.iterrows():
        cells = [beside(run.cell("auc_gain", fields=fields, train_tasks=n), published[n], 0) for n in counts]
        rows.append([", ".join(fields), *cells])
    table(["training reveals one of", *(f"{count:,} tasks" for count in counts)], rows, run)

    totals = [sum(run.numbers("auc_gain", fields=fields)) for fields in TABLE_A5.index]
    fewest, most = (run.numbers("auc_gain", train_tasks=count) for count in (counts[0], counts[-1]))
    holds = totals == sorted(totals, reverse=True) and min(most) > max(fewest)
    print(verdict("Both find that simpler knowledge and more tasks gain more.", holds))
    theirs, ours = (TABLE_A5[counts[0]] < 0).sum(), sum(gain < 0 for gain in fewest)
    print(f"With {counts[0]} tasks knowledge harms in {theirs} of the rows there, and in {ours} here.")


def table_a6() -> None:
    run = Result("correlation")
    correlations = sorted(run.labels("correlation"), key=float)
    theirs = {model: TABLE_A6[model][0] for model in ("inp", "np")}
    ours = {model: [run.number("nll_paper", model=model, correlation=c) for c in correlations] for model in theirs}
    rows = []
    for model, published in theirs.items():
        cells = [run.cell("nll_paper", model=model, correlation=correlation) for correlation in correlations]
        rows.append([f"`{model}`", *map(beside, cells, published)])
    table(["correlation in training", *correlations], rows, run)

    def crossing(scores: dict[str, Sequence[float]]) -> str:
        return next(c for c, inp, np in zip(correlations, scores["inp"], scores["np"], strict=True) if np < inp)

    harm = {model: scores[-1] - scores[0] for model, scores in ours.items()}
    print(verdict("Both find that a spurious correlation harms `inp` more than `np`.", harm["inp"] > harm["np"] > 0))
    print(f"`np` first takes the lead at {crossing(theirs)} there, and at {crossing(ours)} here.")


def pretraining_findings() -> None:
    names = ("mnist", "gtsrb", "augmentation", "layers", "imagenet")
    mnist, gtsrb, augmentation, layers, imagenet = runs = [Result(f"pretrain_{name}") for name in names]
    rows = [
        _few_images({"mnist": mnist, "gtsrb": gtsrb}),
        ["Figure 2", "`--study=gtsrb`", "they speed up learning", "the report has the learning curves"],
        _copies(augmentation),
        _layers(layers),
        _imagenet(imagenet),
        _combined(mnist, gtsrb),
    ]
    table(_HEADER, rows, *runs)


def _few_images(runs: dict[str, Result]) -> list[str]:
    arms, holds = ("default", "prototypes_augmented"), True
    for data, run in runs.items():
        sizes = sorted(map(int, run.labels("n_context")))
        ours = [[100 * run.number("accuracy", model=arm, split="test", n_context=n) for arm in arms] for n in sizes]
        theirs = [paper_accuracy(data, "test", arm, sizes[0]) for arm in arms]
        with_fewest, *others = (after - before for before, after in [*ours, theirs])
        holds &= with_fewest > max(others)
    here = verdict("[the same](results.md#pre-training), and by more at the smallest sizes", holds)
    return ["Table 1, Figure 3", "`--study=mnist`, `gtsrb`", "augmented prototypes help most with few images", here]


def _copies(run: Result) -> list[str]:
    prototypes, real = (
        [run.cell("accuracy_gain", model=arm, data=data) for data in ("mnist", "gtsrb")]
        for arm in ("prototypes_augmented", "samples_augmented")
    )
    text = f"from 1 to 100 versions, prototypes gain {prototypes[0]} points on MNIST and {prototypes[1]} on the signs. "
    here = verdict(f"{text}Real images gain too: {real[0]} and {real[1]}", min(run.numbers("accuracy_gain")) > 0)
    there = "more versions of a prototype help, and more of a real image can harm"
    return ["Figure 4", "`--study=augmentation`", there, here]


def _layers(run: Result) -> list[str]:
    where = {"metric": "accuracy_gain", "model": "prototypes_augmented"}
    early, late = (run.cell(**where, layers=part) for part in ("early", "late"))
    text = f"the prototypes' lies in the early ones: AlexNet's first four layers gain {early} points, the rest {late}"
    here = verdict(text, run.number(**where, layers="early") > run.number(**where, layers="late"))
    there = "the prototypes' gain lies in the late layers, and ImageNet's in the early ones"
    return ["Figure 5", "`--study=layers`", there, here]


def _imagenet(run: Result) -> list[str]:
    alone, both = (run.numbers("accuracy", model=arm) for arm in ("imagenet", "imagenet_prototypes"))
    here = verdict("[the same](results.md#pre-training)", all(b > a for a, b in zip(alone, both, strict=True)))
    return ["Table 2", "`--study=imagenet`", "prototypes add to what ImageNet gives", here]


def _combined(*runs: Result) -> list[str]:
    leads = []
    for run in runs:
        for split, size in itertools.product(run.labels("split"), run.labels("n_context")):
            scores = {arm: run.number("accuracy", model=arm, split=split, n_context=size) for arm in IMAGE_ARMS}
            leads.append(scores["combined"] == max(scores.values()))
    here = f"no arm is ahead of it in {sum(leads)} of the {len(leads)} [columns](results.md#pre-training)"
    return ["Figure 6", "`--study=mnist`, `gtsrb`", "`combined` is mostly best", here]
