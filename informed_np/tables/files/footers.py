"""The remarks that trail a table."""

import re

import numpy as np
import pandas as pd

from informed_np.tables.files.grid import TEXT, Grid
from informed_np.tables.names import stem, x_rank
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.parsing.dates import looks_like_date


def footer_start(grid: Grid, top: int, body: int, stop: int) -> int:
    """The first row of the remarks, or `stop`. A row with only an id or an x is none: it may be one to predict."""
    right = grid.extent[top : body + 1].max()
    if right - grid.first[top : body + 1].min() < 2 or stop - body < 2:
        return stop
    is_numeric, usual = np.median(grid.values[body:stop][:100]) >= 2, np.median(grid.filled[body:stop][:100])
    opening = slice(body, min(body + 100, (body + stop + 1) // 2))
    holds_labels = (grid.kinds[opening] == TEXT).any(axis=0)
    is_under_x = (
        not holds_labels[grid.first[body]]
        and usual > 3
        and len(set(grid.leading_codes[opening])) == opening.stop - body
    )
    is_named_x = body > top and x_rank(as_text(grid.leading[body - 1])) is not None
    stems = {stem(as_text(label)) for label in grid.leading[opening]}

    def is_remark(row: int) -> bool:
        label, filled, values = as_text(grid.leading[row]), grid.filled[row], grid.values[row]
        if filled == 1 and stop < len(grid.cells) and (grid.follows_gap[row] or row == stop - 1):
            return True  # The title of the next block.
        if grid.kinds[row, grid.first[row]] != TEXT or stem(label) in stems:
            return False
        if is_numeric and not holds_labels[grid.first[row]] and ((grid.kinds[row] == TEXT) & ~holds_labels).sum() > 1:
            return bool(grid.leading_codes[row] not in grid.leading_codes[max(body, row - 3) : row])  # More settings.
        if is_numeric and is_under_x and grid.follows_gap[row] and (filled < usual or is_named_x):
            return True  # A line of results.
        if is_numeric and filled == 2 and values == 1:
            last = pd.Series([grid.texts(each)[grid.extent[row] - 1] for each in (row, body)])
            if looks_like_date(last).tolist() == [True, False]:
                return True  # When it was exported.
        is_sparse = filled == 1 or (not values and grid.extent[row] > right)
        is_sparse |= is_numeric and grid.follows_gap[row] and (not values or (values == 1 and 2 * filled <= usual))
        return bool(is_sparse and re.search(r"[ :~=]" if grid.follows_gap[row] else r" .* |[:~=]", label))

    first = stop
    for row in range(stop - 1, body, -1):
        if is_remark(row):
            first = row
            continue
        if is_under_x and is_named_x and grid.kinds[row, grid.first[row]] == TEXT:
            continue  # A line of results, if one above it follows an empty row.
        # Among remarks there may be a sparse row with one value, such as the time of a run that was cut short.
        most_values = 1 if 2 * grid.filled[row] <= usual else 0
        if grid.values[row] > most_values or (grid.filled[row] > 1 and not is_numeric):
            break
    return first
