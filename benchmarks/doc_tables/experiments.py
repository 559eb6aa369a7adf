"""docs/results.md: the experiments, and the benchmark of `classify` on the birds."""

import itertools

from doc_tables.markdown import beside, table, verdict
from doc_tables.result import Result
from informed_np.experiments.birds.report import PAPER_TABLE as PAPER_BIRDS
from informed_np.experiments.gp.report import PAPER as PAPER_GP
from informed_np.experiments.pretrain.paper import ACCURACY as PAPER_ACCURACY

SHOTS_IN_PAPER = (0, 1, 3, 5, 10)
IMAGE_ARMS = (
    "default",
    "prototypes",
    "prototypes_augmented",
    "mean_prototypes",
    "samples",
    "samples_augmented",
    "concurrent",
    "combined",
)


def sinusoids() -> None:
    usual, shifted = Result("sinusoid"), Result("ood_b")
    paper_inp, paper_conjugate = Result("paper_budget_inp"), Result("paper_budget_conjugate")
    authors = Result("paper_budget_authors")
    settings = [
        ("default budget", usual, "all"),
        ("b shifted", shifted, "all"),
        ("b shifted, and known", shifted, "b"),
        ("paper budget", paper_inp, "all"),
        ("paper budget, with the paper's 100 targets", authors, "all"),
        ("paper budget, new tasks at every step", paper_conjugate, "all"),
    ]
    models = ("conjugate", "inp", "np", "nuts")
    rows = [[title, *(run.cell("gap", model=m, knowledge=known) for m in models)] for title, run, known in settings]
    rows.append(["default budget, `coverage90`", *(usual.cell("coverage90", model=m) for m in models)])
    table(["setting", *_code(models)], rows, usual, shifted, paper_inp, authors, paper_conjugate)


def sinusoid_family() -> None:
    run, models = Result("sinusoid_family"), ("cnp", "convcnp", "maml", "anp", "exact")
    rows = [
        ["`gap`", *(run.cell("gap", model=m, knowledge="all") for m in models[:-1]), ""],
        ["drop in `nll` at n = 0", *(run.cell("nll_gain_n0", model=m, knowledge="all") for m in models)],
        ["the same for b alone", *(run.cell("nll_gain_n0", model=m, knowledge="b") for m in models)],
    ]
    table(["", *_code(models)], rows, run)


def studies() -> None:
    task_count, complexity, correlation = Result("task_count"), Result("complexity"), Result("correlation")
    settings = [
        ("25 training tasks", task_count, {"train_tasks": 25}),
        ("25 training tasks, that reveal a or b", complexity, {"train_tasks": 25, "fields": "ab"}),
        ("a and b independent in training", correlation, {"correlation": 0}),
        ("correlated by 0.85", correlation, {"correlation": 0.85}),
        ("correlated by 0.99", correlation, {"correlation": 0.99}),
    ]
    models = ("conjugate", "inp")
    rows = [
        [title, *(run.cell("nll_gain_over_uninformed", model=model, **labels) for model in models)]
        for title, run, labels in settings
    ]
    table(["setting", *_code(models)], rows, task_count, complexity, correlation)


def wrong_knowledge() -> None:
    run, qualities = Result("wrong_knowledge"), ("none", "true", "noisy", "swapped")
    models = ("inp", "conjugate_unguarded", "conjugate")
    rows = [[f"`{model}`", *(run.value("nll", model=model, quality=q) for q in qualities)] for model in models]
    rows.append(["its `trust`", "", *(run.value("trust", model="conjugate", quality=q) for q in qualities[1:])])
    table(["knowledge", *qualities], rows, run)
    print(f"With true knowledge the robust prior costs {run.value('nll_cost')}, averaged over context sizes.")


def gaussian_processes() -> None:
    runs = {study: Result(f"gp_{study}") for study in ("eq", "matern", "informed", "sawtooth")}
    columns = [*((study, "test") for study in runs), ("eq", "shifted")]

    def cell(model: str, study: str, split: str) -> str:
        ours = runs[study].cell("loglik" if study == "sawtooth" else "kl", model=model, split=split)
        return beside(ours, PAPER_GP.get((study, split), {}).get(model), 2)

    models = ("convcnp", "convcnp_ar", "cnp", "cnp_ar", "anp", "maml", "np", "inp", "conjugate", "exact_independent")
    rows = [[f"`{model}`", *(cell(model, *column) for column in columns)] for model in models]
    header = ["`kl`, `eq`", "`kl`, `matern`", "`kl`, `informed`", "`loglik`, `sawtooth`", "`kl`, `eq` shifted"]
    table(["model", *header], rows, *runs.values())


def weather() -> None:
    usual, real_days = Result("weather"), Result("weather_real_days")
    models = [("`conjugate`, with generated days", usual, "conjugate"), ("`conjugate`", real_days, "conjugate")]
    models += [(f"`{model}`", usual, model) for model in ("gaussian", "inp", "np")]
    rows = []
    for title, run, model in models:
        scores = [run.cell("nll", model=model, knowledge=kind) for kind in ("none", "minmax", "text")]
        coverage = [run.cell("coverage90", error=False, model=model, knowledge=kind) for kind in ("minmax", "text")]
        rows.append([title, *scores, *coverage, run.cell("pairs_right", model=model)])
    header = ["model", "`none`", "`minmax`", "`text`", "`coverage90`, `minmax`", "`text`", "pairs right (%)"]
    table(header, rows, usual, real_days)


