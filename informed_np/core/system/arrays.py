"""Nested records of arrays as a flat dict, which a safetensors file can hold, and back."""

import typing
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record")


def named_arrays(record: Any, name: str) -> dict[str, np.ndarray]:
    """`record` is a named tuple or a dataclass, of arrays, more such records, or None, which is left out."""
    if record is None or isinstance(record, np.ndarray | np.generic):
        return {} if record is None else {name: np.asarray(record)}
    parts = (named_arrays(getattr(record, field), f"{name}/{field}") for field in type(record).__annotations__)
    return {path: array for part in parts for path, array in part.items()}


def from_named_arrays(kind: type[Record], arrays: Mapping[str, np.ndarray], name: str) -> Record:
    """The inverse of `named_arrays`. The classes come from `kind`'s annotations, and never from the file."""

    def part(annotation: Any, path: str) -> Any:
        if path in arrays:
            return arrays[path]
        inner, *optional = typing.get_args(annotation) or (annotation,)
        if any(key.startswith(f"{path}/") for key in arrays):
            return from_named_arrays(inner, arrays, path)
        if not optional:
            raise KeyError(path)
        return None

    return kind(**{field: part(annotation, f"{name}/{field}") for field, annotation in kind.__annotations__.items()})
