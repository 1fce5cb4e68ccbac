"""The manual is true: its guides run, and its commands, settings and links exist.

manual.py says how an example is marked.
"""

import functools
import json
import re
import shutil
import subprocess

import manual
import pytest
from clusters import PROGRAMS, PROJECT, Shell
from mpis import needed
from noon import zone_at_noon

DOCS = PROJECT / "docs"
ENDS_OPTIONS = {"run", "submit", "exec", "when", "up"}  # What follows an operand is a program's.


def program(*words, **options):
    return subprocess.run([PROGRAMS / "rota", *words], capture_output=True, text=True, **options)


def at_noon(user):
    """So that no example meets midnight."""
    user.env["TZ"] = zone_at_noon()
    return user


def test_the_readme_runs(shell):
    manual.Player(lambda *_: at_noon(shell)).play(PROJECT / "README.md")


def test_the_users_guide_runs(shell):
    needed("mpicc.openmpi")
    laptop = Shell(shell.root / "laptop")
    shell.work = shell.home  # The web server reaches only the home folder.
    shell.env["PWD"] = str(shell.home)
    player = manual.Player(lambda _, host: at_noon(laptop if host == "laptop" else shell))
    player.play(DOCS / "user-guide.md")


def test_the_admins_guide_runs(testbed):
    if not shutil.which("dnsmasq"):
        pytest.skip("needs dnsmasq")
    bed = testbed(nodes=3, install=False)

    def boot():
        """The test cluster's hosts are up already, so they join by hand."""
        bed.join({host["name"]: host["join"] for host in bed.head.json("node", "add", "n[1-2]")})

    player = manual.Player(lambda user, host: bed[host or "head"].user(user or "root"),
                           {"boot": boot})
    player.play(DOCS / "admin-guide.md")


def test_an_example_that_prints_something_else_fails(shell):
    player = manual.Player(lambda *_: shell)
    player.play_session("$ echo 'at 12:30  is ab12'\nat 09:00 today is cd…\n$ test cd… = ab12\n",
                        patient=False)
    for session in ("$ echo 1\n2\n", "$ echo 1\n", "$ echo 1; false\n1\n", "$ echo 1\n...\n2\n"):
        with pytest.raises(AssertionError):
            player.play_session(session, patient=False)


@functools.cache
def help_of(*command):
    result = program(*command, "--help")
    return result.stdout if result.returncode == 0 else None


def actions_of(text):
    """The words of which one must come first, if there are such."""
    if listed := re.search(r"^Actions:\n((?:  .*\n)+)", text, re.M):
        return re.findall(r"^  (\w+)", listed[1], re.M)
    usage = text.partition("\n\n")[0]
    return re.findall(r"(?<![\w-])[a-z]+\b", re.sub(r"(Usage: )?rota \w+", "", usage))


def fault_in(words):
    """What is wrong with the words after `rota`, going by its --help."""
    if words[0] == "help":
        return None
    command, text = words[:1], help_of(words[0])
    if text is None:
        return "no such command"
    if command == ["cc"]:  # It passes what it does not know to the compiler.
        return None
    actions = actions_of(text)
    rest = iter(word.strip("[]") for word in words[1:])
    for word in rest:
        if word == "--":
            break
        if re.match(r"--?[A-Za-z]", word):
            name = word.partition("=")[0] if word[1] == "-" else word[:2]
            listed = rf"^ +(?:-\w, )?{re.escape(name)}(?:, --[\w-]+)?(=|\[|\s)"
            option = re.search(listed, text, re.M)
            if not option:
                return f"no option {name}"
            if option[1] == "=" and name == word:
                next(rest, None)
        elif actions and re.fullmatch(r"[a-z]+", word):
            if word not in actions:
                return f"no action {word}"
            command.append(word)
            deeper = help_of(*command)
            actions = actions_of(deeper) if deeper and "\nActions:\n" in deeper else []
            text = deeper or text
        elif command[0] in ENDS_OPTIONS:
            break
    return None


