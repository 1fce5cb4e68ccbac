"""The man pages of the build hold every command, option and key, and man renders them cleanly."""

import re
import shutil

import pytest

from clusters import BUILD, COMPAT, PROGRAMS, PROJECT, Shell

PAGES = BUILD / "share" / "man"
pytestmark = [pytest.mark.xdist_group("manuals"),
              pytest.mark.skipif(not shutil.which("man") or not PAGES.exists(),
                                 reason="needs man, and a build with scdoc")]


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return Shell(tmp_path_factory.mktemp("reader"))


@pytest.fixture(scope="module")
def pages(user):
    """{"rota-run.1": its text}. One run of groff, with man's macros, formats all of them."""
    files = sorted(file for file in PAGES.glob("man?/*") if not file.is_symlink())
    result = user.run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=80n", *files)
    assert result.stderr == ""
    texts = re.split(r"^(?=[A-Z_.-]+\(\d\) .*\(\d\)$)", result.stdout, flags=re.M)[1:]
    return dict(zip((file.name for file in files), texts, strict=True))


def listed(text):
    return re.findall(r"^  ([a-z][a-z-]*)  +\S", text, re.M)


def assert_page_has(user, page, *command):
    text = user.run(*command, "--help").stdout
    wanted = set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text))
    assert wanted - {"--help", "--json"} <= set(re.findall(r"(?<![\w-])-[\w-]+", page)), command
    for action in listed(text):
        assert re.search(rf"^ +{action}\b", page, re.M)
        if len(command) < 4 and user.run(*command, action, "--help").stdout != text:
            assert_page_has(user, page, *command, action)


def test_each_subcommand_has_a_page_with_its_actions_and_options(user, pages):
    subcommands = listed(user.rota("help").stdout)
    assert {"submit", "node", "sensors"} <= set(subcommands)
    for name in subcommands:
        assert f"rota-{name}(1)" in pages["rota.1"]
        assert_page_has(user, pages[f"rota-{name}.1"], "rota", name)
    assert "--kernel=FILE" in pages["rota-image.1"]


def test_the_daemon_and_the_other_programs_have_pages(user, pages):
    for role in ("controller", "agent"):
        assert_page_has(user, pages["rotad.8"], "rotad", role)
    assert "wait=SECONDS" in pages["pam_rota.8"]
    for program in PROGRAMS.glob("rota-*"):
        assert (PAGES / "man1" / f"{program.name}.1").exists()
    assert not any("@GENERATED@" in text for text in pages.values())


def test_other_systems_commands_have_pages_that_shadow_nothing(user, pages):
    for link in COMPAT.iterdir():
        assert_page_has(user, pages[f"rota-{link.name}.1"], link)
    assert all(re.match("rota|pam_rota", name) for name in pages)


def test_man_finds_the_page_of_the_sbatch_that_is_on_the_path(user):
    def found(path):
        return user.run("env", "-u", "MANPATH", f"PATH={path}:/usr/bin:/bin", "man", "-w", "sbatch",
                        check=False).stdout

    assert found(COMPAT).endswith("libexec/rota/man/man1/sbatch.1\n")
    assert str(BUILD) not in found(PROGRAMS)
    shown = user.run("env", "-u", "MANPATH", "man", "--warnings=w", "rota")
    assert "promise" in shown.stdout and shown.stderr == ""


def test_the_page_of_the_configuration_has_every_key(pages):
    sources = "".join(file.read_text() for file in (PROJECT / "src/config").glob("*.cpp"))
    keys = set(re.findall(r'^ +\{"([a-z_]+)",\s+\[\]\(', sources, re.M))
    assert {"kill_grace", "boot_time", "subnet"} <= keys
    assert keys <= set(re.findall(r"\w+", pages["rota.toml.5"]))
