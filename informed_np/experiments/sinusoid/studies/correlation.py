"""Does a spurious correlation in training mislead? (INP paper, A.8.3 and Table A.6.)"""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.common.findings import Difference, change, claim
from informed_np.experiments.common.run_folder import Results, RunFolder
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.report import paper_section
from informed_np.experiments.sinusoid.setup import SinusoidSetup
from informed_np.experiments.sinusoid.studies import report
from informed_np.experiments.sinusoid.studies.setup import Arm, StudySetup, study_models, uninformed
from informed_np.report.page import Section
from informed_np.report.tables import select

COVARIANCES = {round(covariance / 2**0.5, 2): covariance for covariance in (0.0, 0.3, 0.6, 0.9, 1.2, 1.4)}
# Table A.6, negated to be nll_paper. Its first half labels the third row n = 4, which is read as 3.
PAPER_TABLES = {
    "inp": [
        [139.1, 174.4, 266.1, 356.4, 795.6, 1367.3],
        [99.0, 73.1, 95.0, 108.1, 234.4, 830.9],
        [16.9, 34.8, 29.2, 26.2, 149.0, 551.5],
        [12.1, 15.7, 12.4, 18.3, 101.4, 404.2],
        [-1.3, 0.5, -0.2, 6.2, 81.2, 342.7],
        [-3.5, -0.8, -3.1, 4.3, 74.1, 332.2],
    ],
    "np": [
        [209.2, 196.5, 221.7, 214.0, 321.8, 410.7],
        [102.1, 120.4, 108.6, 160.3, 200.0, 527.3],
        [30.9, 41.0, 38.2, 64.6, 118.6, 360.1],
        [11.9, 17.8, 21.7, 30.3, 94.0, 319.9],
        [-1.8, -2.1, 4.5, 18.2, 70.6, 324.9],
        [-5.4, -2.6, 2.2, 11.6, 66.2, 313.0],
    ],
}


def run(experiment: Experiment, folder: RunFolder) -> Results:
    models = study_models(experiment)
    base = SinusoidSetup(experiment)

    def tasks(label: str, count: int, covariance: float) -> np.ndarray:
        return np.asarray(correlated_tasks(base.key(f"{label} tasks"), count, covariance))

    setup = StudySetup(experiment, folder, ["a", "b"], tasks("test", base.sizes.test_tasks, 0.0))
    setup.begin(models, correlation=list(COVARIANCES))
    counts = {"training": experiment.train_tasks, "validation": base.sizes.validation_tasks}
    arms = [Arm({"correlation": rho}, *(tasks(*each, c) for each in counts.items())) for rho, c in COVARIANCES.items()]
    for model in models:
        for reveals in (["a", "b"], []):
            setup.add(model, arms, reveals)
    gains = report.gains_table(setup.scores, setup.varied, "correlation")

    sections = [
        report.gains_section(gains, "correlation"),
        report.scores_section(setup, "Scores on uncorrelated tasks", {("", name): {"model": name} for name in models}),
        *_paper_sections(setup.metrics),
    ]
    setting = (
        "Each task is y = ax + sin(bx) plus noise, and its knowledge is a or b. They are correlated in training and "
        "validation, and independent at test. The paper's text fixes only the product of their variances, so a is "
        "assumed to be N(0, 1), and b to have mean 3 and variance 2."
    )
    findings = _agreement(setup.scores) if "inp" in models else []
    findings += [_at_the_ends(gains, model) for model in models]
    return report.results(setup, "Does a spurious correlation mislead?", setting, findings, sections, gains=gains)


def _paper_sections(metrics: pd.DataFrame) -> Iterator[Section]:
    caption = "After Table A.6, with a column for each correlation. Lower is better."
    for model, rows in select(metrics, metric="nll_paper").groupby("model", sort=False):
        rows = rows[rows.knowledge == rows.knowledge.iloc[-1]]
        published = PAPER_TABLES.get(str(model))
        beside = None if published is None else pd.DataFrame(published, rows.n_context.unique(), list(COVARIANCES))
        yield paper_section(str(model), rows, caption, beside, "correlation")


def _agreement(scores: pd.DataFrame) -> list[str]:
    informed, plain = select(scores, model="inp", knowledge="mixed"), select(scores, model="np")
    rhos = list(COVARIANCES)

    def excess(first: pd.DataFrame, second: pd.DataFrame, chosen: list[float]) -> dict[str, Difference]:
        return {
            f"at {rho}": paired_difference(select(first, correlation=rho), select(second, correlation=rho), "nll_paper")
            for rho in chosen
        }

    harm = {
        f"for {name}": paired_difference(select(rows, correlation=rhos[-1]), select(rows, correlation=0), "nll_paper")
        for name, rows in (("inp", informed), ("np", plain))
    }
    moderate = excess(plain[plain.n_context > 0], informed[informed.n_context > 0], rhos[:4])
    no_context = excess(select(informed, n_context=0), select(plain, n_context=0), rhos[2:])
    return [
        claim("correlation harms both models", f"from 0 to {rhos[-1]}, the rise in nll_paper", harm),
        claim("up to 0.64, inp beats np once it has context", "its lead in nll_paper", moderate),
        claim("from 0.42 on, np beats inp without context", "its lead", no_context),
        claim("from 0.85 on, np beats inp over all context sizes", "its lead", excess(informed, plain, rhos[4:])),
    ]


def _at_the_ends(gains: pd.DataFrame, model: str) -> str:
    rows = select(gains, model=model, metric="nll_gain_over_uninformed").itertuples()
    first, *_, last = (f"at {row.correlation} it {change(-row.value, row.stderr)}" for row in rows)
    return f"{model} against {uninformed(model)}: {first}, and {last}."


def correlated_tasks(key: PRNGKeyArray, count: int, covariance: float) -> Float[Array, "count 3"]:
    """Section A.8.3: a is N(0, 1), b has mean 3 and variance 2, and c is 0."""
    a, rest = jax.random.normal(key, (2, count))
    return jnp.stack([a, 3 + covariance * a + (2 - covariance**2) ** 0.5 * rest, jnp.zeros(count)], axis=1)
