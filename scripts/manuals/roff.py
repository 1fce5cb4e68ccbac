"""Text as the man macros want it."""

import re

SPECIAL = {"\\": r"\e", "-": r"\-", '"': r"\(dq", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha",
           "~": r"\(ti"}
# Unjustified, so that a long option or path leaves no gaps and is never hyphenated.
SETTINGS = [".nh", ".ad l"]


def literal(text: str) -> str:
    """What prints as `text`, even at the start of a line."""
    escaped = "".join(SPECIAL.get(letter, letter) if letter.isascii() else f"\\[u{ord(letter):04X}]"
                      for letter in text)
    return rf"\&{escaped}" if escaped.startswith(".") else escaped


def bold(text: str) -> str:
    return rf"\fB{literal(text)}\fR"


def prose(text: str) -> str:
    """With what is between backticks in bold."""
    pieces = text.strip().split("`")
    return "".join(bold(piece) if index % 2 else literal(piece)
                   for index, piece in enumerate(pieces))


def synopsis(text: str) -> str:
    """With words to type in bold, and words to replace in italics."""
    def styled(piece: str) -> str:
        if re.fullmatch(r"[A-Z]+", piece):
            return rf"\fI{piece}\fR"
        return bold(piece) if re.match(r"[-a-z]", piece) else literal(piece)

    return "".join(map(styled, re.split(r"((?<![\w])-\w(?![\w])|[-a-z][-a-z0-9_]*|[A-Z]+)", text)))


def heading(text: str) -> str:
    return f'.SH "{literal(text)}"'


def subheading(text: str) -> str:
    return f'.SS "{literal(text)}"'


def example(lines: list[str]) -> list[str]:
    return [".PP", ".RS 4", ".nf", *(literal(line) or r"\&" for line in lines), ".fi", ".RE"]


def reference(page: str, section: int = 1) -> str:
    return f"{bold(page)}({section})"
