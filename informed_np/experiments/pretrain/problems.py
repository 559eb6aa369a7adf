"""What a study learns: the data, the knowledge as prototypes, and the network."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Float

from informed_np.experiments.pretrain import recipes
from informed_np.experiments.pretrain.data import co2, digits, gtsrb, normalisation
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.experiments.pretrain.recipes import RESNET_WEIGHTS
from informed_np.experiments.pretrain.resnet import Published, read_resnet18, resnet18
from informed_np.pretraining import prototypes
from informed_np.pretraining.convnets import alexnet, dense_layers, lenet5
from informed_np.pretraining.labelled import Augment, Labelled

PPM_CENTRE, PPM_SCALE = 350.0, 30.0
_SIGN_MARGIN, _SIGN_BACKGROUND = 0.12, 0.35


@dataclasses.dataclass(frozen=True, eq=False)
class Problem:
    """`build(rngs)` gives the layers, and `prepare` is applied to each batch before them.

    `published` holds the weights that `build` takes for the ImageNet arms.
    """

    network: str
    knowledge: str
    data: LabelledSet
    prototypes: Labelled
    build: Callable[..., nnx.Sequential]
    prepare: Callable
    schedule: recipes.Schedule
    augment: Augment | None = None
    published: Published | None = None

    @property
    def metric(self) -> str:
        return "accuracy" if self.data.has_classes else "rmse"

    @functools.cached_property
    def depth(self) -> int:
        return len(nnx.eval_shape(lambda: self.build(nnx.Rngs(0))).layers)


def digit_problem(folder: Path | None, tfds: bool) -> Problem:
    """With USPS among the tests, if it is found."""
    data = digits.read_mnist(folder, tfds)
    if usps := digits.find_usps(folder):
        data = dataclasses.replace(data, tests=data.tests | digits.read_usps(usps))
    drawn = _as_pixels(prototypes.from_graphs(prototypes.DIGITS, digits.SIDE))
    build = functools.partial(lenet5, len(drawn.y))
    return Problem("lenet5", "graphs", data, drawn, build, normalisation.scaled, recipes.LENET, recipes.DIGIT_WARP)


def sign_problem(folder: Path | None, warp_only: bool = False) -> Problem:
    data, files = gtsrb.read_signs(folder)
    signs = _as_pixels(prototypes.from_templates(files, gtsrb.SIDE, margin=_SIGN_MARGIN, background=_SIGN_BACKGROUND))
    build = functools.partial(alexnet, len(files))
    augment = recipes.SIGN_WARP if warp_only else recipes.SIGN_CAMERA
    return Problem("alexnet", "templates", data, signs, build, normalisation.equalised, recipes.ALEXNET, augment)


def with_resnet(signs: Problem, source: str | os.PathLike[str] | None, imagenet: bool) -> Problem:
    """The published weights are fetched only for the `imagenet` arms."""
    published = read_resnet18(source or RESNET_WEIGHTS) if imagenet else None
    build = functools.partial(resnet18, gtsrb.SIDE, len(signs.prototypes.y))
    return dataclasses.replace(
        signs,
        network="resnet18",
        build=build,
        prepare=normalisation.standardised,
        schedule=recipes.RESNET,
        published=published,
    )


def co2_problem(months: dict[str, Labelled], equation: co2.TrendAndSeason) -> Problem:
    """The prototypes are the equation's values at each month of all years. No reading of later years enters them."""
    splits = {split: Labelled(calendar(years), _standard_ppm(ppm)) for split, (years, ppm) in months.items()}
    years = np.arange(12 * co2.SPLITS["train"][0], 12 * co2.SPLITS["test"][1]) / 12 + 1 / 24
    points = Labelled(calendar(years), _standard_ppm(prototypes.from_equation(equation, years).y[:, 0]))
    pool = splits["train"]
    data = LabelledSet("co2", pool, np.arange(len(pool.y)), {"test": splits["test"]}, 0, validation=splits["val"])
    return Problem("mlp", "equation", data, points, _perceptron, jnp.asarray, recipes.PERCEPTRON)


def calendar(years: np.ndarray | jax.Array) -> Float[np.ndarray, "months 3"]:
    """Every arm is given the time of year, or the network without knowledge could not learn a season at all."""
    angle = 2 * np.pi * years
    return np.column_stack([(years - 1990) / 10, np.sin(angle), np.cos(angle)]).astype(np.float32)


def _standard_ppm(ppm: np.ndarray | jax.Array) -> np.ndarray:
    return np.asarray((ppm - PPM_CENTRE) / PPM_SCALE, np.float32)


def _as_pixels(images: Labelled) -> Labelled:
    return Labelled(255 * images.x, images.y)


def _perceptron(rngs: nnx.Rngs) -> nnx.Sequential:
    return nnx.Sequential(*dense_layers((3, 128, 128, 1), rngs))