def test_every_command_and_option_exists():
    commands = [(page.name, words) for page in manual.PAGES for line in manual.code_lines(page)
                for words in manual.rota_commands(line)]
    assert len(commands) > 300
    faults = [f"{name}: rota {' '.join(words)}: {fault}"
              for name, words in commands if (fault := fault_in(words))]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("line", [
    "$ rota sumbit x", "head# rota node drian n1", "id=$(rota submit --parseable x)",
    "rota node drain n1 --why x", "true | rota config chek", "rota run -N 2 -Z ./x"])
def test_a_wrong_command_is_found(line):
    (words,) = manual.rota_commands(line)
    assert fault_in(words)


def test_every_command_is_in_the_reference():
    listed = re.findall(r"^  ([a-z]+)  ", program("help").stdout, re.M)
    rows = [line.split(" | ")[0] for line in (DOCS / "commands.md").read_text().splitlines()
            if line.startswith(("| `", "| [`"))]
    assert len(listed) > 40
    missing = set(listed) - set(re.findall(r"`([a-z]+)[ `]", " ".join(rows)))
    assert not missing


def test_every_example_of_a_file_is_accepted(tmp_path):
    file = tmp_path / "rota" / "defaults"
    file.parent.mkdir()
    faults = []
    for page in manual.PAGES:
        for block in manual.fenced_blocks(page):
            file.write_text(block.text)
            if block.language == "toml" and "[[rule]]" in block.text:
                result = program("check", "--list", "--profile", file)
            elif block.language == "toml":
                result = program("config", "check", file)
            elif block.language == "ini" and page.name == "commands.md":
                result = program("defaults", env={"XDG_CONFIG_HOME": tmp_path})
            else:
                continue
            if result.returncode != 0:
                faults.append(f"{page.name}: {result.stdout}{result.stderr}")
    assert not faults, "\n".join(faults)


def test_the_reference_has_the_keys_that_are_read_and_no_others(tmp_path):
    def keys_offered_for(heading):
        (tmp_path / "rota.toml").write_text(f"{heading}\nunheard_of_anywhere = 1\n")
        error = json.loads(program("config", "check", "--json", tmp_path / "rota.toml").stdout)
        return set(error.get("error", "").partition("use one of ")[2].split(", ")) - {""}

    documented = {}
    for section in re.split(r"^### ", (DOCS / "configuration.md").read_text(), flags=re.M)[1:]:
        cells = " ".join(re.findall(r"^\| (`[^|]*)\|", section, re.M))
        for heading in re.findall(r"`(\[.*?\])`", section.partition("\n")[0]):
            documented[heading] = set(re.findall(r"`(\w+)`", cells))
    paths = [heading.strip("[]").split(".") for heading in documented]
    assert {path[0] for path in paths} == keys_offered_for("")
    for heading, keys in documented.items():
        inner = {path[1] for path in paths if len(path) > 2 and f"[{path[0]}]" == heading}
        assert keys | inner == keys_offered_for(heading), heading


def test_every_link_leads_somewhere():
    anchors = functools.cache(manual.anchors)
    faults = []
    for page in manual.PAGES:
        for link in manual.links(page):
            if "://" in link:
                continue
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                faults.append(f"{page.name}: {link}")
    assert not faults, "\n".join(faults)


def test_the_index_has_every_page():
    pages = {page.name for page in DOCS.glob("*.md")} - {"README.md"}
    assert not pages - set(manual.links(DOCS / "README.md"))


def test_pages_that_the_source_names_exist():
    folders = [PROJECT / name for name in ("src", "scripts", "packaging", "cmake")]
    named = subprocess.check_output(["grep", "-rhoIE", r"docs/[a-z-]+\.md", *folders], text=True)
    assert not [page for page in set(named.split()) if not (PROJECT / page).exists()]
