"""What the studies on images found, set against what the paper claims."""

from typing import Any

from informed_np.experiments.common.findings import claim
from informed_np.experiments.pretrain.outcome import Outcome
from informed_np.report.tables import select, with_error

_GAIN = "its lead in points of accuracy"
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
    found = {"augmentation": _augmentation, "layers": _layers}.get(outcome.study, _arms)(outcome)
    return found or ["This run has no two arms that the paper compares."]


def _arms(outcome: Outcome) -> list[str]:
    cells = outcome.means[outcome.means.split != "usps_margin"].drop_duplicates(["split", "n_context"])
    cells = cells[cells.n_context.rank(method="dense") <= 2]  # The paper's claims are about the small sizes.
    sentences = [sentence for cell in cells.itertuples() for sentence in _headline(outcome, cell)]
    for (ahead, behind), finding in _CLAIMS.items():
        if {ahead, behind} <= set(outcome.models):
            evidence = {
                f"on {cell.on} with {cell.n_context:,}": outcome.gain(
                    {"model": ahead}, {"model": behind}, split=cell.split, n_context=cell.n_context
                )
                for cell in cells.itertuples()
            }
            sentences.append(claim(finding, f"the lead of {ahead} over {behind}, in points,", evidence, digits=1))
    return sentences


def _headline(outcome: Outcome, cell: Any) -> list[str]:
    rows = select(outcome.means, split=cell.split, n_context=cell.n_context).set_index("model")
    if not {"default", "prototypes_augmented"} <= set(rows.index):
        return []
    plain, informed = rows.loc["default"], rows.loc["prototypes_augmented"]
    theirs = f" The paper has {plain.paper:.1f} and {informed.paper:.1f}." if plain.paper > 0 else ""
    return [
        f"With {cell.n_context:,} real images, accuracy on {cell.on} is {with_error(plain, 1)}% for default and "
        f"{with_error(informed, 1)}% for prototypes_augmented.{theirs}"
    ]


def _augmentation(outcome: Outcome) -> list[str]:
    means, sentences = outcome.means[outcome.means.split != "usps_margin"], []
    cells, most = list(means.drop_duplicates(["on", "n_context"]).itertuples()), means.copies.max()

    def evidence(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, tuple[float, float]]:
        return {
            f"on {c.on} with {c.n_context:,}": outcome.gain(
                ours, theirs, data=c.data, split=c.split, n_context=c.n_context
            )
            for c in cells
        }

    many = {"model": "prototypes_augmented", "copies": most}
    if "prototypes_augmented" in outcome.models:
        measure = f"the gain in points from 1 to {most} a class"
        sentences.append(claim("more versions help", measure, evidence(many, many | {"copies": 1}), digits=1))
    if {"prototypes_augmented", "samples_augmented"} <= set(outcome.models):
        lead = evidence(many, many | {"model": "samples_augmented"})
        sentences.append(claim("augmented prototypes beat augmented real images", _GAIN, lead, digits=1))
    return sentences


def _layers(outcome: Outcome) -> list[str]:
    sentences = []
    for (model, size), rows in select(outcome.scores, split="test").groupby(["model", "n_context"], sort=False):
        accuracy = 100 * rows.pivot(index="task", columns="kept_layers", values="accuracy")
        middle, last = int(accuracy.columns[(accuracy.shape[1] - 1) // 2]), int(accuracy.columns[-1])
        early, late = accuracy[middle] - accuracy[0], accuracy[last] - accuracy[middle]
        which, lead = ("early", early - late) if model == "imagenet" else ("late", late - early)
        evidence = {f"with {size:,} images": (lead.mean(), lead.sem())}
        said = claim(
            f"the {which} layers carry most of the gain of {model}", "their lead in points", evidence, digits=1
        )
        sentences.append(f"{said} The first {middle} add {early.mean():z.1f}, and the rest {late.mean():z.1f}.")
    return sentences
