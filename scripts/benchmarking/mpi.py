"""The mode `mpi`: an MPI program from start to end, by `rota run` and by its MPI's own mpirun."""

import argparse
import shutil
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .commands import BenchmarkError, Shell, positive, time_limit
from .report import Measure, Report
from .rota import rota_cluster
from .workloads import await_empty_queue

# Debian's suffix for each MPI's commands, and what lets its mpirun start more ranks than cores.
MPIS: dict[str, tuple[str, list[str]]] = {"Open MPI": ("openmpi", ["--oversubscribe"]),
                                          "MPICH": ("mpich", [])}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ranks", type=positive, default=16, help="default: %(default)s")
    parser.add_argument("--samples", type=positive, default=3,
                        help="in each round (default: %(default)s)")


def needs_root(_: argparse.Namespace) -> bool:
    return False


def run_time(shell: Shell, command: Sequence[str], ranks: int) -> float:
    await_empty_queue(shell)
    began = time.perf_counter()
    answer = shell.run(*command).split()
    milliseconds = 1000 * (time.perf_counter() - began)
    if answer != [str(ranks)]:
        raise BenchmarkError(f"{command[0]} did not make one program of {ranks} ranks: {answer}")
    return milliseconds


def compare(shell: Shell, mpi: str, options: argparse.Namespace, report: Report) -> None:
    suffix, crowding = MPIS[mpi]
    shell.run(f"mpicc.{suffix}", "-O2", "-o", suffix, Path(__file__).with_name("mpi_ranks.c"))
    program = ["-n", str(options.ranks), f"./{suffix}"]
    launchers = {"Rota": ["rota", "run"], "mpirun": [f"mpirun.{suffix}", *crowding]}
    for round_number in range(options.rounds):
        print(f"round {round_number + 1}: {mpi}", file=sys.stderr)
        times: dict[str, list[float]] = {system: [] for system in launchers}
        for _ in range(options.samples):
            for system, launcher in launchers.items():
                with time_limit(options.timeout, f"{mpi} by {system}"):
                    times[system].append(run_time(shell, launcher + program, options.ranks))
        for system, samples in times.items():
            report.add(Measure(mpi, "ms"), system, statistics.median(samples))


def measure(options: argparse.Namespace, folder: Path) -> Report:
    installed = [mpi for mpi, (suffix, _) in MPIS.items() if shutil.which(f"mpicc.{suffix}")]
    if not installed:
        raise BenchmarkError("no MPI is installed; install libopenmpi-dev or libmpich-dev")
    for mpi in MPIS.keys() - installed:
        print(f"{mpi} is left out: it is not installed", file=sys.stderr)
    report = Report(peer="mpirun")
    with rota_cluster(folder / "rota", nodes=1, cpus=options.ranks) as shell:
        for mpi in installed:
            compare(shell, mpi, options, report)
    return report
