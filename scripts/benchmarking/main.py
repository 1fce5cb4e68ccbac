"""The command line. It builds, and then runs itself again under scripts/isolate."""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import dispatch, fleet, history, mpi, scale, web
from .commands import BUILD, PROJECT, BenchmarkError, positive
from .machine import describe_machine

MODES = {
    "dispatch": (dispatch, "jobs on 4 nodes of 8 CPUs, beside a tuned Slurm (the default mode)"),
    "exec": (fleet, "a command on 100 test hosts, beside pdsh over ssh"),
    "history": (history, "reports on a month in which a million jobs ran"),
    "mpi": (mpi, "starting an MPI program, beside its MPI's own mpirun"),
    "scale": (scale, "a controller under simulated nodes, at full size and at a tenth"),
    "web": (web, "the diagram of a large cluster, in a real browser"),
}


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Measures Rota beside its peers, in turns, on clusters of its own. A figure is "
                    "the median of the rounds, with the least and the most. A ratio above 1 is in "
                    "Rota's favour. MODE --help has the options.")
    modes = parser.add_subparsers(metavar="MODE")
    for name, (module, meaning) in MODES.items():
        mode = modes.add_parser(name, help=meaning, description=f"Measures {meaning}.",
                                formatter_class=argparse.RawDescriptionHelpFormatter)
        mode.set_defaults(mode=module)
        mode.add_argument("--rounds", type=positive, default=3, help="default: %(default)s")
        mode.add_argument("--json", action="store_true", help="print one JSON object")
        mode.add_argument("--no-build", action="store_true",
                          help="use the programs as they are, which ROTA_BUILD=FOLDER also does")
        mode.add_argument("--timeout", type=positive, default=300, metavar="SECONDS",
                          help="for one turn (default: %(default)s)")
        module.add_options(mode)
    named = words and words[0] in (*MODES, "-h", "--help")
    return parser.parse_args(words if named else ["dispatch", *words])


def build_and_isolate(options: argparse.Namespace) -> int:
    privilege = ["--root"] if options.mode.needs_root(options) else []
    if not options.no_build and "ROTA_BUILD" not in os.environ:
        if status := subprocess.call([PROJECT / "scripts/build"], stdout=sys.stderr):
            return status
        if options.mode is history and (status := history.build_seeder()):
            return status
    if not (BUILD / "bin/rota").exists():
        raise BenchmarkError(f"{BUILD}/bin/rota is missing; run scripts/build, or set ROTA_BUILD")
    if BUILD.is_relative_to(PROJECT):  # The project has another path in there.
        os.environ["ROTA_BUILD"] = str(BUILD.relative_to(PROJECT))
    isolate = PROJECT / "scripts/isolate"
    os.environ["ROTA_BENCHMARK"] = "inside"
    os.execv(isolate, [str(isolate), *privilege, "scripts/benchmark", *sys.argv[1:]])


def measure_and_print(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="b") as folder:
        machine = describe_machine(Path(folder))
        report = options.mode.measure(options, Path(folder))
    if options.json:
        print(json.dumps({"machine": dataclasses.asdict(machine), "results": report.as_json()}))
    else:
        print(f"{machine}\n\n{report.as_table()}")
    return 0


def main() -> int:
    options = parse(sys.argv[1:])
    try:
        if os.environ.pop("ROTA_BENCHMARK", "") == "inside":
            return measure_and_print(options)
        return build_and_isolate(options)
    except (BenchmarkError, OSError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
