"""Finding a data set's files, and unpacking those that come as an archive."""

import contextlib
import hashlib
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from informed_np.core.errors import InputError
from informed_np.core.system.files import cache_folder, locked

SUFFIXES = (".zip", ".tgz", ".tar", ".tar.gz")


@contextlib.contextmanager
def advising(advice: str) -> Iterator[None]:
    """Add `advice` on how to get the data to any `InputError`. It also works as a decorator."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} {advice}") from error


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and path.is_file()


def unpacked(archive: Path, advice: str) -> Path:
    """A folder in the cache with the archive's content. It appears whole or not at all."""
    with archive.open("rb") as file:
        folder = cache_folder() / "unpacked" / hashlib.file_digest(file, "sha256").hexdigest()[:16]
    if not folder.is_dir():
        with locked(folder.parent), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.is_dir():  # Another process may have been quicker.
                _unpack(archive, Path(scratch, "draft"), advice).rename(folder)
    return folder


def _unpack(archive: Path, folder: Path, advice: str) -> Path:
    folder.mkdir()
    try:
        if archive.suffix.lower() == ".zip":
            shutil.unpack_archive(archive, folder, "zip")
        else:
            _untar(archive, folder.resolve())
    except Exception as error:  # Each compression has its own types for a damaged file.
        raise InputError(f"{archive} can't be unpacked ({error}). {advice}") from error
    return folder


def _untar(archive: Path, folder: Path) -> None:
    """Only plain files, and only inside the folder. `tarfile` can see to that itself only from Python 3.11.4."""
    with tarfile.open(archive) as members:
        for member in members:
            if not (path := (folder / member.name).resolve()).is_relative_to(folder):
                raise ValueError(f"{member.name!r} would lie outside its folder")
            if member.isfile() and (content := members.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)


def find_file(given: Path, data_set: str, names: tuple[str, ...], advice: str, beside: bool = False) -> Path:
    """The first file with one of the names, in any case: in `given`, or up to two levels into a folder named for
    the data set. With `beside`, that folder may also be a neighbour of `given`.
    """
    if not given.exists():
        raise InputError(f"There is no {given}. {advice}")
    near = [given, *given.glob("*"), *(given.resolve().parent.glob("*") if beside else ())]
    # Fashion-MNIST and its like have MNIST's file names, so the folder's name must start with the data set's.
    folders = [path for path in near if path.resolve().name.lower().startswith(data_set)]
    folders.sort(key=lambda path: (path.resolve().name.lower() != data_set, path))
    deeper = (path for pattern in ("*", "*/*") for each in folders for path in sorted(each.glob(pattern)))
    for path in (given, *sorted(given.glob("*")), *deeper):
        if any(Path(path.name.lower()).match(name.lower()) for name in names) and path.is_file():
            return path
    raise InputError(f"{given} holds no {names[0]}. {advice}")
