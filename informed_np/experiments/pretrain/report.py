"""The reports of the studies on images."""

from collections.abc import Iterator

import jax
import numpy as np

from informed_np.experiments.pretrain import figures, findings
from informed_np.experiments.pretrain.arms import ARMS, COPIES
from informed_np.experiments.pretrain.outcome import Outcome
from informed_np.experiments.pretrain.problems import Problem
from informed_np.pretraining.camera import Camera
from informed_np.report.page import Page, Section
from informed_np.report.tables import select

_SHOWN = 12
_SIGNS = "traffic signs (GTSRB) at 32 pixels, with a template of each sign as the knowledge"
_CAMERA = "The paper only warps its templates. Here augmentation also changes their light, background and focus."
_SETTINGS = {
    "mnist": ("handwritten digits", "LeNet-5 on MNIST, with a graph of each digit's strokes as the knowledge."),
    "gtsrb": ("traffic signs", f"An eight-layer AlexNet on {_SIGNS}."),
    "augmentation": (
        "how many versions of each prototype?",
        "LeNet-5 on MNIST with graphs of the digits, and an eight-layer AlexNet on GTSRB with templates of the signs.",
    ),
    "layers": (
        "which layers carry the gain?",
        f"On {_SIGNS}. Only the first k layers keep what they learnt before, and fine-tuning stops early. The ImageNet "
        "arms use ResNet-18 in place of the paper's AlexNet, and its layers are the stem, four stages and the head.",
    ),
    "imagenet": ("beside ImageNet", f"ResNet-18, in place of the paper's AlexNet, on {_SIGNS}."),
}


def page(outcome: Outcome) -> Page:
    title, setting = _SETTINGS[outcome.study]
    sections = list({"augmentation": _augmentation, "layers": _layers}.get(outcome.study, _arms)(outcome))
    sections += [_prototypes(outcome, problem) for problem in {p.data.name: p for p in outcome.problems}.values()]
    found = findings.of(outcome) + outcome.notes
    if any(isinstance(problem.augment, Camera) for problem in outcome.problems):
        setting += f" {_CAMERA}"
    return Page(f"Informed pre-training: {title}", f"{setting} {outcome.method()}", found, sections)


def _arms(outcome: Outcome) -> Iterator[Section]:
    source = "Table 2" if outcome.study == "imagenet" else "Table 1 and Figure 3"
    caption = "In percent. The paper's figures are the crosses, and in the table the brackets."
    figure = figures.by_size(outcome.means, "accuracy (%)")
    table = outcome.table(["on", "model"], "n_context", "n = {}", with_paper=True)
    yield Section("accuracy", f"Test accuracy by the number of real examples ({source})", caption, figure, table)
    informed = [name for name in ("prototypes_augmented", "concurrent", "combined") if name in outcome.models]
    if "default" in outcome.models and len(informed) > 1:
        rows = outcome.means[outcome.means.model.isin(informed)].copy()
        rows[["value", "stderr"]] = [
            outcome.gain({"model": row.model}, {"model": "default"}, split=row.split, n_context=row.n_context)
            for row in rows.itertuples()
        ]
        caption = "Points of accuracy over default, paired by repetition, with two standard errors."
        yield Section("gains", "Before, alongside or both? (Figure 6)", caption, figures.gain_bars(rows))
    curves = outcome.history.assign(validation=100 * outcome.history.validation)
    caption = "Means over repetitions, during fine-tuning. Each loss is the mean since the point before."
    if any(ARMS[name].concurrent for name in outcome.models):
        caption += " It includes any prototypes that join the batches."
    yield Section("learning", "Learning curves (Figure 2)", caption, figures.fine_tuning(curves))


def _augmentation(outcome: Outcome) -> Iterator[Section]:
    caption = "Accuracy in percent. One version is the prototype or sample itself. default has none: the flat line."
    table = outcome.table(["on", "model", "n_context"], "copies", "{} a class")
    figure = figures.by_copies(outcome.means)
    yield Section("copies", "Test accuracy by the number of versions (Figure 4)", caption, figure, table)


def _layers(outcome: Outcome) -> Iterator[Section]:
    caption = "Accuracy in percent, early in fine-tuning. The bars show what keeping each further layer adds."
    table = outcome.table(["model", "network", "n_context"], "kept_layers", "k = {}")
    figure = figures.by_layers(outcome.means)
    yield Section("layers", "Test accuracy by the layers kept (Figure 5)", caption, figure, table)


def _prototypes(outcome: Outcome, problem: Problem) -> Section:
    arms = [ARMS[name] for name in select(outcome.scores, data=problem.data.name).model.unique()]
    count = len(problem.prototypes.y)
    shown = np.unique(np.linspace(0, count - 1, _SHOWN).round().astype(int))

    def versions(source: str, copy: int) -> np.ndarray:
        batches = outcome.setup.pretraining_batches(problem, source, COPIES, 0)
        return np.asarray(jax.vmap(batches.version, (0, None))(shown, copy).x)

    rows = {"prototypes": versions("prototypes", 0)} | {f"augmented, {k}": versions("prototypes", k) for k in (1, 2)}
    rows |= {source: versions(source, 0) for source in ("samples", "means") if any(a.first == source for a in arms)}
    caption = f"{len(shown)} of the {count} classes, as the first repetition's networks see them before the real data."
    title = f"The prototypes for {problem.data.name.upper()}"
    return Section(f"prototypes_{problem.data.name}", title, caption, figures.image_rows(rows))
