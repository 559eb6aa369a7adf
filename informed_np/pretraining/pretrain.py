"""`pretrain`: any Flax model learns the user's prototypes, and then their data."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
import pandas as pd
from flax import linen, nnx
from jax.tree_util import Partial

from informed_np.core.errors import InputError, check_seed, check_whole, warn
from informed_np.pretraining.labelled import Augment, Batches, Labelled
from informed_np.pretraining.linen import Linen
from informed_np.pretraining.supervised import Criterion, mean_score, outputs_of, supervised_loss, usual_criterion
from informed_np.training.settings import TrainSettings
from informed_np.training.trainer import train

_VALIDATIONS, _VALIDATION_EXAMPLES = 10, 1000


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """What `pretrain` returns. Both models are in evaluation mode, and are called on a batch.

    Attributes:
        model: After fine-tuning. For a Linen module it is a wrapper, whose `variables` are what `apply` takes.
        before_tuning: After the prototypes alone.
        history: A row for each tenth of each `phase` (`prototypes`, `data`), with `step`, `seconds`, `loss` and
            `validation`.
    """

    model: Any
    before_tuning: Any
    history: pd.DataFrame


def pretrain(
    model: nnx.Module | linen.Module,
    prototypes: tuple[Any, Any] | None,
    data: tuple[Any, Any],
    *,
    augment: Augment | None = None,
    copies: int = 100,
    prototype_steps: int = 1000,
    steps: int = 300,
    batch: int = 32,
    learning_rate: float = 2e-3,
    loss: Criterion | None = None,
    validation: tuple[Any, Any] | None = None,
    variables: dict[str, Any] | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Pretrained:
    """Train a copy of `model` on the prototypes, and then fine-tune it on the data, each for a fixed number of steps.

    Args:
        model: An NNX or Linen module that maps a batch of x to logits, or to values. It may use dropout and batch
            normalisation.
        prototypes: `(x, y)`, on the same scale as the data. None skips that phase, which gives the fair baseline.
        data: `(x, y)`. Whole numbers in y are classes from 0, and floats are values to predict. An x of one axis
            becomes a column, so the model is called on shape [batch, 1].
        augment: `augment(key, x)` changes one prototype at random, as a `Warp` does. The data is not augmented.
        copies: How many versions of each prototype there are, with itself, if there is `augment`.
        prototype_steps, steps: The length of each phase. Both use Adam, at a rate that falls from `learning_rate`.
        batch: The number of examples in a step.
        loss: `loss(outputs, y)` for a batch, to be averaged. By default cross-entropy or squared error.
        validation: `(x, y)` whose loss `history` follows. By default the data's. It does not stop the training.
        variables: The weights that a Linen module starts from. By default new ones.
        seed: Fixes the batches, the augmentation and any new weights.
        progress: Show a progress bar on standard error.

    Raises:
        InputError: If the arrays don't fit each other or the model.

    Examples:
        >>> import numpy as np
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> theory = inp.prototypes.from_equation(lambda x: 2 * x, np.linspace(0, 1, 4))
        >>> measured = np.array([0.1, 0.4, 0.6, 0.9]), np.array([0.3, 0.9, 1.4, 1.9])
        >>> result = inp.pretrain(nnx.Linear(1, 1, rngs=nnx.Rngs(0)), theory, measured, prototype_steps=10, steps=10)
        >>> result.history.phase.unique().tolist()
        ['prototypes', 'data']
        >>> result.model(theory.x).shape
        (4, 1)
    """
    check_seed(seed)
    for name, count in {"copies": copies, "prototype_steps": prototype_steps, "steps": steps, "batch": batch}.items():
        check_whole(name, count, 1)
    given = {"data": data, "prototypes": prototypes, "validation": validation}
    sets = {name: _labelled(name, pair) for name, pair in given.items() if pair is not None or name == "data"}
    _check_compatible(sets)
    first_key, tuning_key, init_key = jax.random.split(jax.random.key(seed), 3)
    network = _as_network(model, variables, sets, init_key, check_outputs=loss is None)

    if augment is not None and prototypes is not None:
        _check_augment(augment, sets["prototypes"].x[0], first_key)
    stride = -(-len(sets["data"].y) // _VALIDATION_EXAMPLES)
    monitored = sets.get("validation", Labelled(*(values[::stride] for values in sets["data"])))
    validate = Partial(functools.partial(mean_score, criterion=loss or usual_criterion), monitored)
    objective = functools.partial(supervised_loss, criterion=loss or usual_criterion)
    histories = []

    def learn(start: nnx.Module, phase: str, batches: Batches, length: int, key: jax.Array) -> nnx.Module:
        every = -(-length // _VALIDATIONS)
        settings = TrainSettings(length, learning_rate, cosine=True, validate_every=every, keep_last=True)
        run = train(start, objective, batches, validate, settings, key, progress=progress and phase)
        histories.append(run.history.assign(phase=phase))
        run.model.eval()
        return run.model

    if prototypes is not None:
        batches = Batches(sets["prototypes"], batch, augment, copies, np.uint32(seed))
        network = learn(network, "prototypes", batches, prototype_steps, first_key)
    tuned = learn(network, "data", Batches(sets["data"], batch), steps, tuning_key)
    return Pretrained(tuned, network, pd.concat(histories, ignore_index=True))


def _labelled(name: str, pair: Any) -> Labelled:
    try:
        if isinstance(pair, pd.DataFrame | dict):
            raise TypeError("Unpacking a table would give its columns' names.")
        x, y = (np.asarray(values) for values in pair)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give the {name} as a pair of arrays, (x, y).") from error
    if x.dtype.kind not in "biuf" or y.dtype.kind not in "biuf":
        raise InputError(f"The {name} must be numbers, not {x.dtype} and {y.dtype}. Number the classes from 0.")
    if not x.ndim or x.shape[:1] != y.shape[:1] or not len(x):
        raise InputError(f"In the {name}, x has shape {list(x.shape)} and y {list(y.shape)}. Each x needs one y.")
    x = x[:, None] if x.ndim == 1 else x
    y = y[:, None] if y.ndim == 1 and y.dtype.kind == "f" else y
    finite = np.all([np.isfinite(values).reshape(len(x), -1).all(axis=1) for values in (x, y)], axis=0)
    if not finite.all():
        raise InputError(f"In the {name}, example {np.argmin(finite)} is not finite.")
    return Labelled(x, y if y.dtype.kind == "f" else y.astype(np.int32))


def _check_compatible(sets: dict[str, Labelled]) -> None:
    """One network must take them all."""
    data = sets["data"]
    for name, other in sets.items():
        if (other.y.dtype.kind == "f") != (data.y.dtype.kind == "f"):
            whole, floats = ("data", name) if other.y.dtype.kind == "f" else (name, "data")
            raise InputError(
                f"y is whole numbers in the {whole}, and floats in the {floats}. Give both as floats for values, "
                "or both as whole numbers (not one-hot) for classes."
            )
        for part, ours, theirs in zip("xy", other, data, strict=True):
            if ours.shape[1:] != theirs.shape[1:]:
                shapes = f"{list(ours.shape[1:])} in the {name}, and {list(theirs.shape[1:])} in the data"
                raise InputError(f"Each {part} has shape {shapes}.")
            reach = [float(np.abs(values).max()) for values in (ours, theirs)]
            if (part == "x" or ours.dtype.kind == "f") and max(reach) > 30 * min(reach):
                warn(f"{part} reaches {reach[0]:g} in the {name}, and {reach[1]:g} in the data. Put them on one scale.")


def _check_augment(augment: Augment, x: Any, key: jax.Array) -> None:
    try:
        shape = jax.eval_shape(lambda *arguments: augment(*arguments), key, x).shape
    except Exception as error:  # The user's own code may raise anything.
        raise InputError(f"augment must be a JAX function of a key and one x, such as Warp(): {error}") from error
    if shape != x.shape:
        raise InputError(f"augment turns an x of shape {list(x.shape)} into {list(shape)}. It must keep the shape.")


def _as_network(
    model: Any, variables: Any, sets: dict[str, Labelled], key: jax.Array, check_outputs: bool
) -> nnx.Module:
    if not isinstance(model, nnx.Module | linen.Module):
        raise InputError(f"The model must be a Flax NNX or Linen module, not {type(model).__name__}.")
    if variables is not None and isinstance(model, nnx.Module):
        raise InputError("variables is for a Linen module. An NNX module holds its own.")
    x, y = (values[:2] for values in sets["data"])
    try:
        network = nnx.clone(model) if isinstance(model, nnx.Module) else Linen(model, variables, jax.device_put(x), key)
        outputs = jax.eval_shape(outputs_of, network, x)
    except Exception as error:  # The user's own code may raise anything.
        raise InputError(f"The model can't take a batch of shape {list(x.shape)}: {error}") from error
    if check_outputs and y.dtype.kind == "f" and outputs.size != y.size:
        raise InputError(f"For each x the model gives shape {list(outputs.shape[1:])}, and y has {list(y.shape[1:])}.")
    if check_outputs and y.dtype.kind != "f":
        for name, (_, labels) in sets.items():
            if outputs.shape[:-1] != y.shape or not 0 <= labels.min() <= labels.max() < outputs.shape[-1]:
                raise InputError(
                    f"In the {name}, y holds classes {labels.min()} to {labels.max()} in shape {list(labels.shape)}. "
                    f"For each x the model gives shape {list(outputs.shape[1:])}, and needs a logit for each class "
                    "from 0. To predict values, give y as floats."
                )
    network.eval()
    return network
