"""A model's columns in words, as `fit` and `info` list them."""

from informed_np.curves.columns.columns import Columns
from informed_np.curves.reading.account import list_columns


def describe_columns(columns: Columns, tasks: int, readings: int) -> str:
    """Each column's role, the kind that it was read as, and its range."""
    rows = [("task", columns.task, f"{tasks:,} tasks, {readings:,} readings")]
    rows += [("x", axis.name, axis.describe(axis.knots[0], axis.knots[-1])) for axis in columns.axes]
    for name, centre, scale in zip(columns.outputs, columns.units.centre, columns.units.scale, strict=True):
        of = "its logarithm has " if columns.units.log else ""
        rows.append(("y", name, f"number, {of}mean {centre:.6g} and standard deviation {scale:.3g}"))
    for field in columns.fields:
        known = f", known for {field.known:,} tasks" if 0 < field.known < tasks else ""
        reason = "it shows no relation to the curves" if field.varies else "it never varies"
        unused = "" if field.used else f"; not used: {reason}"
        rows.append(("field", field.name, f"{field.described_kind}, {field.span}{known}{unused}"))
    rows += [("where", each.column, str(each)) for each in columns.choices.where]
    return list_columns(rows)
