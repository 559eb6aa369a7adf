"""The paired sweep: every predictor is scored on the same tasks at each context size and knowledge pattern."""

import functools
import itertools
from collections.abc import Mapping, Sequence

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.batching import vmap_in_chunks
from informed_np.core.episode import Episode
from informed_np.core.errors import check_range
from informed_np.core.predictor import Predictor
from informed_np.core.system import devices
from informed_np.core.system.progress import progress_bar
from informed_np.evaluation.scores import marginal_scores, paper_nll, paper_targets

CONTEXT_SIZES = (0, 1, 3, 5, 10, 15)


def sweep(
    predictor: Predictor,
    episodes: Episode,
    patterns: Mapping[str, Sequence[str]],
    key: PRNGKeyArray,
    *,
    sizes: Sequence[int] = CONTEXT_SIZES,
    targets: int | range | None = None,
    marginal: bool = True,
    joint: bool = True,
    paper: bool = False,
    chunk: int = 8,
    progress: bool | str = False,
) -> pd.DataFrame:
    """Score a batch of episodes: one row for each pattern, context size and task.

    Args:
        predictor: The model or baseline to score.
        episodes: Episodes with a leading batch axis.
        patterns: For each label of the `knowledge` column, the fields to reveal.
        key: For the predictor's random draws. Each task gets the same key in every row.
        sizes: Each context is the first n points of the episode's, so the contexts are nested.
        targets: How many of each episode's targets to score, or which. `nll_paper` always takes them all.
        marginal: Give `nll`, `rmse`, `crps` and `coverage90`.
        joint: Add `nll_joint`, in nats for all scored targets together.
        paper: Add `nll_paper`.
        chunk: Tasks on a device at a time, which bounds the memory.
        progress: Show a progress bar on standard error. A text is its label.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> exact = inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8)
        >>> episodes = family.test.episodes(family.test.draw(key, 2), key, 3, 4)
        >>> scores = inp.sweep(exact, episodes, {"none": [], "b": ["b"]}, key, sizes=[0, 3], marginal=False)
        >>> list(scores.columns), len(scores)
        (['knowledge', 'n_context', 'task', 'nll_joint'], 8)
    """
    for n in sizes:
        check_range("A context size", n, 0, episodes.context.x.shape[1])
    predictor, episodes, key = devices.replicate((predictor, episodes, key))
    frames = []
    with progress_bar(progress, len(patterns) * len(sizes)) as report:
        for (label, names), n in itertools.product(patterns.items(), sizes):
            flags = episodes.knowledge.schema.flags(names)
            options = (targets, marginal, joint, paper, chunk)
            scores = jax.device_get(_score_cell(predictor, episodes, flags, np.int32(n), key, *options))
            index = {"knowledge": label, "n_context": n, "task": np.arange(len(episodes.targets.x))}
            frames.append(pd.DataFrame(index | {name: values.astype(float) for name, values in scores.items()}))
            report(len(frames), "")
    return pd.concat(frames, ignore_index=True)


@functools.partial(jax.jit, static_argnums=(5, 6, 7, 8, 9))
def _score_cell(
    predictor: Predictor,
    episodes: Episode,
    flags: Bool[Array, " fields"],
    n: Int[Array, ""],
    key: PRNGKeyArray,
    targets: int | range | None,
    marginal: bool,
    joint: bool,
    paper: bool,
    chunk: int,
) -> dict[str, Float[Array, " tasks"]]:
    def score(episode: Episode, task_key: PRNGKeyArray) -> dict[str, Float[Array, ""]]:
        condition_key, crps_key, joint_key, paper_key = jax.random.split(task_key, 4)
        shown = episode.showing(flags, n)
        posterior = predictor.condition(shown.context, shown.knowledge, condition_key)
        scored = episode.targets[np.array(targets)] if isinstance(targets, range) else episode.targets[:targets]
        scores = marginal_scores(predictor.marginals(posterior, scored.x), scored, crps_key) if marginal else {}
        if joint:
            scores["nll_joint"] = -predictor.log_joint(posterior, scored, joint_key)
        if paper:
            with_context = paper_targets(episode.context, episode.targets, n)
            scores["nll_paper"] = paper_nll(predictor, posterior, with_context, paper_key)
        return scores | predictor.diagnostics(posterior)

    return vmap_in_chunks(score, episodes, jax.random.split(key, len(episodes.targets.x)), chunk=chunk)


def mean_nll(episodes: Episode, key: PRNGKeyArray, predictor: Predictor, chunk: int = 16) -> Float[Array, ""]:
    """The mean marginal `nll` of a batch. With its first two arguments bound, it is a `validate` for `train`.

    Args:
        episodes: Episodes with a leading batch axis. All of their context and knowledge is used.
        key: For the predictor's random draws.
        predictor: The model or baseline to score.
        chunk: Tasks on a device at a time, which bounds the memory.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> episodes = family.test.episodes(family.test.draw(key, 2), key, 3, 4)
        >>> validate = jax.tree_util.Partial(inp.mean_nll, episodes, key)
        >>> jax.eval_shape(validate, inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8)).shape
        ()
    """

    def nll(episode: Episode, task_key: PRNGKeyArray) -> Float[Array, ""]:
        posterior = predictor.condition(episode.context, episode.knowledge, task_key)
        return marginal_scores(predictor.marginals(posterior, episode.targets.x), episode.targets, task_key)["nll"]

    return vmap_in_chunks(nll, episodes, jax.random.split(key, len(episodes.targets.x)), chunk=chunk).mean()


def restrict(episodes: Episode, cells: Sequence[tuple[Sequence[str], int]]) -> Episode:
    """Leave each episode only its cell's knowledge fields and number of context points."""
    flags = np.stack([episodes.knowledge.schema.flags(names) for names, _ in cells])
    return jax.jit(jax.vmap(Episode.showing))(episodes, flags, np.array([n for _, n in cells]))
