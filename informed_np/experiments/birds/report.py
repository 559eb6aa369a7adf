"""The report on the birds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.birds.data import SPLITS, Birds
from informed_np.experiments.birds.figures import accuracy_curves, reliability_curves
from informed_np.experiments.birds.recipes import KINDS, MODELS, SHOTS, WAYS
from informed_np.experiments.birds.scores import reliability
from informed_np.experiments.birds.setup import BirdSetup
from informed_np.experiments.common.figures import training_sections
from informed_np.experiments.common.findings import change, claim
from informed_np.report.page import Page, Section
from informed_np.report.tables import pivot_text, select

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
_KEYS = ["n_way", "model", "knowledge"]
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
    notes = [f"The data has no {' and no '.join(absent)}, so the knowledge can only be {usable}."] if absent else []
    if not birds.split_is_given:
        notes.append("The data has no splits.csv, so the seed splits the classes at random.")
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
        shots: {key: reliability(rows) for key, rows in select(shown, n_context=shots).groupby(["model", "knowledge"])}
        for shots in (0, 1, 5)
    }
    nll = select(metrics, metric="nll")
    both = nll.merge(select(metrics, metric="ece"), on=[*_KEYS, "n_context"], suffixes=("", "_ece"))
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
            "Are the probabilities calibrated?",
            f"The figure is for {max(WAYS)}-way tasks: a calibrated model lies on the diagonal. The table has nll, and "
            "after it ece, the expected calibration error over 15 bins of confidence.",
            reliability_curves(calibration),
            _by_shots(both, [f"{row.value:.3f} / {row.value_ece:.3f}" for row in both.itertuples()]),
        ),
        *examples,
        # The others validate on other tasks, so their curves would not compare.
        *training_sections(tables["history"].query("model not in ['conjugate', 'nearest_mean']")),
    ]
    findings = [*(_of_the_chosen(scores, metrics, chosen) if chosen else []), *_agreement(scores)]
    return Page("Informed classification of birds", " ".join(_introduction(setup)), findings, sections)


def beside_the_paper(metrics: pd.DataFrame, paper: bool = True) -> pd.DataFrame:
    accuracy = select(metrics, metric="accuracy")
    cells = []
    for row in accuracy.itertuples():
        published = PAPER_TABLE[row.n_way, row.knowledge][SHOTS.index(row.n_context)]
        beside = f"  [{published}]" if paper and row.model in ("np", "inp") and np.isfinite(published) else ""
        cells.append(f"{100 * row.value:.1f} ± {100 * row.stderr:.1f}{beside}")
    return _by_shots(accuracy, cells)


def _by_shots(rows: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    return pivot_text(rows.assign(text=cells).sort_values("n_way", kind="stable"), _KEYS, "n_context", "k = {}")


def _of_the_chosen(scores: pd.DataFrame, metrics: pd.DataFrame, chosen: Choice) -> Iterator[str]:
    model, kind = chosen
    informed, rows = (select(table, model=model, knowledge=kind) for table in (scores, metrics))
    yield f"{model} with {kind} did best on the validation classes, so the next findings are about it."
    for shots, words in enumerate(("With no shots", "With one shot")):
        parts = []
        for row in select(rows, metric="accuracy", n_context=shots).itertuples():
            best = max(PAPER_TABLE[row.n_way, each][shots] for each in KINDS)
            side = "at or above" if 100 * row.value >= best else "below"
            parts.append(
                f"{100 * row.value:.1f} ± {100 * row.stderr:.1f}% {row.n_way}-way, {side} the paper's best of {best}%"
            )
        yield f"{words} it reaches {', and '.join(parts)}."
    for ways, baseline in select(scores, model="nearest_mean").groupby("n_way"):
        leads = {shots: _lead(informed, baseline, n_way=ways, n_context=shots) for shots in SHOTS[1:]}
        parts = [f"at k = {shots} it {change(*lead, what='accuracy')}" for shots, lead in leads.items()]
        yield f"Against nearest_mean on {ways}-way tasks, {'; '.join(parts)}."
    worst = max(select(rows, metric="ece").itertuples(), key=lambda row: row.value)
    yield (
        f"Its expected calibration error is at most {worst.value:.3f} ± {worst.stderr:.3f}, which is at "
        f"k = {worst.n_context} on {worst.n_way}-way tasks."
    )


def _agreement(scores: pd.DataFrame) -> Iterator[str]:
    informed, plain = (select(scores, model=model, n_way=max(WAYS)) for model in ("inp", "np"))
    if informed.empty or plain.empty:
        return
    kinds = informed.groupby("knowledge", sort=False)
    for k in (1, 5):
        leads = {f"with {kind}": _lead(rows, plain, n_context=k) for kind, rows in kinds}
        yield claim(f"knowledge helps inp at k = {k}", f"its lead in accuracy over np on {max(WAYS)}-way tasks", leads)


def _lead(first: pd.DataFrame, second: pd.DataFrame, **where: int) -> tuple[float, float]:
    return paired_difference(select(first, **where), select(second, **where), "accuracy")


def _introduction(setup: BirdSetup) -> Iterator[str]:
    birds = setup.birds
    yield (
        f"CUB-200-2011 (Wah et al., 2011), with {sum(map(len, birds.photos)):,} of its {_PUBLISHED_PHOTOS:,} photos. "
        "A task has 5 or 10 species, k shots of each, and up to 20 other photos of each to label."
    )
    source = setup.encoder.id.source
    compared = "is the paper's" if "clip-vit-base-patch32" in source else "differs from the paper's CLIP ViT-B/32"
    yield f"The pretrained encoder, {source}, {compared}."
    train, val, test = (len(birds.rows(split)) for split in SPLITS)
    unless = ", unless the file lists those" if birds.split_is_given and (train, val, test) == (100, 50, 50) else ""
    yield (
        f"The split, from {'splits.csv' if birds.split_is_given else 'the seed'}, has {train} training, {val} "
        f"validation and {test} test classes. It differs from the paper's, which has Akata et al.'s classes{unless}."
    )
    (width, height), *other_sizes = {photos[0].open().size for photos in birds.photos}
    cropped = (
        f"The crops differ too: the first photo of every class is {width} × {height} pixels, so these are not the "
        "publisher's whole photos. A crop to the bird is easier."
    )
    yield "No crops are made." if other_sizes else cropped
    yield f"So compare with the paper's figures only loosely. {lacking(birds)}".strip()
    yield "No test class is used in training or tuning, though the encoder's pretraining may have held any species."
    if any(kind in birds.texts for kind in setup.kinds):
        yield "Each class's name is cut from its texts."
    if setup.experiment.budget != "paper" and "inp" in setup.experiment.chosen_models(MODELS):
        yield "Unlike the paper's, inp is the trained np plus an encoder of knowledge, which counts as one more shot."
    if setup.generated and {"np", "inp"} & set(setup.experiment.chosen_models(MODELS)):
        yield f"Unlike the paper's, np and inp also train on {setup.generated} blends of each training class."
    if setup.tuned:
        yield "For descriptions, inp starts from np and fine-tunes the text encoder."
    yield (
        f"± is one standard error over {setup.sizes.test_tasks:,} tasks, and bands are two. The tasks share their "
        f"{test} classes, so other classes would move the figures by more than that."
    )
