"""The report on the birds."""

import numpy as np
import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.birds.data import SPLITS, Birds
from informed_np.experiments.birds.figures import accuracy_curves, reliability_curves
from informed_np.experiments.birds.recipes import KINDS, MODELS, SHOTS, WAYS
from informed_np.experiments.birds.scores import reliability
from informed_np.experiments.birds.setup import BirdSetup
from informed_np.experiments.common.figures import training_sections
from informed_np.experiments.common.findings import change, claim, smoke_warning
from informed_np.report.page import Page, Section
from informed_np.report.tables import select, spread_out

# Table 1 of Kobalczyk and van der Schaar (2025): per cent, for 0, 1, 3, 5 and 10 shots. `none` is its NP.
PAPER_TABLE = {
    (5, "none"): (np.nan, 82.2, 87.0, 88.1, 88.5),
    (5, "attributes"): (87.5, 88.1, 88.4, 88.5, 88.5),
    (5, "captions"): (87.4, 89.1, 89.3, 89.6, 89.6),
    (5, "descriptions"): (50.3, 85.1, 88.3, 88.9, 89.0),
    (10, "none"): (np.nan, 73.3, 79.8, 81.5, 82.6),
    (10, "attributes"): (81.1, 82.2, 82.7, 82.8, 82.7),
    (10, "captions"): (78.5, 81.9, 82.7, 82.8, 83.0),
    (10, "descriptions"): (33.7, 77.0, 81.8, 83.0, 84.1),
}
_PUBLISHED_PHOTOS = 11_788
Choice = tuple[str, str]  # A model and a kind of knowledge.


def choose(validation: pd.DataFrame | None) -> Choice | None:
    """The informed pair that is most accurate on the validation classes, with no shot and with one."""
    if validation is None:
        return None
    informed = select(validation[validation.knowledge != "none"], metric="accuracy")
    return informed.groupby(["model", "knowledge"]).value.mean().idxmax()


def lacking(birds: Birds) -> str:
    absent = [kind for kind in KINDS[1:] if kind not in birds.texts]
    usable = " and ".join(kind for kind in KINDS if kind not in absent)
    notes = [f"The data has no {' and no '.join(absent)}, so the knowledge can only be {usable}."] * bool(absent)
    notes += ["The data has no splits.csv, so the seed splits the classes at random."] * (not birds.split_is_given)
    return " ".join(notes)


def page(
    setup: BirdSetup,
    scores: pd.DataFrame,
    tables: dict[str, pd.DataFrame],
    chosen: Choice | None,
    examples: list[Section],
) -> Page:
    metrics = tables["metrics"]
    accuracy = select(metrics, metric="accuracy")
    # Without shots or knowledge a model can only guess.
    curves = accuracy_curves(accuracy[(accuracy.n_context > 0) | (accuracy.knowledge != "none")])
    kind = chosen[1] if chosen else "none"
    shown = select(scores[(scores.knowledge == kind) | scores.model.isin(["np", "nearest_mean"])], n_way=max(WAYS))
    calibration = {
        shots: {pair: reliability(own) for pair, own in select(shown, n_context=shots).groupby(["model", "knowledge"])}
        for shots in (0, 1, 5)
    }
    sections = [
        Section(
            "accuracy",
            "Accuracy on unseen species",
            "After Table 1: accuracy in per cent, with the paper's in brackets. Its kinds A, B and C are attributes, "
            "captions and descriptions.",
            curves,
            beside_the_paper(metrics),
        ),
        Section(
            "calibration",
            "Are the probabilities honest?",
            f"The figure is for {max(WAYS)}-way tasks: a calibrated model lies on the diagonal. The table has nll, and "
            "after it ece, the expected calibration error over 15 bins of confidence.",
            reliability_curves(calibration),
            _by_shots(metrics, _cells(metrics, "nll") + " / " + _cells(metrics, "ece")),
        ),
        *examples,
        # The others validate on other tasks, so their curves would not compare.
        *training_sections(tables["history"].query("model not in ['conjugate', 'nearest_mean']")),
    ]
    findings = (_of_the_chosen(scores, metrics, chosen) if chosen else []) + _agreement(scores)
    return Page("Informed classification of birds", _introduction(setup), findings, sections)


def beside_the_paper(metrics: pd.DataFrame, paper: bool = True) -> pd.DataFrame:
    def text(row: pd.Series) -> str:
        theirs = PAPER_TABLE[row.n_way, row.knowledge][SHOTS.index(row.n_context)]
        shown = paper and row.model in ("np", "inp") and np.isfinite(theirs)
        return f"{100 * row.value:.1f} ± {100 * row.stderr:.1f}" + f"  [{theirs}]" * bool(shown)

    return _by_shots(metrics, select(metrics, metric="accuracy").apply(text, axis=1).to_numpy())


