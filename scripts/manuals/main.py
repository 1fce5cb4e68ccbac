"""Writes a build's man pages into its share/man.

Those of commands are their --help. The pages in packaging/man are written in scdoc's language, and
what can be generated takes the place of their line @GENERATED@.
"""

import argparse
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from . import commands, configuration, roff
from .commands import Help, read_help

PROJECT = Path(__file__).resolve().parents[2]
WRITTEN = PROJECT / "packaging" / "man"
REFERENCE = PROJECT / "docs" / "configuration.md"
MARK = "@GENERATED@"
# Programs that people run, and that are no subcommand.
OTHER_PROGRAMS = ["rota-load", "rota-rsh"]


@dataclass
class Book:
    scdoc: str
    version: str
    date: str

    def title(self, name: str, section: str) -> str:
        return f'.TH "{roff.literal(name.upper())}" {section} {self.date} "Rota {self.version}"'

    def written_page(self, file: str, generated: list[str]) -> list[str]:
        source = (WRITTEN / f"{file}.scd").read_text(encoding="utf-8")
        lines = subprocess.run([self.scdoc], input=source, check=True, stdout=subprocess.PIPE,
                               text=True).stdout.splitlines()
        out = []
        for line in lines:
            if line.startswith(".TH"):
                out += [self.title(*file.rsplit(".", 1)), *roff.SETTINGS]
            else:
                out += generated if line == MARK else [line]
        return out

    def command_page(self, name: str, purpose: str, page: Help, note: str = "") -> list[str]:
        return [self.title(name, "1"), *roff.SETTINGS,
                ".SH NAME", rf"{roff.literal(name)} \- {roff.literal(purpose)}",
                ".SH SYNOPSIS", *commands.usage_lines(page),
                ".SH DESCRIPTION", *([roff.prose(note)] if note else []),
                *commands.description(page),
                '.SH "SEE ALSO"', roff.reference("rota")]


def release_date() -> str:
    """That of the newest entry in the changelog, so that a second build gives the same pages."""
    changelog = (PROJECT / "packaging" / "debian" / "changelog").read_text(encoding="utf-8")
    day = re.findall(r"^ -- .*>  \w+, (\d+ \w+ \d+)", changelog, re.M)[0]
    return datetime.strptime(day, "%d %b %Y").date().isoformat()


def list_of_subcommands(overview: Help) -> list[str]:
    out = []
    for title, *lines in overview.paragraphs:
        entries = commands.ACTION.findall("\n".join(lines))
        out += [roff.subheading(title.removesuffix(":"))] if entries else []
        for name, purpose in entries:
            out += [".TP", roff.reference(f"rota-{name}"), roff.prose(purpose)]
    return out


def save(folder: Path, file: str, lines: list[str]) -> Path:
    path = folder / f"man{file[-1]}" / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_foreign_pages(book: Book, links: Path, folder: Path) -> list[str]:
    """man looks beside each folder on PATH, so `man sbatch` is ours exactly when sbatch is."""
    names = sorted(link.name for link in links.iterdir())
    shutil.rmtree(links.parent / "man", ignore_errors=True)
    for name in names:
        page = read_help(links / name)
        note = f"This is Rota's `{name}`, which is in `libexec/rota/compat`."
        for place, title in ((folder, f"rota-{name}"), (links.parent / "man", name)):
            save(place, f"{title}.1", book.command_page(title, page.first_sentence, page, note))
    return names


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scdoc", default="scdoc")
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    programs, folder = arguments.build / "bin", arguments.build / "share" / "man"
    version = subprocess.check_output([programs / "rota", "--version"], text=True).split()[1]
    book = Book(arguments.scdoc, version, release_date())
    shutil.rmtree(folder, ignore_errors=True)

    overview = read_help(programs / "rota")
    for name, purpose in overview.actions.items():
        title = f"rota-{name}"
        save(folder, f"{title}.1", book.command_page(title, purpose, overview.of(name)))
    for name in OTHER_PROGRAMS:
        page = read_help(programs / name)
        save(folder, f"{name}.1", book.command_page(name, page.first_sentence, page))
    foreign = write_foreign_pages(book, arguments.build / "libexec" / "rota" / "compat", folder)

    roles = [read_help(programs / "rotad", role) for role in ("controller", "agent")]
    index = [*list_of_subcommands(overview), roff.subheading("Other systems' commands"),
             ", ".join(roff.reference(f"rota-{name}") for name in foreign)]
    written: dict[str, list[str]] = {
        "rotad.8": sum(map(commands.section_of, roles), []),
        "rota.toml.5": configuration.describe(REFERENCE),
        "pam_rota.8": [],
        "rota.1": index,  # Last, since it tells the build that all are done.
    }
    for file, generated in written.items():
        save(folder, file, book.written_page(file, generated))
    # rota(1) says what the helper programs are.
    for program in programs.glob("rota-*"):
        if not (path := folder / "man1" / f"{program.name}.1").exists():
            os.symlink("rota.1", path)
    return 0
