"""`rota simulate`, on small traces written here and on three logs of real machines."""

import gzip
import itertools
import json
import os
import pty
import statistics
import subprocess

import pytest
from clusters import PROGRAMS, PROJECT

# Table 1 of Netto and De Rose, "CRONO: A Configurable Management System for Linux Clusters".
CRONO = """\
id,user,submit,runtime,nodes,mode
1,U1,0m,15m,3,exclusive
2,U2,3m,10m,8,exclusive
3,U3,5m,2m,5,shared
4,U4,5m,5m,4,shared
5,U5,18m,10m,5,exclusive
6,U6,20m,5m,7,exclusive
7,U7,22m,7m,1,shared
8,U8,22m,10m,2,exclusive
"""
CRONO_MACHINE = ("--nodes", 8, "--share", 2)

TRACES = PROJECT.parent / "shared" / "traces"
# Nodes; jobs; EASY's mean wait and bounded slowdown; conservative backfill's mean promised wait.
REFERENCE = {
    "KTH-SP2-1996-2.1-cln.swf.gz": (100, 28_467, 6_838, 92.7, 13_088),
    "CTC-SP2-1996-3.1-cln.swf.gz": (338, 77_199, 13_943, 48.8, 56_707),
    "SDSC-BLUE-2000-4.2-cln.swf.gz": (1152, 232_536, 7_870, 37.4, 25_790),
}


def crono(shell, *options):
    return shell.json("simulate", "-", *CRONO_MACHINE, *options, input=CRONO)


def start_minutes(result):
    return [job["start"] / 60 for job in result["jobs"]]


def test_crono_table_under_fifo(shell):
    result = crono(shell, "--policy", "fifo")
    assert start_minutes(result) == [0, 15, 25, 25, 30, 40, 45, 45]
    assert {(job["promised"], job["promised_at"]) for job in result["jobs"]} == {(None, None)}
    assert result["summary"]["mean_promised_wait"] is None


def test_crono_table_under_promise_which_is_the_default_for_json(shell):
    result = crono(shell)
    assert result["policy"] == "promise"
    assert start_minutes(result) == [0, 15, 5, 5, 25, 35, 25, 25]
    assert result["summary"] == {
        "jobs": 8,
        "skipped": 0,
        "mean_wait": 300,
        "max_wait": 900,
        "mean_bounded_slowdown": pytest.approx(1.7, abs=0.05),
        "utilization": pytest.approx(0.8, abs=0.05),
        "promised_at_submit": 8,
        "mean_promised_wait": 375,
        "broken_promises": 0,
    }
    second = result["jobs"][1]
    assert second.pop("id") == "2"
    assert second == dict(submit=180, promised=1080, promised_at=180, start=900, end=1500, nodes=8)
    assert all(isinstance(value, int) for value in second.values())


def test_slack_comes_from_the_option_or_else_the_configuration(shell):
    shell.write("rota.toml", "[planner]\nslack = 0.5\n")
    assert crono(shell, "--config", "rota.toml")["jobs"][1]["promised"] == 1260
    assert crono(shell, "--config", "rota.toml", "--slack", 0)["jobs"][1]["promised"] == 900


def test_the_policies_stand_side_by_side(shell):
    shell.write("jobs.txt", CRONO)
    result = shell.rota("simulate", "jobs.txt", *CRONO_MACHINE)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["fifo", "easy", "promise"] in rows
    assert ["broken", "promises", "-", "-", "0"] in rows
    assert result.stderr == ""
    alone = shell.rota("simulate", "jobs.txt", *CRONO_MACHINE, "--policy", "fifo").stdout
    assert "16m15s" in alone and "16m15s" in result.stdout and "easy" not in alone


