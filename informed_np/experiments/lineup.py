"""The names in a `model` column, and the predictor that each stands for."""

from collections.abc import Iterable

from informed_np.core.predictor import Predictor
from informed_np.models.autoregression import Autoregression, Autoregressive
from informed_np.models.independent import Independent
from informed_np.models.registry import MODELS

AR = "_ar"


def all_names(*baselines: str) -> tuple[str, ...]:
    return (*MODELS, *baselines, *(name + AR for name in MODELS))


def learner_of(name: str) -> str:
    return name.removesuffix(AR)


def learners_of(names: Iterable[str]) -> list[str]:
    """The models that must be trained for these names, each once."""
    return list(dict.fromkeys(learner_of(name) for name in names if learner_of(name) in MODELS))


def as_named(name: str, model: Predictor) -> Predictor:
    """Only a name that ends in `_ar` is scored autoregressively."""
    if isinstance(model, Autoregression):
        return model if name.endswith(AR) else Independent(model)
    return Autoregressive(model) if name.endswith(AR) else model
