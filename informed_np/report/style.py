"""The look that all figures share. Figures are built without pyplot, so no global state is touched."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from informed_np.core.choices import PICTURE_FORMATS
from informed_np.core.errors import check_choice
from informed_np.core.system.files import write_atomically

# Okabe and Ito's colours, which stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
COLOURS = {
    "conjugate": PALETTE[0],
    "inp": PALETTE[1],
    "np": PALETTE[3],
    "gaussian": PALETTE[4],
    "cnp": PALETTE[5],
    "anp": "#882255",
    "convcnp": "#117733",
    "maml": "#999933",
}


def colour(model: str, colours: Mapping[str, str] = COLOURS) -> str:
    return colours.get(model, "#8a8f98")


def plain(text: object, most: int = 48) -> str:
    """A user's text as a label, which Matplotlib won't read as mathematics."""
    return (str(text) if len(str(text)) <= most else f"{str(text)[: most - 1]}…").replace("$", r"\$")


def panels(
    rows: int,
    columns: int,
    size: tuple[float, float] = (3.6, 3.1),
    make: Callable[..., Figure] = Figure,
    **shared: bool | str,
) -> tuple[Figure, np.ndarray]:
    """A figure with a 2-D array of axes, each of the given size in inches."""
    figure = make(figsize=(size[0] * columns + 0.3, size[1] * rows + 0.4), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **shared)  # type: ignore[call-overload]
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e8ebef", linewidth=0.7)
        ax.set_axisbelow(True)
    return figure, axes


def shown_or_saved(draw: Callable[[Callable[..., Figure]], Figure], path: Path | None) -> Figure:
    """`draw` is given what makes its figure: pyplot, so that it is ready to show, unless it is saved at `path`."""
    if path is None:
        from matplotlib import pyplot

        return draw(pyplot.figure)
    check_choice("picture format", path.suffix.lower(), PICTURE_FORMATS)
    figure, buffer = draw(Figure), io.BytesIO()
    figure.savefig(buffer, format=path.suffix.lower()[1:], dpi=150, bbox_inches="tight")
    write_atomically(path, buffer.getvalue())
    return figure


def line(
    ax: Axes, rows: pd.DataFrame, label: str, color: str, x: str = "n_context", style: Any = "-", dots: bool = True
) -> None:
    """`value` against `x`, in a band of two standard errors."""
    ax.plot(rows[x], rows.value, linestyle=style, marker="o" if dots else "", markersize=3.5, color=color, label=label)
    ax.fill_between(rows[x], rows.value - 2 * rows.stderr, rows.value + 2 * rows.stderr, color=color, alpha=0.13, lw=0)
    if x == "n_context":
        ax.set(xticks=rows[x], xlabel="context points")


def legend(figure: Figure, columns: int = 5, title: str | None = None) -> None:
    """One legend under the figure, with each label once."""
    entries = {label: h for ax in figure.axes for h, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns, frameon=False, title=title
    )
