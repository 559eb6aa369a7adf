"""Handwritten digits in their publishers' formats: MNIST to learn from, and USPS as an out-of-distribution test."""

import bz2
import gzip
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from informed_np.core.errors import InputError, warn
from informed_np.experiments.common.data_files import find_file
from informed_np.experiments.common.downloads import advice, given_or_downloaded
from informed_np.experiments.common.tfds import prepared_photos
from informed_np.experiments.pretrain.data.splits import LabelledSet
from informed_np.pretraining.labelled import Labelled

MNIST_ADVICE, USPS_ADVICE = advice("mnist"), advice("usps")
SIDE, _BOX = 28, 20  # MNIST's digits fit a box of 20 pixels.


def read_mnist(given: Path | None, tfds: bool = False) -> LabelledSet:
    if tfds:
        pool, test = _prepared("train"), _prepared("test")
    else:
        folder = given_or_downloaded(given, "mnist")
        pool, test = _idx(folder, "train"), _idx(folder, "t10k")
    return LabelledSet("mnist", pool, np.arange(len(pool.y)), {"test": test}, max_validation=1000)


def find_usps(given: Path | None) -> Path | None:
    try:
        names = ("zip.test.gz", "zip.test", "usps.t.bz2", "usps.t")
        return find_file(given_or_downloaded(given, "usps"), "usps", names, USPS_ADVICE, beside=True)
    except InputError as error:
        warn(f"The digits are tested on MNIST alone, without USPS. {error}")
        return None


def read_usps(path: Path) -> dict[str, Labelled]:
    """As `usps`, enlarged to fill MNIST's frame, and as `usps_margin`, enlarged to its box and given its margin."""
    content = _content(path, USPS_ADVICE)
    try:
        table = np.array([_usps_row(line.split()) for line in content.splitlines() if line.strip()], ndmin=2)
    except (ValueError, IndexError):
        table = np.zeros((0, 0))
    if table.shape[1] != 257 or not np.isin(table[:, 0], range(10)).all() or not (np.abs(table[:, 1:]) <= 1).all():
        raise InputError(f"{path} is incomplete or damaged: each line needs a digit and 256 pixels. {USPS_ADVICE}")
    images = [Image.fromarray(np.round(127.5 * (row + 1)).astype(np.uint8).reshape(16, 16)) for row in table[:, 1:]]

    def enlarged(side: int) -> Labelled:
        pixels = np.stack([np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)) for image in images])
        return Labelled(np.pad(pixels, ((0, 0), *[((SIDE - side) // 2,) * 2] * 2))[..., None], table[:, 0].astype(int))

    return {"usps": enlarged(SIDE), "usps_margin": enlarged(_BOX)}


def _usps_row(words: list[bytes]) -> np.ndarray:
    """The digit and its pixels. LIBSVM's copy counts digits from 1, numbers its pixels, and may leave zeros out."""
    if b":" not in words[1]:
        return np.array(words, float)
    row, (places, pixels) = np.zeros(257), np.array([word.split(b":") for word in words[1:]], float).T
    row[0], row[places.astype(int)] = float(words[0]) - 1, pixels
    return row


def _idx(given: Path, split: str) -> Labelled:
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
    content = path.read_bytes()
    try:
        return {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix.lower(), bytes)(content)
    except (EOFError, OSError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is incomplete or damaged ({str(error).rstrip('.')}). {advice}") from error
