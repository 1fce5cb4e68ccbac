"""The same command lines on real Slurm and on Rota must give the same stdout and exit status.

Each file in differential/ is run by one bash on each side, as root, in an empty folder:

    # a comment
    ! A=$(sbatch --parsable -H --wrap true)     set-up: it must succeed, and is not compared
    squeue -j $A -o '%i %T'                     compared
    ~ KEY sinfo -o %v                           must differ, as `KEY` in docs/compatibility.md says

A line's stdin is /dev/null. `until_state JOB STATE` and `eventually COMMAND...` wait. Jobs are
cancelled after each file; a file that changes nodes must put them back.

Both clusters are `peer`: nodes n1 to n4 with 4 CPUs and 8000 MB, partitions `main` (the default)
and `short` (n[1-2], 30 minutes), with 2000 MB a CPU and an hour by default. The two choose
nodes differently, so a job whose nodes are printed names them with -w.

Before outputs are compared, these are masked, keeping their widths:
  - job ids, which have four digits and begin with 3. One that a variable of one capital letter
    holds becomes that letter, as in `###A`;
  - dates, times of day, and lengths of time under a minute;
  - the side's own folder.
"""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import pytest
from clusters import PROJECT, Cluster, Shell

sys.path.insert(0, str(PROJECT / "scripts"))
from benchmarking.slurm import slurm_cluster, why_no_slurm  # noqa: E402

pytestmark = [pytest.mark.root, pytest.mark.xdist_group("slurm")]

FILES = sorted((Path(__file__).parent / "differential").glob("*.txt"))
FIRST_ID = 3001
SLURM = {
    "ClusterName": "peer",
    "FirstJobId": str(FIRST_ID),
    "MinJobAge": "300",
    "SelectTypeParameters": "CR_CPU_Memory",
    "DefMemPerCPU": "2000",
    "EnforcePartLimits": "ALL",
    "KillWait": "1",
    "PartitionName": "main Nodes=n[1-4] Default=YES MaxTime=INFINITE DefaultTime=60\n"
                     "PartitionName=short Nodes=n[1-2] MaxTime=30 DefaultTime=30",
}
ROTA = """
[cluster]
name = "peer"
[queues.main]
default = true
[queues.short]
nodes = "n[1-2]"
max_time = "30m"
"""
PRELUDE = r"""
eventually() {
    local deadline=$((SECONDS + 40))
    until "$@"; do ((SECONDS < deadline)) && sleep 0.05 || return 1; done
}
has_state() { [[ $(squeue -h -t all -j "$1" -o %T | sort -u) == "$2" ]]; }
until_state() { eventually has_state "$@"; }
queue_is_empty() { [[ -z $(squeue -h) ]]; }
record() {
    local name
    printf '\0%s\0' "$1"
    for name in {A..Z}; do printf '%s=%s ' "${!name}" "$name"; done
    printf '\0'
}
unset {A..Z}
trap 'scancel -u root; eventually queue_is_empty' EXIT
"""
TIMES = re.compile(r"""\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?
                     | \w{3}\ \w{3}\ [ \d]\d\ \d\d:\d\d:\d\d\ \d{4}
                     | (?<![\d:-])(00:00|0):[0-5]\d(?![\d:])""", re.X)
IDS = re.compile(r"(?<!\d)3\d{3}(?!\d)")


def lines_of(file):
    """(kind, key, command) for each line, where the kind is "!", "~" or ""."""
    for line in file.read_text().splitlines():
        if line.startswith("~ "):
            yield tuple(line.split(maxsplit=2))
        elif line.startswith("! "):
            yield "!", "", line[2:]
        elif line.strip() and not line.startswith("#"):
            yield "", "", line


def normalised(text, variables, folder):
    names = dict(pair.rsplit("=", 1) for pair in variables.split() if "=" in pair)
    text = text.replace(str(folder), "/FOLDER".ljust(len(str(folder)), "_"))
    text = TIMES.sub(lambda time: "@" * len(time[0]), text)
    return IDS.sub(lambda job: names.get(job[0], "").rjust(4, "#"), text)


def start(side, file):
    script = PRELUDE + "".join(
        f"echo {shlex.quote('$ ' + command)} >&2\n"
        f"eval {shlex.quote(command)} </dev/null; record $?\n" for _, _, command in lines_of(file))
    folder = side.work / file.stem
    folder.mkdir()
    (side.root / "script").write_text(script)
    with open(side.root / "out", "w") as out, open(side.root / "err", "w") as err:
        return side.start("bash", side.root / "script", cwd=folder, env={"PWD": str(folder)},
                          stdout=out, stderr=err)


def results(side):
    """(stdout, status) for each line."""
    parts = (side.root / "out").read_text(errors="replace").split("\0")
    return [(normalised(out, variables, side.root), int(status))
            for out, status, variables in zip(parts[::3], parts[1::3], parts[2::3])]


@pytest.fixture(scope="module")
def sides():
    if reason := why_no_slurm():
        pytest.skip(f"needs Slurm, but {reason}")
    root = Path(tempfile.mkdtemp())
    slurm, rota = Shell(root / "them"), Cluster(root / "rota")
    rota.up(nodes=4, cpus=4, memory="8000M", config=ROTA)
    try:
        # Rota's ids begin at 1, and columns should be as wide on both sides.
        # A task takes an id when it is held by name.
        array = rota.submit("-H", "-a", f"3-{FIRST_ID}", "--", "true")
        rota.rota("hold", f"{array}_[3-{FIRST_ID}]")
        rota.rota("cancel", array)
        with slurm_cluster(root / "daemons", ["CPUs=4 RealMemory=8000"] * 4, SLURM) as shell:
            slurm.env.update(PATH=os.environ["PATH"], SLURM_CONF=shell.environment["SLURM_CONF"])
            yield slurm, rota
    finally:
        rota.down()


def test_enough_lines_are_compared():
    assert sum(kind == "" for file in FILES for kind, _, _ in lines_of(file)) >= 150


def test_the_manual_lists_each_intended_difference():
    manual = (PROJECT / "docs" / "compatibility.md").read_text()
    keys = {key for file in FILES for kind, key, _ in lines_of(file) if kind == "~"}
    assert {key for key in keys if f"| `{key}` |" not in manual} == set()


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_both_answer_alike(sides, file):
    for process in [start(side, file) for side in sides]:
        process.communicate(timeout=300)
    lines = list(lines_of(file))
    faults = []
    for (kind, _, command), theirs, ours in zip(lines, *map(results, sides), strict=True):
        wrong = {"!": theirs[1] or ours[1], "~": theirs == ours, "": theirs != ours}[kind]
        if wrong:
            faults.append(f"{kind or '$'} {command}\n--- Slurm, status {theirs[1]}\n{theirs[0]}"
                          f"--- Rota, status {ours[1]}\n{ours[0]}")
    if faults:
        for side in sides:
            print(f"--- stderr of {side.root.name}\n{(side.root / 'err').read_text()}")
        pytest.fail("\n".join(faults), pytrace=False)
