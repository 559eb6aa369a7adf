"""Data sets that come as an archive."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from informed_np.core.errors import InputError
from informed_np.core.files import cache_folder

SUFFIXES = (".zip", ".tgz", ".tar", ".tar.gz")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and path.is_file()


def unpacked(archive: Path, advice: str) -> Path:
    """A folder in the cache with the archive's content. It appears whole or not at all."""
    with archive.open("rb") as file:
        folder = cache_folder() / "unpacked" / hashlib.file_digest(file, "sha256").hexdigest()[:16]
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        try:
            if archive.suffix.lower() == ".zip":
                shutil.unpack_archive(archive, draft, "zip")
            else:
                shutil.unpack_archive(archive, draft, "tar", filter="data")
        except Exception as error:  # Each compression has its own types for a damaged file.
            raise InputError(f"{archive} can't be unpacked ({error}). {advice}") from error
        if not folder.is_dir():  # Another host may have been quicker.
            draft.rename(folder)
    return folder
