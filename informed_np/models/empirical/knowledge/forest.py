"""Which training tasks are like a given one: those that share its leaves in extremely randomised trees.

Trees find thresholds and interactions that a smooth kernel misses. All of them grow together, a level at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

TREES = 96
_GROWN_ON = 0.7  # The share of groups that a tree sees.
_SMALLEST_LEAF = 2
_TRIED = 16  # Columns at each node.
Features = Float[np.ndarray, "tasks columns"]
Values = Float[np.ndarray, "tasks values"]


class Forest(NamedTuple):
    """The first nodes are the roots. A node's children are `child` and the next, and a leaf is its own child.

    `leaves` has each training task's leaf in each tree, or −1 where the tree was grown without it.
    """

    column: Int[np.ndarray, " nodes"]
    threshold: Float[np.ndarray, " nodes"]
    child: Int[np.ndarray, " nodes"]
    leaves: Int[np.ndarray, "tasks trees"]

    def descend(self, features: Features, trees: Int[np.ndarray, "tasks some"]) -> Int[np.ndarray, "tasks some"]:
        nodes, rows = trees.flatten(), np.arange(len(features)).repeat(trees.shape[1])
        moving = np.arange(len(nodes))
        while len(moving):
            at = nodes[moving]
            nodes[moving] = self.child[at] + (features[rows[moving], self.column[at]] > self.threshold[at])
            moving = moving[nodes[moving] != at]
        return nodes.reshape(trees.shape)

    def leaf_means(self, values: Values) -> Float[np.ndarray, "nodes values"]:
        """Of the training tasks' values."""
        return _averaging(self.leaves, len(self.child), axis=0).T @ values


def averaged(leaves: Int[np.ndarray, "tasks some"], means: Float[np.ndarray, "nodes values"]) -> Values:
    return _averaging(leaves, len(means), axis=1) @ means


def _averaging(leaves: Int[np.ndarray, "tasks some"], nodes: int, axis: int) -> sparse.csr_array:
    """A row for each task, with an entry at each of its leaves. They sum to one along `axis`."""
    index = np.nonzero(leaves >= 0)[0], leaves[leaves >= 0]
    weights = 1 / np.bincount(index[1 - axis])[index[1 - axis]]
    return sparse.csr_array((weights.astype(np.float32), index), shape=(len(leaves), nodes))


def fit_forest(
    features: Features,
    blur: Float[np.ndarray, " last"],
    targets: Values,
    groups: Int[np.ndarray, " tasks"],
    rng: np.random.Generator,
) -> tuple[Forest, Callable[[Values], Values]]:
    """The forest, and a function that averages the training tasks' values for each of them, without its own group.

    Each tree sees the last features with fresh noise of size `blur`. One that was predicted without a task is slightly
    anticorrelated with that task's target, and a tree would find this leak.
    """
    tasks, count, trees = len(features), groups.max() + 1, TREES
    # Each group is left out of the same number of trees.
    inside = rng.permuted(np.tile(np.arange(trees) < _GROWN_ON * trees, (count, 1)), axis=1)[groups]
    inside[:, ~inside.any(axis=0)] = True
    noise = (blur * rng.normal(size=(tasks * trees, len(blur)))).astype(np.float32)
    features = features.astype(np.float32)
    task, tree = (index.ravel() for index in np.indices((tasks, trees)))

    def read(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values, late = features[task[rows, None], columns], columns - (features.shape[1] - len(blur))
        return values + (late >= 0) * noise[rows[:, None], np.maximum(late, 0)]

    nodes, rows, first = tree.copy(), np.arange(len(task)), 0
    levels: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    while len(rows):
        width = trees if not levels else 2 * int(np.isfinite(levels[-1][1]).sum())
        # Rows are pairs of a task and a tree. Those outside the tree only follow its splits.
        growing = rows[inside.ravel()[rows]]
        growing = growing[np.argsort(nodes[growing], kind="stable")]
        owner = nodes[growing] - first
        tried = rng.random((width, features.shape[1])).argsort(axis=1)[:, :_TRIED]
        best, threshold = _best_splits(read(growing, tried[owner]), targets[task[growing]], owner, rng)
        column, splits = tried[np.arange(width), best], np.isfinite(threshold)
        child = np.where(splits, first + width + 2 * (np.cumsum(splits) - 1), first + np.arange(width))
        levels.append((column, threshold, child))
        rows = rows[splits[nodes[rows] - first]]
        at = nodes[rows] - first
        nodes[rows] = child[at] + (read(rows, column[at, None])[:, 0] > threshold[at])
        first += width

    column, threshold, child = (np.concatenate(part) for part in zip(*levels, strict=True))
    leaves = nodes.reshape(tasks, trees).astype(np.int32)
    forest = Forest(column.astype(np.int32), threshold, child.astype(np.int32), np.where(inside, leaves, -1))
    to_leaves = _averaging(forest.leaves, len(child), axis=0).T.tocsr()
    from_leaves = _averaging(np.where(inside, -1, leaves), len(child), axis=1)
    return forest, lambda values: from_leaves @ (to_leaves @ values)


def _best_splits(
    values: Float[np.ndarray, "rows tried"], targets: Values, owner: Int[np.ndarray, " rows"], rng: np.random.Generator
) -> tuple[Int[np.ndarray, " nodes"], Float[np.ndarray, " nodes"]]:
    """For rows in order of their node: the best of one random threshold in each column, or infinity if none splits."""
    sizes = np.bincount(owner)
    starts = np.cumsum(sizes) - sizes
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    thresholds = (low + (high - low) * rng.random(low.shape)).astype(np.float32)
    above = values > thresholds[owner]
    row, tried = np.nonzero(above)
    cell = owner[row] * values.shape[1] + tried
    counts = np.bincount(cell, minlength=low.size).reshape(low.shape)
    centred = targets - (np.add.reduceat(targets, starts) / sizes[:, None])[owner]
    sums = sparse.coo_array((np.ones(len(row), np.float32), (cell, row)), shape=(low.size, len(owner))) @ centred
    others = sizes[:, None] - counts
    gains = (sums**2).sum(axis=1).reshape(low.shape) / np.maximum(counts * others, 1)
    gains[np.minimum(counts, others) < _SMALLEST_LEAF] = -1
    best = gains.argmax(axis=1)
    return best, np.where(gains.max(axis=1) >= 0, thresholds[np.arange(len(best)), best], np.float32(np.inf))
