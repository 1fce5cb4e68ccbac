"""A command's --help as a part of a man page, so that the two cannot differ."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import roff

# An action or a subcommand, and an option, each with its description.
ACTION = re.compile(r"^  ([a-z][a-z-]*)  +(\S.*)$", re.M)
OPTION = re.compile(r" {2,6}(-\S.*?)(?:  +(\S.*))?")


@dataclass
class Help:
    """`words` run the command: a program, and perhaps a subcommand and actions."""

    words: list[str]
    usage: list[str]
    paragraphs: list[list[str]]

    @property
    def actions(self) -> dict[str, str]:
        return dict(ACTION.findall("\n".join(sum(self.paragraphs, []))))

    @property
    def first_sentence(self) -> str:
        sentence = re.split(r"[.;:,](?:\s|$)", " ".join(self.paragraphs[0]))[0].replace("`", "")
        return sentence[0].lower() + sentence[1:]

    def of(self, action: str) -> "Help":
        return read_help(Path(self.words[0]), *self.words[1:], action)


def read_help(program: Path, *words: str) -> Help:
    # With none of the builder's variables and files, which could name a cluster.
    text = subprocess.run([program, *words, "--help"], env={"HOME": "/nonexistent"}, check=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout
    paragraphs = [paragraph.splitlines() for paragraph in text.strip("\n").split("\n\n")]
    usage = next(lines for lines in paragraphs if lines[0].lower().startswith("usage: "))
    paragraphs.remove(usage)
    return Help([str(program), *words], [line[len("usage: "):] for line in usage], paragraphs)


def usage_lines(page: Help) -> list[str]:
    return "\n.br\n".join(map(roff.synopsis, page.usage)).splitlines()


def table(lines: list[str]) -> list[str]:
    out = []
    for line in lines:
        entry = OPTION.fullmatch(line) or ACTION.fullmatch(line)
        if entry:
            out += [".TP", roff.synopsis(entry[1])]
        if text := entry[2] if entry else line:
            out.append(roff.prose(text))
    return out


def paragraph(lines: list[str], with_headings: bool) -> list[str]:
    out = []
    if len(lines) > 1 and lines[0].endswith(":") and lines[1].startswith("  "):
        title = lines[0].removesuffix(":")
        if with_headings and title in ("Options", "Actions"):
            out.append(roff.heading(title.upper()))
        elif with_headings:
            out.append(roff.subheading(title))
        elif title != "Options":
            out += [".PP", roff.prose(lines[0])]
        lines = lines[1:]
    if not lines[0].startswith("  "):
        return [*out, ".PP", *map(roff.prose, lines)]
    if any(OPTION.fullmatch(line) or ACTION.fullmatch(line) for line in lines) and any(
            "  " in line.strip() for line in lines):
        return out + table(lines)
    if out:  # A list of words.
        return [*out, *(roff.bold(line.strip()) for line in lines)]
    return roff.example([line.strip() for line in lines])


def description(page: Help, with_headings: bool = True) -> list[str]:
    """All but the usage, and then the same of each action that has a --help of its own."""
    out = []
    for lines in page.paragraphs:
        if "ACTION --help`" not in lines[0]:
            out += paragraph(lines, with_headings)
    for action in page.actions:
        own = page.of(action)
        if own.usage != page.usage:
            out += section_of(own)
    return out


def section_of(page: Help) -> list[str]:
    name = " ".join([Path(page.words[0]).name, *page.words[1:]])
    return [roff.subheading(name), *usage_lines(page), *description(page, with_headings=False)]
