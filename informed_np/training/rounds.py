"""The compiled parts of training: a round of optimiser steps, and the validation after it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, Float, Int, PRNGKeyArray

from informed_np.core.system import devices
from informed_np.training.settings import TrainSettings

Loss = Callable[[Any, Any, PRNGKeyArray], Float[Array, ""]]


class RunState(NamedTuple):
    """One run's state. `params` includes any batch statistics. `stale` counts the validations since the best."""

    params: Any
    optimiser: Any
    best_params: Any
    best: Float[Array, ""]
    stale: Int[Array, ""]


class Rounds(NamedTuple):
    """Pure functions of one run. Frozen weights and data arrive as arguments, so no program embeds them."""

    graph: nnx.GraphDef
    loss: Loss
    settings: TrainSettings

    def start(self, params: Any) -> RunState:
        moments = self.settings.optimiser().init(nnx.filter_state(params, nnx.Not(nnx.BatchStat)))
        best = None if self.settings.keep_last else params
        return RunState(params, moments, best, jnp.float32(jnp.inf), jnp.int32(0))

    def advance(
        self, state: RunState, frozen: Any, key: PRNGKeyArray, sample_batch: Callable, first: Int[Array, ""]
    ) -> tuple[RunState, Float[Array, ""]]:
        """Take a round of steps from step `first`, and return the mean loss, or NaN if a weight is not finite."""
        settings = self.settings
        optimiser = settings.optimiser()

        def update(carry: tuple[Any, Any], step: Int[Array, ""]) -> tuple[tuple[Any, Any], Float[Array, ""]]:
            params, moments = carry
            statistics, weights = nnx.split_state(params, nnx.BatchStat, ...)
            # Keys depend on the step alone, so a resumed run draws what an uninterrupted one would.
            batch_key, loss_key = jax.random.split(jax.random.fold_in(key, step))
            batch = devices.split_tasks(sample_batch(batch_key))

            def loss(weights: nnx.State) -> tuple[Float[Array, ""], nnx.State]:
                model = nnx.merge(self.graph, weights, statistics, frozen, copy=True)  # Only a copy is mutable.
                return self.loss(model, batch, loss_key), nnx.state(model, nnx.BatchStat)

            (value, statistics), grads = jax.value_and_grad(loss, has_aux=True)(weights)
            updates, moments = optimiser.update(grads, moments, weights)
            return (nnx.merge_state(optax.apply_updates(weights, updates), statistics), moments), value

        def update_or_skip(carry: tuple[Any, Any], step: Int[Array, ""]) -> tuple[tuple[Any, Any], Array]:
            return jax.lax.cond(step < settings.steps, update, lambda c, _: (c, jnp.float32(0)), carry, step)

        length = min(settings.validate_every, settings.steps)
        body = update_or_skip if settings.steps % length else update
        (params, moments), values = jax.lax.scan(body, (state.params, state.optimiser), first + jnp.arange(length))
        mean = values.sum() / jnp.minimum(length, settings.steps - first)
        finite = jnp.isfinite(optax.tree.sum(params))
        return state._replace(params=params, optimiser=moments), jnp.where(finite, mean, jnp.nan)

    def evaluate(self, state: RunState, frozen: Any, validate: Callable) -> tuple[RunState, Float[Array, ""]]:
        """Validate, and keep the weights if they are the best yet. A run that is out of patience stays as it was."""
        value = jnp.asarray(validate(nnx.merge(self.graph, state.params, frozen, copy=True)))
        better = (value < state.best) & (state.stale < (self.settings.patience or self.settings.steps))
        state = state._replace(
            best_params=None if self.settings.keep_last else optax.tree.where(better, state.params, state.best_params),
            best=jnp.where(better, value, state.best),
            stale=jnp.where(better, 0, state.stale + 1),
        )
        return state, value
