"""docs/configuration.md as the body of rota.toml(5)."""

import itertools
import re
from pathlib import Path

from . import roff

FENCE = "```"


def plain(text: str) -> str:
    """Markdown's inline forms, but for code. A link to another page keeps that page's name."""
    def unlinked(link: re.Match[str]) -> str:
        page = link[2].partition("#")[0]
        return link[1] if page in ("", link[1]) else f"{link[1]} ({page})"

    text = re.sub(r"\[([^\[\]]+|`[^`]+`)\]\(([^)\s]+)\)", unlinked, text)
    text = re.sub(r"<sup>(.*?)</sup>", r"^\1", text)
    return re.sub(r"\*\*(.+?)\*\*", r"`\1`", text).replace(r"\|", "|")


def cells(row: str) -> list[str]:
    return [plain(cell.strip()) for cell in re.split(r"(?<!\\)\|", row.strip())[1:-1]]


def table(rows: list[str]) -> list[str]:
    """A row becomes a tagged paragraph, with its default last."""
    titles = [title.lower() for title in cells(rows[0])]
    out = []
    for row in map(cells, rows[2:]):
        parts = [(title, cell) for title, cell in zip(titles[1:], row[1:]) if cell]
        parts.sort(key=lambda part: part[0] == "default")
        texts = [f"Default: {cell}" if title == "default" else cell for title, cell in parts]
        sentences = " ".join(text if text.endswith(".") else f"{text}." for text in texts)
        out += [".TP", roff.prose(row[0]), roff.prose(sentences) or r"\&"]
    return out


def block(lines: list[str]) -> list[str]:
    if lines[0].startswith("#"):
        title = plain(lines[0].lstrip("# ")).replace("`", "")
        return [roff.heading(title.upper()) if lines[0][2] == " " else roff.subheading(title)]
    if lines[0].startswith("|"):
        return table(lines)
    if lines[0].startswith("    "):
        return roff.example([line[4:] for line in lines])
    out = []
    for item in re.split(r"\n(?=- )", "\n".join(lines)):
        start = r".IP \(bu 2" if item.startswith("- ") else ".PP"
        out += [start, roff.prose(plain(" ".join(item.removeprefix("- ").split())))]
    return out


def from_markdown(text: str) -> list[str]:
    out = []
    for index, piece in enumerate(text.split(FENCE)):
        if index % 2:
            out += roff.example(piece.splitlines()[1:])
            continue
        for is_text, lines in itertools.groupby(piece.splitlines(), key=bool):
            out += block(list(lines)) if is_text else []
    return out


def describe(page: Path) -> list[str]:
    """All of the page but its title."""
    return from_markdown(page.read_text(encoding="utf-8").partition("\n")[2])
