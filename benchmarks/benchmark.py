"""What every benchmark script shares: its command line, its rows of figures, and the file that keeps them."""

import argparse
import sys
from pathlib import Path

import machine
import numpy as np
import pandas as pd
import result_files
from numpy.typing import ArrayLike

# Flags that only say where something is. A result file names them without their paths.
_LOCATIONS = {"data_dir": "--data-dir=DIR", "picture": "--picture=FILE", "other": "--other=FILE"}


class Benchmark:
    """Add flags to `parser`, `parse` them, `add` each figure, and `save`. The file is named for the script."""

    def __init__(self, description: str | None, *, needs_data: bool = False) -> None:
        self.parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
        if needs_data:
            self.parser.add_argument("--data-dir", type=Path, required=True)
        self._name, self._commit = Path(sys.argv[0]).stem, result_files.current_commit()
        self._rows: list[dict[str, object]] = []

    def parse(self) -> argparse.Namespace:
        return self.parser.parse_args()

    def add(self, metric: str, value: ArrayLike, **labels: object) -> None:
        """One number, or one for each task, which is kept as a mean and its standard error."""
        if np.ndim(value) == 0:
            figure = {"value": np.asarray(value).item()}
        else:
            values = pd.Series(np.asarray(value, float))
            figure = {"value": values.mean(skipna=False), "stderr": values.sem()}
        self._rows.append(labels | {"metric": metric} | figure)

    def save(self, *versions: str) -> None:
        """Print the figures, and keep them if every setting was the default. `versions` names other libraries."""
        rows, arguments = pd.DataFrame(self._rows, dtype=object), vars(self.parse())
        where = ", ".join([machine.describe(), *versions])
        print(where, rows.to_string(index=False, na_rep=""), sep="\n")
        settings = {name: value for name, value in arguments.items() if name not in _LOCATIONS}
        changed = [name for name, value in settings.items() if value != self.parser.get_default(name)]
        if changed:
            print(f"Not saved, since the documented result has the default for: {', '.join(changed)}.")
            return
        flags = [flag for name, flag in _LOCATIONS.items() if arguments.get(name)]
        command = " ".join([f"python benchmarks/{self._name}.py", *flags])
        provenance = result_files.Provenance(command, self._commit, where)
        path = result_files.write(machine.result_name(self._name), rows, provenance)
        print(f"Saved {path}. Now run: python benchmarks/update_docs.py")
