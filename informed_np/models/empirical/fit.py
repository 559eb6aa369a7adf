"""Learning the empirical prior from tasks: the principal curves, the map from knowledge, and then the mixtures."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import optimize, special

from informed_np.core.knowledge import Knowledge
from informed_np.models.empirical import mixture
from informed_np.models.empirical.beyond import fit_beyond
from informed_np.models.empirical.features import FeatureMap, completed
from informed_np.models.empirical.forest import fit_forest
from informed_np.models.empirical.kernel_fit import fit_regression
from informed_np.models.empirical.knowledge_map import TREE_SCORES, KnowledgeMap, Priors, root
from informed_np.models.empirical.mixture import Components, Estimates, Memberships
from informed_np.models.empirical.model import EmpiricalPrior, Noise
from informed_np.models.empirical.principal_curves import PrincipalCurves, fit_principal_curves
from informed_np.models.empirical.regressions import Regressions
from informed_np.models.empirical.relevance import plausible_kernels
from informed_np.tasks.held_out import Tasks
from informed_np.tasks.ragged import Ragged

STEPS = 10
MOST_TASKS = 10_000
_EXAMPLES = 1024
T = dict(
    per=(100, 30),
    most=(15, 32),
    an=3.0, lf=1, nw=0.2, nf=6,
    anmax=150,
    am=21,
    w1=0.5,
    s2=4,
    rk=0.5,
    rw=1.0,
    tp=8,
    res=0.0,
    stack=5.0,
    smin=0.02,
)


def fit_empirical(data: Ragged, tasks: Tasks, groups: Int[np.ndarray, " all"], steps: int, seed: int) -> EmpiricalPrior:
    """On at most `MOST_TASKS` of `tasks`. `groups` has a code for each task of `data`, which near twins share."""
    rng = np.random.default_rng(seed)
    tasks = np.sort(rng.permutation(tasks)[:MOST_TASKS])
    principal, regressions = fit_principal_curves(data, tasks, steps, rng)
    ones = np.ones((len(tasks), 1))
    single = mixture.single_gaussian(np.zeros((1, len(principal.variances))), np.diag(principal.variances), len(tasks))
    estimates = Estimates.of(regressions, ones, single)
    tilings = [
        mixture.fit_mixture(regressions, ones, single, mixture.clusters(estimates.features() * np.r_[(principal.variances[0] / (principal.variances + T.get('wf', 0.01) * principal.variances[0])) ** T.get('wh', .5), 1], count, rng), steps)
        for count in _sizes(len(tasks))
    ]
    pooled = _pooled(single, tilings, estimates, rng)
    uninformed = Priors(pooled.memberships.mean(axis=0), pooled.slopes[:, 0], root(pooled.covariances))

    informed = None, None
    if data.knowledge.schema.fields:
        own_groups = pd.factorize(groups[tasks])[0]
        informed = _informed(
            data.knowledge_of(tasks), own_groups, principal, regressions, estimates, tilings, steps, rng
        )

    basis = principal.basis
    mean, loadings, rest, log_noise = (
        part.reshape(data.points.y.shape[1], len(basis.nodes), *part.shape[1:])
        for part in (principal.mean, principal.loadings, principal.rest, principal.log_noise)
    )
    beyond = fit_beyond(basis, np.concatenate([mean[..., None], loadings * np.sqrt(principal.variances), rest], axis=2))
    noise = Noise(pooled.noises, pooled.shares)
    return EmpiricalPrior(basis, beyond, mean, loadings, rest, log_noise, uninformed, noise, *informed)


def _sizes(tasks: int) -> list[int]:
    """Of a coarse mixture and a fine one."""
    return sorted({int(np.clip(round(tasks / per), 2, most)) for per, most in zip(T["per"], T["most"], strict=True)})


def _pooled(
    single: Components, mixtures: list[Components], residuals: Estimates, rng: np.random.Generator
) -> Components:
    """The single Gaussian, the mixtures and, with few tasks, their analogues. A task's readings choose among them."""
    tasks = len(residuals.scores)
    members = [mixture.widened(one) for one in (single, *mixtures)]
    weights = [T["w1"] * min(1, 300 / tasks), *[1.0] * len(mixtures)]
    if T["nw"]:
        members.append(members[0]._replace(noises=single.noises * T["nf"]))
        weights.append(T["nw"] * min(1, 100 / tasks))
    if tasks <= T["anmax"]:
        count = T["am"] + 3 - sum(len(one.noises) for one in members)
        members.append(mixture.analogues(members[0], residuals, mixture.clusters(residuals.features(), count, rng)))
        weights.append(T["an"])
    return Components.pooled(members, weights)


