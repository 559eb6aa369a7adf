"""Two test tasks in photos, with the mistakes."""

import textwrap

import jax
import numpy as np

from informed_np.experiments.birds.data import plain_name
from informed_np.experiments.birds.figures import Shown, task_photos
from informed_np.experiments.birds.recipes import WAYS
from informed_np.experiments.birds.scores import predict_task
from informed_np.experiments.birds.setup import BirdSetup
from informed_np.experiments.common.setup import Candidate
from informed_np.images.class_pool import MOST_SHOTS, Picks
from informed_np.report.page import Section

_SHOWN, _MOST_MISTAKES = 5, 4


def example_sections(setup: BirdSetup, candidates: list[Candidate], chosen: tuple[str, str] | None) -> list[Section]:
    """The first test task without shots and the second with one, by the chosen model or else the first."""
    name, kind = chosen or (candidates[0].name, next(iter(candidates[0].patterns)))
    candidate = next(each for each in candidates if each.name == name and kind in each.patterns)
    picks = jax.device_get(setup.picks("test", min(WAYS)))
    sections = []
    for shots, title in enumerate(("without shots", "with one shot")):
        rows = _rows(setup, candidate, kind, Picks(picks.classes[shots], picks.photos[shots]), shots)
        caption = (
            f"{name}, with {kind.replace('none', 'no knowledge')}, on test task {shots + 1}. A row is a true class. "
            f"It has {'the shot in grey, then ' if shots else ''}its most confident mistakes in orange, then right "
            "answers in green. Under each photo is the model's answer and its probability. No model is told the names."
        )
        sections.append(Section(f"task_{shots}_shot", f"A task {title}", caption, task_photos(rows)))
    return sections


def _rows(setup: BirdSetup, candidate: Candidate, kind: str, picks: Picks, shots: int) -> dict[str, list[Shown]]:
    classifier, pool = candidate.seeds[0]
    test = setup.birds.rows("test")
    flags = pool.knowledge.schema.flags(candidate.patterns[kind])
    key = setup.key("examples")
    episode, log_probs = jax.device_get(predict_task(classifier, pool[test], shots, flags, picks, key))
    guesses = log_probs.argmax(axis=1)
    confidence = np.exp(log_probs.max(axis=1))
    names = [plain_name(setup.birds.names[row]) for row in test[picks.classes]]
    indices = picks.photos[:, MOST_SHOTS:].ravel()
    rows = {}
    for label, name in enumerate(names):
        photos = setup.birds.photos[test[picks.classes[label]]]
        targets = np.flatnonzero((episode.labels == label) & episode.mask)
        wrong, right = targets[guesses[targets] != label], targets[guesses[targets] == label]
        wrong = wrong[np.argsort(-confidence[wrong])][: max(_MOST_MISTAKES, _SHOWN - len(right))]
        shown = [Shown(photos[index].open(), "the shot", None) for index in picks.photos[label, :shots]]
        for target in [*wrong, *right][:_SHOWN]:
            note = f"{names[guesses[target]]}\n{confidence[target]:.0%}"
            shown.append(Shown(photos[indices[target]].open(), note, bool(guesses[target] == label)))
        rows[f"{textwrap.fill(name, 14)}\n{len(right)} of {len(targets)} right"] = shown
    return rows
