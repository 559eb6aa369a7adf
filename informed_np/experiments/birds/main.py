"""Bird species that no model has seen, from a few photos or none, given what is known of them (INP paper, 5.2.2)."""

from pathlib import Path

import pandas as pd

from informed_np.core.choices import DEFAULT_IMAGE_ENCODER
from informed_np.core.errors import InputError
from informed_np.core.system.progress import say
from informed_np.experiments.birds import report
from informed_np.experiments.birds.data import ADVICE, SPLITS, Birds, read_birds
from informed_np.experiments.birds.examples import example_sections
from informed_np.experiments.birds.pool import thinned
from informed_np.experiments.birds.recipes import INFORMED, KINDS, MODELS, SIZES, recipe
from informed_np.experiments.birds.scores import class_metrics
from informed_np.experiments.birds.setup import BirdSetup
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.nn.pretrained.image_text import ImageTextEncoder

_FILES = {"captions": "a folder text of captions", "descriptions": "descriptions.csv"}


def run(experiment: Experiment, folder: RunFolder) -> Results:
    birds, names, kinds, towers = _inputs(experiment)
    classes = {split: [birds.names[row] for row in birds.rows(split)] for split in SPLITS}
    recipes = {name: recipe(name, experiment) for name in names if name != "zero_shot"}
    sizes = SIZES[experiment.budget]
    folder.begin(models=names, knowledge=kinds, sizes=sizes, classes=classes, recipes=recipes, tower=towers.id)
    if lacking := report.lacking(birds):
        say(lacking)
    with folder.timed("embed"):
        setup = BirdSetup(experiment, folder, birds, kinds, towers)
    candidates = [setup.candidate(label, setup.train(label)) for label in setup.labels(names)] + setup.zero_shots()
    candidates = [candidate for candidate in candidates if candidate.name in names]

    with folder.timed("score"):
        scores = pd.concat([setup.score_split(candidate, "test") for candidate in candidates], ignore_index=True)
        trials = [setup.score_split(own, "val", (0, 1)) for own in candidates if own.name in INFORMED and kinds]
    tables = {"metrics": class_metrics(scores), "history": setup.history()}
    tables |= {"validation": class_metrics(pd.concat(trials, ignore_index=True))} if trials else {}
    chosen = report.choose(tables.get("validation"))
    with folder.timed("examples"):
        examples = example_sections(setup, candidates, chosen)
    page = report.page(setup, scores, tables, chosen, examples)
    return Results(page, tables, report.beside_the_paper(tables["metrics"], paper=False))


def _inputs(experiment: Experiment) -> tuple[Birds, tuple[str, ...], tuple[str, ...], ImageTextEncoder]:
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
        ImageTextEncoder(experiment.tower or DEFAULT_IMAGE_ENCODER),
    )