def _informed(
    knowledge: Knowledge,
    groups: Int[np.ndarray, " tasks"],
    principal: PrincipalCurves,
    regressions: Regressions,
    estimates: Estimates,
    tilings: list[Components],
    steps: int,
    rng: np.random.Generator,
) -> tuple[KnowledgeMap, Noise]:
    """The mixtures are fitted to what the knowledge predicts out of fold, so their spread includes the map's error."""
    tasks = len(groups)
    groups = groups if groups.max() else np.arange(tasks)
    centre = estimates.scores.mean(axis=0)
    scores, feature_map = estimates.scores - centre, FeatureMap.of(knowledge.schema)
    features = completed(*feature_map(knowledge), feature_map.field, scores, rng)
    kernels = plausible_kernels(features, feature_map.part, scores, groups, rng)
    regression, smooth = fit_regression(features, scores, groups, kernels, rng)

    for_trees = np.c_[features[:, feature_map.for_trees], smooth.scores[:, :TREE_SCORES]]
    blur = np.r_[np.zeros(feature_map.for_trees.sum()), smooth.error[:TREE_SCORES]]
    forest, neighbours = fit_forest(for_trees, blur, _tree_targets(estimates, rng), groups, rng)
    shares, predicted = _stacked(scores, smooth.scores, neighbours)
    regressors = np.c_[np.ones(tasks), predicted]

    # What the knowledge leaves of each score's variance, it leaves of the smooth prior's too.
    explained = scores.var(axis=0) - ((scores - predicted) ** 2).mean(axis=0)
    left = np.sqrt(np.clip(np.minimum(1 - explained / principal.variances, 1), 1e-4, None))
    left = (
        np.maximum(
            np.sqrt(np.clip(((scores - predicted) ** 2).mean(axis=0) / (scores.var(axis=0) + 1e-12), 1e-4, 1.5)),
            T["smin"],
        )
        if T.get("lf")
        else left
    )
    start = mixture.single_gaussian(
        np.r_[centre[None], np.eye(len(centre))], np.diag(principal.variances * left**2), tasks
    )
    target = principal.smooth * np.outer(left, left)
    single = mixture.fit_mixture(regressions, regressors, start, start.memberships, steps, target=target)
    fitted = Estimates.of(regressions, regressors, single)
    residuals = fitted._replace(scores=fitted.scores - regressors @ single.slopes[0])
    starts = [one.memberships for one in tilings]
    if T["res"]:
        starts[0] = mixture.clusters(residuals.features(), starts[0].shape[1], rng)
    mixtures = [
        mixture.fit_mixture(regressions, regressors, single, one, min(steps, T["s2"]), neighbours) for one in starts
    ]
    pooled = _pooled(single, mixtures, residuals, rng)

    spreads = np.stack(
        [np.cov(predicted.T, aweights=w + 1e-9, ddof=0).reshape(len(centre), -1) for w in pooled.memberships.T]
    ) + 1e-12 * np.eye(len(centre))
    corrections = shares[1] * scores + shares[2] * (scores - smooth.scores)
    # A level that only one group has was new to its own held-out fit, so its copies must stand for a new level too.
    in_groups = pd.DataFrame(features != 0).groupby(groups).any().sum().to_numpy()
    is_level = np.array([field.kind == "category" for field in knowledge.schema.fields])[feature_map.field]
    examples = features[rng.permutation(tasks)[:_EXAMPLES]] * ~(is_level & (in_groups == 1))
    parts = np.asarray(shares[0]), corrections, pooled.memberships, pooled.slopes, pooled.covariances, spreads, pooled.memberships.T @ predicted / pooled.memberships.sum(axis=0)[:, None]
    return KnowledgeMap(feature_map, examples, regression, forest, *parts), Noise(pooled.noises, pooled.shares)


def _tree_targets(estimates: Estimates, rng: np.random.Generator) -> Float[np.ndarray, "tasks targets"]:
    """Scores half way to their ranks, and the cluster of each task, so that splits sort shapes and not only outliers."""
    features = estimates.features()
    ranks = special.ndtri((pd.DataFrame(features).rank().to_numpy() - 0.5) / len(features))
    tamed = (1 - T["rk"]) * features + T["rk"] * ranks * features.std(axis=0)
    targets = np.c_[
        tamed, T["rw"] * tamed[:, 0].std() * mixture.clusters(tamed, int(np.clip(len(tamed) // 10, 1, 8)), rng)
    ]
    targets -= targets.mean(axis=0)
    return (targets @ np.linalg.eigh(targets.T @ targets)[1][:, -T["tp"] :]).astype(np.float32)


def _stacked(
    scores: Float[np.ndarray, "tasks scores"],
    smooth: Float[np.ndarray, "tasks scores"],
    neighbours: Callable[[Memberships], Memberships],
) -> tuple[Float[np.ndarray, " 3"], Float[np.ndarray, "tasks scores"]]:
    """Shares of the kernel's prediction, the forest's, and the forest's of the kernel's error. And their sum.

    Reweighting makes this close to least absolute error, so that a few wild tasks don't decide it.
    """
    candidates = np.stack([smooth, neighbours(scores), neighbours(scores - smooth)], axis=2)
    usual, weights = np.array([0.8, 0.2, 0.1]), np.ones(len(scores))
    for _ in range(3):
        doubt = np.sqrt(T["stack"] * ((scores - smooth) ** 2).sum(axis=1).mean()) * weights.mean() + 1e-9
        design = np.r_[(candidates * weights[:, None, None]).reshape(-1, 3), doubt * np.eye(3)]
        shares = optimize.nnls(design, np.r_[(scores * weights[:, None]).ravel(), doubt * usual])[0]
        errors = ((scores - candidates @ shares) ** 2).sum(axis=1)
        weights = (errors + np.median(errors) + 1e-12) ** -0.25
    return shares, candidates @ shares
