"""A pretrained encoder's files: in a folder, in the Hugging Face cache, or on the hub."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.flax
from jaxtyping import ArrayLike

from informed_np.core.errors import InputError, check_choice

# Weights come as safetensors only: PyTorch's format is a pickle.
Needs = Mapping[str, Sequence[str]]  # The usual name of a file, and the patterns that would do.
TEXT_NEEDS = {
    "config.json": ["config.json"],
    "model.safetensors": ["model*.safetensors"],
    "tokenizer.json": ["tokenizer.json", "vocab.*", "spiece.model"],
}
IMAGE_NEEDS = TEXT_NEEDS | {"preprocessor_config.json": ["*processor_config.json"]}
FILES = [*itertools.chain(*TEXT_NEEDS.values()), "*_config.json", "special_tokens_map.json", "merges.txt"]
_SETTINGS = ["config.json", "modules.json", "*_Pooling/config.json"]  # They come before any weights.


@dataclasses.dataclass(frozen=True)
class EncoderId:
    """A pretrained encoder's hub name or folder, its commit on the hub, and a hash of its weights and vocabulary.

    A text's vector is the `pooling` of its first `most_tokens` states. None is as many as the encoder has positions.
    """

    source: str
    revision: str | None
    fingerprint: str
    pooling: str = "mean"
    most_tokens: int | None = None

    def __str__(self) -> str:
        return f"{self.source} at revision {self.revision}" if self.revision else self.source


def locate(
    source: str | os.PathLike[str], revision: str | None, needs: Needs, check: Callable[[Path, str], object]
) -> tuple[Path, str, str | None]:
    """The folder of an encoder's files, its name, and its commit if it is from the hub.

    A hub name may end in @REVISION. A copy in the Hugging Face cache is used without asking the network.
    `check` gets the folder and the name once `config.json` is there, and may refuse it before any weights are fetched.
    """

    def checked(folder: Path, name: str, commit: str | None, wanted: Needs = needs) -> tuple[Path, str, str | None]:
        with reading(name):
            if (folder / "config.json").is_file():
                check(folder, name)
            _check_present(folder, name, wanted)
        return folder, name, commit

    if Path(source).is_dir():
        return checked(Path(source).resolve(), str(Path(source).resolve()), None)
    advice = f"Give --tower=FOLDER (tower= in Python), a folder with its {', '.join(needs)}."
    if Path(source).is_absolute() or Path(source).exists() or str(source).startswith((".", "~")):
        raise InputError(f"The pretrained encoder {source} is not a folder. {advice}")

    from huggingface_hub import snapshot_download

    name, _, named_revision = str(source).partition("@")
    revision = revision or named_revision or None

    def fetch(patterns: list[str], offline: bool = False) -> tuple[Path, str, str]:
        with quiet("huggingface_hub"):  # It would report each of its retries.
            found = snapshot_download(name, revision=revision, allow_patterns=patterns, local_files_only=offline)
        return Path(found), name, Path(found).name

    cached = None
    with contextlib.suppress(OSError, ValueError):
        cached = fetch(FILES, offline=True)
    if cached and not _missing_files(cached[0], needs):
        return checked(*cached)
    try:
        checked(*fetch(_SETTINGS), wanted={})
        return checked(*fetch(FILES))
    except InputError:
        raise
    except Exception as error:  # The client and its transport have many types for a failed download.
        which = f"{name} at revision {revision}" if revision else name
        raise InputError(
            f"The pretrained encoder {which} is no folder here, and can't be fetched from the Hugging Face hub "
            f"({type(error).__name__}). {advice}"
        ) from error


def fetch_settings(name: str, commit: str) -> None:
    """Those of a sentence encoder, which a cache that transformers filled lacks. The hub need answer only once."""
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache

    if try_to_load_from_cache(name, "modules.json", revision=commit) is None:
        with contextlib.suppress(Exception), quiet("huggingface_hub"):  # Without a network, the mean will do.
            snapshot_download(name, revision=commit, allow_patterns=[*_SETTINGS, "*_config.json"])
            hf_hub_download(name, "modules.json", revision=commit)  # If there is none, the cache notes that.


@contextlib.contextmanager
def quiet(library: str) -> Iterator[None]:
    log = logging.getLogger(library)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def check_config(folder: Path, name: str, **allowed: Sequence[object]) -> None:
    """The values that each key may have. None among them lets it be absent."""
    config = json.loads((folder / "config.json").read_bytes())
    for key, values in allowed.items():
        if config.get(key) is not None or None not in values:
            what = "architecture" if key == "model_type" else key.replace("_", " ")
            check_choice(what, config.get(key), [v for v in values if v is not None], f"the pretrained encoder {name}")


def _check_present(folder: Path, name: str, needs: Needs) -> None:
    if missing := _missing_files(folder, needs):
        message = f"The pretrained encoder {name} has no {missing[0]}."
        if missing[0].endswith("safetensors"):
            message += " Other formats are not read. On the hub, a pull request often adds it: give NAME@refs/pr/N."
        raise InputError(message)


def _missing_files(folder: Path, needs: Needs) -> list[str]:
    return [name for name, patterns in needs.items() if not any(any(folder.glob(pattern)) for pattern in patterns)]


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    files = (safetensors.flax.load_file(path) for path in folder.glob("model*.safetensors"))
    return {name: np.asarray(weight, np.float32) for file in files for name, weight in file.items()}


def fingerprint(weights: Iterable[ArrayLike], about: bytes = b"") -> str:
    """A hash of the values and not of the files, so that a copy saved again counts as the same encoder."""
    digest = hashlib.sha256(about)
    for weight in weights:
        digest.update(np.asarray(weight).tobytes())
    return digest.hexdigest()[:32]


@contextlib.contextmanager
def reading(name: str) -> Iterator[None]:
    """Report any error inside as damage to the encoder's files."""
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # Or it remarks on PyTorch's absence.
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Three libraries read these files, and each raises different types for a damaged one.
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        raise InputError(f"The files of the pretrained encoder {name} are damaged or incomplete ({cause}).") from error
