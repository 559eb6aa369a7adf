"""The files and models of one launch. Each has a random id and never changes, so tabs can't disturb each other."""

import dataclasses
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import informed_np as inp
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.explore.forms import Training
from informed_np.explore.guard import FILE_BYTES

TOTAL_BYTES = 2_000_000_000
_OF_A_MODEL = r"model\.json|arrays-[0-9a-f]+\.safetensors"
T = TypeVar("T")


@dataclasses.dataclass(frozen=True, eq=False)
class Opened:
    """`training` is at hand only if the model was fitted on the page."""

    id: str
    name: str
    model: inp.Model
    training: inp.Tables | None = None


class Workspace:
    def __init__(self, root: Path, tower: str | None) -> None:
        self.root, self.tower = root, tower or DEFAULT_TEXT_ENCODER
        self._files: dict[str, Path] = {}
        self._models: dict[str, Opened] = {}
        self._bytes = 0

    def new_folder(self) -> Path:
        folder = self.root / secrets.token_hex(8)
        folder.mkdir()
        return folder

    def new_file(self, name: str) -> tuple[str, Path]:
        """It keeps its name, which may be a task's id."""
        if name in ("", "..") or name != PureWindowsPath(name).name or "\0" in name:
            raise inp.InputError(f"{name!r} is no plain name of a file. Rename it.")
        folder = self.new_folder()
        self._files[folder.name] = folder / name
        return folder.name, folder / name

    async def upload(self, name: str, size: int, chunks: AsyncIterator[bytes]) -> str:
        if self._bytes + size > TOTAL_BYTES:
            raise inp.InputError(f"One launch takes {TOTAL_BYTES // 10**9} GB of files. Start it anew.")
        key, path = self.new_file(name)
        try:
            with path.open("wb") as file:
                async for chunk in chunks:
                    self._bytes += file.write(chunk)
        except OSError as error:
            raise inp.InputError(f"{name!r} can't be stored: {error.strerror}.") from error
        return key

    def file(self, key: str) -> Path:
        return found(self._files, key, "file")

    def opened(self, key: str) -> Opened:
        return found(self._models, key, "model")

    def open(self, folder: Path, name: str, tower: str | None, training: inp.Tables | None = None) -> Opened:
        opened = Opened(secrets.token_hex(8), name, inp.load(folder, tower=tower), training)
        self._models[opened.id] = opened
        return opened

    def open_uploaded(self, keys: Sequence[str]) -> Opened:
        """From a model folder's files, or a zip of them. It gets the launch's encoder, as it could name any path."""
        folder = self.new_folder() / "model"
        folder.mkdir()
        for path in map(self.file, keys):
            if path.suffix.lower() == ".zip":
                _unpack_model(path, folder)
            elif re.fullmatch(_OF_A_MODEL, path.name):
                shutil.copy(path, folder)
        return self.open(folder, "model", self.tower)

    def arguments(self, training: Training) -> dict[str, Any]:
        """Those of `read`."""
        paths = {
            role: [str(self.file(file.id)) for file in training.files if file.role == role]
            for role in ("readings", "knowledge", "events")
        }
        arguments: dict[str, Any] = {"readings": paths.pop("readings")}
        if not arguments["readings"]:
            raise inp.InputError("No file holds readings. Add one, or say beside its name which does.")
        for role, own in paths.items():
            if len(own) > 1:
                raise inp.InputError(f"Only one file can hold the {role}.")
            arguments[role] = next(iter(own), None)
        return arguments | training.roles.given() | training.choices.given()

    def without_paths(self, content: bytes) -> bytes:
        """JSON in which a file goes by its name alone."""
        root, joint = (re.escape(part.replace("\\", "\\\\").encode()) for part in (str(self.root), os.sep))
        return re.sub(root + joint + b"[0-9a-f]{16}" + joint, b"", content)

    def close(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)


def found(kept: dict[str, T], key: str, what: str) -> T:
    if key not in kept:
        raise inp.InputError(f"This launch has no such {what}.")
    return kept[key]


def _unpack_model(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            named = [(Path(entry.filename).name, entry) for entry in archive.infolist()]
            wanted = {name: entry for name, entry in named if re.fullmatch(_OF_A_MODEL, name)}
            if "model.json" not in wanted:
                raise inp.InputError(f"{path} holds no model. If it holds tables, unpack it and drop those in.")
            if sum(entry.file_size for entry in wanted.values()) > FILE_BYTES:
                raise inp.InputError(f"{path} is too large once unpacked: the limit is {FILE_BYTES // 10**6} MB.")
            for name, entry in wanted.items():
                (folder / name).write_bytes(archive.read(entry))
    except inp.InputError:
        raise
    except Exception as error:  # Each method of compression has its own types.
        raise inp.InputError(f"{path} can't be unpacked: {error}.") from error