def _cells(metrics: pd.DataFrame, metric: str) -> np.ndarray:
    """In the order of the rows of accuracy."""
    keys = ["n_way", "model", "knowledge", "n_context"]
    own = select(metrics, metric="accuracy")[keys].merge(select(metrics, metric=metric), on=keys)
    return own.value.map("{:.3f}".format).to_numpy(object)


def _by_shots(metrics: pd.DataFrame, cells: np.ndarray) -> pd.DataFrame:
    rows = select(metrics, metric="accuracy").assign(text=cells).sort_values("n_way", kind="stable")
    return spread_out(rows, ["n_way", "model", "knowledge"], "n_context", "k = {}")


def _of_the_chosen(scores: pd.DataFrame, metrics: pd.DataFrame, chosen: Choice) -> list[str]:
    model, kind = chosen
    own, rows = select(scores, model=model, knowledge=kind), select(metrics, model=model, knowledge=kind)
    findings = [f"{model} with {kind} did best on the validation classes, so the next findings are about it."]
    for shots, words in enumerate(("With no shots", "With one shot")):
        parts = []
        for row in select(rows, metric="accuracy", n_context=shots).itertuples():
            best = max(PAPER_TABLE[row.n_way, theirs][shots] for theirs in KINDS)
            side = "at or above" if 100 * row.value >= best else "below"
            parts.append(
                f"{100 * row.value:.1f} ± {100 * row.stderr:.1f}% {row.n_way}-way, {side} the paper's best of {best}%"
            )
        findings.append(f"{words} it reaches {', and '.join(parts)}.")
    rival = select(scores, model="nearest_mean")
    for ways in WAYS if len(rival) else ():
        leads = [
            f"at k = {shots} it {change(*_lead(own, rival, n_way=ways, n_context=shots), what='accuracy')}"
            for shots in SHOTS[1:]
        ]
        findings.append(f"Against nearest_mean on {ways}-way tasks, {'; '.join(leads)}.")
    worst = max(select(rows, metric="ece").itertuples(), key=lambda row: row.value)
    findings.append(
        f"Its expected calibration error is at most {worst.value:.3f} ± {worst.stderr:.3f}, which is at "
        f"k = {worst.n_context} on {worst.n_way}-way tasks."
    )
    return findings


def _agreement(scores: pd.DataFrame) -> list[str]:
    informed, plain = select(scores, model="inp", n_way=max(WAYS)), select(scores, model="np", n_way=max(WAYS))
    if informed.empty or plain.empty:
        return []
    kinds = list(informed.groupby("knowledge", sort=False))
    return [
        claim(
            f"knowledge helps inp at k = {shots}",
            f"its lead in accuracy over np on {max(WAYS)}-way tasks",
            {f"with {kind}": _lead(own, plain, n_context=shots) for kind, own in kinds},
        )
        for shots in (1, 5)
    ]


def _lead(first: pd.DataFrame, second: pd.DataFrame, **where: int) -> tuple[float, float]:
    return paired_difference(select(first, **where), select(second, **where), "accuracy")


def _introduction(setup: BirdSetup) -> str:
    birds, tower = setup.birds, setup.towers.id.source
    counts = train, val, test = tuple(len(birds.rows(split)) for split in SPLITS)
    sizes, photos = {own[0].open().size for own in birds.photos}, sum(map(len, birds.photos))
    towers = "is the paper's" if "clip-vit-base-patch32" in tower else "differs from the paper's CLIP ViT-B/32"
    same = birds.split_is_given and counts == (100, 50, 50)
    sentences = [
        f"CUB-200-2011 (Wah et al., 2011), with {photos:,} of its {_PUBLISHED_PHOTOS:,} photos. A task has 5 or 10 "
        "species, k shots of each, and up to 20 other photos of each to label.",
        f"The tower, {tower}, {towers}.",
        f"The split, from {'splits.csv' if birds.split_is_given else 'the seed'}, has {train} training, {val} "
        f"validation and {test} test classes. It differs from the paper's, which has Akata et al.'s classes"
        f"{', unless the file lists those' * same}.",
        "The crops differ too: the first photo of every class is {} × {} pixels, so these are not the publisher's "
        "whole photos. A crop to the bird is easier.".format(*sizes.pop())
        if len(sizes) == 1
        else "No crops are made.",
        "So compare with the paper's figures only loosely.",
        lacking(birds),
        "No test class is used in training or tuning, though the tower's own training may have held any species.",
        "Each class's name is cut from its texts." * any(kind in birds.texts for kind in setup.kinds),
        f"Unlike the paper's, np and inp also train on {setup.generated} blends of each training class."
        * bool(setup.generated and {"np", "inp"} & set(setup.experiment.chosen_models(MODELS))),
        "For descriptions, inp starts from np and fine-tunes the text tower." * setup.tuned,
        f"± is one standard error over {setup.sizes.test_tasks:,} tasks, and bands are two. The tasks share their "
        f"{test} classes, so other classes would move the figures by more than that.{smoke_warning(setup.experiment)}",
    ]
    return " ".join(filter(None, sentences))
