"""Finding a tower's files: in a folder, in the Hugging Face cache, or on the hub."""

import contextlib
import logging
import os
from pathlib import Path

from informed_np.core.errors import InputError

# Weights come as safetensors only: PyTorch's own format is a pickle.
_FILES = ["config.json", "model*.safetensors", "tokenizer*.json", "special_tokens_map.json", "vocab.*", "merges.txt"]


def locate(source: str | os.PathLike[str], revision: str | None = None) -> tuple[Path, str | None]:
    """The folder of a tower's files, and its commit if it is from the hub. A known commit needs no network."""
    if Path(source).is_dir():
        return Path(source).resolve(), None
    advice = "Give --tower=FOLDER (tower= in Python), a folder with its config.json, model.safetensors and tokenizer."
    if Path(source).is_absolute() or Path(source).exists() or str(source).startswith((".", "~")):
        raise InputError(f"The tower {source} is not a folder. {advice}")

    from huggingface_hub import snapshot_download

    def fetch(offline: bool) -> tuple[Path, str]:
        found = snapshot_download(str(source), revision=revision, allow_patterns=_FILES, local_files_only=offline)
        return Path(found), Path(found).name

    if revision is not None:
        with contextlib.suppress(OSError, ValueError):
            if any((found := fetch(offline=True))[0].glob("*.safetensors")):
                return found
    log = logging.getLogger("huggingface_hub")
    level = log.level
    log.setLevel(logging.ERROR)  # It would report each of its retries.
    try:
        return fetch(offline=False)
    except Exception as error:  # The client and its transport have many types for a failed download.
        which = f"{source} at revision {revision}" if revision else source
        raise InputError(
            f"The tower {which} is no folder here, and can't be fetched from the Hugging Face hub "
            f"({type(error).__name__}). {advice}"
        ) from error
    finally:
        log.setLevel(level)
