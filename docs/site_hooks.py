"""What MkDocs adds to these pages: the README as the front page, its table as the navigation, and the docstrings."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
_LISTED = re.compile(r"^( *- )(`([\w.]+).*?`):", re.MULTILINE)


def _readme() -> str:
    return (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "](")


def _sections() -> dict[str, list[str]]:
    """The public names under each heading of the reference."""
    parts = re.split(r"^## (.*)$", (ROOT / "docs/api.md").read_text(encoding="utf-8"), flags=re.MULTILINE)
    listed = {
        title: [name for *_, name in _LISTED.findall(text)]
        for title, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    return {title: names for title, names in listed.items() if names}


def _path(name: str) -> str:
    """Where a public name is defined, by the package's stub."""
    first, dot, rest = name.partition(".")
    (module,) = re.findall(
        rf"from (\S+) import {first} as", (ROOT / "informed_np/__init__.pyi").read_text(encoding="utf-8")
    )
    return f"informed_np{module}.{first}{dot}{rest}"


def _page_of(title: str) -> str:
    return f"reference/{title.lower().replace(' ', '-')}.md"


def _docstrings(title: str, names: list[str]) -> str:
    """Of a class, only the methods that the reference lists are public."""
    blocks = [f"# {title}"]
    for owner in (name for name in names if "." not in name):
        members = [name.partition(".")[2] for name in names if name.startswith(f"{owner}.")]
        blocks.append(f"::: {_path(owner)}\n    options:\n      members: {members + _properties(owner) or False}")
    return "\n\n".join(blocks)


def _properties(owner: str) -> list[str]:
    """The attributes that its line of the reference names."""
    (line,) = re.findall(rf"^- `{owner}\b.*", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    return re.findall(r"`\.(\w+)`", line)


def on_config(config: Any) -> None:
    guides = re.findall(r"^\| \[(.*?)\]\(([\w-]+\.md)\) \|", _readme(), re.MULTILINE)
    docstrings = [{title: _page_of(title)} for title in _sections()]
    config.nav = [{"Start": "index.md"}, *({title: page} for title, page in guides), {"Docstrings": docstrings}]


def on_files(files: Files, config: Any) -> None:
    files.append(File.generated(config, "index.md", content=_readme()))
    for title, names in _sections().items():
        files.append(File.generated(config, _page_of(title), content=_docstrings(title, names)))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri == "api.md":
        markdown = _LISTED.sub(
            lambda found: f"{found[1] if found[1] == '- ' else '    - '}[{found[2]}][{_path(found[3])}]:", markdown
        )
    return re.sub(r"\[([^\]]*)\]\((?:\.\./|(?=LICENSE))([^)]*)\)", r"\1 (`\2` in the repository)", markdown)
