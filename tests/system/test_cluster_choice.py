"""Choosing among clusters, here a user's two personal ones, and `rota defaults`."""

import json
import os
import signal

import pytest

from clusters import Shell, wait_until

QUEUES = """
[queues.batch]
default = true
[queues.short]
max_time = "1h"
"""


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """small has one node. big has two, and is the default, as it came up last."""
    user = Shell(tmp_path_factory.mktemp("two"))
    config = user.write("queues.toml", QUEUES)
    for name, nodes in (("small", 1), ("big", 2)):
        user.rota("up", "--dir", user.root / name, "-N", nodes, "-c", 4, "--config", config)
    user.file = user.home / ".config/rota/defaults"
    yield user
    for name in ("small", "big"):
        user.rota("down", "--dir", user.root / name)
    user.assert_nothing_is_left()


@pytest.fixture
def user(two):
    yield two
    two.rota("defaults", "--clear")
    for name in ("small", "big"):
        two.rota("cancel", "-M", name, "--all")
    wait_until(lambda: not two.json("queue", "-M", "all"), "the queues to empty")


def held(user, *options, **more):
    return user.json("submit", "--hold", *options, "--", "true", **more)


def test_the_sources_of_the_choice_have_an_order(user):
    script = user.write("job.sh", "#!/bin/sh\n#SBATCH --clusters=big\n")
    small, big = {"ROTA_CLUSTER": "small"}, {"ROTA_CLUSTER": "big"}
    assert held(user)["cluster"] == "big"
    assert held(user, env=small)["cluster"] == "small"
    user.rota("defaults", "--cluster", "small")
    assert held(user)["cluster"] == "small" and len(user.json("nodes")) == 1
    assert held(user, "--no-defaults")["cluster"] == held(user, env=big)["cluster"] == "big"
    assert user.json("when", script, env=small)["cluster"] == "big"
    assert user.json("when", "-M", "small", script)["cluster"] == "small"
    assert user.json("when", "-M", "big,small")["cluster"] == "small"
    assert [each["default"] for each in user.json("clusters")] == [False, True]


def test_any_takes_the_earliest_promise_and_submits_once(user):
    whole = ["--exclusive", "--", "sleep", "999"]
    user.submit("-M", "big", "-N", 2, "-t", "2h", *whole)
    user.submit("-M", "small", "-t", "1h", *whole)
    said = user.rota("submit", "-M", "any", "-J", "first", "-t", "3h", *whole).stdout
    second = user.rota("submit", "-M", "any", "-J", "second", "-t", "3h", "--parsable", *whole)
    jobs = [job for job in user.json("queue", "-M", "all") if job["state"] == "pending"]
    assert [job["name"] + " " + job["cluster"] for job in jobs] == ["second big", "first small"]
    assert said.endswith(f"name it as `-M small {jobs[1]['id']}`.\n")
    assert second.stdout == f"{jobs[0]['id']};big\n"
    assert user.rota("when", "-M", "any", "-N", 2).stdout.startswith("big: It would start ")


def test_what_is_ambiguous_is_refused(user):
    job = held(user)["id"]
    assert "ambiguous" in user.refused("submit", "-M", "any", "-d", f"afterok:{job}", "--", "true")
    anywhere = {"ROTA_CLUSTER": "any"}
    assert "one of big, small" in user.refused("cancel", job, env=anywhere)
    assert user.run("scancel", job, env=anywhere, check=False).returncode == 1
    assert user.show(job)["state"] == "pending"
    assert "ROTA_CLUSTER: there is no cluster 'x'" in user.refused("show", job,
                                                                   env={"ROTA_CLUSTER": "x"})


def test_a_silent_cluster_is_passed_over_with_a_remark(user):
    agent = int((user.root / "big/n1.pid").read_text())
    os.kill(agent, signal.SIGSTOP)
    try:
        patient = {"ROTA_TIMEOUT": "1h"}
        asked = [user.start("rota", *words.split(), env=patient) for words in
                 ("submit --json -M any -- true", "queue -M all", "clusters")]
        job, queue, clusters = [process.communicate(timeout=60) for process in asked]
    finally:
        os.kill(agent, signal.SIGCONT)
    assert json.loads(job[0])["cluster"] == "small" and "big is passed over" in job[1]
    assert queue[0].startswith("small:\nJOB") and asked[1].returncode == 1
    assert "unreachable" in clusters[0].splitlines()[1]


def test_in_a_job_its_own_cluster_is_the_default(user):
    user.rota("defaults", "-M", "small", "-n", 2)
    count = "rota nodes --json | grep -c name"
    inside = f"{count}; rota run -M any printenv ROTA_JOB_ID; rota run -Msmall -n1 sh -c '{count}'"
    job = user.json("submit", "-M", "big", "-w", "n2", "--wait", "--wrap", inside,
                    env={"ROTA_CLUSTER": "small"})
    assert user.read(f"rota-{job['id']}.out").split() == ["2", str(job["id"]), "1"]


