"""`rota complete`, and the real bash, zsh and fish that ask it."""

import os
import pty
import re
import shutil
import socket

import pytest

from clusters import BUILD, wait_until

pytestmark = pytest.mark.xdist_group("completion")

SHARE = BUILD / "share"
CONFIG = """
[queues.batch]
[queues.debug]
[[nodes]]
names = "n2"
features = ["ssd"]
[projects.apollo]
members = ["*"]
"""
TRAP = "$(touch${IFS}ran)`touch${IFS}ran`"


@pytest.fixture(scope="module")
def user(module_cluster):
    """Job 1 has ended, and job 2, whose name is a command, is held."""
    cluster = module_cluster(nodes=2, config=CONFIG)
    cluster.wait(cluster.submit("--", "true"))
    cluster.submit("--hold", "--job-name", TRAP, "--", "true")
    cluster.rota("reserve", "-N", "1", "-t", "1h", "-b", "now+1d", "-J", "course")
    cluster.write("relax.sh", "")
    (cluster.work / "results").mkdir()
    return cluster


def ask(user, line, **options):
    """What the shell should add, and the words."""
    part, *lines = user.rota("complete", *line.split(" "), **options).stdout.splitlines()
    return part, [each.split("\t")[0] for each in lines]


@pytest.mark.parametrize("line, words", [
    ("rota sub", "submit"),
    ("rota help sub", "submit"),
    ("rota node d", "drain"),
    ("rota image payload ", "add list remove"),
    ("rota image payload add --ker", "--kernel="),
    ("rota config ", "check reload import"),
    ("rota device ", "show kill disable activate reset"),
    ("rota submit --mail", "--mail-type= --mail-user="),
    ("rota submit --exclu", "--exclude= --exclusive"),
    ("rota submit --licen", "--licenses="),
    ("rota queue --state=pen", "--state=pending"),
    ("rotad ", "controller agent"),
    ("rotad agent --sock", "--socket="),
    ("rota cancel ", "2"),
    ("rota logs ", "1 2"),
    ("rota signal 2 US", "USR1 USR2"),
    ("rota submit -p d", "debug"),
    ("rota submit -Hpd", "-Hpdebug"),
    ("rota submit --part d", "debug"),
    ("rota run -t 5 --partition=b", "--partition=batch"),
    ("rota run -w n1,n2", "n1,n2"),
    ("rota node drain --reason why n1 ", "n1 n2"),
    ("rota submit -C ", "ssd"),
    ("rota submit -A ", "apollo"),
    ("rota project show ", "apollo"),
    ("rota reserve --cancel ", "course"),
    ("rota queue -u roo", "root"),
    ("rota defaults --cluster ", "state"),
])
def test_the_words_come_from_the_options_and_the_cluster(user, line, words):
    # A loaded machine may miss the second that the cluster is given.
    part, found = wait_until(lambda: (answer := ask(user, line))[1] and answer, "any word")
    assert (part, sorted(found)) == ("nothing", sorted(words.split()))


@pytest.mark.parametrize("line, part", [
    ("rota submit ", "files"),
    ("rota submit relax.sh --mail", "files"),  # The script's own options.
    ("rota submit -o ", "files"),
    ("rota submit --chdir=", "folders"),
    ("rota submit -t ", "nothing"),
    ("rota run -N 2 ", "commands"),
    ("rota up -- ", "commands"),
    ("rota up -- make ", "files"),
    ("rota config check ", "files"),
    ("rota config reload ", "nothing"),
    ("rota nonsense ", "nothing"),
    ("rota cancel -M nowhere ", "nothing"),
])
def test_paths_are_left_to_the_shell(user, line, part):
    assert ask(user, line) == (part, [])


def test_every_subcommand_and_option_is_offered(user):
    subcommands = re.findall(r"^  ([a-z]+)  ", user.rota("help").stdout, re.M)
    assert ask(user, "rota ")[1] == subcommands and "complete" not in subcommands
    for name in subcommands:
        text = user.rota(name, "--help").stdout
        offered = {word.rstrip("=") for word in ask(user, f"rota {name} --")[1]}
        assert offered == set(re.findall(r"^ {2,6}(?:-., )?(--[\w-]+)", text, re.M)), name


