"""`informed-np read`."""

import dataclasses
import warnings
from pathlib import Path

from informed_np.cli.flags import ColumnRoles, Reading
from informed_np.cli.outputs import check_outputs, check_table_name, write_table
from informed_np.core.choices import PICTURE_FORMATS
from informed_np.core.errors import check_choice


def read(
    readings: Path,
    /,
    *more: Path,
    roles: ColumnRoles | None = None,
    plot: Path | None = None,
    out: Path | None = None,
    out_knowledge: Path | None = None,
    reading: Reading | None = None,
) -> None:
    """Show how files are read, as fit would read them, with no training.

    Args:
        readings: A text table (perhaps gzipped), a workbook, a Parquet file, or a folder of those. A task may have many
            rows, one row, one column or one file.
        more: Further files like it.
        plot: Draw the curves, as .png, .svg, .pdf or .jpg.
        out: Write the readings here as CSV, with a row for each.
        out_knowledge: Write the knowledge here as CSV, with a row for each task.
    """
    roles = roles or ColumnRoles()
    sources = [readings, *more]
    for table in (out, out_knowledge):
        check_table_name(table)
    if plot is not None:
        check_choice("picture format", plot.suffix.lower(), PICTURE_FORMATS)
    in_folders = [file for folder in sources if folder.is_dir() for file in folder.iterdir()]
    inputs = [*sources, roles.knowledge, roles.events, *in_folders]
    if out or out_knowledge or plot:  # The check takes a while to import.
        check_outputs([out, out_knowledge, plot], inputs)

    from informed_np.curves.reading.read import read as read_tables
    from informed_np.tables.notes import NoteWarning

    with warnings.catch_warnings(action="ignore", category=NoteWarning):  # The account below has them all.
        tables = read_tables(sources, **roles.arguments(), **dataclasses.asdict(reading or Reading()))
    if plot is not None:
        tables.plot(plot)
    if out is not None:
        write_table(tables.readings, out)
    if out_knowledge is not None:
        write_table(tables.knowledge, out_knowledge)
    print(tables.info())
