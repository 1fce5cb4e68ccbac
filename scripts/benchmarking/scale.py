"""The mode `scale`: one controller under rota-load's simulated nodes, at two sizes."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from .commands import BUILD, BenchmarkError, positive, time_limit
from .report import Measure, Report


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(rounds=1)
    parser.add_argument("--nodes", type=positive, default=10_000, help="default: %(default)s")
    parser.add_argument("--jobs", type=positive, default=100_000,
                        help="that wait (default: %(default)s)")
    parser.add_argument("passed_on", nargs="*", metavar="-- OPTION", help="for rota-load")


def needs_root(_: argparse.Namespace) -> bool:
    return False


def run_load(folder: Path, nodes: int, jobs: int, passed_on: list[str]) -> dict[str, float]:
    """Its progress and its errors go to stderr."""
    command = [f"{BUILD}/bin/rota-load", f"--nodes={nodes}", f"--jobs={jobs}", f"--dir={folder}"]
    done = subprocess.run(command + passed_on, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"rota-load gave {done.returncode} with {nodes} nodes")
    return dict(json.loads(done.stdout))


def measure(options: argparse.Namespace, folder: Path) -> Report:
    report = Report(peer=None)
    for round_number in range(options.rounds):
        for size, divisor in (("a tenth", 10), ("full size", 1)):
            print(f"round {round_number + 1}: {size}", file=sys.stderr)
            with time_limit(options.timeout, f"rota-load at {size}"):
                figures = run_load(folder, options.nodes // divisor, options.jobs // divisor,
                                   options.passed_on)
            for name, value in figures.items():
                report.add(Measure(name), size, value)
    return report
