"""Real personal clusters for tests: start one, run commands on it, and break its daemons."""

import contextlib
import json
import os
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROTA_BUILD", PROJECT / "build")).resolve()
PROGRAMS = BUILD / "bin"
COMPAT = BUILD / "libexec" / "rota" / "compat"
PATIENCE = 60  # Seconds. Only a failing test waits this long.
ENDED = {"completed", "failed", "cancelled", "timeout", "node_fail", "out_of_memory"}


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.01)
    return value


def seconds(text):
    """A time in Rota's JSON, as time.time() would give it."""
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def process_state(pid):
    """The kernel's letter, such as S, T or Z. None if there is no such process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_alive(pid):
    return process_state(pid) not in (None, "Z", "X")


def processes_under(folder):
    """{pid: command line} of the processes whose arguments or environment name `folder`."""
    found = {}
    for entry in Path("/proc").iterdir():
        if not entry.name.isdigit():
            continue
        with contextlib.suppress(OSError):
            command = (entry / "cmdline").read_bytes()
            if os.fsencode(folder) + b"/" in command + (entry / "environ").read_bytes():
                found[int(entry.name)] = os.fsdecode(command).replace("\0", " ")
    return found


def with_short_grace(config):
    """Makes kill_grace one second, unless `config` sets it."""
    if "kill_grace" in config:
        return config
    if "[jobs]" not in config:
        config += "\n[jobs]"
    return config.replace("[jobs]", '[jobs]\nkill_grace = "1s"\n', 1)


class Shell:
    """A user with a home and a working folder of their own, and Rota's commands on PATH."""

    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.temporary = root / "tmp"
        for folder in (self.home, self.work, self.temporary):
            folder.mkdir(parents=True)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("ROTA_", "SLURM_", "SBATCH_", "SQUEUE_", "SINFO_", "XDG_"))
        }
        self.env.update(
            SHELL="/bin/bash",
            TERM="xterm",
            HOME=str(self.home),
            TMPDIR=str(self.temporary),
            PWD=str(self.work),
            PATH=f"{PROGRAMS}:{COMPAT}:{os.environ['PATH']}",
        )

    def _options(self, env, options):
        return {"cwd": self.work, "text": True, "env": {**self.env, **(env or {})}, **options}

    def run(self, *command, check=True, env=None, **options):
        """Runs any command to its end. `env` adds variables; `options` go to subprocess.run."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("timeout", PATIENCE)
        words = [str(word) for word in command]
        result = subprocess.run(words, capture_output=True, **self._options(env, options))
        if check:
            assert result.returncode == 0, f"{words} gave {result.returncode}: {result.stderr}"
        return result

    def start(self, *command, env=None, **options):
        """Like run, but returns the running subprocess.Popen, with pipes."""
        for stream in ("stdin", "stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        return subprocess.Popen([str(word) for word in command], **self._options(env, options))

    def rota(self, *arguments, **options):
        return self.run("rota", *arguments, **options)

    def json(self, subcommand, *arguments, **options):
        """What `rota SUBCOMMAND --json ARGUMENTS` prints."""
        return json.loads(self.rota(subcommand, "--json", *arguments, **options).stdout)

    def refused(self, *arguments, **options):
        """What `rota ARGUMENTS` complains of. It must fail."""
        result = self.rota(*arguments, check=False, **options)
        assert result.returncode != 0, f"{arguments} was accepted: {result.stdout}"
        return result.stderr

    def write(self, name, text):
        """Makes an executable file in the working folder."""
        path = self.work / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def read(self, name):
        """A file in the working folder; empty while it does not exist."""
        path = self.work / name
        return path.read_text() if path.exists() else ""

    def wait_for_file(self, name):
        """The file's text, once it ends with a whole line."""
        wait_until(lambda: self.read(name).endswith("\n"), f"a line in {name}")
        return self.read(name)

    def submit(self, *arguments, script=None, **options):
        """Runs `rota submit ARGUMENTS` and returns the job's id. `script` is text for /bin/sh."""
        if script is not None:
            name = f"script-{time.monotonic_ns()}.sh"
            text = script if script.startswith("#!") else f"#!/bin/sh\n{script}\n"
            arguments += (self.write(name, text),)
        return self.json("submit", *arguments, **options)["id"]

    def show(self, job):
        return self.json("show", job)

    def wait_for_state(self, job, *states):
        """What `show` gives, once the job is in one of `states`."""

        def arrived():
            record = self.show(job)
            if record["state"] in states:
                return record
            assert record["state"] not in ENDED, f"job {job} ended, but not as {states}: {record}"
            return None

        return wait_until(arrived, f"job {job} to be {' or '.join(sorted(states))}")

    def wait(self, job):
        """What `show` gives, once the job has ended in any way."""
        return self.wait_for_state(job, *ENDED)

    wait_until = staticmethod(wait_until)

    def assert_nothing_is_left(self):
        left = processes_under(self.root)
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert not left, f"processes outlived their cluster: {left}"


class Cluster(Shell):
    """A Shell whose commands reach a cluster of its own. Daemons are "controller", "n1", ..."""

    def __init__(self, root):
        super().__init__(root)
        self.directory = root / "state"
        self.env["ROTA_DIR"] = str(self.directory)

    def up(self, nodes=1, cpus=2, config="", gpus=None, memory=None):
        file = self.root / "rota.toml"
        file.write_text(with_short_grace(config))
        options = ["--dir", self.directory, "--nodes", nodes, "--cpus", cpus, "--config", file]
        options += ["--gpus", gpus] if gpus is not None else []
        options += ["--memory", memory] if memory is not None else []
        self.rota("up", *options)

    def down(self):
        self.rota("down", "--dir", self.directory)

    def pid(self, daemon):
        """Also takes "keeper", the process that restarts the others."""
        return int((self.directory / f"{daemon}.pid").read_text())

    def kill(self, daemon):
        """kill -9. Returns the old process id once that process is dead."""
        pid = wait_until(lambda: is_alive(current := self.pid(daemon)) and current, daemon)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), f"{daemon} to die")
        return pid

    def restart(self, daemon):
        """kill -9. Returns once a new process has taken its place."""
        old = self.kill(daemon)
        wait_until(lambda: self.pid(daemon) != old, f"{daemon} to be restarted")

    def pause_keeper(self):
        """Until resume_keeper, a daemon that dies stays dead."""
        keeper = self.pid("keeper")
        os.kill(keeper, signal.SIGSTOP)
        wait_until(lambda: process_state(keeper) == "T", "the keeper to stop")

    def resume_keeper(self):
        os.kill(self.pid("keeper"), signal.SIGCONT)

    @contextlib.contextmanager
    def without(self, *daemons):
        """The daemons are dead inside the `with` block, and are restarted after it."""
        self.pause_keeper()
        try:
            for daemon in daemons:
                self.kill(daemon)
            yield
        finally:
            self.resume_keeper()

    def log(self, daemon):
        return (self.directory / "log" / f"{daemon}.log").read_text(errors="replace")
