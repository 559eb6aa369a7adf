"""What the models do with knowledge that is true, noisy or another task's."""

import dataclasses
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import pandas as pd
from jaxtyping import PRNGKeyArray

from informed_np.core.knowledge import Knowledge
from informed_np.evaluation.metrics import metrics_table, paired_difference
from informed_np.experiments.common.findings import change
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.common.summary import by_model
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.setup import SinusoidSetup, introduction
from informed_np.experiments.sinusoid.studies import figures
from informed_np.models.registry import MODELS
from informed_np.models.robust import PRIOR_TRUST, Robust
from informed_np.report.page import Page, Section
from informed_np.report.tables import select

NOISE = 0.5


def run(experiment: Experiment, folder: RunFolder) -> Results:
    names = experiment.chosen_models(("inp", "conjugate"), tuple(name for name in MODELS if name != "np"))
    setup = SinusoidSetup(experiment, folder)
    setup.begin(names, noise=NOISE, prior_trust=PRIOR_TRUST)
    for name in names:
        setup.train(name)
    scored = setup.predictors(names)
    if "conjugate" in scored:
        scored["conjugate_unguarded"] = scored["conjugate"]
        scored["conjugate"] = [Robust(model) for model in scored["conjugate"]]

    true = setup.test.knowledge
    qualities = {"true": true, "noisy": noisy(true, setup.key("knowledge noise"), NOISE), "swapped": swapped(true)}
    informed = {label: fields for label, fields in setup.family.patterns.items() if fields}
    frames = []
    for name, seeds in scored.items():
        for quality, knowledge in ({"none": true} | qualities).items():
            episodes = dataclasses.replace(setup.test, knowledge=knowledge)
            patterns = {"none": ()} if quality == "none" else informed
            options = {"targets": setup.sizes.targets, "joint": False, "progress": f"{name}, {quality}"}
            frames.append(setup.score(name, seeds, episodes, patterns, **options).assign(split="test", quality=quality))
    scores = pd.concat(frames, ignore_index=True)

    pooled = metrics_table(scores.assign(knowledge="all"), ["quality"])
    columns = {quality: {"quality": quality} for quality in ("none", *qualities)}
    headline = by_model(select(pooled, metric="nll", n_context=10), columns).rename(columns={"model": "nll at n=10"})
    caption = (
        f"Averaged over knowledge patterns. Noisy knowledge has Gaussian errors of {NOISE} times each parameter's "
        f"spread, and swapped knowledge is another task's. conjugate starts with a trust of {PRIOR_TRUST} and updates "
        "it by Bayes' rule; conjugate_unguarded is the same model with full trust. Other models give no trust."
    )
    figure = figures.wrong_knowledge(pooled, list(qualities))
    section = Section("wrong_knowledge", "Score and trust as readings arrive", caption, figure, headline)
    page = Page("When the knowledge is wrong", introduction(experiment), list(_findings(scores)), [section])
    return Results(page, setup.tables(scores, ["quality"]), headline)


def _findings(scores: pd.DataFrame) -> Iterator[str]:
    for model, rows in select(scores, n_context=10).groupby("model", sort=False):
        uninformed = select(rows, quality="none")
        effects = [
            f"{quality} knowledge {change(*paired_difference(select(rows, quality=quality), uninformed))}"
            for quality in ("true", "noisy", "swapped")
        ]
        yield f"For {model} with 10 context points, against no knowledge: {'; '.join(effects)}."
    if "trust" in scores:
        true = select(scores, quality="true")
        cost = paired_difference(select(true, model="conjugate"), select(true, model="conjugate_unguarded"))
        trust = select(scores, model="conjugate", n_context=10).groupby("quality").trust.mean()
        yield f"With true knowledge, over all context sizes, allowing for wrong knowledge {change(*cost)}."
        yield (
            f"After 10 points, mean trust is {trust['true']:.2f} in true knowledge, {trust['noisy']:.2f} in noisy "
            f"and {trust['swapped']:.2f} in swapped."
        )


def noisy(knowledge: Knowledge, key: PRNGKeyArray, strength: float) -> Knowledge:
    """Add Gaussian noise to a batch's numbers: `strength` times each one's standard deviation across the batch."""
    noise = jax.random.normal(key, knowledge.values.shape) * knowledge.values.std(axis=0, keepdims=True)
    return dataclasses.replace(knowledge, values=knowledge.values + strength * noise).keep(True)


def swapped(knowledge: Knowledge) -> Knowledge:
    """Give each task of a batch the knowledge of its neighbour."""
    return jax.tree.map(lambda a: jnp.roll(a, 1, axis=0), knowledge)
