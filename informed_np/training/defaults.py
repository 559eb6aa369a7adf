"""How settings differ from their defaults."""

import dataclasses
from typing import Any


def changed(settings: Any) -> dict[str, Any]:
    """The fields of a dataclass that are not at their default.

    Checkpoints are identified by these, so that a setting which a later release adds leaves older ones valid.
    """
    values = {field: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    return {field.name: value for field, value in values.items() if value != field.default}
