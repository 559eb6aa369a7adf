"""From a task's knowledge to its prior: each component's weight, and the mean and covariance of its scores."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.knowledge import Knowledge
from informed_np.models.empirical.knowledge.features import FeatureMap, Features, Numbers, mismatches, text_numbers
from informed_np.models.empirical.knowledge.forest import Forest, averaged
from informed_np.models.empirical.knowledge.kernel_regression import KernelRegression

TREE_SCORES = 3  # Of the kernel's predictions, which the trees may split on.
_FEW_COPIES, _MANY_COPIES = 24, 256
_DECISIVE = 0.8  # The share of the doubt that missing fields must cause, for them to be worth many copies.
_CELLS = 4_000_000
Copies = Float[np.ndarray, "tasks copies columns"]
LeafMeans = Float[np.ndarray, "nodes values"]


class Priors(NamedTuple):
    """`noises` are factors on the components' own variances of the noise."""

    weights: Float[np.ndarray, "*tasks components"]
    means: Float[np.ndarray, "*tasks components scores"]
    roots: Float[np.ndarray, "*tasks components scores scores"]
    noises: Float[np.ndarray, "*tasks components"]


class KnowledgeMap(NamedTuple):
    """The knowledge predicts scores z: `kernel_share` of the kernel's, plus the forest's average of `corrections`.

    Their last column gives the logarithm of a factor on all variances. Component c has the mean [1, z] · `slopes[c]`,
    and as its weight the forest's average of `memberships`, but for an `ungated` share. `centres` and `spreads` are z's
    moments within it.

    A task that lacks some fields is averaged over copies of it, each completed from one of the `examples`.
    """

    features: FeatureMap
    examples: Float[np.ndarray, "examples columns"]
    example_numbers: Float[np.ndarray, "examples slots point"]
    regression: KernelRegression
    forest: Forest
    kernel_share: Float[np.ndarray, ""]
    corrections: Float[np.ndarray, "tasks scores_and_size"]
    memberships: Float[np.ndarray, "tasks components"]
    ungated: Float[np.ndarray, ""]
    slopes: Float[np.ndarray, "components regressors scores"]
    covariances: Float[np.ndarray, "components scores scores"]
    centres: Float[np.ndarray, "components scores"]
    spreads: Float[np.ndarray, "components scores scores"]

    def leaf_means(self) -> LeafMeans:
        return self.forest.leaf_means(np.c_[self.corrections, self.memberships].astype(np.float32))

    def priors(self, knowledge: Knowledge, leaf_means: LeafMeans) -> Priors:
        """For a batch. A task of which nothing is known gets zeros."""
        features, known = self.features(knowledge)
        numbers, (count, scores) = text_numbers(knowledge), self.centres.shape
        shapes = (count,), (count, scores), (count, scores, scores), (count,)
        priors = Priors._make(np.zeros((len(features), *shape), np.float32) for shape in shapes)
        doubts = np.zeros(len(features))

        def fill(tasks: Bool[np.ndarray, " tasks"], copies: int) -> None:
            step = max(_CELLS // (copies * (features.shape[1] + len(self.regression.anchors) + count * scores)), 1)
            for start in range(0, tasks.sum(), step):
                rows = np.flatnonzero(tasks)[start : start + step]
                completed = self._copies(features[rows], known[rows], numbers[rows], copies)
                found, doubts[rows] = self._averaged(completed, leaf_means)
                for whole, part in zip(priors, found, strict=True):
                    whole[rows] = part

        alike = min(max(len(self.examples) // 3, 12), len(self.examples))
        share_known = known.mean(axis=1)
        fill(share_known == 1, 1)
        fill((share_known > 0) & (share_known < 1), min(alike, _FEW_COPIES))
        # A short text's numbers count only through the choice of examples, so those must stay near.
        fill((doubts > _DECISIVE) & (alike > _FEW_COPIES) & ~self._is_short(known, numbers), min(alike, _MANY_COPIES))
        return priors

    def _is_short(self, known: Bool[np.ndarray, "tasks columns"], numbers: Numbers) -> Bool[np.ndarray, " tasks"]:
        """Whether a text has some numbers, but too few."""
        return np.logical_and((~known & (self.features.fewest > 0)).any(axis=1), np.isfinite(numbers).any(axis=(1, 2)))

    def _copies(
        self, features: Features, known: Bool[np.ndarray, "tasks columns"], numbers: Numbers, copies: int
    ) -> Copies:
        """Completed from the examples that are most like the task in what is known, such as a short text's numbers."""
        if known.all():
            return features[:, None]
        distances = known @ (self.examples**2).T - 2 * features @ self.examples.T
        short = self._is_short(known, numbers)
        distances[short] += mismatches(numbers[short], self.example_numbers)
        donors = np.argsort(distances.round(4), axis=1, kind="stable")[:, :copies]
        return np.where(known[:, None], features[:, None], self.examples[donors])

    def _averaged(self, copies: Copies, leaf_means: LeafMeans) -> tuple[Priors, Float[np.ndarray, " tasks"]]:
        """Each component's moments over the copies, and the share of all doubt that lies between the copies."""
        predicted, sizes, weights = self._predicted(copies, leaf_means)
        varied = predicted.var(axis=1).sum(axis=1)
        doubts = varied / (varied + np.trace(self.covariances[0]))
        if copies.shape[1] > 1:
            weights = self._sorted(weights, predicted, doubts)
        shares = weights / weights.sum(axis=2, keepdims=True)
        centres, sizes = shares @ predicted, (shares @ sizes[..., None])[..., 0]
        widening = np.sqrt(np.clip(self.regression.novelty(copies[:, 0]), 0.7, 1e4))[:, None, None]
        slopes, covariances = self.slopes[:, 1:], self.covariances * sizes[..., None, None] * widening * widening.mT
        if copies.shape[1] > 1:
            deviations = predicted[:, None] - centres[:, :, None]
            # A component that few copies reach has too small a spread among them.
            lack = (shares**2).sum(axis=2) * np.minimum(varied[:, None] / np.trace(self.spreads, axis1=1, axis2=2), 1)
            spreads = (deviations.mT * shares[:, :, None]) @ deviations + lack[..., None, None] * self.spreads / 2
            covariances = covariances + slopes.mT @ spreads @ slopes
        means = self.slopes[:, 0] + (centres[:, :, None] @ slopes)[:, :, 0]
        return Priors(weights.mean(axis=2), means, root(covariances), sizes), doubts

    def _predicted(
        self, copies: Copies, leaf_means: LeafMeans
    ) -> tuple[
        Float[np.ndarray, "tasks copies scores"],
        Float[np.ndarray, "tasks copies"],
        Float[np.ndarray, "tasks components copies"],
    ]:
        """For each copy: z, the factor on its variances, and the components' weights."""
        (tasks, count, _), scores, trees = copies.shape, self.centres.shape[1], self.forest.leaves.shape[1]
        features = copies.reshape(tasks * count, -1)
        smooth = self.regression.mean(features)
        asked = np.arange(count * max(trees // count, 12)).reshape(count, -1) % trees  # Copies share the trees out.
        for_trees = np.c_[features[:, self.features.for_trees], smooth[:, :TREE_SCORES]]
        found = averaged(self.forest.descend(for_trees, np.tile(asked, (tasks, 1))), leaf_means)
        corrections, log_sizes, weights = np.split(found.reshape(tasks, count, -1), [scores, scores + 1], axis=2)
        predicted = self.kernel_share * smooth.reshape(corrections.shape) + corrections
        weights = (1 - self.ungated) * weights + self.ungated * self.memberships.mean(axis=0)
        return predicted, np.exp(log_sizes[..., 0]), weights.mT

    def _sorted(
        self,
        weights: Float[np.ndarray, "tasks components copies"],
        predicted: Float[np.ndarray, "tasks copies scores"],
        doubts: Float[np.ndarray, " tasks"],
    ) -> Float[np.ndarray, "tasks components copies"]:
        """Copies that differ much go each to the components that hold such z, or all would be one blurred Gaussian."""
        whiteners = np.linalg.inv(root(self.spreads + self.covariances[0]))
        gaps = (predicted[:, None] - self.centres[:, None]) @ whiteners.mT
        fit = np.linalg.slogdet(whiteners)[1][:, None] - (gaps**2).sum(axis=3) / 2
        weights = weights * np.exp(doubts[:, None, None] * (fit - fit.max(axis=1, keepdims=True))) + 1e-12
        return weights / weights.sum(axis=1, keepdims=True)


def root(covariances: Float[np.ndarray, "*batch scores scores"]) -> Float[np.ndarray, "*batch scores scores"]:
    return np.linalg.cholesky(covariances + 1e-10 * np.eye(covariances.shape[-1]))
