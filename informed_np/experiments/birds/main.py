"""Bird species that no model has seen, from a few photos or none, given what is known of them (INP paper, 5.2.2)."""

import pandas as pd

from informed_np.core.choices import DEFAULT_IMAGE_ENCODER
from informed_np.core.errors import InputError
from informed_np.core.system.progress import say
from informed_np.experiments.birds import report
from informed_np.experiments.birds.data import SPLITS, Birds, read_birds
from informed_np.experiments.birds.examples import example_sections
from informed_np.experiments.birds.pool import thinned
from informed_np.experiments.birds.recipes import INFORMED, KINDS, MODELS, SIZES, recipe
from informed_np.experiments.birds.scores import class_metrics
from informed_np.experiments.birds.setup import BirdSetup
from informed_np.experiments.common.downloads import given_or_downloaded
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.nn.pretrained.image_text import ImageTextEncoder

_FILES = {"captions": "a folder text of captions", "descriptions": "descriptions.csv"}
_NEEDS = {"inp": "knowledge", "zero_shot": "captions or descriptions"}


def run(experiment: Experiment, folder: RunFolder) -> Results:
    birds, names, kinds = _inputs(experiment)
    encoder = ImageTextEncoder(experiment.tower or DEFAULT_IMAGE_ENCODER)
    classes = {split: [birds.names[row] for row in birds.rows(split)] for split in SPLITS}
    recipes = {name: recipe(name, experiment) for name in names if name != "zero_shot"}
    sizes = SIZES[experiment.budget]
    folder.begin(models=names, knowledge=kinds, sizes=sizes, classes=classes, recipes=recipes, tower=encoder.id)
    if lacking := report.lacking(birds):
        say(lacking)
    with folder.timed("embed"):
        setup = BirdSetup(experiment, folder, birds, kinds, encoder)
    candidates = [setup.candidate(label, setup.train(label)) for label in setup.labels(names)] + setup.zero_shots()
    candidates = [candidate for candidate in candidates if candidate.name in names]

    with folder.timed("score"):
        scores = pd.concat([setup.score_split(candidate, "test") for candidate in candidates], ignore_index=True)
        validated = [setup.score_split(each, "val", (0, 1)) for each in candidates if each.name in INFORMED and kinds]
    tables = {"metrics": class_metrics(scores), "history": setup.history()}
    if validated:
        tables["validation"] = class_metrics(pd.concat(validated, ignore_index=True))
    chosen = report.choose(tables.get("validation"))
    with folder.timed("examples"):
        examples = example_sections(setup, candidates, chosen)
    page = report.page(setup, scores, tables, chosen, examples)
    return Results(page, tables, report.beside_the_paper(tables["metrics"], paper=False))


def _inputs(experiment: Experiment) -> tuple[Birds, tuple[str, ...], tuple[str, ...]]:
    """The data, and the models and kinds of knowledge that it allows."""
    names = experiment.chosen_models(MODELS)
    asked = experiment.chosen_knowledge(KINDS)
    folder = given_or_downloaded(experiment.data_dir, "cub")
    birds = thinned(read_birds(folder, experiment.seed, experiment.tfds), SIZES[experiment.budget])
    kinds = tuple(kind for kind in asked if kind == "attributes" or kind in birds.texts)
    for kind in asked:
        if kind not in kinds and experiment.knowledge is not None:
            raise InputError(f"--knowledge={kind} needs {_FILES[kind]} beside the photos in {folder}.")
    possible = {"inp": bool(kinds), "zero_shot": any(kind in birds.texts for kind in kinds)}
    for name in names:
        if not possible.get(name, True) and experiment.models is not None:
            raise InputError(f"{name} needs {_NEEDS[name]}. This run has none.")
    names = tuple(name for name in names if possible.get(name, True))
    return birds, names, kinds if {*INFORMED, "zero_shot"} & set(names) else ()
