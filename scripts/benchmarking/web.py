"""The mode `web`: the diagram of rota-load's cluster, from `rota web`, in headless Chromium."""

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

from .commands import PROJECT, BenchmarkError, positive, time_limit
from .report import Measure, Report

PACKAGES = {"chromium": "chromium", "chromedriver": "chromium-driver"}
MODULES = {"selenium": "python3-selenium", "pytest": "python3-pytest"}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nodes", type=positive, default=1000, help="default: %(default)s")
    parser.add_argument("--jobs", type=positive, default=10_000,
                        help="that wait (default: %(default)s)")
    parser.add_argument("--readers", type=positive, default=16,
                        help="of the event stream, that stall (default: %(default)s)")
    parser.add_argument("--samples", type=positive, default=200,
                        help="of each latency and of frames, in each round (default: %(default)s)")


def needs_root(_: argparse.Namespace) -> bool:
    return False


def measure(options: argparse.Namespace, folder: Path) -> Report:
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    missing += [package for name, package in MODULES.items() if not importlib.util.find_spec(name)]
    if missing:
        raise BenchmarkError(f"the browser cannot be driven; install {' '.join(missing)}")
    sizes = (options.nodes, options.jobs, options.readers, options.rounds, options.samples)
    command = [sys.executable, "-B", f"{PROJECT}/tests/system/web_benchmark.py", str(folder)]
    with time_limit(options.timeout * options.rounds, "the cluster and the browser"):
        done = subprocess.run([*command, *map(str, sizes)], stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchmarkError("the jobs were not all submitted and drawn, so there is no figure")
    report = Report(peer=None)
    for name, unit, value in json.loads(done.stdout):
        report.add(Measure(name, unit), "Rota", value)
    return report
