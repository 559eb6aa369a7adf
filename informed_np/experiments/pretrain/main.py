"""From a study's name to its problems, its trials and their results."""

import dataclasses
from pathlib import Path

import pandas as pd

from informed_np.core.errors import warn
from informed_np.evaluation.metrics import metrics_table
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.pretrain import co2_report, report
from informed_np.experiments.pretrain.arms import ARMS
from informed_np.experiments.pretrain.data import co2
from informed_np.experiments.pretrain.outcome import LABELS, Outcome
from informed_np.experiments.pretrain.problems import Problem, co2_problem, digit_problem, sign_problem, with_resnet
from informed_np.experiments.pretrain.setup import PretrainSetup
from informed_np.experiments.pretrain.trials import STUDY_ARMS, VARIED, sizes_of, trials_of
from informed_np.experiments.settings import Experiment


def run(experiment: Experiment, folder: RunFolder) -> Results:
    study = experiment.study or "mnist"
    names = experiment.chosen_models(STUDY_ARMS[study])
    given = None if experiment.data_dir is None else Path(experiment.data_dir)
    if study == "co2":
        months = co2.read_co2(given)
        equation = co2.TrendAndSeason.fitted(months["train"])
        outcome = _outcome(study, [co2_problem(months, equation)], names, experiment, folder)
        page = co2_report.page(outcome, months, equation)
    else:
        with folder.timed("read"):
            problems = _image_problems(study, names, given, experiment)
        if study in VARIED:  # These studies train many more networks.
            problems = [dataclasses.replace(each, schedule=each.schedule.less_repeated()) for each in problems]
        outcome = _outcome(study, problems, names, experiment, folder)
        page = report.page(outcome)
    varied = VARIED.get(study, [])
    left_out = [name for name in LABELS if name not in varied]
    scores, history = (table.drop(columns=left_out) for table in (outcome.scores, outcome.history))
    repetitions = scores.drop(columns="seed").rename(columns={"task": "repetition"})
    tables = {"metrics": metrics_table(scores, varied), "repetitions": repetitions, "history": history}
    return Results(page, tables, outcome.headline(varied))


def _image_problems(study: str, names: tuple[str, ...], given: Path | None, experiment: Experiment) -> list[Problem]:
    if study in ("mnist", "augmentation"):
        problems = [digit_problem(given, experiment.tfds)]
        if study == "augmentation":
            problems.append(sign_problem(given, experiment.warp_only))
        return problems
    signs = sign_problem(given, experiment.warp_only)
    imagenet = sorted({ARMS[name].imagenet for name in names})
    if study == "imagenet":
        return [with_resnet(signs, experiment.tower, any(imagenet))]
    return [with_resnet(signs, experiment.tower, True) if pretrained else signs for pretrained in imagenet]


def _outcome(
    study: str, problems: list[Problem], names: tuple[str, ...], experiment: Experiment, folder: RunFolder
) -> Outcome:
    trials = [trial for problem in problems for trial in trials_of(study, problem, names, experiment)]
    skipped = {problem.data.name: (problem.data.room, sizes_of(study, problem, experiment)[1]) for problem in problems}
    notes = [
        f"Skipped, since {name} has {capacity:,} examples to train on here: size {', '.join(f'{n:,}' for n in sizes)}."
        for name, (capacity, sizes) in skipped.items()
        if sizes
    ]
    for note in notes:
        warn(note)
    folder.begin(models=names, skipped=notes, **{p.network: _details(p, experiment) for p in problems})
    setup = PretrainSetup(experiment, folder)
    for trial in trials:
        setup.run(trial)
    scores, history = (pd.concat(frames, ignore_index=True) for frames in (setup.scores, setup.curves))
    return Outcome(study, setup, problems, notes, scores, history)


def _details(problem: Problem, experiment: Experiment) -> dict[str, object]:
    return {
        "schedule": dataclasses.replace(problem.schedule, rate=problem.schedule.tuning(experiment, 1).learning_rate),
        "repetitions": problem.schedule.repeats(experiment),
        "augmentation": repr(problem.augment),
        "tower": problem.published and problem.published.id,
    }
