"""One self-contained HTML page: findings, figures and tables."""

import base64
import dataclasses
import io
import json
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True)
class Section:
    """A figure, a table or both. `name` is the section's anchor and its picture's file name."""

    name: str
    title: str
    caption: str
    figure: Figure | None = None
    table: pd.DataFrame | None = None


@dataclasses.dataclass(frozen=True)
class Page:
    title: str
    introduction: str
    findings: list[str]
    sections: list[Section]

    def render(self, config: dict[str, Any]) -> dict[str, bytes]:
        """The page and each figure, by relative path. All text is escaped."""
        pictures = {s.name: to_png(s.figure) for s in self.sections if s.figure is not None}
        templates = jinja2.Environment(loader=jinja2.PackageLoader("informed_np.report", "."), autoescape=True)
        html = templates.get_template("page.html").render(
            page=self,
            pictures={name: base64.b64encode(png).decode() for name, png in pictures.items()},
            config=json.dumps(config, indent=2, ensure_ascii=False),
        )
        return {f"figures/{name}.png": png for name, png in pictures.items()} | {"report.html": html.encode()}


def to_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=150, bbox_inches="tight")  # The layout alone can clip an outer label.
    return buffer.getvalue()
