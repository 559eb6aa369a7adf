"""A column such as `Time unit`, which gives the unit of another in each row."""

from collections.abc import Collection, Iterable

from informed_np.tables.names import is_common_unit
from informed_np.tables.parsing.cells import distinct
from informed_np.tables.parsing.units import convertible
from informed_np.tables.table import Table


def with_unit_columns(
    table: Table, names: Iterable[str], main: str | None, taken: Collection[str | None]
) -> tuple[Table, set[str]]:
    """With the headers that gave units. One that is only called `Unit` is about the `main` column."""
    found = set()
    for name in filter(table.find, names):
        headers = [f"{name} unit", f"{name} units", *(("unit", "units") if name == main else ())]
        for header in table.headers_for(headers).difference(taken):
            codes, units = distinct(table.column(header))
            if all(map(is_common_unit, units[units != ""])) and convertible(units[units != ""]):
                table = table.with_row_units(str(table.find(name)), units.to_numpy()[codes])
                table = table.noting(f"the column {header!r} gives the unit of {name!r}")
                found.add(header)
    return table, found
