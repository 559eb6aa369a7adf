"""Learning the empirical prior from tasks: the principal curves, mixtures over their scores, and the map."""

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.link import LINEAR, Link
from informed_np.models.empirical.beyond import fit_beyond
from informed_np.models.empirical.knowledge.fit import fit_map
from informed_np.models.empirical.knowledge.prior_map import Priors, root
from informed_np.models.empirical.mixture import Components, Estimates, clusters, fit_mixture
from informed_np.models.empirical.model import EmpiricalPrior, Noise
from informed_np.models.empirical.pieces import PointColumns
from informed_np.models.empirical.pooling import FEW_TASKS, pooled
from informed_np.models.empirical.principal_curves import PrincipalCurves, fit_principal_curves
from informed_np.models.empirical.relatives import with_relatives
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

STEPS = 10  # Of expectation maximisation. More overfit.
MOST_TASKS = 10_000
_MIXTURES = ((100, 12), (30, 32))  # A coarse one and a fine one: tasks to a component, and the most components.


def fit_empirical(
    data: Ragged,
    tasks: Tasks,
    groups: Int[np.ndarray, " all"],
    steps: int,
    seed: int,
    link: Link,
    columns: PointColumns,
    slip_share: float = 0.0,
) -> EmpiricalPrior:
    """On at most `MOST_TASKS` of `tasks`. `groups` has a code for each task of `data`, which near twins share."""
    rng = np.random.default_rng(seed)
    data, tasks, groups = with_relatives(data, np.sort(rng.permutation(tasks)[:MOST_TASKS]), groups, columns, rng)
    groups = pd.factorize(groups[tasks])[0]
    principal, regressions = fit_principal_curves(data, tasks, groups, columns, link, steps, rng)

    ones = np.ones((len(tasks), 1))
    single = Components.single(np.zeros((1, len(principal.variances))), np.diag(principal.variances), len(tasks))
    single = single._replace(shares=fit_mixture(regressions, ones, single, ones, min(steps, 4)).shares)
    estimates = Estimates.of(regressions, ones, single)
    evened = _evened(estimates, principal.variances)
    counts = sorted({int(np.clip(round(len(tasks) / each), 2, most)) for each, most in _MIXTURES})
    mixtures = [fit_mixture(regressions, ones, single, clusters(evened, count, rng), steps) for count in counts]
    if len(tasks) > FEW_TASKS:
        by_start = clusters(_early(estimates, principal, data.points.y.shape[1]), min(len(tasks) // 50, 16), rng)
        mixtures.append(fit_mixture(regressions, ones, single, by_start, min(steps, 3)))
    plain = pooled(single, mixtures, estimates, rng)
    weights = plain.memberships.mean(axis=0)
    uninformed = Priors(weights, plain.slopes[:, 0], root(plain.covariances), np.ones(len(weights)))

    informed = informed_noise = None
    if data.knowledge.schema.fields:
        tilings = [mixture.memberships for mixture in mixtures]
        knowledge = data.knowledge_of(tasks)
        informed, given = fit_map(knowledge, groups, principal, regressions, estimates, tilings, steps, rng)
        informed_noise = Noise(given.noises, given.shares)

    basis = principal.basis
    mean, loadings, rest, log_noise = (
        part.reshape(data.points.y.shape[1], len(part) // data.points.y.shape[1], *part.shape[1:])
        for part in (principal.mean, principal.loadings, principal.rest, principal.log_noise)
    )
    moments = np.concatenate([mean[..., None], loadings * np.sqrt(principal.variances), rest], axis=2)
    beyond = fit_beyond(basis, moments[:, : len(basis.nodes)], bool((link.form != LINEAR).any()))
    if data.events is not None:
        # Beside events the curve in x is mostly the response's misfit, which has no trend to carry on.
        beyond = beyond._replace(carried=0 * beyond.carried)
    noise = Noise(plain.noises, plain.shares)
    curves = mean, loadings, rest, log_noise[:, : len(basis.nodes)]
    causes = principal.causes if any(part is not None for part in principal.causes) else None
    return EmpiricalPrior(
        basis, beyond, *curves, link, np.asarray(slip_share), uninformed, noise, informed, informed_noise, causes
    )


def _evened(estimates: Estimates, variances: Float[np.ndarray, " scores"]) -> Float[np.ndarray, "tasks features"]:
    """With the scores made about equally large, clusters part curves by their shape, and not only by their level."""
    return estimates.features() * np.r_[(variances / variances[0] + 0.01) ** -0.5, 1]


def _early(estimates: Estimates, principal: PrincipalCurves, outputs: int) -> Float[np.ndarray, "tasks features"]:
    """The first third of each curve, likewise evened. Components that part curves by their start serve forecasts."""
    along = principal.basis.nodes[:, 0]
    is_early = np.pad(
        along <= np.quantile(along, 1 / 3), (0, len(principal.mean) // outputs - len(along)), constant_values=True
    )
    values = estimates.scores @ principal.loadings[np.tile(is_early, outputs)].T
    features, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    return features * sizes**1.3 / np.hypot(sizes, 0.1 * sizes[0] + 1e-12)
