"""sbatch, squeue and scancel print what programs written for Slurm parse."""

import json
import os
import pty
import re
import sys

import pytest
from clusters import PROGRAMS, PROJECT

WORKLOADS = PROJECT.parent / "shared" / "peer" / "workloads"


def lines(rota, *command):
    return rota.run(*command).stdout.splitlines()


@pytest.mark.parametrize("command", ["sbatch", "srun", "squeue", "scancel"])
def test_the_version_is_the_line_that_programs_parse(shell, command):
    assert re.fullmatch(r"slurm \d\d\.\d\d\.\d+\n", shell.run(command, "--version").stdout)


def test_sbatch_prints_only_the_id_line_unless_a_person_reads(cluster):
    rota = cluster()
    rota.write("job.sh", "#!/bin/sh\n#SBATCH --wckey=lab\necho hello; exit 3\n")
    waited = rota.run("sbatch", "-W", "job.sh", check=False)
    assert (waited.stdout, waited.stderr, waited.returncode) == ("Submitted batch job 1\n", "", 3)
    assert rota.read("slurm-1.out") == "hello\n"
    assert rota.run("sbatch", "--parsable", input=rota.read("job.sh")).stdout == "2\n"
    assert rota.run("sbatch", "-Q", "job.sh").stdout == ""
    assert " to start at " in rota.run("sbatch", "--test-only", "job.sh").stderr

    screen, terminal = pty.openpty()
    with rota.start("sbatch", "-H", "job.sh", stderr=terminal) as person:
        assert person.stdout.read() == "Submitted batch job 4\n"
    assert b"--wckey has no effect" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_squeue_has_slurms_layouts(cluster):
    rota = cluster(nodes=4, cpus=8)
    rota.write("job.sh", "#!/bin/sh\nsleep 300\n")

    def sbatch(options):
        return rota.run("sbatch", "--parsable", *options.split(), "job.sh").stdout.strip()

    first = sbatch("-N3 --exclusive -t 10")
    array = sbatch("-J arr -a 1-9%2 -t 1-02:00:00")
    rota.wait_until(lambda: len(lines(rota, "squeue", "-h", "-t", "R")) == 3)
    wide = sbatch("-N4 -t 5 -J a-long-job-name")
    dependent = sbatch(f"-d afterok:{first}")
    held = sbatch("--hold")

    listing = lines(rota, "squeue")
    headings = "JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)"
    assert listing[0] == " " * 13 + headings
    assert listing[2].startswith(f"{wide:>18}      main a-long-j ")
    assert listing[2].endswith(" PD       0:00      4 (Resources)")
    assert lines(rota, "squeue", "-ho", "%i %t %R") == [
        f"{array}_[3-9%2] PD (JobArrayTaskLimit)",
        f"{wide} PD (Resources)",
        f"{dependent} PD (Dependency)",
        f"{held} PD (JobHeldUser)",
        f"{first} R n[1-3]",
        f"{array}_1 R n4",
        f"{array}_2 R n4",
    ]
    assert "   STATE       TIME TIME_LIMI  NODES" in lines(rota, "squeue", "-l")[1]
    assert " 0:00 1-02:00:00      1 (JobArrayTaskLimit)" in lines(rota, "squeue", "-lh")[0]
    assert lines(rota, "squeue", "--job", f"{first},{array}_1", "-o", "%F|%K|%T|%l|%C|%N|%r") == [
        "ARRAY_JOB_ID|ARRAY_TASK_ID|STATE|TIME_LIMIT|CPUS|NODELIST|REASON",
        f"{first}|N/A|RUNNING|10:00|24|n[1-3]|None",
        f"{array}|1|RUNNING|1-02:00:00|1|n4|None",
    ]
    tasks = ",".join(f"{array}_{index}" for index in (1, 3, 4))
    assert lines(rota, "squeue", "-rhj", tasks, "-o%K%t") == ["3PD", "4PD", "1R"]
    assert lines(rota, "squeue", "-rh", "--me", "-n", "arr", "-t", "PD", "-o%K") == list("3456789")
    starts = dict(line.split() for line in lines(rota, "squeue", "--start", "-ho", "%i %S"))
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", starts[wide])
    assert starts[held] == "N/A" and first not in starts
    assert lines(rota, "squeue", "-h", "-t", "S") == lines(rota, "squeue", "-h", "-u", "x") == []

    rota.run("scancel", "-t", "PD", "-n", "job.sh")
    assert lines(rota, "squeue", "-h", "-j", held) == []
    assert lines(rota, "squeue", "-h", "-j", f"{held},9999", "-t", "all", "-o%T") == ["CANCELLED"]
    assert lines(rota, "squeue", "-h", "-j", first, "-o%t") == ["R"]


