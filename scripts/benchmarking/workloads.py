"""The dispatch workloads. Each uses only Slurm's commands, and checks that its jobs ran."""

import contextlib
import os
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

from .commands import BenchmarkError, Shell, wait_until
from .report import Measure

NODES = 4
CPUS = 8

Figures = dict[Measure, float]


def sbatch(script: str, *options: str) -> list[str]:
    return ["sbatch", "--parsable", "--output=/dev/null", "--time=5", *options, "--wrap", script]


def submit(shell: Shell, script: str, *options: str) -> str:
    return shell.run(*sbatch(script, *options)).strip()


def await_empty_queue(shell: Shell) -> None:
    wait_until(lambda: not shell.run("squeue", "--noheader"))


def check_each_once(found: Iterable[str], wanted: Iterable[object]) -> None:
    seen, due = Counter(found), Counter(map(str, wanted))
    if seen != due:
        raise BenchmarkError(f"{(due - seen).total()} of {due.total()} did not run, and "
                             f"{(seen - due).total()} ran that should not have")


def await_tally(shell: Shell, wanted: Iterable[object]) -> None:
    """Waits until the file `tally` has a line for each job, without asking the scheduler."""
    lines = [str(word) for word in wanted]
    tally = shell.folder / "tally"
    size = sum(len(line) + 1 for line in lines)
    wait_until(lambda: tally.exists() and tally.stat().st_size >= size)
    await_empty_queue(shell)
    check_each_once(tally.read_text().split(), lines)


@contextlib.contextmanager
def open_pipe(shell: Shell, name: str) -> Iterator[TextIO]:
    """A named pipe. Jobs that write to it are heard at once, and need not start `date`."""
    os.mkfifo(shell.folder / name)
    both_ends = os.open(shell.folder / name, os.O_RDWR)
    with open(both_ends, encoding="ascii") as pipe:
        yield pipe


def floor(shell: Shell, size: int) -> Figures:
    began = time.perf_counter()
    shell.repeat(size, ["/bin/sh", "-c", "echo $TURN >> tally"])
    seconds = time.perf_counter() - began
    check_each_once((shell.folder / "tally").read_text().split(), range(1, size + 1))
    return {Measure("floor", "/s"): size / seconds}


def array(shell: Shell, size: int) -> Figures:
    began = time.perf_counter()
    submit(shell, "echo $SLURM_ARRAY_TASK_ID >> tally", f"--array=1-{size}")
    await_tally(shell, range(1, size + 1))
    return {Measure("array", "/s"): size / (time.perf_counter() - began)}


def single(shell: Shell, size: int) -> Figures:
    began = time.perf_counter()
    ids = shell.repeat(size, sbatch("echo $SLURM_JOB_ID >> tally"))
    if len(set(ids)) != size:
        raise BenchmarkError(f"{size} submissions got {len(set(ids))} different ids")
    await_tally(shell, ids)
    return {Measure("single", "/s"): size / (time.perf_counter() - began)}


def step_time(shell: Shell, samples: int, nodes: int, tasks: int) -> float:
    srun = ["srun", f"--nodes={nodes}", f"--ntasks={tasks}"]
    check_each_once(shell.run(*srun, "printenv", "SLURM_PROCID").split(), range(tasks))
    times = []
    for _ in range(samples):
        await_empty_queue(shell)
        times.append(shell.milliseconds(*srun, "true"))
    return statistics.median(times)


def srun(shell: Shell, size: int) -> Figures:
    return {Measure("srun", "ms"): step_time(shell, size, nodes=1, tasks=1)}


def wide(shell: Shell, size: int) -> Figures:
    return {Measure("wide", "ms"): step_time(shell, size, NODES, NODES * CPUS)}


def start(shell: Shell, size: int) -> Figures:
    times = []
    with open_pipe(shell, "heard") as heard:
        for sample in range(size):
            await_empty_queue(shell)
            # Slurm starts batch jobs on a tick, so the samples cover a second evenly.
            time.sleep((sample + 0.5) / size)
            began = time.perf_counter()
            job = submit(shell, "echo $SLURM_JOB_ID > heard")
            word = heard.readline().strip()
            times.append(1000 * (time.perf_counter() - began))
            check_each_once([word], [job])
    return {Measure("start", "ms"): statistics.median(times)}


def chain(shell: Shell, size: int) -> Figures:
    """The first job waits until all are submitted, so that only the links are timed."""
    link = "echo $SLURM_JOB_ID > heard"
    with open_pipe(shell, "heard") as heard, open_pipe(shell, "gate") as gate:
        ids = [submit(shell, f"read word < gate; {link}")]
        for _ in range(size):
            ids.append(submit(shell, link, f"--dependency=afterok:{ids[-1]}"))
        os.write(gate.fileno(), b"go\n")
        order = [heard.readline().strip()]
        began = time.perf_counter()
        order += [heard.readline().strip() for _ in range(size)]
        seconds = time.perf_counter() - began
    if order != ids:
        raise BenchmarkError("the jobs of the chain ran out of order")
    return {Measure("chain", "ms"): 1000 * seconds / size}


def deep(shell: Shell, size: int) -> Figures:
    """`size` jobs wait behind one that has the whole cluster."""
    waiting = sbatch("echo $SLURM_JOB_ID >> tally", "--job-name=waiting")
    with open_pipe(shell, "heard") as heard:
        blocker = submit(shell, "echo > heard; exec sleep 3600", f"--nodes={NODES}", "--exclusive",
                         "--time=60")
        heard.readline()
    shell.repeat(size, waiting)
    submissions = [shell.milliseconds(*waiting) for _ in range(min(size, 20))]
    listings = [shell.milliseconds("squeue") for _ in range(min(size, 10))]
    listed = len(shell.run("squeue", "--noheader", "--states=PD").splitlines())
    shell.run("scancel", "--name=waiting")
    shell.run("scancel", blocker)
    if listed != size + len(submissions) or (shell.folder / "tally").exists():
        raise BenchmarkError(f"{size + len(submissions)} jobs should wait, and {listed} did")
    return {Measure("deep sbatch", "ms"): statistics.median(submissions),
            Measure("deep squeue", "ms"): statistics.median(listings)}


@dataclass(frozen=True)
class Workload:
    run: Callable[[Shell, int], Figures]
    size: int
    meaning: str


WORKLOADS = {
    "floor": Workload(floor, 4000, "the one-line commands of array and single, with no scheduler"),
    "array": Workload(array, 1000, "one array of SIZE one-line tasks"),
    "single": Workload(single, 1000, "SIZE one-line jobs, from one sbatch loop on each core"),
    "srun": Workload(srun, 20, "srun true, SIZE times"),
    "start": Workload(start, 7, "from sbatch to the job's first command, SIZE times"),
    "wide": Workload(wide, 10, f"srun of {NODES * CPUS} tasks on {NODES} nodes, SIZE times"),
    "chain": Workload(chain, 20, "a link in a chain of SIZE afterok jobs"),
    "deep": Workload(deep, 1000, "sbatch and squeue while SIZE jobs wait"),
}
