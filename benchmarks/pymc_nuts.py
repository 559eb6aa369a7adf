"""The sinusoid posterior in PyMC, compiled once and reused for every task."""

import numpy as np
import pymc as pm
from scipy.special import expit, logit, softmax

LOW, HIGH = np.array([-1.0, 0.0, -1.0]), np.array([1.0, 6.0, 1.0])


def curves(parameters: np.ndarray, x: np.ndarray) -> np.ndarray:
    a, b, c = parameters.T[..., None]
    return a * x + np.sin(b * x) + c


class Sampler:
    """Drives PyMC's NUTS step directly. `pm.sample` would compile helpers again for each task."""

    def __init__(self, points: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        with pm.Model() as self.model:
            x, y = pm.Data("x", np.zeros(points)), pm.Data("y", np.zeros(points))
            theta = pm.Uniform("theta", LOW, HIGH)
            pm.Normal("reading", theta[0] * x + pm.math.sin(theta[1] * x) + theta[2], 0.2, observed=y)
            self.step = pm.NUTS(rng=self.rng)

    def draws(
        self, x: np.ndarray, y: np.ndarray, chains: int, warmup: int, draws: int, depth: int, resample: bool
    ) -> np.ndarray:
        pm.set_data({"x": x, "y": y}, model=self.model)
        self.step.max_treedepth, self.step.early_max_treedepth = depth, min(depth, 8)
        starts = self._resampled(x, y, chains) if resample else self.rng.uniform(-1, 1, (chains, 3))
        kept = []
        for start in starts:
            self.step.reset_tuning()
            point = {"theta_interval__": start}
            for index in range(warmup + draws):
                if index == warmup:
                    self.step.stop_tuning()
                point, _ = self.step.step(point)
                if index >= warmup:
                    kept.append(point["theta_interval__"])
        return LOW + (HIGH - LOW) * expit(np.array(kept))

    def _resampled(self, x: np.ndarray, y: np.ndarray, chains: int) -> np.ndarray:
        levels = self.rng.random((32768, 3))
        levels[:, 1] = (np.arange(32768) + 0.5) / 32768
        weights = softmax(-0.5 * (((curves(LOW + (HIGH - LOW) * levels, x) - y) / 0.2) ** 2).sum(axis=1))
        return logit(levels[np.searchsorted(weights.cumsum()[:-1], (np.arange(chains) + self.rng.random()) / chains)])