def test_scancel_signals_the_script_only_when_asked(cluster):
    rota = cluster()
    traps = "trap 'echo 1 >> log' USR1; trap 'echo 2 >> log' USR2"
    job = rota.submit(script=f"{traps}; echo 0 >> log; while :; do sleep 0.02; done")
    rota.wait_for_file("log")
    rota.run("scancel", "-s", "USR1", job)
    rota.run("scancel", job, "-b", "--signal", "SIGUSR2")
    rota.wait_until(lambda: rota.read("log") == "0\n2\n")
    rota.run("scancel", "-f", "-s", "USR1", job)
    rota.wait_until(lambda: rota.read("log") == "0\n2\n1\n")
    rota.run("scancel", "--clusters=all", job)
    assert rota.wait(job)["state"] == "cancelled"
    assert rota.run("scancel", job, 9999).stderr == ""


def test_errors_have_slurms_words_and_statuses(cluster):
    rota = cluster()
    rota.write("job.sh", "#!/bin/sh\n")
    for line, status, ending in [
        ("scancel", 1, "scancel: error: No job identification provided"),
        ("scancel abc", 1, "scancel: error: Invalid job id abc"),
        ("scancel -v 9999", 0, "Kill job error on job id 9999: Invalid job id specified"),
        ("scancel -s USR1 9999", 1, "Kill job error on job id 9999: Invalid job id specified"),
        ("sbatch missing.sh", 1, "sbatch: error: Unable to open file missing.sh"),
        ("sbatch", 1, "sbatch: error: Batch script is empty!"),
        ("sbatch --bogus job.sh", 255, "'--bogus'\nTry \"sbatch --help\" for more information"),
        ("sbatch -p nope job.sh", 1, "submission failed: Invalid partition name specified"),
        ("sbatch --mem=9T job.sh", 1, "failed: Requested node configuration is not available"),
        ("sbatch -t soon job.sh", 255, "sbatch: error: Invalid --time specification"),
        ("sbatch --gres=gpu:99 job.sh", 1, "Invalid generic resource (gres) specification"),
        ("sbatch -a 5-1 job.sh", 1, "submission failed: Invalid job array specification"),
        ("sbatch -d afterok:99 job.sh", 1, "submission failed: Job dependency problem"),
        ("sbatch -C nope job.sh", 1, "submission failed: Invalid feature specification"),
        ("squeue -j 9999", 1, "slurm_load_jobs error: Invalid job id specified"),
    ]:
        result = rota.run(*line.split(), check=False)
        assert (result.returncode, result.stdout) == (status, ""), line
        assert result.stderr.endswith(ending + "\n"), line
    with rota.without("controller"):
        away = rota.run("squeue", env={"ROTA_TIMEOUT": "0"}, check=False)
    assert (away.returncode, away.stdout) == (1, "")
    assert away.stderr.startswith("slurm_load_jobs error: Unable to contact slurm controller")


def test_the_benchmark_workloads_pass_their_own_checks(cluster):
    if not WORKLOADS.exists():
        pytest.skip(f"{WORKLOADS} is not there")
    rota = cluster(nodes=4, cpus=8)
    sizes = ["latency=1", "wide=1", "chain=3", "single=20", "array=50", "deep=20"]
    results = json.loads(rota.run(sys.executable, WORKLOADS, "--timeout=50", *sizes).stdout)
    assert results["deep"]["with_estimate"] == results["deep"]["pending"]


def test_rota_loads_no_heavy_library(shell):
    libraries = shell.run("ldd", PROGRAMS / "rota").stdout
    assert "libc.so" in libraries
    assert not re.findall(r"lib(?:ssl|crypto|sqlite|mpi|pmix|spdlog|toml|z\.)", libraries)
