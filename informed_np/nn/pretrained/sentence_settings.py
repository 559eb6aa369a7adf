"""How a sentence encoder's makers use it, from the files that sentence-transformers saves beside its weights."""

import json
from pathlib import Path
from typing import Any

POOLINGS = ("mean", "cls", "max")
_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max", "mean_sqrt_len_tokens": "mean"}


def pooling_of(folder: Path) -> str:
    """The mean, unless it names another. A vector gets unit length, so what the sum is divided by does not matter."""
    config = _content(next(folder.glob("*_Pooling/config.json"), None))
    flags = [key.removeprefix("pooling_mode_") for key, is_on in config.items() if "_mode_" in key and is_on]
    named = config.get("pooling_mode") or flags or "mean"
    return " and ".join(_FLAGS.get(each, each) for each in ([named] if isinstance(named, str) else named))


def most_tokens_of(folder: Path, positions: int) -> int | None:
    """None if it takes as many as it has positions for."""
    stated = _content(folder / "sentence_bert_config.json").get("max_seq_length")
    stated = stated or _content(folder / "tokenizer_config.json").get("model_max_length")
    return int(stated) if stated and stated < positions else None


def _content(path: Path | None) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path and path.is_file() else {}
