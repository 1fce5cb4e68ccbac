"""Running commands, and waiting, within a time limit."""

import argparse
import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / os.environ.get("ROTA_BUILD", "build")
CORES = len(os.sched_getaffinity(0))


class BenchmarkError(Exception):
    """The work was not done as asked, so there is no figure."""


def positive(text: str) -> int:
    """For argparse."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0, such as 10")
    return int(text)


@contextlib.contextmanager
def time_limit(seconds: float, what: str) -> Iterator[None]:
    """By a signal, because the time-outs of subprocess poll, which would show in latencies."""

    def expire(*_: object) -> None:
        raise BenchmarkError(f"{what} did not finish in {seconds:g} s; see --timeout")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def wait_until(condition: Callable[[], bool], pause: float = 0.01) -> None:
    while not condition():
        time.sleep(pause)


@dataclass(frozen=True)
class Shell:
    """A folder and an environment to run commands in."""

    folder: Path
    environment: Mapping[str, str]

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode != 0:
            words = shlex.join(map(str, command))
            raise BenchmarkError(f"{words} gave {done.returncode}: {done.stderr.strip()[-500:]}")
        return done.stdout

    def milliseconds(self, *command: str | Path) -> float:
        began = time.perf_counter()
        self.run(*command)
        return 1000 * (time.perf_counter() - began)

    def repeat(self, count: int, command: Sequence[str]) -> list[str]:
        """Runs `command` with $TURN from 1 to `count`, one at a time on each core."""
        loops = "".join(
            f'(for TURN in $(seq {first} {CORES} {count}); do "$@" || exit; done) & all="$all $!"; '
            for first in range(1, CORES + 1))
        script = f"export TURN; all=; {loops} for one in $all; do wait $one || exit; done"
        return self.run("sh", "-c", script, "sh", *command).split()
