"""Learning the map from knowledge to a prior.

Everything that the knowledge says of a training task is predicted without that task's group. The mixtures are then
fitted to those predictions, so their spread includes the map's own error.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import optimize, special

from informed_np.core.knowledge import Knowledge
from informed_np.models.empirical.knowledge.features import FeatureMap, Features, completed, text_numbers
from informed_np.models.empirical.knowledge.forest import fit_forest
from informed_np.models.empirical.knowledge.kernel_fit import HeldOut, fit_regression
from informed_np.models.empirical.knowledge.kernel_regression import KernelRegression, Scores
from informed_np.models.empirical.knowledge.prior_map import TREE_SCORES, KnowledgeMap
from informed_np.models.empirical.knowledge.relevance import plausible_kernels
from informed_np.models.empirical.mixture import LEAST_UNGATED, Components, Estimates, clusters, fit_mixture
from informed_np.models.empirical.pooling import pooled
from informed_np.models.empirical.principal_curves import PrincipalCurves
from informed_np.models.empirical.regressions import PerTask, Regressions

Groups = Int[np.ndarray, " tasks"]
_EXAMPLES = 1024
_MIXTURE_STEPS = 4
_TREE_TARGETS = 8
_USUAL_STACK, _IMAGINED_FOR_STACK = np.array([0.8, 0.2, 0.1]), 5.0


def fit_map(
    knowledge: Knowledge,
    groups: Groups,
    principal: PrincipalCurves,
    regressions: Regressions,
    estimates: Estimates,
    tilings: Sequence[np.ndarray],
    steps: int,
    rng: np.random.Generator,
) -> tuple[KnowledgeMap, Components]:
    """`estimates` and `tilings`, the memberships of some mixtures, were found without the knowledge."""
    groups = groups if groups.max() else np.arange(len(groups))  # One group can't be left out.
    centre = estimates.scores.mean(axis=0)
    scores, feature_map = estimates.scores - centre, FeatureMap.of(knowledge)
    features = completed(*feature_map(knowledge), feature_map.field, scores, rng)
    regression, smooth = _regressed(features, feature_map, scores, groups, rng)

    misses = _log_misses(scores, smooth.scores)
    for_trees = np.c_[features[:, feature_map.for_trees], smooth.scores[:, :TREE_SCORES]]
    targets = _tree_targets(estimates, misses, rng)
    forest, neighbours = fit_forest(for_trees, smooth.error[:TREE_SCORES], targets, groups, rng)
    shares, predicted = _stacked(scores, smooth.scores, neighbours)
    nearby = neighbours(misses[:, None])[:, 0]
    miss_share = np.clip(nearby @ misses / (nearby @ nearby + 2 * misses.var() + 1e-9), 0, 1.2)

    # Dividing by the spread that the knowledge foretells leaves tasks that are alike in it.
    sizes = np.exp(miss_share * nearby / 2)
    regressors = np.c_[np.ones(len(groups)), predicted] / sizes[:, None]
    data = regressions._replace(y=regressions.y / sizes[:, None], leftover=regressions.leftover / sizes**2)
    # What the knowledge leaves of each score, it leaves of the smooth prior's too.
    left = np.sqrt(np.clip(((scores - predicted) ** 2).mean(axis=0) / (scores.var(axis=0) + 1e-12), 4e-4, 1.5))
    slopes = np.r_[centre[None], np.eye(len(centre))]
    start = Components.single(slopes, np.diag(principal.variances * left**2), len(groups))
    single = fit_mixture(
        data, regressors, start, start.memberships, steps, target=principal.smooth * np.outer(left, left)
    )
    few = min(steps, _MIXTURE_STEPS)
    mixtures = [fit_mixture(data, regressors, single, tiling, few, gate=neighbours) for tiling in tilings]
    fitted = Estimates.of(data, regressors, single)
    components = pooled(single, mixtures, fitted._replace(scores=fitted.scores - regressors @ single.slopes[0]), rng)

    members = components.memberships.T + 1e-12
    members /= members.sum(axis=1, keepdims=True)
    deviations = predicted - (members @ predicted)[:, None]
    shown = rng.permutation(len(groups))[:_EXAMPLES]
    prior_map = KnowledgeMap(
        features=feature_map,
        examples=_as_examples(features, feature_map, knowledge, groups)[shown],
        example_numbers=text_numbers(knowledge)[shown],
        regression=regression,
        forest=forest,
        kernel_share=np.asarray(shares[0]),
        corrections=np.c_[shares[1] * scores + shares[2] * (scores - smooth.scores), miss_share * misses],
        memberships=components.memberships.astype(np.float32),
        ungated=_ungated(components.memberships, neighbours),
        slopes=components.slopes,
        covariances=components.covariances,
        centres=members @ predicted,
        spreads=(deviations.mT * members[:, None]) @ deviations + 1e-12 * np.eye(len(centre)),
    )
    return prior_map, components


def _regressed(
    features: Features, feature_map: FeatureMap, scores: Scores, groups: Groups, rng: np.random.Generator
) -> tuple[KernelRegression, HeldOut]:
    """Twins with the same knowledge count as one task, since that is all the evidence they give of its effect."""
    _, first, unit = np.unique(np.c_[groups, features], axis=0, return_index=True, return_inverse=True)
    means = pd.DataFrame(scores).groupby(unit.ravel()).mean().to_numpy()
    centre, known, groups = means.mean(axis=0), features[first], groups[first]
    kernels = plausible_kernels(known, feature_map.part, means - centre, groups, rng)
    regression, held_out = fit_regression(known, means - centre, groups, kernels, rng)
    regression = regression._replace(offsets=regression.offsets + centre)
    return regression, held_out._replace(scores=held_out.scores[unit.ravel()] + centre)


def _log_misses(scores: Scores, predicted: Scores) -> PerTask:
    """The logarithm of each task's squared error, less its mean. Small scores have nearly as much say as large."""
    squares, says = (scores - predicted) ** 2, scores.std(axis=0) ** 0.2 + 1e-12
    logs = np.log(squares / (squares.mean(axis=0) + 1e-12) @ says / says.sum() + 0.05)
    return logs - logs.mean()


