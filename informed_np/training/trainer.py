"""The training loop. It knows nothing of episodes: a batch is any pytree whose leading axis is its items."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.errors import TrainingError
from informed_np.core.system import devices
from informed_np.core.system.progress import progress_bar
from informed_np.training.checkpoints import Checkpoints
from informed_np.training.defaults import changed
from informed_np.training.rounds import Loss, Rounds, RunState
from informed_np.training.settings import TrainSettings

Model = TypeVar("Model", bound=nnx.Module)


@dataclasses.dataclass(frozen=True)
class Trained(Generic[Model]):
    """What `train` returns.

    Attributes:
        model: The weights that validated best, or with `keep_last` the last.
        history: A row for each validation: `step`, `seconds` (of steps alone, so far), `loss` and `validation`.
        compile_seconds: The time spent compiling.
        step: The step that `model` is from.
    """

    model: Model
    history: pd.DataFrame
    compile_seconds: float
    step: int


def train(
    model: Model,
    loss: Loss,
    sample_batch: Callable[[PRNGKeyArray], Any],
    validate: Callable[[Model], Float[Array, ""]],
    settings: TrainSettings,
    key: PRNGKeyArray,
    *,
    trainable: nnx.filterlib.Filter = nnx.Param,
    checkpoints: str | Path | None = None,
    progress: bool | str = False,
) -> Trained[Model]:
    """Train a copy of `model`.

    Args:
        model: Any NNX module.
        loss: `loss(model, batch, key)`, a scalar.
        sample_batch: `sample_batch(key)`, a batch. It is compiled into the loop. If it is a pytree, such as a
            `jax.tree_util.Partial`, its arrays are passed as arguments and not embedded in the program.
        validate: `validate(model)`, a scalar for which lower is better. It is compiled in the same way.
        settings: The number of steps, the optimiser and early stopping.
        key: For the batches and the loss.
        trainable: Which weights to train. The others are neither donated nor saved. Batch statistics are updated.
        checkpoints: A folder to save to after each validation, and to resume from.
        progress: Show a progress bar on standard error. A text is its label.

    Raises:
        TrainingError: If the loss stops being finite. The last good checkpoint stays.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> from flax import nnx
        >>> model = nnx.Linear(1, 1, rngs=nnx.Rngs(0))
        >>> x = jax.numpy.ones((8, 1))
        >>> def loss(model, batch, key=None):
        ...     return ((model(batch) - 2 * batch) ** 2).mean()
        >>> settings = inp.TrainSettings(4, validate_every=2)
        >>> trained = inp.train(model, loss, lambda key: x, lambda model: loss(model, x), settings, jax.random.key(0))
        >>> trained.history.step.tolist()
        [2, 4]
    """
    options: dict[str, Any] = {"trainable": trainable, "checkpoints": checkpoints, "progress": progress}
    return train_together([model], loss, sample_batch, validate, settings, [key], **options)[0]


def train_together(
    models: Sequence[Model],
    loss: Loss,
    sample_batch: Callable[[PRNGKeyArray], Any] | list[Callable[[PRNGKeyArray], Any]],
    validate: Callable[[Model], Float[Array, ""]] | list[Callable[[Model], Float[Array, ""]]],
    settings: TrainSettings,
    keys: Sequence[PRNGKeyArray],
    *,
    trainable: nnx.filterlib.Filter = nnx.Param,
    checkpoints: str | Path | None = None,
    progress: bool | str = False,
    in_turn: bool = False,
) -> list[Trained[Model]]:
    """`train` for several models of one shape, each with a separate key, in one compiled program.

    `sample_batch` and `validate` may be lists with an entry for each model: pytrees that differ only in their values.
    With `in_turn` the models take their rounds one after another, which is quicker if one alone fills the device.
    """
    graph = nnx.graphdef(models[0])
    states = [jax.device_get(nnx.split(model, (trainable, nnx.BatchStat), ...)[1:]) for model in models]
    params, frozen = devices.replicate(_stack(states))
    run_keys, sampler, validator = devices.replicate((jnp.stack(keys), _as_pytree(sample_batch), _as_pytree(validate)))
    rounds = Rounds(graph, loss, settings)
    state: RunState = devices.replicate(jax.jit(jax.vmap(rounds.start))(params))

    with contextlib.ExitStack() as stack:
        store = None
        history: list[dict[str, Any]] = []
        if checkpoints is not None:
            store = Checkpoints(Path(checkpoints), _identity(settings, keys, params))
            stack.callback(store.close)
            if store.step is not None:
                state, history = store.restore(state)

        def next_step() -> int | None:
            step = history[-1]["step"] if history else 0
            stopped = settings.patience is not None and np.min(jax.device_get(state.stale)) >= settings.patience
            return None if stopped or step >= settings.steps else step

        report = stack.enter_context(progress_bar(progress, settings.steps))
        compile_seconds = 0.0
        if next_step() is not None:
            started = time.perf_counter()
            many_samplers, many_validators = isinstance(sample_batch, list), isinstance(validate, list)
            arguments = (state, frozen, run_keys, sampler, np.int32(0))
            advance = _compile(rounds.advance, arguments, (True, True, True, many_samplers, False), in_turn)
            evaluate = _compile(rounds.evaluate, (state, frozen, validator), (True, True, many_validators), in_turn)
            compile_seconds = time.perf_counter() - started

        while (first := next_step()) is not None:
            started = time.perf_counter()
            state, losses = jax.block_until_ready(advance(state, frozen, run_keys, sampler, np.int32(first)))
            seconds = time.perf_counter() - started + (history[-1]["seconds"] if history else 0.0)
            state, values = evaluate(state, frozen, validator)
            step = min(first + settings.validate_every, settings.steps)
            losses, values = jax.device_get((losses, values))
            if not np.isfinite([losses, values]).all():
                raise TrainingError(_failure(first, step, np.isfinite(losses).all(), store))
            history.append({"step": step, "seconds": seconds, "loss": losses.tolist(), "validation": values.tolist()})
            if store is not None:
                store.save(step, state, history)
            report(step, f"validation {values.mean():.3f}")

    weights = jax.device_get((state.params if settings.keep_last else state.best_params, frozen))
    results = []
    for run in range(len(models)):
        rows = [row | {"loss": row["loss"][run], "validation": row["validation"][run]} for row in history]
        table = pd.DataFrame(rows, columns=["step", "seconds", "loss", "validation"])
        kept = -1 if settings.keep_last else table.validation.argmin()
        model = nnx.merge(graph, *_pick(weights, run))
        results.append(Trained(model, table, compile_seconds, int(table.step.iloc[kept])))
    return results


def _compile(function: Callable, example: tuple, per_run: tuple[bool, ...], in_turn: bool) -> Callable:
    """Compile a function of one run for all runs. The first argument is donated."""

    def over_runs(*arguments: Any) -> Any:
        def one(sliced: list[Any]) -> Any:
            return function(*(a if flag else b for a, b, flag in zip(sliced, arguments, per_run, strict=True)))

        each = [argument if flag else None for argument, flag in zip(arguments, per_run, strict=True)]
        if len(example[0].best) > 1:
            return devices.gather(jax.lax.map(one, each) if in_turn else jax.vmap(one)(each))
        # A batch axis of one would make every matrix product a batched one, which is slower.
        return devices.gather(jax.tree.map(lambda a: a[None], one(jax.tree.map(lambda a: a[0], each))))

    return jax.jit(over_runs, donate_argnums=0).lower(*example).compile()


def _stack(trees: Sequence[Any]) -> Any:
    """Stack on the host, except for keys, which NumPy can't hold."""
    return jax.tree.map(lambda *leaves: (jnp if devices.is_key(leaves[0]) else np).stack(leaves), *trees)


def _as_pytree(function: Callable | list[Callable]) -> Callable:
    if isinstance(function, list):
        return _stack([_as_pytree(one) for one in function])
    return jax.tree_util.Partial(function) if jax.tree_util.all_leaves([function]) else function


def _pick(tree: Any, run: int) -> Any:
    return jax.tree.map(lambda a: jax.device_put(a[run]), tree)


def _identity(settings: TrainSettings, keys: Sequence[PRNGKeyArray], params: Any) -> dict[str, Any]:
    return changed(settings) | {
        "seeds": [jax.random.key_data(key).tolist() for key in keys],
        "weights": [list(leaf.shape) for leaf in jax.tree.leaves(params)],
    }


def _failure(first: int, last: int, in_validation: bool, store: Checkpoints | None) -> str:
    what = f"validation score at step {last:,}" if in_validation else f"loss between steps {first:,} and {last:,}"
    message = f"Training stopped: the {what} was not finite. Look for extreme values, or lower the learning rate."
    if store is not None and store.step is not None:
        message += f" The last good checkpoint, of step {first:,}, is in {store.directory}."
    return message
