"""Expected information gain: the drop in epistemic uncertainty, averaged over reference points."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core.batching import vmap_in_chunks
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Predictor
from informed_np.curves.prediction.batches import sample_curve
from informed_np.evaluation.uncertainty import uncertainty

FANTASIES = 24


@functools.partial(jax.jit, static_argnums=5)
def best_readings(
    predictor: Predictor,
    context: Points,
    knowledge: Knowledge,
    candidates: Float[Array, "candidates inputs"],
    reference: Float[Array, "reference inputs"],
    count: int,
    key: PRNGKeyArray,
) -> tuple[Int[Array, " count"], Float[Array, " count"]]:
    """The indices of the candidates to read, chosen greedily, and each one's gain given those before it.

    Ranking each alone would put them all side by side. The expectation is over fantasies: sampled curves, in
    each of which every candidate has a reading.
    """
    posterior = predictor.condition(context, knowledge, key)

    fantasies = jax.vmap(lambda k: sample_curve(predictor, posterior, candidates, k).sum(axis=0))(
        jax.random.split(key, FANTASIES)
    )

    def entropy_after(chosen: Int[Array, " count"], taken: Int[Array, ""]) -> Float[Array, ""]:
        def given(y: Float[Array, "count outputs"]) -> Float[Array, ""]:
            slack = None if context.slack is None else jnp.zeros((*y.shape, 2))
            readings = Points(candidates[chosen], y, jnp.ones(y.shape, bool), slack).first(taken)
            return _entropy(predictor, predictor.condition(context.join(readings), knowledge, key), reference)

        return jax.vmap(given)(fantasies[:, chosen]).mean()

    def choose(chosen: Int[Array, " count"], step: Int[Array, ""]) -> tuple[Array, Array]:
        options = jnp.arange(len(candidates))
        remaining = jax.lax.map(lambda option: entropy_after(chosen.at[step].set(option), step + 1), options)
        remaining = jnp.where((options[:, None] == chosen[None]).any(axis=1), jnp.inf, remaining)
        return chosen.at[step].set(remaining.argmin()), remaining.min()

    chosen, remaining = jax.lax.scan(choose, jnp.full(count, -1), jnp.arange(count))
    return chosen, jnp.maximum(-jnp.diff(remaining, prepend=_entropy(predictor, posterior, reference)[None]), 0.0)


@jax.jit
def value_of_answers(
    predictor: Predictor,
    context: Points,
    answered: Knowledge,
    possible: Bool[Array, " answers"],
    reference: Float[Array, "reference inputs"],
    key: PRNGKeyArray,
) -> Float[Array, ""]:
    """The information that learning which of a batch of knowledge is true would give about the predictions.

    The possible answers start equally likely, and the context reweighs them if the model gives its evidence.
    """

    def one(knowledge: Knowledge) -> tuple:
        posterior = predictor.condition(context, knowledge, key)
        evidence = predictor.log_evidence(posterior)
        return predictor.marginals(posterior, reference), jnp.zeros(()) if evidence is None else evidence

    each, evidence = vmap_in_chunks(one, answered, chunk=32)
    log_weights = jax.nn.log_softmax(jnp.where(possible, evidence, -1e30))
    after = jax.vmap(lambda marginals: _total_entropy(marginals, 64))(each) @ jnp.exp(log_weights)
    return jnp.maximum(_total_entropy(each.merged(log_weights), 64) - after, 0.0)


def _entropy(predictor: Predictor, posterior: object, reference: Array) -> Float[Array, ""]:
    return _total_entropy(jax.lax.optimization_barrier(predictor.marginals(posterior, reference)), 32)


def _total_entropy(marginals: Marginals, nodes: int) -> Float[Array, ""]:
    """Information leaves the aleatoric part the same on average, so the total drops as the epistemic part does."""
    return jnp.add(*uncertainty(marginals, nodes)).mean()
