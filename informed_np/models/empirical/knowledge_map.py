"""From a task's knowledge to its prior: each component's weight, and the mean and covariance of its scores."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.knowledge import Knowledge
from informed_np.models.empirical.features import FeatureMap, Features
from informed_np.models.empirical.forest import Forest, averaged
from informed_np.models.empirical.kernel_regression import KernelRegression

T = dict(pool=0.03, sharp=1, dd=3, donors=32, pc=0.5)
TREE_SCORES = 3  # Of the kernel's predictions, which the trees may split on.
_CELLS = 4_000_000


class Priors(NamedTuple):
    weights: Float[np.ndarray, "*tasks components"]
    means: Float[np.ndarray, "*tasks components scores"]
    roots: Float[np.ndarray, "*tasks components scores scores"]


class KnowledgeMap(NamedTuple):
    """The knowledge predicts scores z: `kernel_share` of the kernel's, plus the forest's average of `corrections`.

    Component c then has the mean [1, z] · `slopes[c]`, and as its weight the forest's average of `memberships`.
    `examples` are the features of some training tasks, and `spreads` the covariance of z within each component.
    """

    features: FeatureMap
    examples: Float[np.ndarray, "examples columns"]
    regression: KernelRegression
    forest: Forest
    kernel_share: Float[np.ndarray, ""]
    corrections: Float[np.ndarray, "tasks scores"]
    memberships: Float[np.ndarray, "tasks components"]
    slopes: Float[np.ndarray, "components regressors scores"]
    covariances: Float[np.ndarray, "components scores scores"]
    spreads: Float[np.ndarray, "components scores scores"]
    centres: Float[np.ndarray, "components scores"]

    def leaf_means(self) -> Float[np.ndarray, "nodes values"]:
        return self.forest.leaf_means(np.c_[self.corrections, self.memberships].astype(np.float32))

    def priors(self, knowledge: Knowledge, leaf_means: Float[np.ndarray, "nodes values"]) -> Priors:
        features, known = self.features(knowledge)
        count, scores = len(self.slopes), self.slopes.shape[2]
        shapes = (count,), (count, scores), (count, scores, scores)
        priors = Priors._make(np.zeros((len(features), *shape), np.float32) for shape in shapes)
        donors = int(np.clip(len(self.examples) // T.get('dd', 8), 12, T["donors"]))
        for complete, copies in ((True, 1), (False, min(donors, len(self.examples)))):
            tasks = np.flatnonzero(known.any(axis=1) & (known.all(axis=1) == complete))
            step = max(_CELLS // (copies * (features.shape[1] + len(self.regression.anchors))), 1)
            for rows in np.split(tasks, range(step, len(tasks), step)) if len(tasks) else ():
                filled = features[rows, None] if complete else self._filled(features[rows], known[rows], copies)
                for whole, part in zip(priors, self._averaged_over(filled, leaf_means), strict=True):
                    whole[rows] = part
        return priors

    def _filled(
        self, features: Features, known: Bool[np.ndarray, "tasks columns"], copies: int
    ) -> Float[np.ndarray, "tasks copies columns"]:
        """Copies of each task, completed from the examples that are most like it in what is known."""
        distances = known @ (self.examples**2).T - 2 * features @ self.examples.T
        donors = np.argsort(distances.round(5), axis=1, kind="stable")[:, :copies]
        return np.where(known[:, None], features[:, None], self.examples[donors])

    def _averaged_over(self, filled: Float[np.ndarray, "tasks copies columns"], leaf_means: np.ndarray) -> Priors:
        """Each component's moments over the copies, which count by the weight that they give it."""
        tasks, copies, _ = filled.shape
        features, scores, trees = filled.reshape(tasks * copies, -1), self.slopes.shape[2], self.forest.leaves.shape[1]
        smooth = self.regression.mean(features)
        # Many copies share the trees out.
        asked = np.arange(copies * max(trees // copies, 12)).reshape(copies, -1) % trees
        for_trees = np.c_[features[:, self.features.for_trees], smooth[:, :TREE_SCORES]]
        found = averaged(self.forest.descend(for_trees, np.tile(asked, (tasks, 1))), leaf_means)
        predicted = (self.kernel_share * smooth + found[:, :scores]).reshape(tasks, copies, scores)
        weights = (1 - T["pool"]) * found[:, scores:] + T["pool"] * self.memberships.mean(axis=0)
        weights = weights.reshape(tasks, copies, -1).mT
        if copies > 1 and T.get("sharp"):
            varied = predicted.var(axis=1).sum(axis=1)
            sharpness = T["sharp"] * varied / (varied + np.trace(self.covariances[0]))
            whiteners = np.linalg.inv(root(self.spreads + self.covariances[0]))
            gaps = (predicted[:, None] - self.centres[:, None]) @ whiteners.mT
            fit = np.linalg.slogdet(whiteners)[1][:, None] - (gaps**2).sum(axis=3) / 2
            weights = weights * np.exp(sharpness[:, None, None] * (fit - fit.max(axis=1, keepdims=True))) + 1e-12
            weights /= weights.sum(axis=1, keepdims=True)

        shares = weights / weights.sum(axis=2, keepdims=True)
        centres = shares @ predicted
        means = self.slopes[:, 0] + (centres[:, :, None] @ self.slopes[:, 1:])[:, :, 0]
        covariances = self.covariances[None]
        if copies > 1:
            deviations = predicted[:, None] - centres[:, :, None]
            spreads = (deviations.mT * shares[:, :, None]) @ deviations
            # A component that few copies reach has too small a spread among them.
            doubt = (
                T["pc"]
                * (shares**2).sum(axis=2)
                * np.minimum(predicted.var(axis=1).sum(axis=1)[:, None] / np.trace(self.spreads, axis1=1, axis2=2), 1)
            )
            spreads += doubt[..., None, None] * self.spreads
            covariances = covariances + self.slopes[:, 1:].mT @ spreads @ self.slopes[:, 1:]
        widening = np.sqrt(np.clip(self.regression.novelty(filled[:, 0]), T.get('nf', 1), 1e4))
        return Priors(weights.mean(axis=2), means, root(covariances) * widening[:, None, :, None])


def root(covariances: Float[np.ndarray, "*batch scores scores"]) -> Float[np.ndarray, "*batch scores scores"]:
    return np.linalg.cholesky(covariances + 1e-10 * np.eye(covariances.shape[-1]))
