"""Handwritten digits in their publishers' formats: MNIST to learn from, and USPS as an out-of-distribution test."""

import gzip
import io
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from informed_np.core.errors import InputError
from informed_np.experiments.common.data_files import find_file
from informed_np.experiments.common.tfds import prepared_photos
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.pretraining.labelled import Labelled

MNIST_ADVICE = (
    "Fetch the four files train-images-idx3-ubyte.gz, train-labels-idx1-ubyte.gz, t10k-images-idx3-ubyte.gz and "
    "t10k-labels-idx1-ubyte.gz from https://storage.googleapis.com/cvdf-datasets/mnist/ into a folder mnist, and give "
    "--data-dir that folder or its parent."
)
USPS_ADVICE = (
    "Fetch zip.test.gz from https://hastie.su.domains/ElemStatLearn/datasets/ into a folder usps, beside the folder "
    "mnist or inside --data-dir."
)
SIDE, _BOX = 28, 20  # MNIST's digits fit a box of 20 pixels.


def read_mnist(given: Path | None, tfds: bool = False) -> LabelledSet:
    pool, test = (_prepared("train"), _prepared("test")) if tfds else (_idx(given, "train"), _idx(given, "t10k"))
    return LabelledSet("mnist", pool, np.arange(len(pool.y)), {"test": test}, max_validation=1000)


def find_usps(given: Path | None) -> Path | None:
    try:
        return find_file(given, "usps", ("zip.test.gz", "zip.test"), USPS_ADVICE, beside=True)
    except InputError:
        return None


def read_usps(path: Path) -> dict[str, Labelled]:
    """As `usps`, enlarged to fill MNIST's frame, and as `usps_margin`, enlarged to its box and given its margin."""
    content = _content(path, USPS_ADVICE)
    try:
        table = np.loadtxt(io.BytesIO(content), ndmin=2) if content.strip() else np.zeros((0, 0))
    except ValueError:
        table = np.zeros((0, 0))
    if table.shape[1] != 257 or not np.isin(table[:, 0], range(10)).all() or not (np.abs(table[:, 1:]) <= 1).all():
        raise InputError(f"{path} is incomplete or damaged: each line needs a digit and 256 pixels. {USPS_ADVICE}")
    images = [Image.fromarray(np.round(127.5 * (row + 1)).astype(np.uint8).reshape(16, 16)) for row in table[:, 1:]]

    def enlarged(side: int) -> Labelled:
        pixels = np.stack([np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)) for image in images])
        return Labelled(np.pad(pixels, ((0, 0), *[((SIDE - side) // 2,) * 2] * 2))[..., None], table[:, 0].astype(int))

    return {"usps": enlarged(SIDE), "usps_margin": enlarged(_BOX)}


def _idx(given: Path | None, split: str) -> Labelled:
    def read(part: str, item: tuple[int, ...]) -> tuple[Path, np.ndarray]:
        axes = 1 + len(item)
        names = tuple(f"{split}-{part}{mark}idx{axes}-ubyte{end}" for mark in "-." for end in (".gz", ""))
        path = find_file(given, "mnist", names, MNIST_ADVICE)
        content = _content(path, MNIST_ADVICE)
        magic, count, *shape = (int.from_bytes(content[4 * i : 4 * i + 4]) for i in range(axes + 1))
        values = np.frombuffer(content[4 * (axes + 1) :], np.uint8)
        if (magic, tuple(shape), len(values)) != (0x800 + axes, item, count * np.prod(item)) or not count:
            raise InputError(f"{path} is incomplete, or is not MNIST's {part}. {MNIST_ADVICE}")
        return path, values.reshape(count, *item)

    (_, images), (path, labels) = read("images", (SIDE, SIDE)), read("labels", ())
    if len(labels) != len(images) or labels.max() > 9:
        raise InputError(f"{path} does not give a digit for each of the {len(images):,} images. {MNIST_ADVICE}")
    return Labelled(images[..., None], labels.astype(int))


def _prepared(split: str) -> Labelled:
    photos, labels = prepared_photos("mnist", split)
    return Labelled(np.stack([np.asarray(photo.open())[..., :1] for photo in photos]), np.array(labels))


def _content(path: Path, advice: str) -> bytes:
    try:
        return gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is incomplete or damaged ({str(error).rstrip('.')}). {advice}") from error
