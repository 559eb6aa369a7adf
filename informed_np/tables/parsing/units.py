"""Units and their conversion, through Pint. It takes a while to load, so only units that differ reach it."""

import functools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from jaxtyping import Float

from informed_np.tables.names import is_common_unit

_FACTOR = r"(?:[^\W\d_]|[°%‰]){1,12}(?:\^?-?\d|[⁻¹²³]{1,2})?"
UNIT = rf"(?:1?/)?{_FACTOR}(?:[/·. ]{_FACTOR}){{0,3}}"  # No arithmetic, which Pint would carry out.
_SPELLINGS = {
    "C": "degC", "F": "degF", "deg C": "degC", "deg F": "degF", "° C": "degC", "ºC": "degC", "ºF": "degF",
    "wk": "week", "wks": "week", "yrs": "year", "mo": "month",
}  # fmt: skip


def is_unit(text: str) -> bool:
    return is_common_unit(text) or _parsed(text) is not None


def convertible(units: Iterable[str]) -> bool:
    """Whether all are of one dimension. A unit that Pint doesn't know, such as a currency, goes only with itself."""
    if len(texts := set(units)) < 2:
        return True
    parsed = [_parsed(text) for text in texts]
    return all(unit is not None for unit in parsed) and len({unit.dimensionality for unit in parsed}) == 1


def convert(values: Float[np.ndarray, " rows"], unit: str, to: str) -> Float[np.ndarray, " rows"]:
    if unit == to:
        return values
    converted = _registry().Quantity(values, _parsed(unit)).to(_parsed(to)).magnitude
    # To 13 digits, so that 0.015 g is the very number that 15 mg is, and 32 °F is 0 °C.
    size = np.maximum(np.abs(converted), np.abs(_registry().Quantity(0, _parsed(unit)).to(_parsed(to)).magnitude))
    scale = 10.0 ** (12 - np.floor(np.log10(np.maximum(size, 1e-200))))
    return np.round(converted * scale) / scale


@functools.cache
def _parsed(text: str) -> Any:
    spelt = _SPELLINGS.get(text, text)
    if not re.fullmatch(UNIT, spelt):
        return None
    spelt = re.sub(r"(?<=[^\W\d_])(?=-?\d)", "^", spelt.replace(".", " "))
    # A whole word may have any case, but that of a symbol matters: mM is not mm.
    for candidate in (spelt, spelt.lower() if len(spelt) > 2 else spelt):
        try:
            return _registry().parse_units(f"1{candidate}" if candidate[0] == "/" else candidate)
        except Exception:  # Pint has no one type for text that it can't parse.
            continue
    return None


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
