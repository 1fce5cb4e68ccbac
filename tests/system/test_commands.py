"""The users' subcommands, on a real cluster."""

import os
import re
import signal
import subprocess
from datetime import datetime

import pytest

COMMANDS = (
    "submit when queue show why logs wait cancel hold release requeue signal update history nodes"
    " node op config"
).split()
GATED = "until [ -e gate ]; do sleep 0.02; done"


def instant(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def fill(rota, *options):
    """Starts a job that has the first node to itself until the file `gate` exists."""
    job = rota.submit("--exclusive", "-t", "1h", *options, "--wrap", GATED)
    rota.wait_for_state(job, "running")
    return job


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_takes_json(shell, command):
    assert f"  {command} " in shell.rota().stdout
    text = shell.rota("help", command).stdout
    assert text.startswith(f"Usage: rota {command} ") and "--json" in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_job_runs_and_its_record_is_whole(cluster):
    rota = cluster()
    rota.write("job.sh", '#!/bin/sh\n#ROTA -J first -t 5m\necho "$1 $COLOUR"\nexit 3\n')
    said = rota.rota("submit", "job.sh", "two words", env={"COLOUR": "red"})
    assert re.fullmatch(r"Job 1 (has started on n1|will start now)\.\n", said.stdout)
    assert said.stderr == ""
    assert rota.rota("wait", 1, check=False).returncode == 3
    assert rota.read("rota-1.out") == rota.rota("logs", 1).stdout == "two words red\n"

    job = rota.show(1)
    assert (job["name"], job["state"], job["exit_code"]) == ("first", "failed", 3)
    assert (job["nodes"], job["limit_seconds"]) == (["n1"], 300)
    assert job["stdout"] == str(rota.work / "rota-1.out")
    assert instant(job["submit"]) <= instant(job["start"]) <= instant(job["promised"])
    assert job["expected"] == job["start"]
    assert job["changes"][-1]["state"] == "failed"
    assert [row["id"] for row in rota.json("history", "--since", "1h")] == [1]
    assert rota.json("history", "--state", "completed") == rota.json("queue") == []
    assert "with exit status 3" in rota.rota("why", 1).stdout
    assert re.search(r"Exit status +3\n", rota.rota("show", 1).stdout)
    assert re.search(r"\n1 +first +\S+ +failed +3 ", rota.rota("history").stdout)


def test_a_command_and_a_script_on_stdin(cluster):
    rota = cluster()
    words = ["$HOME", "a b", "it's", "; touch owned", ""]
    rota.rota("submit", "--wait", "--", "printf", "[%s]", *words)
    assert rota.read("rota-1.out") == "".join(f"[{word}]" for word in words)
    script = "echo from stdin\r\nexit 4"
    piped = rota.rota("submit", "--parsable", "--wait", input=script, check=False)
    assert (piped.stdout, piped.returncode) == ("2\n", 4)
    assert rota.read("rota-2.out") == "from stdin\n"


def test_a_waiting_job_is_told_when_and_why(cluster):
    rota = cluster(nodes=2)
    fill(rota)
    quote = rota.json("when", "-N", 2, "-t", "2h")
    assert not quote["starts_now"] and instant(quote["expected"]) <= instant(quote["promised"])
    assert rota.rota("when", "-t", "5m").stdout == "It would start now.\n"
    said = rota.rota("submit", "-N", 2, "-t", "2h", "--", "true").stdout
    assert re.match(r"Job 2 will start by \d\d:\d\d \w+ \(expected \d\d:\d\d.*\)\. With -N 1", said)
    assert re.match(r"Job 2 waits for .*, and will start by ", rota.rota("why", 2).stdout)
    assert [job["id"] for job in rota.json("queue", "--state", "pending")] == [2]
    assert re.search(r"\n2 +true .* pending .*\(resources\)", rota.rota("queue").stdout)
    assert [node["jobs"] for node in rota.json("nodes")] == [["1"], []]
    assert "n2" not in rota.rota("nodes", "n1").stdout

    assert "Job 2 " in rota.rota("update", 2, "-N", 1).stdout
    assert rota.wait(2)["nodes"] == ["n2"]


def test_hold_release_and_cancel(cluster):
    rota = cluster()
    fill(rota)
    job = rota.submit("-J", "mine", "--", "true")
    assert rota.rota("hold", job).stdout == f"Held job {job}.\n"
    assert (rota.show(job)["reason"], rota.show(job)["promised"]) == ("held_by_owner", None)
    assert f"Job {job} will start by" in rota.rota("release", job).stdout
    assert rota.json("cancel", "-n", "mine") == [{"job": str(job), "ok": True, "error": None}]
    assert rota.rota("wait", job, check=False).returncode == 1
    assert rota.rota("why", job).stdout.startswith(f"Job {job} was cancelled by ")
    assert rota.show(1)["state"] == "running"
    rota.rota("cancel", "--all")
    assert rota.wait(1)["state"] == "cancelled"


def test_signal_takes_its_operands_in_any_order_and_requeue_runs_again(cluster):
    rota = cluster()
    job = rota.submit(script=f"trap 'echo got >> log' USR1\necho run >> log\n{GATED}")
    expected = rota.wait_for_file("log")
    for words in ([job, "USR1"], ["sigusr1", job], ["-s", "USR1", job]):
        rota.rota("signal", "--script", *words)
        expected += "got\n"
        rota.wait_until(lambda: rota.read("log") == expected)
    rota.rota("requeue", job)
    rota.wait_until(lambda: rota.read("log") == expected + "run\n")
    assert rota.show(job)["requeues"] == 1


def test_a_requeued_job_keeps_its_output_while_it_waits(cluster):
    rota = cluster()
    job = rota.submit("--wait", "--", "echo", "first run")
    fill(rota)
    assert f"Job {job} will start by" in rota.rota("requeue", job).stdout
    assert rota.rota("logs", job).stdout == "first run\n"


def test_logs_follows_from_before_the_start_to_the_end(cluster):
    rota = cluster()
    # Rota tells old output from new by its time, to within a tick of the kernel's clock.
    os.utime(rota.write("out", "left by an earlier job\n"), (0, 0))
    script = f"echo early; echo oops >&2; {GATED}; printf late"
    job = rota.submit("-H", "-o", "out", "-e", "err", script=script)
    assert rota.rota("logs", job).stdout == ""
    with rota.start("rota", "logs", "-f", job) as follower:
        rota.rota("release", job)
        assert follower.stdout.readline() == "early\n"
        assert rota.rota("logs", job).stdout == "early\n"
        rota.write("gate", "")
        assert (follower.stdout.read(), follower.wait()) == ("late", 0)
    assert rota.json("logs", "--stderr", job)["text"] == "oops\n"


def test_wait_times_out_and_outlasts_restarts(cluster):
    rota = cluster()
    fill(rota)
    rota.submit("--wrap", "exit 5")
    assert rota.rota("wait", "--timeout", "0.1s", 1, check=False).returncode == 124
    with rota.start("rota", "wait", 1, 2) as waiter:
        for daemon in ("controller", "n1", "controller"):
            rota.restart(daemon)
            assert rota.show(1)["state"] == "running"
        rota.write("gate", "")
        assert waiter.wait(timeout=60) == 5


def test_wait_without_ids_waits_for_all_of_mine_but_not_for_itself(cluster):
    rota = cluster(cpus=4)
    rota.submit("-a", "1-2", "--wrap", f"{GATED}; echo task >> log")
    inside = rota.submit("--wrap", "touch gate; rota wait; echo after >> log")
    rota.rota("wait")
    assert rota.show(inside)["state"] == "completed"
    assert rota.read("log") == "task\ntask\nafter\n"


def test_a_retried_submission_makes_one_job(cluster):
    rota = cluster()
    controller = rota.pid("controller")
    os.kill(controller, signal.SIGSTOP)
    unsure = rota.rota("submit", "-H", "-J", "unsure", "--", "true", env={"ROTA_TIMEOUT": "0"},
                       check=False)
    assert (unsure.returncode, unsure.stdout) == (1, "") and "may exist" in unsure.stderr
    with rota.start("rota", "submit", "--parsable", "-H", "-J", "sure", "--", "true") as patient:
        rota.restart("controller")
        job = int(patient.stdout.read())
    assert [row["id"] for row in rota.json("queue", "-n", "sure")] == [job]


def test_a_job_inherits_what_its_options_select(cluster):
    rota = cluster()
    script = rota.write("job.sh", 'echo "${A-no} ${B-no} $(umask) $(ulimit -n) ${HOME:+home}"\n')

    def seen(options):
        line = f"umask 027; ulimit -Sn 300; rota submit -W -o out {options} {script}"
        rota.run("sh", "-c", line, env={"A": "a"})
        return rota.read("out")

    assert seen("") == "a no 0027 300 home\n"
    assert seen("--export=ALL,B=b") == "a b 0027 300 home\n"
    assert seen("--export=B=b") == "no b 0027 300 home\n"
    assert seen("--login") == "no no 0027 300 home\n"
    assert " 300 " not in seen("--propagate=NONE")


def test_a_listing_is_never_short(cluster):
    rota = cluster()
    rota.submit("-H", "--", "true")
    with rota.without("controller"):
        listed = rota.rota("queue", "--json", env={"ROTA_TIMEOUT": "0.2s"}, check=False)
        assert (listed.returncode, listed.stdout) == (1, "")
        assert rota.rota("wait", "--timeout=0.1s", 1, timeout=30, check=False).returncode == 124
        patient = rota.start("rota", "queue")
    assert "held_by_owner" in patient.communicate(timeout=60)[0]
    with open("/dev/full", "w") as full:
        with rota.start("rota", "queue", stdout=full, stdin=subprocess.DEVNULL) as lost:
            assert "No space left" in lost.stderr.read()
    assert lost.returncode == 1