def test_slurms_commands_name_the_cluster_as_slurms_do(user):
    user.rota("defaults", "-M", "small", "-J", "usual")
    sbatch = ["sbatch", "-H", "--wrap", "true"]
    assert user.run(*sbatch, "--parsable").stdout.strip().isdigit()
    assert user.run(*sbatch, "-M", "small").stdout.endswith(" on cluster small\n")
    assert user.run(*sbatch, "--parsable", "-M", "all", "-N", 2).stdout.endswith(";big\n")
    listed = user.run("squeue", "--clusters=all", "-o", "%j").stdout
    assert listed == "CLUSTER: big\nNAME\nwrap\nwrap\nCLUSTER: small\nNAME\nwrap\n"
    user.run("scancel", "-M", "big", "--me")
    assert user.run("squeue", "-h", "-M", "big,small", "-o", "%j").stdout == "wrap\n"
    assert user.run("srun", "-M", "small", "printenv", "ROTA_JOB_NAME").stdout == "printenv\n"


def test_defaults_are_merged_shown_and_forgotten(user):
    assert str(user.file) in user.rota("defaults").stderr
    user.rota("defaults", "-p", "batch", "-t", "2h", "--mem", "1G", "--comment", 'a "b" #c')
    user.rota("defaults", "--queue", "short", "--mem-per-cpu", "100M", "--notify", "end")
    user.rota("defaults", "--for", "small", "-t", "10m")
    shown = user.rota("defaults", "--unset", "t,notify").stdout
    assert shown.splitlines() == ["""--comment='a "b" #c'""", "--partition=short",
                                  "--mem-per-cpu=100M", "--time=10m  # on small"]
    assert held(user, "-M", "small")["comment"] == 'a "b" #c'
    kept = user.file.read_text()
    for wrong in ("-t soon", "-M nowhere", "--for nowhere -t 1h", "-a 1-5", "--shared --exclusive",
                  "--unset tmie", "--propagate=MORE"):
        user.refused("defaults", *wrong.split())
    assert user.file.read_text() == kept
    assert len(user.json("defaults", "--for", "small", "--clear")["defaults"]) == 3


def test_defaults_are_beneath_every_other_source(user):
    user.rota("defaults", "-t", "2h", "-n", 1, "--exclusive", "--mem", "1G", "-x", "n1")
    user.rota("defaults", "--for", "small", "-t", "10m")
    script = user.write("timed.sh", "#!/bin/sh\n#ROTA -t 20m --shared --mem-per-cpu 100M\n")
    assert held(user)["limit_seconds"] == 7200
    assert held(user, "-M", "small", "-w", "n1")["limit_seconds"] == 600
    assert held(user, env={"SBATCH_TIMELIMIT": "30"})["limit_seconds"] == 1800
    assert user.json("submit", "--hold", script)["limit_seconds"] == 1200
    wide = held(user, "-w", "n[1-2]", "-N", 2)
    assert wide["node_count"] == 2 and not wide["warnings"]
    plain = held(user, "--no-defaults", "-t", "5m")
    assert user.json("update", plain["id"], "-J", "renamed")["limit_seconds"] == 300


def test_run_takes_the_defaults_that_suit_a_terminal(user):
    user.rota("defaults", "-J", "usual", "-n", 2, "--no-requeue", "--login", "-o", "kept.out")
    assert user.rota("run", "printenv", "ROTA_JOB_NAME").stdout == "usual\n" * 2
    assert user.rota("shell", "-J", "own", "--", "printenv", "ROTA_JOB_NAME").stdout == "own\n"
    assert user.rota("run", "-n", 1, "rota", "run", "echo", "step").stdout == "step\n"


def test_an_edited_file_keeps_its_comments_and_its_mistakes_are_located(user):
    real = user.home / "dotfile"
    real.write_text("# Mine.\r\n-t 1h  # Enough.\r\npartiton = short\r\n")
    user.file.parent.mkdir(parents=True, exist_ok=True)
    user.file.unlink(missing_ok=True)
    user.file.symlink_to(real)
    assert f"{user.file}:3: 'partiton'" in user.refused("when")
    user.rota("when", "--no-defaults")
    user.rota("defaults", "--unset", "partiton", "-c", 2)
    assert real.read_text() == "# Mine.\n-t 1h  # Enough.\ncpus-per-task = 2\n"
    real.write_text("\ncluster = gone\n")
    assert f"{user.file}:2: there is no cluster 'gone'" in user.refused("queue")
