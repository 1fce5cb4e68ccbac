"""The mode `exec`: `true` on every host of a test cluster, by `rota exec` and by pdsh over ssh."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from .commands import PROJECT, BenchmarkError, positive, time_limit
from .report import Measure, Report

MOST_HOSTS = 250  # The test cluster's networks are /24.
PACKAGES = {"pdsh": "pdsh", "ssh": "openssh-client", "sshd": "openssh-server"}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hosts", type=positive, default=100, help="default: %(default)s")
    parser.add_argument("--samples", type=positive, default=3,
                        help="in each round (default: %(default)s)")


def needs_root(_: argparse.Namespace) -> bool:
    return True


def measure(options: argparse.Namespace, _: Path) -> Report:
    if options.hosts > MOST_HOSTS:
        raise BenchmarkError(f"the test cluster has room for {MOST_HOSTS} hosts; lower --hosts")
    for program, package in PACKAGES.items():
        if not shutil.which(program):
            raise BenchmarkError(f"{program} is missing; install {package}")
    sizes = map(str, (options.hosts, options.rounds, options.samples))
    command = [sys.executable, "-B", f"{PROJECT}/tests/system/exec_benchmark.py", *sizes]
    with time_limit(options.timeout * options.rounds, "the test cluster"):
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchmarkError("the command did not run on every host, so there is no figure")
    report = Report(peer="pdsh")
    for system, rounds in json.loads(done.stdout).items():
        for value in rounds:
            report.add(Measure(f"true on {options.hosts} hosts", "ms"), system, value)
    return report