def test_a_cluster_that_is_absent_or_silent_costs_only_its_words(user):
    path = str(user.root / "silent")
    assert ask(user, "rota cancel ", env={"ROTA_SOCKET": path}) == ("nothing", [])
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(path)
        silent.listen()
        patient = {"ROTA_SOCKET": path, "ROTA_TIMEOUT": "1h"}
        assert ask(user, "rota cancel ", env=patient) == ("nothing", [])


def test_only_the_shells_programs_are_asked_about(user):
    assert "for the shells" in user.refused("complete", "rota-load", "")
    assert "for the shells" in user.refused("complete")


class Typist:
    """bash or zsh at a terminal."""

    def __init__(self, user, command, setup):
        self.user = user
        self.master, slave = pty.openpty()
        self.shell = user.start("setsid", "--ctty", *command, stdin=slave, stdout=slave,
                                stderr=slave, env={"TERM": "dumb"})
        os.close(slave)
        os.set_blocking(self.master, False)
        self.count = 0
        self.enter(f"{setup}; echo")

    def enter(self, keys):
        """What the line prints."""
        self.count += 1
        name = f"{self.shell.pid}-{self.count}"
        os.write(self.master, f"{keys} >{name}\n".encode())

        def printed():
            try:
                os.read(self.master, 65536)
            except BlockingIOError:
                pass
            return self.user.read(name).endswith("\n")

        wait_until(printed, f"the shell to run {keys!r}")
        return self.user.read(name).strip()

    def complete(self, line):
        """The line after Tab. An X is typed at the cursor, to show whether a space was added."""
        return self.enter(f"{line}\tX\x01echo \x05")

    def close(self):
        self.shell.kill()
        self.shell.wait()
        os.close(self.master)


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f". {SHARE}/bash-completion/completions/rota"),
    "zsh": (["zsh", "-f", "-i"], f"bindkey -e; fpath=({SHARE}/zsh/site-functions $fpath); "
                                 "autoload compinit; compinit -u -D"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(user, name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    typist = Typist(user, *SHELLS[name])
    try:
        for line, completed in {
            "rota subm": "rota submit X",
            "rota node dr": "rota node drain X",
            "rota submit --parti": "rota submit --partition=X",
            "rota submit rel": "rota submit relax.sh X",
            "rota submit --output=rel": "rota submit --output=relax.sh X",
            "rota submit -D re": "rota submit -D results/X",
            "rota run whoam": "rota run whoami X",
            "rotad ag": "rotad agent X",
            "rota queue -n '$(touch ran)' --js": "rota queue -n $(touch ran) --json X",
        }.items():
            assert typist.complete(line) == completed
        for line, completed in {
            "rota cancel ": "rota cancel 2 X",
            "rota submit -t 1:30 --partition=de": "rota submit -t 1:30 --partition=debug X",
            "rota run -w n1,n2": "rota run -w n1,n2 X",
        }.items():
            wait_until(lambda: typist.complete(line) == completed, completed, timeout=30)
    finally:
        typist.close()
    assert not (user.work / "ran").exists()


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completes(user):
    def offered(line):
        script = f"source {SHARE}/fish/vendor_completions.d/rota.fish; complete -C $argv[1]"
        result = user.run("fish", "--no-config", "-c", script, "--", line)
        assert result.stderr == ""
        return result.stdout.splitlines()

    def words(line):
        return [each.split("\t")[0] for each in offered(line)]

    assert offered("rota node dr") == ["drain\tstart no more jobs on nodes"]
    assert words("rota submit --parti") == ["--partition="]
    assert words("rota submit rel") == ["relax.sh"]
    assert words("rota submit --output=rel") == ["--output=relax.sh"]
    assert words("rota submit -D re") == ["results/"]
    assert words("rota submit -t rel") == []
    assert "whoami" in words("rota run whoam")
    assert words("rotad ag") == ["agent"]
    assert words("rota queue -n (touch ran) --js") == ["--json"]
    assert wait_until(lambda: offered("rota cancel ")) == [f"2\t{TRAP} (pending)"]
    assert wait_until(lambda: words("rota submit --partition=de")) == ["--partition=debug"]
    assert not (user.work / "ran").exists()
