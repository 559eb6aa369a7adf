"""The model folder: `model.json`, and one file of arrays that it names and checks.

A save takes the folder's lock, writes the arrays under a new name, replaces `model.json` in one step, and only then
deletes the old arrays. At every moment the folder holds one whole model. A load takes no lock, so it works on a folder
that can't be written. Nothing in the folder is code.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import msgspec
import numpy as np
import safetensors.numpy

from informed_np import __version__
from informed_np.baselines.gaussian import Form, Gaussian
from informed_np.core.errors import InputError
from informed_np.core.system.arrays import from_named_arrays, named_arrays
from informed_np.core.system.files import claim, locked, write_atomically, write_json
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.kinds_of_y import Kind
from informed_np.curves.fitted import BASELINE, DEFAULT_MODEL, Fitted
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.tables.choices import Choices
from informed_np.tables.names import split_unit
from informed_np.text.course import CourseReader

if TYPE_CHECKING:
    from informed_np.curves.networks import Networks

FORMAT_VERSION = 2
_KIND = "informed_np model"
_ARRAYS = r"arrays-[0-9a-f]{16}\.safetensors"
_PRIOR, _NETWORKS = "prior", "learner"
_READS = 100  # A save may delete the arrays just after a load has read their name. The load then starts again.


def claim_model_folder(folder: Path) -> None:
    claim(folder, "model.json", _KIND, _ARRAYS)


def save(fitted: Fitted, folder: Path) -> None:
    claim_model_folder(folder)
    assert fitted.baseline is not None
    baseline = vars(fitted.baseline) | fitted.baseline.forms._asdict()
    columns, arrays = fitted.columns.stored()
    arrays |= fitted.arrays | {f"baseline/{name}": value for name, value in baseline.items() if name != "forms"}
    if isinstance(fitted.learner, EmpiricalPrior):
        arrays |= named_arrays(fitted.learner, _PRIOR)
    elif fitted.learner is not None:
        arrays |= fitted.learner.weights(_NETWORKS)  # type: ignore[union-attr]
    content = safetensors.numpy.save({name: np.array(value, order="C") for name, value in arrays.items()})
    name = _file_name(content)
    manifest = {"kind": _KIND, "format_version": FORMAT_VERSION, "written_by": __version__, "arrays": name}
    manifest["options_checksum"] = _checksum(fitted.record["options"])
    with locked(folder):
        write_atomically(folder / name, content)
        write_json(folder / "model.json", manifest | {"fit": fitted.record, "columns": columns})
        for path in folder.iterdir():
            if re.fullmatch(_ARRAYS, path.name) and path.name != name:
                path.unlink()


def load(folder: Path) -> Fitted:
    if not (folder / "model.json").is_file():
        raise InputError(
            f"{folder} is not a model folder: {'it has no model.json' if folder.exists() else 'there is none'}."
        )
    for _ in range(_READS):
        with _blaming_manifest(folder):
            manifest = json.loads((folder / "model.json").read_bytes())
            is_newer = manifest["format_version"] > FORMAT_VERSION
        if is_newer:
            raise InputError(
                f"The model in {folder} has format {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade informed_np."
            )
        with _blaming_manifest(folder), contextlib.suppress(FileNotFoundError):
            path = folder / Path(manifest["arrays"]).name
            content = path.read_bytes()
            if _file_name(content) != path.name:
                break
            return _assemble(manifest, safetensors.numpy.load(content))
    raise InputError(f"The model in {folder} is damaged: {path.name} is missing or incomplete. Copy or fit it again.")


@contextlib.contextmanager
def _blaming_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:  # A model's class may raise any type for an edited option.
        cause = f"{error} is not found" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"The model in {folder} is damaged: model.json is incomplete or was edited ({cause:.200}). "
            "Copy it again, or fit to a new folder."
        ) from error


def _assemble(manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> Fitted:
    """Everything is checked here, so that nothing fails later, far from its cause."""
    columns = Columns.restored(_migrated(manifest["columns"], manifest["format_version"]), arrays)
    record = manifest["fit"]
    has_checksum = manifest["format_version"] > 1 or "options_checksum" in manifest
    if has_checksum and manifest["options_checksum"] != _checksum(record["options"]):
        raise ValueError("the options are not those that the weights were trained with")
    learner = _learner(record, columns, arrays)
    parts = {name: jax.device_put(arrays[f"baseline/{name}"]) for name in ("nodes", "centre", "spread", *Form._fields)}
    baseline = Gaussian(parts.pop("nodes"), parts.pop("centre"), parts.pop("spread"), Form(**parts))
    fitted = Fitted(columns, learner, baseline, record, {name: a for name, a in arrays.items() if "/" not in name})
    fitted.check()
    return fitted


def _learner(
    record: dict[str, Any], columns: Columns, arrays: dict[str, np.ndarray]
) -> "EmpiricalPrior | Networks | None":
    """The default model's name also stands for its network, which format 1 and a fit with prototypes hold."""
    if any(name.startswith(f"{_PRIOR}/") for name in arrays):
        if (record["model"], record["members"]) != (DEFAULT_MODEL, 0):
            raise ValueError("it describes another model than the saved one")
        return from_named_arrays(EmpiricalPrior, arrays, _PRIOR)
    weights = {name: array for name, array in arrays.items() if name.startswith(f"{_NETWORKS}/")}
    if record["model"] == BASELINE:
        if weights:
            raise ValueError("it describes other weights than the saved ones")
        return None
    from informed_np.curves.networks import Networks  # Flax is slow to import.

    return Networks.restored(record, columns.layout, weights, _NETWORKS)


def _migrated(columns: dict[str, Any], version: int) -> dict[str, Any]:
    """Format 1 had none of the keys that are added here, units only in names, and of the choices only `missing`."""
    if version > 1:
        return columns
    choices = msgspec.json.decode(msgspec.json.encode(Choices())) | {"missing": columns["missing"]}
    kind = msgspec.json.decode(msgspec.json.encode(Kind()))

    def with_unit(column: dict[str, Any]) -> dict[str, Any]:
        return column | {"unit": split_unit(column["name"])[1] if column["kind"] == "number" else ""}

    def with_course(field: dict[str, Any]) -> dict[str, Any]:
        if field["kind"] != "text":
            return field
        course = msgspec.json.decode(msgspec.json.encode(CourseReader()))
        codec, tower = (
            field["codec"] | {"levels": 0, "moves": 0},
            field["tower"] | {"pooling": "mean", "most_tokens": None},
        )
        return field | {"codec": codec, "course": course, "respell": False, "tower": tower}

    return {name: value for name, value in columns.items() if name != "missing"} | {
        "axes": [with_unit(axis) | {"zone": None, "since_start": False, "bend": None} for axis in columns["axes"]],
        "fields": [with_course(with_unit(field)) | {"bend": None, "cycles": []} for field in columns["fields"]],
        "choices": choices,
        "units": columns["units"] | {"kinds": [kind] * len(columns["outputs"])},
        "inputs": [],
        "events": None,
        "output_units": [split_unit(name)[1] for name in columns["outputs"]],
    }


def _checksum(options: dict[str, Any]) -> str:
    """Some options change predictions but no shape. A JSON tool may reorder them, or write 8.0 as 8."""
    values = json.loads(json.dumps(options), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _file_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
