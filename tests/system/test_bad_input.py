"""Mistakes are refused at once, with the cause and the cure, and queue nothing."""

import os

import pytest


@pytest.mark.parametrize(
    "line, cure",
    [
        ("sumbit", "`rota submit`"),
        ("kill 1", "`rota cancel`"),
        ("submit -N 0 -- true", "-N 1"),
        ("submit --tiem=5 -- true", "--time=5"),
        ("submit -t soon -- true", "45m"),
        ("submit -D missing -- true", "mkdir -p"),
        ("submit -o missing/%j.out -- true", "mkdir -p"),
        ("submit -a 0-999999999 -- true", "more than"),
        ("submit -w n[1-999999999] -- true", "more than"),
        ("submit --ntasks-per-socket=2 -- true", "--ntasks-per-socket"),
        ("submit hostname", "put `--` before it"),
        ("submit /bin/true", "rota run"),
        ("submit", "empty"),
        ("run --login true", "--login: this option is only for batch jobs"),
        ("run --get-user-env true", "--get-user-env: this option is only for batch jobs"),
        ("run --requeue true", "--requeue: this option is only for batch jobs"),
        ("run -a 0-3 true", "--array: this option is only for batch jobs"),
        ("run --no-shared-files true", "--no-shared-files: this option is only for batch jobs"),
        ("cancel", "--all"),
        ("cancel --name=", "empty"),
        ("show", "rota show 812"),
        ("signal 1 USR9", "USR"),
        ("update 1", "-t 2h"),
        ("when 12", "rota why 12"),
        ("queue", "rota up"),
        ("submit -- true", "rota up"),
    ],
)
def test_a_mistake_needs_no_cluster_to_be_told(shell, line, cure):
    nowhere = {"ROTA_SOCKET": str(shell.root / "no-socket")}
    result = shell.rota(*line.split(), env=nowhere, check=False)
    assert result.returncode in (1, 2) and result.stdout == ""
    assert result.stderr.startswith("rota: ") and cure in result.stderr


def test_an_endless_script_is_refused(shell):
    result = shell.run("sh", "-c", "yes | rota submit", check=False)
    assert result.returncode == 1 and "8 MiB" in result.stderr


def test_what_the_cluster_cannot_run_is_refused_with_what_it_could(cluster):
    config = '[[nodes]]\nnames = "n1"\nfeatures = ["fast"]\n'
    rota = cluster(nodes=2, cpus=4, memory="1G", config=config)
    for options, cure in [
        ("-N 3", "-N 2"),
        ("-c 5", "-c 4"),
        ("-n 9", "-n 8"),
        ("--mem=2G", "1G"),
        ("-C fats", "fast"),
        ("-p mian", "main"),
        ("-w n7", "n7"),
        ("-G 1", "GPU"),
        ("-L matlab", "matlab"),
        ("-d afterok:99", "99"),
    ]:
        for command in ("submit", "when"):
            result = rota.rota(command, *options.split(), "--", "true", check=False)
            assert (result.returncode, result.stdout) == (1, ""), options
            assert cure in result.stderr, options
    assert rota.json("queue") == rota.json("history") == []


def test_a_quote_says_that_it_leaves_out_the_hold(cluster):
    rota = cluster()
    assert "without --hold" in rota.rota("when", "-H").stderr
    assert "--hold" not in rota.rota("when").stderr


def test_a_filter_for_ended_jobs_points_to_their_ids(cluster):
    rota = cluster()
    job = rota.submit("--", "false")
    rota.wait_for_state(job, "failed")
    assert "`rota history`" in rota.refused("requeue", "-t", "failed")
    rota.rota("requeue", job)


def test_an_unknown_job_is_named(cluster):
    rota = cluster()
    for line in ("show", "why", "logs", "wait", "queue", "history", "cancel", "hold", "release",
                 "requeue", "signal TERM", "update -t 5"):
        result = rota.rota(*line.split(), 41, check=False)
        assert result.returncode == 1 and "41" in result.stderr, line


def test_a_name_stays_text(cluster):
    rota = cluster()
    job = rota.submit("-H", "-J", os.fsdecode(b"caf\xe9\n\x1b[2J"), "--", "true")
    assert rota.show(job)["name"] == "caf\ufffd\n\x1b[2J"
    for command in (["rota", "queue"], ["squeue", "-o", "%j"]):
        listing = rota.run(*command, errors="replace").stdout
        assert len(listing.splitlines()) == 2 and "\x1b" not in listing


def test_a_script_and_an_environment_near_the_limits_run(cluster):
    rota = cluster()
    large = {f"LARGE{number}": "x" * 100_000 for number in range(10)}
    script = "echo ${#LARGE9}\n" + ("#" * 1023 + "\n") * 8100
    job = rota.submit(script=script, env=large)
    assert rota.rota("logs", "-f", job).stdout == "100000\n"


def test_warnings_are_printed_and_kept(cluster):
    rota = cluster()
    rota.write("job.sh", "#!/bin/sh\nset -e\n#SBATCH -N 9\n")
    assert "warning: job.sh:2:" in rota.rota("submit", "-W", "job.sh").stderr
    assert "line 3 (#SBATCH -N 9)" in rota.rota("show", 1).stdout
