"""How large a model to fit, and for how long, by the amount of data. All were chosen on held-out training tasks."""

from typing import Any

from informed_np.models.convolutional import nonstationary_options
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings

_LATENT = {"width": 64, "noise_floor": 0.01, "draws": 32}
_OPTIONS: dict[str, dict[str, Any]] = {"np": _LATENT, "inp": _LATENT, "anp": _LATENT}
_OPTIONS["convcnp"] = nonstationary_options(32, 3) | {"at_readings": True}


def recipe(model: str, tasks: int, longest: int, steps: int | None) -> tuple[Recipe, int]:
    """The recipe, and how many tasks to hold out. Below 200 tasks, each member holds out one fold."""
    options: dict[str, Any]
    if tasks < 200:
        members, held, batch, default_steps, lr, decay = min(6, tasks), tasks, 24, 500 if tasks < 50 else 900, 7e-3, 0.3
        options = {"components": 1 if tasks < 50 else 2, "heavy_tails": True, "rank": 5, "features": 12}
        # Few tasks can't unlearn Fourier features finer than their readings, so short tasks start smooth.
        options |= {"width": 16, "code": 4, "waves": 8, "bandwidth": min(max(longest / 3, 3), 8), "feature_width": 0}
    elif tasks < 3000:
        members, held, batch, default_steps, lr, decay = 3, tasks * 3 // 10, 32, 2000, 1e-2, 0.1
        options = {"components": 8, "rank": 4, "features": 16, "width": 32, "code": 8}
    else:
        members, held, batch, default_steps, lr, decay = 1, min(tasks // 10, 1000), 64, 4000, 1e-2, 0.03
        options = {"components": 24, "rank": 4, "features": 16, "width": 64, "code": 8}
    if model == "conjugate":
        options |= {"rough": True, "uneven": True}  # An Ornstein–Uhlenbeck residual, and heteroscedastic noise.
    else:
        options, lr, default_steps = _OPTIONS.get(model, {}), 5e-3, 2 * default_steps
    steps = steps or default_steps
    training = TrainSettings(steps, lr, cosine=True, weight_decay=decay, validate_every=-(-steps // 20), patience=8)
    targets = min(4, longest)
    return Recipe(options, training, batch, max(min(20, longest - targets), 1), targets, members), held
