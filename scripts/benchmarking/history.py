"""The mode `history`: reports on a month of stored jobs, through the real commands."""

import argparse
import json
import random
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

from .commands import BUILD, BenchmarkError, Shell, positive, time_limit
from .report import Measure, Report
from .rota import rota_cluster

NODES, CPUS = 16, 256
USERS, PROJECTS, QUEUES = 500, 50, 4
MONTH = 30 * 86400
CONFIG = '[cluster]\ntimezone = "UTC"\n' + "".join(
    f'[projects.p{n}]\nmembers = ["*"]\ngrant = {{ cpu_hours = 1000000, per = "ever" }}\n'
    for n in range(PROJECTS))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=positive, default=1_000_000, help="default: %(default)s")


def needs_root(_: argparse.Namespace) -> bool:
    return False


def build_seeder() -> int:
    return subprocess.call(["cmake", "--build", BUILD, "--target", "seed-history"],
                           stdout=sys.stderr)


def seed(store: Path, jobs: int, begin: int) -> int:
    """Every job lies in the month from `begin`. Returns their CPU-seconds."""
    draw = random.Random(1)
    lines, total = [], 0
    for job in range(jobs):
        eligible = begin + job * (MONTH - 7200) // jobs
        start, length = eligible + draw.randrange(3600), draw.randrange(1, 3600)
        user, nodes, cpus = draw.randrange(USERS), draw.choice((1, 1, 1, 2, 4)), draw.randint(1, 4)
        charge = length * nodes * cpus
        lines.append(f"user{user} {5000 + user} p{user % PROJECTS} q{job % QUEUES} "
                     f"{draw.randint(0, NODES - nodes)} {nodes} {cpus} {eligible} {start} "
                     f"{start + length} {charge * 3 // 4}\n")
        total += charge
    if subprocess.run([BUILD / "tests/seed-history", store], input="".join(lines), text=True,
                      check=False).returncode != 0:
        raise BenchmarkError("seed-history failed")
    return total


def timed(shell: Shell, words: list[str], jobs: int, total: int) -> float:
    """A report that does not add up gives no figure."""
    began = time.perf_counter()
    answer = json.loads(shell.run("rota", *words, "--json"))
    milliseconds = 1000 * (time.perf_counter() - began)
    if isinstance(answer, list):
        rows = [user for project in answer for user in project["users"]]
    else:
        rows = answer["rows"]
        if answer["total"]["jobs"] != jobs:
            raise BenchmarkError(f"rota {words[0]} counted {answer['total']['jobs']} jobs")
    if (found := round(sum(row["charged_cpu_seconds"] for row in rows))) != total:
        raise BenchmarkError(f"rota {' '.join(words)} gave {found} CPU-seconds, not {total}")
    return milliseconds


def measure(options: argparse.Namespace, folder: Path) -> Report:
    begin = int(time.time()) - MONTH - 60
    since, until = (datetime.fromtimestamp(at, timezone.utc).isoformat()
                    for at in (begin, begin + MONTH))
    month = ["--since", since, "--until", until]
    commands = {f"usage --by {kind}": ["usage", "--by", kind, *month]
                for kind in ("project", "user", "queue", "node", "day")}
    commands["history --summary"] = ["history", "--summary", "--all", *month]
    commands["usage, by member"] = ["usage"]
    report = Report(peer=None)
    with rota_cluster(folder / "rota", NODES, CPUS, CONFIG) as shell:
        shell.run("rota", "down")
        print(f"storing {options.jobs} jobs", file=sys.stderr)
        with time_limit(options.timeout, "storing the jobs"):
            total = seed(shell.folder / "state/controller/rota.db", options.jobs, begin)
        shell.run("rota", "up", "--nodes", str(NODES), "--cpus", str(CPUS), "--config", "site.toml")
        for _ in range(options.rounds):
            for name, words in commands.items():
                with time_limit(options.timeout, name):
                    taken = timed(shell, words, options.jobs, total)
                report.add(Measure(name, "ms"), "Rota", taken)
    return report
