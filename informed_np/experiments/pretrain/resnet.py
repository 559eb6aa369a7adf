"""ResNet-18, from scratch or with the weights that timm publishes."""

import functools
import os
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from informed_np.nn.convolution import Convolution, Images
from informed_np.nn.mlp import linear
from informed_np.nn.pretrained import hub

RESNET_NEEDS = {name: hub.TEXT_NEEDS[name] for name in ("config.json", "model.safetensors")}

Weights = Mapping[str, np.ndarray]
_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


class _Normed(nnx.Module):
    """A convolution and its batch normalisation. `names` are theirs in timm's file."""

    def __init__(
        self, names: tuple[str, str], side: int, channels: tuple[int, int], size: int, stride: int, rngs: nnx.Rngs
    ) -> None:
        self.names = names
        self.convolution = Convolution(side, channels, size, rngs, stride=stride, bias=False)
        self.norm = nnx.BatchNorm(channels[1], momentum=0.9, rngs=rngs)

    def __call__(self, images: Images) -> Images:
        return self.norm(self.convolution(images))

    def load(self, weights: Weights) -> None:
        """timm's kernels are several times as large as new ones, so one learning rate would hardly move them. They
        are scaled to that size, and the statistics with them, which changes no output.
        """
        taps = slice(*self.convolution.taps)
        kernel = weights[f"{self.names[0]}.weight"].transpose(2, 3, 1, 0)[taps, taps]
        factor = np.sqrt(2 / kernel[..., 0].size / np.mean(kernel**2))
        scale, bias, mean, var = (weights[f"{self.names[1]}.{part}"] for part in _NORM_PARTS)
        _assign(self.convolution.kernel, factor * kernel)
        _assign(self.norm.scale, scale)
        _assign(self.norm.bias, bias)
        _assign(self.norm.mean, factor * mean)
        _assign(self.norm.var, factor**2 * (var + self.norm.epsilon) - self.norm.epsilon)


class _Stem(nnx.Module):
    def __init__(self, side: int, rngs: nnx.Rngs) -> None:
        self.first = _Normed(("conv1", "bn1"), side, (3, 64), 7, 2, rngs)

    def __call__(self, images: Images) -> Images:
        return nnx.max_pool(jax.nn.relu(self.first(images)), (3, 3), (2, 2), ((1, 1), (1, 1)))


class _Block(nnx.Module):
    def __init__(self, name: str, side: int, channels: tuple[int, int], rngs: nnx.Rngs) -> None:
        stride, width = channels[1] // channels[0], channels[1]
        self.first = _Normed((f"{name}.conv1", f"{name}.bn1"), side, channels, 3, stride, rngs)
        self.side = self.first.convolution.side
        self.second = _Normed((f"{name}.conv2", f"{name}.bn2"), self.side, (width, width), 3, 1, rngs)
        names = (f"{name}.downsample.0", f"{name}.downsample.1")
        self.shortcut = _Normed(names, side, channels, 1, stride, rngs) if stride > 1 else None

    def __call__(self, images: Images) -> Images:
        passed = images if self.shortcut is None else self.shortcut(images)
        return jax.nn.relu(passed + self.second(jax.nn.relu(self.first(images))))


class _Head(nnx.Module):
    def __init__(self, classes: int, rngs: nnx.Rngs) -> None:
        self.layer = linear(512, classes, rngs)

    def __call__(self, images: Images) -> Float[Array, "batch classes"]:
        return self.layer(images.mean(axis=(1, 2)))


def resnet18(side: int, classes: int, rngs: nnx.Rngs, weights: Weights | None = None) -> nnx.Sequential:
    """For images of `side` pixels. Its six `layers` are the stem, four stages and a head that gives logits.

    `weights` fill in all but the head, and that too if it has as many classes.
    """
    stem, head = _Stem(side, rngs), _Head(classes, rngs)
    side = -(-stem.first.convolution.side // 2)
    stages = []
    for number, channels in enumerate(((64, 64), (64, 128), (128, 256), (256, 512)), 1):
        first = _Block(f"layer{number}.0", side, channels, rngs)
        side = first.side
        stages.append(nnx.Sequential(first, _Block(f"layer{number}.1", side, (channels[1],) * 2, rngs)))
    network = nnx.Sequential(stem, *stages, head)
    if weights is not None:
        for _, module in nnx.iter_modules(network):
            if isinstance(module, _Normed):
                module.load(weights)
        if len(weights["fc.bias"]) == classes:
            _assign(head.layer.kernel, weights["fc.weight"].T)
            _assign(head.layer.bias, weights["fc.bias"])
    return network


class Published(NamedTuple):
    weights: Weights
    id: hub.EncoderId


def read_resnet18(source: str | os.PathLike[str]) -> Published:
    """By timm's name on the Hugging Face hub, or from a folder with its two files."""
    folder, name, commit = hub.locate(
        source, None, RESNET_NEEDS, functools.partial(hub.check_config, architecture=["resnet18"])
    )
    with hub.reading(name):
        weights = hub.read_weights(folder)
        nnx.eval_shape(lambda: resnet18(32, 1, nnx.Rngs(0), weights))  # A weight that is missing or misshapen shows.
    return Published(weights, hub.EncoderId(name, commit, hub.fingerprint(weights[name] for name in sorted(weights))))


def _assign(variable: nnx.Variable | None, value: np.ndarray) -> None:
    if variable is None or variable.shape != value.shape:
        raise ValueError(f"a weight of shape {value.shape} fits no layer of ResNet-18")
    variable.set_value(jnp.asarray(value))