def weather_encoders() -> None:
    runs = {"RoBERTa, tuned": Result("weather_tuned"), "the default, frozen": Result("weather_frozen")}
    rows = []
    for title, run in runs.items():
        scores = [run.cell("nll", model="inp", knowledge=kind) for kind in ("none", "text")]
        others = [run.value("coverage90", model="inp", knowledge="text"), run.value("pairs_right", model="inp")]
        rows.append([title, *scores, *others, f"{run.number('seconds') / 60:.0f}"])
    header = ["text encoder", "`none`", "`text`", "`coverage90`, `text`", "pairs right (%)", "whole run (min)"]
    table(header, rows, *runs.values())
    tuned, frozen = (
        run.number("nll", model="inp", knowledge="none") - run.number("nll", model="inp", knowledge="text")
        for run in runs.values()
    )
    finding = "With RoBERTa it has not yet begun to use the text, so this does not show where a full run would end."
    print(verdict(finding, tuned < 0.1 and frozen > 1))


def birds() -> None:
    run, columns = Result("birds"), list(itertools.product((5, 10), (0, 1, 3, 10)))
    models = [("conjugate", kind) for kind in ("attributes", "captions", "descriptions", "none")]
    models += [("nearest_mean", "none"), ("zero_shot", "captions"), ("zero_shot", "descriptions")]
    rows = []
    for model, kind in models:
        cells = [run.cell("accuracy", model=model, knowledge=kind, n_way=n, n_context=k) for n, k in columns]
        rows.append([f"`{model}`", f"`{kind}`", *cells, run.value("largest_ece", model=model, knowledge=kind)])
    kinds = ("attributes", "captions", "descriptions")
    best = [max(PAPER_BIRDS[n, kind][SHOTS_IN_PAPER.index(k)] for kind in kinds) for n, k in columns]
    rows.append(["the paper's best", "", *(f"{accuracy:.1f}" for accuracy in best), ""])
    table(["model", "knowledge", *(f"{n}-way, k = {k}" for n, k in columns), "largest `ece`"], rows, run)


def classify() -> None:
    run, columns = Result("classify_birds"), ("0", "1", "5", "0 or 5", "1 or 10")
    words = {"none": "none", "descriptions": "a description", "captions": "30 captions", "names": "the species' name"}

    def cell(kind: str, shots: str) -> str:
        labels = {"model": "classify", "knowledge": kind, "shots": shots}
        accuracy = run.cell("accuracy", **labels)
        return f"{accuracy} ({run.value('ece', **labels)})" if accuracy else ""

    rows = [[title, *(cell(kind, shots) for shots in columns)] for kind, title in words.items()]
    rows.append(["`nearest_mean`", *(run.cell("accuracy", model="nearest_mean", shots=shots) for shots in columns)])
    table(["words", "no examples", *columns[1:]], rows, run)


def classify_attributes() -> None:
    run, shots = Result("classify_birds"), (1, 5, 10)
    cases = {
        "among the five": "the five, among themselves",
        "the five among all": "the five, among all 25",
        "the twenty among all": "the twenty, among all 25",
    }
    rows = [
        [words, *(run.cell("accuracy", model=case, shots=count) for count in shots)] for case, words in cases.items()
    ]
    table(["photos of", *(f"{count} example{'s' * (count > 1)}" for count in shots)], rows, run)


def digits(split: str) -> None:
    runs = Result("pretrain_mnist"), Result("pretrain_mnist_large")
    columns = {f"{size:,}": (run, "mnist", split, size) for run in runs for size in map(int, run.labels("n_context"))}
    if split == "usps":
        columns |= {f"with MNIST's margin, {size}": (runs[0], "mnist", "usps_margin", size) for size in (50, 500)}
    _pretraining_table(IMAGE_ARMS, columns, *runs)


def signs() -> None:
    runs = {
        "AlexNet": Result("pretrain_gtsrb"),
        "with their settings": Result("pretrain_gtsrb_authors"),
        "ResNet-18": Result("pretrain_imagenet"),
    }
    columns = {f"{name}, {size}": (run, "gtsrb", "test", size) for name, run in runs.items() for size in (74, 592)}
    _pretraining_table((*IMAGE_ARMS, "imagenet", "imagenet_prototypes"), columns, *runs.values())


def co2() -> None:
    run, arms = Result("pretrain_co2"), ("default", "prototypes", "concurrent", "combined")
    rows = [
        [size, *(run.cell("rmse", model=arm, n_context=size) for arm in arms), run.value("rmse", model="equation")]
        for size in run.labels("n_context")
    ]
    table(["real months", *_code(arms), "the equation alone"], rows, run)


def paper_accuracy(data: str, split: str, arm: str, size: int) -> float | None:
    """Of von Rueden et al., in per cent."""
    published = PAPER_ACCURACY.set_index(["data", "split", "model", "n_context"]).value
    return (100 * published).get((data, split, arm, size))


def _pretraining_table(arms: tuple[str, ...], columns: dict[str, tuple[Result, str, str, int]], *runs: Result) -> None:
    def cell(arm: str, run: Result, data: str, split: str, size: int) -> str:
        # The paper's figures without ImageNet are for AlexNet, so they don't go beside ResNet-18's.
        comparable = run.name != "pretrain_imagenet" or arm.startswith("imagenet")
        published = paper_accuracy(data, split, arm, size) if comparable else None
        return beside(run.cell("accuracy", model=arm, split=split, n_context=size), published)

    rows = [[f"`{arm}`", *(cell(arm, *column) for column in columns.values())] for arm in arms]
    gains = [run.cell("accuracy_gain", split=split, n_context=size) for run, _, split, size in columns.values()]
    table(["arm", *columns], [*rows, ["`prototypes_augmented` − `default`", *gains]], *runs)


def _code(names: tuple[str, ...]) -> list[str]:
    return [f"`{name}`" for name in names]
