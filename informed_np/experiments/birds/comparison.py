"""Bird species that no model has seen, from a few photos or none, given what is known of them (INP paper, 5.2.2)."""

import dataclasses
import functools
from pathlib import Path

import pandas as pd

from informed_np.core.choices import IMAGE_TOWER
from informed_np.core.errors import InputError
from informed_np.core.progress import say
from informed_np.data.cub import ADVICE, SPLITS, Birds, read_birds
from informed_np.evaluation.classification import class_metrics
from informed_np.experiments.bench import histories
from informed_np.experiments.birds import report
from informed_np.experiments.birds.bench import BirdBench
from informed_np.experiments.birds.examples import example_sections
from informed_np.experiments.birds.pool import thinned
from informed_np.experiments.birds.recipes import INFORMED, KINDS, MODELS, SIZES, recipe
from informed_np.experiments.run_folder import Results, RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.nn.pretrained.paired import PairedTowers

_FILES = {"captions": "a folder text of captions", "descriptions": "descriptions.csv"}


def run(experiment: Experiment, folder: RunFolder) -> Results:
    birds, names, kinds, towers = _inputs(experiment)
    details = {
        "models": list(names),
        "knowledge": list(kinds),
        "sizes": dataclasses.asdict(SIZES[experiment.budget]),
        "classes": {split: [birds.names[row] for row in birds.rows(split)] for split in SPLITS},
        "recipes": {name: dataclasses.asdict(recipe(name, experiment)) for name in names if name != "zero_shot"},
        "tower": vars(towers.id),
    }
    folder.begin(details)
    if lacking := report.lacking(birds):
        say(lacking)
    with folder.timed("embed"):
        bench = BirdBench(experiment, birds, kinds, towers)
    trained = {
        label: bench.resume(folder, label, bench.depends_on(label), functools.partial(bench.train, label))
        for label in bench.labels(names)
    }
    contestants = [bench.contestant(label, runs) for label, runs in trained.items()] + bench.zero_shots()
    contestants = [contestant for contestant in contestants if contestant.name in names]

    with folder.timed("score"):
        scores = pd.concat([bench.score_split(contestant, "test") for contestant in contestants], ignore_index=True)
        trials = [bench.score_split(own, "val", (0, 1)) for own in contestants if own.name in INFORMED and kinds]
    tables = {"metrics": class_metrics(scores), "history": histories(trained)}
    tables |= {"validation": class_metrics(pd.concat(trials, ignore_index=True))} if trials else {}
    chosen = report.choose(tables.get("validation"))
    with folder.timed("examples"):
        examples = example_sections(bench, contestants, chosen)
    page = report.page(bench, scores, tables, chosen, examples)
    return Results(page, tables, report.beside_the_paper(tables["metrics"], paper=False))


def _inputs(experiment: Experiment) -> tuple[Birds, tuple[str, ...], tuple[str, ...], PairedTowers]:
    """The data, the models and kinds of knowledge that it allows, and the tower."""
    names, asked = experiment.chosen_models(MODELS), experiment.chosen_knowledge(KINDS)
    if experiment.data_dir is None:
        raise InputError(f"--task=birds needs --data-dir. {ADVICE}")
    birds = thinned(read_birds(Path(experiment.data_dir), experiment.seed, experiment.tfds), SIZES[experiment.budget])
    kinds = tuple(kind for kind in asked if kind == "attributes" or kind in birds.texts)
    for kind in (kind for kind in asked if kind not in kinds and experiment.knowledge is not None):
        raise InputError(f"--knowledge={kind} needs {_FILES[kind]} beside the photos in {experiment.data_dir}.")
    served = {"inp": bool(kinds), "zero_shot": any(kind in birds.texts for kind in kinds)}
    for name in (name for name in names if not served.get(name, True) and experiment.models is not None):
        raise InputError(
            f"{name} needs {'knowledge' if name == 'inp' else 'captions or descriptions'}. This run has none."
        )
    names = tuple(name for name in names if served.get(name, True))
    return (
        birds,
        names,
        kinds if {*INFORMED, "zero_shot"} & set(names) else (),
        PairedTowers(experiment.tower or IMAGE_TOWER),
    )
