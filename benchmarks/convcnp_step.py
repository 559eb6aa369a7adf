"""A `convcnp` training step against the `neuralprocesses` package's, on PyTorch, at matched sizes.

    python benchmarks/convcnp_step.py

Both sides have the same grid, channels, levels and kernel width, and take an Adam step on the same batches of 16
tasks, with 30 context points and 50 targets. The sizes are those of the GP studies, the sawtooth, and the package's
own defaults.
"""

import statistics

import jax
import neuralprocesses.torch as nps
import numpy as np
import torch
import torch_device
from benchmark import Benchmark
from flax import nnx
from jax.tree_util import Partial
from torch_device import DEVICE, clock

import informed_np as inp
from informed_np.experiments.gp.processes import GaussianProcess, draw_episodes

SIZES = ((32, 4, 48, 8, 100), (32, 5, 96, 16, 100), (64, 6, 320, 64, 15))  # Channels, levels, nodes, per unit, steps.
BATCH, BATCHES = 16, 20


class TorchConvCNP:
    def __init__(self, batches: inp.Episode, channels: int, levels: int, per_unit: int, nodes: int) -> None:
        self.model = nps.construct_convgnp(
            points_per_unit=per_unit, unet_channels=(channels,) * levels, likelihood="het"
        ).to(DEVICE)
        self.optimiser = torch.optim.Adam(self.model.parameters(), 1e-3, fused=True)
        parts = (batches.context.x, batches.context.y, batches.targets.x, batches.targets.y)
        self.batches = list(zip(*(torch.tensor(np.swapaxes(a, 2, 3), device=DEVICE) for a in parts), strict=True))
        self.grids: set[int] = set()
        first = next(layer for layer in self.model.modules() if isinstance(layer, torch.nn.Conv1d))
        hook = first.register_forward_hook(lambda _, given, __: self.grids.add(given[0].shape[-1]))
        self.step_seconds(BATCHES)
        hook.remove()
        if self.grids != {nodes}:
            raise SystemExit(f"The package's grid has {self.grids} nodes, so it does not match {nodes}.")

    def step_seconds(self, steps: int) -> float:
        started = clock()
        for step in range(steps):
            loss = -nps.loglik(
                self.model, *self.batches[step % BATCHES], normalise=True, dtype_lik=torch.float32
            ).mean()
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
        return (clock() - started) / steps


def any_batch(batches: inp.Episode, key: jax.Array) -> inp.Episode:
    return batches[jax.random.randint(key, (), 0, BATCHES)]


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parse()
    key = jax.random.key(0)
    episodes = jax.device_get(draw_episodes(GaussianProcess(), key, BATCH * BATCHES, 30, 50))
    batches = jax.tree.map(lambda a: a.reshape(BATCHES, BATCH, *a.shape[1:]), episodes)
    for channels, levels, nodes, per_unit, steps in SIZES:
        model = inp.build("convcnp", inp.Layout(), key, channels=channels, levels=levels, nodes=nodes)
        baseline = TorchConvCNP(batches, channels, levels, per_unit, nodes)
        settings = inp.TrainSettings(4 * steps, validate_every=steps)
        ours, theirs = [], []
        for _ in range(2):  # In turns, so that a busy machine slows both sides.
            run = inp.train(
                model, inp.batch_loss, Partial(any_batch, batches), lambda _: jax.numpy.zeros(()), settings, key
            )
            ours += (run.history.seconds.diff().dropna() / steps).tolist()
            theirs += [baseline.step_seconds(steps) for _ in range(3)]
        our_ms, their_ms = (1e3 * statistics.median(times) for times in (ours, theirs))
        our_size = sum(weight.size for weight in jax.tree.leaves(nnx.state(model, nnx.Param)))
        their_size = sum(weight.numel() for weight in baseline.model.parameters())
        size = f"{channels} × {levels}, {nodes}"
        for model_name, ms, weights in (("convcnp", our_ms, our_size), ("neuralprocesses", their_ms, their_size)):
            benchmark.add("ms", ms, size=size, model=model_name)
            benchmark.add("weights", weights, size=size, model=model_name)
        benchmark.add("ratio", their_ms / our_ms, size=size)
    benchmark.save(torch_device.describe())


if __name__ == "__main__":
    main()
