"""Finding image files in folders, and opening them as an image viewer would show them."""

import contextlib
import dataclasses
import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageOps

from informed_np.core import limits
from informed_np.core.errors import InputError, some, warn
from informed_np.nn.pretrained.image_text import ImageTextEncoder

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Pillow knows more formats, but it hands some of them to other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif", ".ppm", ".pgm")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r")
_LONGEST_RATIO = 100  # CLIP's processor enlarges the short side to 224 pixels, whatever that does to the long one.


@dataclasses.dataclass(frozen=True)
class Photo:
    """An image file, by its path or its content."""

    name: str
    source: Path | bytes

    def digest(self) -> str:
        """A hash of the content. It reads the header too, so most bad files are refused before any work."""
        with self._opened() as (content, _):
            return hashlib.sha256(content).hexdigest()

    def open(self, background: tuple[int, ...] = (255, 255, 255)) -> Image.Image:
        """Upright, in RGB, and on `background` where it is transparent."""
        with self._opened() as (_, image):
            upright = _in_eight_bits(ImageOps.exif_transpose(image))
            if upright.has_transparency_data:
                upright = Image.alpha_composite(Image.new("RGBA", upright.size, background), upright.convert("RGBA"))
            return upright.convert("RGB")

    @contextlib.contextmanager
    def _opened(self) -> Iterator[tuple[bytes, Image.Image]]:
        try:
            if isinstance(self.source, Path):
                limits.check(f"bytes in {self.name}", self.source.stat().st_size, limits.IMAGE_BYTES)
            content = self.source.read_bytes() if isinstance(self.source, Path) else self.source
            with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as image:
                limits.check(f"pixels in {self.name}", image.width * image.height, limits.IMAGE_PIXELS)
                if max(image.size) > _LONGEST_RATIO * min(image.size):
                    raise InputError(f"{self.name} is {image.width} × {image.height} pixels, too thin to classify.")
                yield content, image
        except InputError:
            raise
        except Image.DecompressionBombError as error:
            raise InputError(f"Too many pixels in {self.name}: the limit is {limits.IMAGE_PIXELS:,}.") from error
        except Image.UnidentifiedImageError as error:
            raise InputError(f"{self.name} is damaged, or is none of {', '.join(_FORMATS)}.") from error
        except Exception as error:  # Each format's decoder raises different types for a damaged file.
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{self.name} can't be read as an image ({cause}).") from error


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and what operating systems leave behind."""
    return sorted(p for p in folder.iterdir() if not p.name.startswith(".") and p.name.lower() not in _SYSTEM_FILES)


def find_photos(paths: Paths) -> list[Photo]:
    """The files that are named, and the images in and below the folders. Others are skipped with a warning."""
    found, skipped, seen = list[Path](), list[Path](), set[Path]()

    def search(folder: Path) -> None:
        seen.add(folder.resolve())
        for path in entries(folder):
            if not path.is_dir():
                destination = found if path.suffix.lower() in SUFFIXES else skipped
                destination.append(path)
            elif path.resolve() not in seen:
                search(path)
        limits.check("images", len(found), limits.IMAGES)

    for given in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"Give images as the paths of files or folders, not as {type(given).__name__}.")
        path = Path(given)
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if path.is_dir():
            search(path)
        else:
            found.append(path)
    if skipped:
        warn(f"Skipped, as not {', '.join(_FORMATS)}: {some(skipped, 3)}.")
    # A file's name need not be valid text.
    return [Photo(os.fsencode(path).decode(errors="backslashreplace"), path) for path in found]


def embed_photos(
    photos: Sequence[Photo], encoder: ImageTextEncoder, progress: str | None = None
) -> Float[np.ndarray, "photos width"]:
    hashes = [photo.digest() for photo in photos]
    return encoder.embed_images(hashes, {key: photo.open for key, photo in zip(hashes, photos, strict=True)}, progress)


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deeper greys to white. Cameras seldom fill their range, so the brightest pixel sets it."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    return Image.fromarray(np.round(values * (255 / (values.max() or 1))).astype(np.uint8))