def _tree_targets(
    estimates: Estimates, misses: PerTask, rng: np.random.Generator
) -> Float[np.ndarray, "tasks targets"]:
    """Scores half way to their ranks, clusters and misses, so that splits sort shapes and spreads, and not outliers."""
    features = estimates.features()
    ranks = special.ndtri((pd.DataFrame(features).rank().to_numpy() - 0.5) / len(features))
    tamed = (features + ranks * features.std(axis=0)) / 2
    kinds = clusters(tamed, int(np.clip(len(tamed) // 10, 1, 8)), rng)
    targets = np.c_[tamed, tamed[:, 0].std() * np.c_[kinds, 0.4 * misses]]
    targets -= targets.mean(axis=0)
    return (targets @ np.linalg.eigh(targets.T @ targets)[1][:, -_TREE_TARGETS:]).astype(np.float32)


def _stacked(
    scores: Scores, smooth: Scores, neighbours: Callable[[Scores], Scores]
) -> tuple[Float[np.ndarray, " 3"], Scores]:
    """Shares of the kernel's prediction, of the forest's, and of the forest's of the kernel's error. And their sum.

    Reweighting makes this close to least absolute error, so that a few wild tasks don't decide it.
    """
    candidates = np.stack([smooth, neighbours(scores), neighbours(scores - smooth)], axis=2)
    weights = np.ones(len(scores))
    for _ in range(3):
        pull = np.sqrt(_IMAGINED_FOR_STACK * ((scores - smooth) ** 2).sum(axis=1).mean()) * weights.mean() + 1e-9
        design = np.r_[(candidates * weights[:, None, None]).reshape(-1, 3), pull * np.eye(3)]
        shares = optimize.nnls(design, np.r_[(scores * weights[:, None]).ravel(), pull * _USUAL_STACK])[0]
        errors = ((scores - candidates @ shares) ** 2).sum(axis=1)
        weights = (errors + np.median(errors) + 1e-12) ** -0.25
    return shares, candidates @ shares


def _ungated(memberships: np.ndarray, neighbours: Callable[[np.ndarray], np.ndarray]) -> Float[np.ndarray, ""]:
    """How much of the usual weights to mix with the neighbours', so as to foretell held-out tasks' components best."""
    odds = (memberships * neighbours(memberships) / (memberships.mean(axis=0) + 1e-12)).sum(axis=1)
    shares = np.linspace(LEAST_UNGATED, 1, 20)
    return np.asarray(shares[np.log(shares + (1 - shares) * odds[:, None]).sum(axis=0).argmax()])


def _as_examples(features: Features, feature_map: FeatureMap, knowledge: Knowledge, groups: Groups) -> Features:
    """The features, to stand in for those that a new task lacks.

    A level that only one group has is erased. It was new to that group's own prediction, so the mixtures allow for it.
    """
    groups_with = pd.DataFrame(features != 0).groupby(groups).any().sum().to_numpy()
    is_level = np.array([field.kind == "category" for field in knowledge.schema.fields])[feature_map.field]
    return (features * ~(is_level & (groups_with == 1))).astype(np.float32)
