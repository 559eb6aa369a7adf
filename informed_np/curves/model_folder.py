"""The model folder: `model.json`, and one file of arrays that it names and checks.

A save writes the arrays under a new name, and then replaces `model.json` in one step. Whenever it is interrupted,
the folder holds one whole model. Nothing in it is code.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import nnx

from informed_np import __version__
from informed_np.baselines.gaussian import Form, Gaussian
from informed_np.core.errors import InputError
from informed_np.core.system.files import claim, write_atomically, write_json
from informed_np.curves.columns.columns import Columns
from informed_np.curves.fitted import Fitted
from informed_np.models.ensemble import Ensemble
from informed_np.models.registry import MODELS

FORMAT_VERSION = 1
_KIND = "informed_np model"
_ARRAYS = r"arrays-[0-9a-f]{16}\.safetensors"


def claim_model_folder(folder: Path) -> None:
    claim(folder, "model.json", _KIND, _ARRAYS)


def save(fitted: Fitted, folder: Path) -> None:
    claim_model_folder(folder)
    baseline = vars(fitted.baseline) | fitted.baseline.forms._asdict()
    columns, arrays = fitted.columns.stored()
    arrays |= fitted.arrays | {f"baseline/{name}": value for name, value in baseline.items() if name != "forms"}
    if fitted.learner is not None:
        arrays |= {_name(path): weight[...] for path, weight in nnx.to_flat_state(nnx.state(fitted.learner.model))}
    content = safetensors.numpy.save({name: np.array(value, order="C") for name, value in arrays.items()})
    name = _file_name(content)
    write_atomically(folder / name, content)
    manifest = {"kind": _KIND, "format_version": FORMAT_VERSION, "written_by": __version__, "arrays": name}
    write_json(folder / "model.json", manifest | {"fit": fitted.record, "columns": columns})
    for path in folder.iterdir():
        if re.fullmatch(_ARRAYS, path.name) and path.name != name:
            path.unlink()


def load(folder: Path) -> Fitted:
    if not (folder / "model.json").is_file():
        raise InputError(
            f"{folder} is not a model folder: {'it has no model.json' if folder.exists() else 'there is none'}."
        )
    try:
        manifest = json.loads((folder / "model.json").read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The model in {folder} has format {manifest['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade informed_np."
            )
        path = folder / Path(manifest["arrays"]).name
        if not path.is_file() or _file_name(content := path.read_bytes()) != path.name:
            raise InputError(
                f"The model in {folder} is damaged: {path.name} is missing or incomplete. Copy or fit it again."
            )
        return _assemble(manifest, safetensors.numpy.load(content))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"The model in {folder} is damaged: model.json is incomplete. Copy it again, or fit to a new folder."
        ) from error


def _assemble(manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> Fitted:
    columns, record, learner = Columns.restored(manifest["columns"], arrays), manifest["fit"], None
    if record["members"]:
        blank = nnx.eval_shape(lambda: MODELS[record["model"]](columns.layout, nnx.Rngs(0), **record["options"]))
        for path, weight in nnx.to_flat_state(nnx.state(blank)):
            if arrays[_name(path)].shape != (record["members"], *weight.shape):
                raise ValueError(f"{_name(path)} has the wrong shape.")
        graph, state = nnx.split(blank)
        learner = Ensemble(
            nnx.merge(graph, nnx.map_state(lambda path, w: w.replace(jax.device_put(arrays[_name(path)])), state))
        )
    parts = {name: jax.device_put(arrays[f"baseline/{name}"]) for name in ("nodes", "centre", "spread", *Form._fields)}
    baseline = Gaussian(parts.pop("nodes"), parts.pop("centre"), parts.pop("spread"), Form(**parts))
    return Fitted(columns, learner, baseline, record, {name: a for name, a in arrays.items() if "/" not in name})


def _name(path: tuple) -> str:
    return "/".join(["learner", *map(str, path)])


def _file_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
