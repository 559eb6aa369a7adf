"""Where the commands put their results."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from informed_np.core.choices import PARQUET_FORMATS, SPREADSHEET_FORMATS
from informed_np.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that can't be written or that would replace an input or another output."""
    from informed_np.core.system.files import check_writable

    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        check_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command. Choose another name.")
        taken.add(path.resolve())


def check_table_name(table: Path | None) -> None:
    if table is not None and table.suffix.lower() in (".tsv", *SPREADSHEET_FORMATS, *PARQUET_FORMATS):
        raise InputError(f"The table is written as CSV, so name it {table.with_suffix('.csv')}.")


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    from informed_np.core.system.files import write_atomically
    from informed_np.tables.csv_output import to_csv

    if out is None:
        sys.stdout.write(to_csv(table))
    else:
        write_atomically(out, to_csv(table))
