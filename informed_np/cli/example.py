"""`informed-np example`."""

from pathlib import Path
from typing import Literal

from informed_np.core.errors import InputError, check_seed, some


def example(folder: Path = Path("example"), /, *, topic: Literal["growth", "doses"] = "growth", seed: int = 0) -> None:
    """Write synthetic curves to try the other commands on.

    Args:
        folder: Where to put the CSV files.
        topic: growth, for cultures with what is known of each, or doses, for drug levels in NONMEM's layout.
        seed: Fixes the data.
    """
    from informed_np.core.system.files import write_atomically
    from informed_np.curves.example import example_tables
    from informed_np.curves.example_doses import example_doses
    from informed_np.tables.csv_output import to_csv

    check_seed(seed)
    tables = (example_doses if topic == "doses" else example_tables)(seed=seed)
    files = {folder / f"{name}.csv": to_csv(table).encode() for name, table in tables.items()}
    others = [path for path in files if path.exists() and path.read_bytes() != files[path]]
    if others:
        raise InputError(f"{some(others)} would be overwritten. Give a new folder.")
    for path, content in files.items():
        write_atomically(path, content)
        print(path)