def test_a_terminal_gets_a_progress_bar(shell):
    shell.write("jobs.csv", CRONO)
    screen, terminal = pty.openpty()
    with shell.start("rota", "simulate", "jobs.csv", *CRONO_MACHINE, stderr=terminal) as process:
        assert "\r" not in process.stdout.read()
    assert b"%" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_sacct_output_is_read_gzipped_and_remarks_stay_off_stdout(shell):
    (shell.work / "month").write_bytes(
        gzip.compress(
            b"JobID|User|Submit|Elapsed|Timelimit|NNodes|State\n"
            b"7|ann|2026-03-01T10:00:00|00:10:00|01:00:00|2|COMPLETED\n"
            b"7.batch||2026-03-01T10:00:00|00:10:00||1|COMPLETED\n"
            b"8|bob|2026-03-01T10:01:00|00:05:00|UNLIMITED|1|FAILED\n"
            b"9|bob|2026-03-01T10:02:00|00:00:00|10:00|1|PENDING\n"
        )
    )
    result = shell.rota("simulate", "month", "--json")
    report = json.loads(result.stdout)
    assert [(job["id"], job["start"]) for job in report["jobs"]] == [("7", 0), ("8", 600)]
    assert report["summary"]["skipped"] == 1
    assert "assuming 2 nodes" in result.stderr and "first submission" in result.stderr


def test_any_id_and_fractions_of_seconds_survive_json(shell):
    text = 'id,submit,runtime,nodes\n"a ""b"" \\ é",0.25,1.5,1\n'
    (job,) = shell.json("simulate", "-", input=text)["jobs"]
    assert (job["id"], job["start"], job["end"]) == ('a "b" \\ é', 0.25, 1.75)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ((), "name one trace file"),
        (("absent.csv",), "absent.csv: No such file"),
        (("bad.csv",), "bad.csv, line 3: runtime 'soon'"),
        (("bad.csv", "--policy", "esay"), "did you mean easy?"),
        (("bad.csv", "--nodes", 0), "--nodes"),
        (("bad.csv", "--slack", "-1"), "0.25"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_printed(shell, arguments, words):
    shell.write("bad.csv", "submit,runtime,nodes\n0,60,1\n5,soon,1\n")
    result = shell.rota("simulate", *arguments, check=False)
    assert result.returncode in (1, 2) and result.stdout == ""
    assert words in result.stderr


def replayed(name, policy):
    command = [PROGRAMS / "rota", "simulate", TRACES / name, "--policy", policy, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def most_nodes_in_use(jobs):
    steps = [(job["start"], job["nodes"]) for job in jobs]
    steps += [(job["end"], -job["nodes"]) for job in jobs]
    return max(itertools.accumulate(step for _, step in sorted(steps)))


@pytest.mark.skipif(not TRACES.is_dir(), reason=f"the archive's logs are not in {TRACES}")
def test_promise_beats_easy_on_real_logs_and_keeps_every_promise():
    """One test, because the claim is about the three logs together."""
    waits, slowdowns, promised_waits = [], [], []
    for name, (nodes, jobs, easy_wait, easy_slowdown, conservative) in REFERENCE.items():
        easy = replayed(name, "easy")["summary"]
        assert easy["jobs"] == jobs
        assert easy["mean_wait"] == pytest.approx(easy_wait, rel=0.02), name
        assert easy["mean_bounded_slowdown"] == pytest.approx(easy_slowdown, rel=0.02), name

        promise = replayed(name, "promise")
        summary = promise["summary"]
        assert len(promise["jobs"]) == jobs and summary["broken_promises"] == 0
        assert all(job["submit"] <= job["start"] <= job["promised"] for job in promise["jobs"])
        assert summary["promised_at_submit"] >= 0.95 * jobs, name
        assert most_nodes_in_use(promise["jobs"]) <= nodes
        waits.append(summary["mean_wait"] / easy["mean_wait"])
        slowdowns.append(summary["mean_bounded_slowdown"] / easy["mean_bounded_slowdown"])
        promised_waits.append(summary["mean_promised_wait"] / conservative)
    assert statistics.geometric_mean(waits) <= 0.70
    assert statistics.geometric_mean(slowdowns) <= 0.55
    assert statistics.geometric_mean(promised_waits) <= 1
