"""The mode `dispatch`: the workloads on Rota and on Slurm, in turns."""

import argparse
import contextlib
import dataclasses
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .commands import BenchmarkError, Shell, positive, time_limit
from .report import Report
from .rota import CONTAINED, rota_cluster
from .slurm import slurm_cluster, why_no_slurm
from .workloads import CPUS, NODES, WORKLOADS, Figures, await_empty_queue


def choice(text: str) -> tuple[str, int]:
    name, has_size, size = text.partition("=")
    if name not in WORKLOADS:
        raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(WORKLOADS)}")
    return name, positive(size) if has_size else WORKLOADS[name].size


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "workloads, with their default sizes:\n" + "\n".join(
        f"  {f'{name}={workload.size}':12} {workload.meaning}"
        for name, workload in WORKLOADS.items())
    parser.add_argument("workloads", nargs="*", type=choice, metavar="WORKLOAD[=SIZE]",
                        help="default: all")
    parser.add_argument("--no-slurm", action="store_true", help="measure Rota alone")
    parser.add_argument("--contained", action="store_true",
                        help="also measure Rota with cgroups, CPU binding and private mounts, as "
                             "an installed cluster has them; needs root")


def needs_root(options: argparse.Namespace) -> bool:
    if options.contained and os.geteuid() != 0:
        raise BenchmarkError("--contained needs root; use sudo")
    return bool(options.contained) or not (options.no_slurm or why_no_slurm())


def check_contained(shell: Shell) -> None:
    """Rota goes on without what the machine denies it, which would flatter the figures."""
    view = shell.run("srun", "cat", "/proc/self/cgroup", "/proc/self/mountinfo")
    if "/jobs/" not in view or "/private/tmp /tmp " not in view:
        raise BenchmarkError("this machine gives jobs no cgroups or mounts; drop --contained")


@contextlib.contextmanager
def clusters(options: argparse.Namespace, folder: Path) -> Iterator[dict[str, Shell]]:
    with contextlib.ExitStack() as stack:
        with time_limit(options.timeout, "starting the clusters"):
            shells = {"Rota": stack.enter_context(rota_cluster(folder / "rota", NODES, CPUS))}
            if options.contained:
                shells["Rota, contained"] = stack.enter_context(
                    rota_cluster(folder / "contained", NODES, CPUS, CONTAINED))
                check_contained(shells["Rota, contained"])
            if not options.no_slurm and (reason := why_no_slurm()):
                print(f"Slurm is left out: {reason}", file=sys.stderr)
            elif not options.no_slurm:
                nodes = NODES * [f"CPUs={CPUS} RealMemory={2048 * CPUS}"]
                shells["Slurm"] = stack.enter_context(slurm_cluster(folder / "slurm", nodes))
        yield shells


def take_turn(shell: Shell, name: str, size: int) -> Figures:
    with tempfile.TemporaryDirectory() as work:
        figures = WORKLOADS[name].run(dataclasses.replace(shell, folder=Path(work)), size)
        if name != "floor":
            await_empty_queue(shell)
    return figures


def measure(options: argparse.Namespace, folder: Path) -> Report:
    report = Report(peer="Slurm")
    chosen = dict(options.workloads or map(choice, WORKLOADS))
    with clusters(options, folder) as shells:
        for round_number in range(options.rounds):
            for name, size in chosen.items():
                systems = {"no scheduler": Shell(folder, os.environ)} if name == "floor" else shells
                # Whoever goes second meets what the first has left, so the order alternates.
                turns = list(systems)[::-1 if round_number % 2 else 1]
                print(f"round {round_number + 1}: {name}={size}", file=sys.stderr)
                for system in turns:
                    with time_limit(options.timeout, f"{name} on {system}"):
                        figures = take_turn(systems[system], name, size)
                    for what, value in figures.items():
                        report.add(what, system, value)
    return report
