"""What the studies on images found, set against what the paper claims."""

from collections.abc import Iterator

import pandas as pd

from informed_np.experiments.common.findings import Difference, claim
from informed_np.experiments.pretrain.outcome import Outcome
from informed_np.report.tables import select, with_error

# The paper's finding, as the arm that it puts ahead and the one behind.
_CLAIMS = {
    ("prototypes_augmented", "default"): "pre-training on augmented prototypes helps with few examples",
    ("prototypes_augmented", "prototypes"): "augmenting the prototypes adds to the gain",
    ("prototypes_augmented", "samples_augmented"): "prototypes teach more than as many real images",
    ("concurrent", "default"): "learning prototypes alongside the data helps too",
    ("imagenet", "default"): "pre-training on ImageNet helps",
    ("imagenet_prototypes", "imagenet"): "prototypes add to what ImageNet gives",
}


def of(outcome: Outcome) -> list[str]:
    if outcome.scores.task.nunique() < 2:
        return ["One repetition is too few to compare the arms."]
    found = list({"augmentation": _augmentation, "layers": _layers}.get(outcome.study, _arms)(outcome))
    return found or ["This run has no two arms that the paper compares."]


def _cells(outcome: Outcome) -> pd.DataFrame:
    """A row for each test set that the paper has, and each size."""
    return outcome.means[outcome.means.split != "usps_margin"].drop_duplicates(["on", "n_context"])


def _leads(outcome: Outcome, cells: pd.DataFrame, ahead: dict, behind: dict) -> dict[str, Difference]:
    rows = cells[["on", "data", "split", "n_context"]].itertuples(index=False)
    return {f"on {on} with {n:,}": outcome.gain(ahead, behind, data=d, split=s, n_context=n) for on, d, s, n in rows}


def _arms(outcome: Outcome) -> Iterator[str]:
    cells = _cells(outcome)
    cells = cells[cells.n_context.rank(method="dense") <= 2]  # The paper's claims are about the small sizes.
    if {"default", "prototypes_augmented"} <= set(outcome.models):
        for cell in cells.itertuples():
            rows = select(outcome.means, split=cell.split, n_context=cell.n_context).set_index("model")
            plain, informed = rows.loc["default"], rows.loc["prototypes_augmented"]
            published = f" The paper has {plain.paper:.1f} and {informed.paper:.1f}." if plain.paper > 0 else ""
            yield (
                f"With {cell.n_context:,} real images, accuracy on {cell.on} is {with_error(plain, 1)}% for default "
                f"and {with_error(informed, 1)}% for prototypes_augmented.{published}"
            )
    for (ahead, behind), finding in _CLAIMS.items():
        if {ahead, behind} <= set(outcome.models):
            leads = _leads(outcome, cells, {"model": ahead}, {"model": behind})
            yield claim(finding, f"the lead of {ahead} over {behind}, in points,", leads, digits=1)


def _augmentation(outcome: Outcome) -> Iterator[str]:
    many = {"model": "prototypes_augmented", "copies": outcome.means.copies.max()}
    if "prototypes_augmented" in outcome.models:
        leads = _leads(outcome, _cells(outcome), many, many | {"copies": 1})
        yield claim("more versions help", f"the gain in points from 1 to {many['copies']} a class", leads, digits=1)
    if {"prototypes_augmented", "samples_augmented"} <= set(outcome.models):
        leads = _leads(outcome, _cells(outcome), many, many | {"model": "samples_augmented"})
        yield claim("augmented prototypes beat augmented real images", "its lead in points of accuracy", leads, 1)


def _layers(outcome: Outcome) -> Iterator[str]:
    for (model, size), rows in select(outcome.scores, split="test").groupby(["model", "n_context"], sort=False):
        accuracy = 100 * rows.pivot(index="task", columns="kept_layers", values="accuracy")
        middle, last = int(accuracy.columns[(accuracy.shape[1] - 1) // 2]), int(accuracy.columns[-1])
        early, late = accuracy[middle] - accuracy[0], accuracy[last] - accuracy[middle]
        which, lead = ("early", early - late) if model == "imagenet" else ("late", late - early)
        finding = f"the {which} layers carry most of the gain of {model}"
        verdict = claim(finding, "their lead in points", {f"with {size:,} images": (lead.mean(), lead.sem())}, digits=1)
        yield f"{verdict} The first {middle} add {early.mean():z.1f}, and the rest {late.mean():z.1f}."
