"""Reads the manual's Markdown, and plays its examples.

In a page that is played, a `console` block is commands after prompts, each with what it prints, and
an `sh` block is a script that must succeed. A comment on the line above a block says otherwise:

    <!-- file: NAME -->      the block is saved as that file
    <!-- append: NAME -->    or is added to it
    <!-- soon -->            each command is repeated until it prints what is shown
    <!-- stand-in: NAME -->  the test does something else to the same effect
    <!-- not run: WHY -->

In what a command prints, spacing and times may differ. `…` stands for the rest of a line or for a
part of it, and `...` alone for any lines. A word that ends in `…` is a secret cut short: a later
command that repeats it gets the whole of it.
"""

import dataclasses
import re
import shlex
import subprocess
import time

from clusters import PATIENCE, PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(?:<!-- ([a-z -]+?)(?:: (.*))? -->\n)?```(\w*)\n((?s:.*?))^```$", re.M)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
PROMPT = re.compile(r"(?:(\w+)@)?(\w*)[$#] +(.*)")
TIME = r"(?:\d{4}-\d\d-\d\d )?\d\d:\d\d(?::\d\d)?(?: today| tomorrow)?|\b(?:\d+m)?[\d.]+s\b"


@dataclasses.dataclass
class Block:
    mark: str
    detail: str
    language: str
    text: str


def fenced_blocks(page):
    return [Block(*found) for found in FENCED.findall(page.read_text())]


def outside_fences(page):
    return FENCED.sub("", page.read_text())


def prose(page):
    return INDENTED.sub("", outside_fences(page))


def code_lines(page):
    """The lines of its code blocks, and its spans of code."""
    blocks = [block.text for block in fenced_blocks(page)] + INDENTED.findall(outside_fences(page))
    lines = [line.strip() for text in blocks for line in text.replace("\\\n", " ").splitlines()]
    spans = re.findall(r"`([^`]+)`", prose(page))
    return lines + [" ".join(span.split()) for span in spans]


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    """As GitHub makes them of the headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        plain = re.sub(r"\]\([^)]*\)", "", heading).lower()
        anchor = base = re.sub(r"[^\w -]", "", plain).replace(" ", "-")
        for count in range(1, len(found) + 2):
            if anchor in found:
                anchor = f"{base}-{count}"
        found.add(anchor)
    return found


def rota_commands(line):
    """The words after each `rota` that starts a command in the line."""
    typed = match[3] if (match := PROMPT.fullmatch(line)) else line
    lexer = shlex.shlex(typed.replace("$(", "("), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands = [[]]
    try:
        for word in lexer:
            if set(word) <= set("();<>|&") and word:
                commands.append([])
            elif commands[-1] or not re.fullmatch(r"sudo|[A-Za-z_]+=.*", word):
                commands[-1].append(word)
    except ValueError:  # An odd quote, as in a program's output.
        pass
    return [words[1:] for words in commands
            if len(words) > 1 and words[0] == "rota" and re.match(r"[a-z]", words[1])]


class Player:
    """
    shell      gives the Shell for a prompt's user and host, either of which may be empty
    stand_ins  {name: function}
    """

    def __init__(self, shell, stand_ins=None):
        self.shell = shell
        self.stand_ins = stand_ins or {}
        self.secrets = {}
        self.background = []
        self.played = 0

    def play(self, page):
        try:
            for block in fenced_blocks(page):
                self.play_block(block)
        finally:
            for process in self.background:
                process.terminate()
                process.communicate()
        assert self.played, f"{page.name} has no example"

    def play_block(self, block):
        user = self.shell("", "")
        if block.mark == "not run":
            assert block.detail, f"say why this is not run: {block.text}"
        elif block.mark == "stand-in":
            self.stand_ins[block.detail]()
        elif block.mark in ("file", "append"):
            append = ["-a"] * (block.mark == "append")
            user.run("tee", *append, block.detail, input=block.text)
        elif block.language == "sh" and not block.mark:
            user.run("bash", "-e", "-o", "pipefail", "-c", block.text)
            self.played += 1
        else:
            assert block.language == "console" and block.mark in ("", "soon"), block
            self.play_session(block.text, patient=block.mark == "soon")

    def play_session(self, text, patient):
        steps = []
        for line in text.splitlines():
            if prompt := PROMPT.fullmatch(line):
                steps.append((self.shell(prompt[1] or "", prompt[2]), prompt[3], []))
            else:
                steps[-1][2].append(line)
        for user, typed, shown in steps:
            command = re.sub(r"[^\s'\"]+…", lambda word: self.secrets[word[0]], typed)
            deadline = time.monotonic() + (PATIENCE if patient else 0)
            while mismatch := self.mismatch(user, command, shown):
                assert time.monotonic() < deadline, mismatch
                time.sleep(0.2)
            self.played += 1

    def mismatch(self, user, command, shown):
        if command.endswith(" &"):
            process = user.start("bash", "-c", f"exec {command[:-2]}", stderr=subprocess.STDOUT)
            self.background.append(process)
            status, printed = 0, "".join(process.stdout.readline() for _ in shown)
        else:
            result = user.run("bash", "-o", "pipefail", "-c", f"exec 2>&1; {command}", check=False)
            status, printed = result.returncode, result.stdout
        secrets = []
        pattern = "".join(line_pattern(line, secrets) for line in shown)
        lines = "".join(" ".join(line.split()) + "\n" for line in printed.splitlines())
        match = re.fullmatch(pattern, lines)
        if status != 0 or not match:
            expected = "\n".join(shown)
            return f"`{command}` gave {status} and printed:\n{printed}The page shows:\n{expected}"
        self.secrets.update(zip(secrets, match.groups()))
        return None


def line_pattern(line, secrets):
    """Adds the words that are cut short to `secrets`, and has a group for each."""
    if line == "...":
        return r"(?:.*\n)*?"
    pattern = ""
    for index, part in enumerate(re.split(rf"(\S+…|…|\bann\b|{TIME})", " ".join(line.split()))):
        if index % 2 == 0:
            pattern += re.escape(part)
        elif part == "…":
            pattern += ".*"
        elif part.endswith("…"):
            secrets.append(part)
            # What stands before the secret itself, such as the start of a link, must be there.
            pattern += "(" + re.escape(re.sub(r"[\w-]*…", "", part)) + r"\S+)"
        else:
            pattern += r"\S+" if part == "ann" else f"(?:{TIME})"  # Whoever runs the test is ann.
    return pattern + r"\n"
