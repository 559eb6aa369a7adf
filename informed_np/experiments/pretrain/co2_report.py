"""The report of the study on carbon dioxide."""

import itertools

import jax
import numpy as np

from informed_np.experiments.common.findings import change
from informed_np.experiments.pretrain import figures
from informed_np.experiments.pretrain.data.co2 import SPLITS, TrendAndSeason
from informed_np.experiments.pretrain.outcome import Outcome
from informed_np.experiments.pretrain.problems import PPM_CENTRE, PPM_SCALE, calendar
from informed_np.pretraining.labelled import Labelled
from informed_np.pretraining.supervised import outputs_of
from informed_np.report.page import Page, Section


def page(outcome: Outcome, months: dict[str, Labelled], equation: TrendAndSeason) -> Page:
    span = {split: f"{first} to {end - 1}" for split, (first, end) in SPLITS.items()}
    setting = (
        f"An MLP learns the monthly carbon dioxide at Mauna Loa from some months of {span['train']}, and is tested on "
        f"{span['test']}. The knowledge is the equation {equation} ppm, for t in years since {SPLITS['train'][0]}. "
        f"Its constants are fitted to {span['train']} alone, and its values at all months are the prototypes."
    )
    findings = []
    others = [model for model in outcome.models if model != "default" and "default" in outcome.models]
    for size, model in itertools.product(outcome.scores.n_context.unique(), others[:1]):
        difference = outcome.gain({"model": model}, {"model": "default"}, split="test", n_context=size)
        findings.append(f"With {size:,} real months, {model} {change(*difference, what='the test rmse, in ppm,')}.")
    years, ppm = (np.asarray(values) for values in months["test"])
    alone = np.sqrt(np.mean((equation(years) - ppm) ** 2))
    findings.append(f"The equation alone has an rmse of {alone:.2f} ppm on those years.")

    years, ppm = (np.concatenate(values) for values in zip(*months.values(), strict=True))
    curves = {
        model: PPM_CENTRE + PPM_SCALE * np.asarray(jax.jit(outputs_of)(network, calendar(years)))[:, 0]
        for model, network in outcome.setup.networks.items()
    }
    starts = {"validation": SPLITS["val"][0], "test": SPLITS["test"][0]}
    sections = [
        Section(
            "curves",
            "The prototypes, and what each arm predicts",
            f"The first repetition, with {outcome.scores.n_context.max():,} real months.",
            figures.forecasts(years, ppm, equation(years), curves, starts),
        ),
        Section(
            "rmse",
            "Error on the test years",
            "In ppm. The paper's figures for this data are in an appendix that this report does not quote.",
            figures.by_size(outcome.means.assign(on=span["test"]), "rmse (ppm)"),
            outcome.table(["model"], "n_context", "n = {}"),
        ),
    ]
    title = "Informed pre-training: carbon dioxide"
    return Page(title, f"{setting} {outcome.method()}", findings + outcome.notes, sections)
