"""The names in a `model` column, and the predictor that each stands for."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic

import jax
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Posterior, Predictor
from informed_np.models.autoregression import Autoregression, Autoregressive
from informed_np.models.registry import MODELS

AR = "_ar"


def all_names(*baselines: str) -> tuple[str, ...]:
    return (*MODELS, *baselines, *(name + AR for name in MODELS))


def learner_of(name: str) -> str:
    return name.removesuffix(AR)


def learners_of(names: Iterable[str]) -> list[str]:
    """The models that must be trained for these names, each once."""
    return list(dict.fromkeys(learner_of(name) for name in names if learner_of(name) in MODELS))


def patterns_for(name: str, patterns: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    """The knowledge patterns to score a model on. `np` takes no knowledge."""
    return {"none": ()} if learner_of(name) == "np" else patterns


def as_named(name: str, model: Predictor) -> Predictor:
    """Only a name that ends in `_ar` is scored autoregressively."""
    if isinstance(model, Autoregression):
        return model if name.endswith(AR) else Independent(model)
    return Autoregressive(model) if name.endswith(AR) else model


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Independent(Predictor[Posterior], Generic[Posterior]):
    """The joint density is the product of the marginals of `model`."""

    model: Predictor[Posterior]
    # JAX compares dataclass pytrees without their types, so `jit` could otherwise reuse `Autoregressive`'s program.
    kind: str = dataclasses.field(default="independent", metadata={"static": True})

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        return self.model.condition(context, knowledge, key)

    def marginals(self, posterior: Posterior, x: Float[Array, "targets inputs"]) -> Marginals:
        return self.model.marginals(posterior, x)

    def sample(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        return Draw(*self.marginals(posterior, x).draw(key))

    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        targets = targets.checked(targets.x.shape[-1], targets.y.shape[-1])
        return self.marginals(posterior, targets.x).log_prob(targets.y).sum(where=targets.mask)
