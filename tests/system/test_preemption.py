"""Preemption and quanta, with a program that really saves its state."""

import subprocess

import pytest
from clusters import PROJECT, seconds, wait_until

URGENT = "[queues.main]\n[queues.now]\nurgent = true\n[queues.spare]\npreemptible = true\n"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("programs") / "checkpointing"
    subprocess.run(["cc", "-o", path, PROJECT / "tests/programs/checkpointing.c"], check=True)
    return path


def starts(lab, job):
    return [line for line in lab.read(f"rota-{job}.out").splitlines() if line.startswith("from")]


def test_a_run_in_three_quanta_and_preempted_once_gives_the_unbroken_answer(cluster, program):
    lab = cluster(config=URGENT + '[queues.short]\nmax_time = "6s"\n')
    steps = 1_000_000_000_000
    # The shell has no trap, so it dies of the signal while the program is still saving. `cat` must
    # not. Each run has three seconds before its signal, in which the second must be preempted and
    # the last must end.
    job = lab.submit("-p", "short", "-c", 2, "-t", "1h", "--quantum", "6s",
                     "--checkpoint", "USR1@3", script=f"""
echo "$ROTA_RESTART_COUNT" >>attempts
steps={steps}
if [ "$ROTA_RESTART_COUNT" = 3 ]; then
    steps=$(($(od -An -tu8 -N8 state) + 10))
    echo $steps >steps
fi
UNHURRIED=1 {program} state $steps | cat
echo done""")
    wait_until(lambda: len(starts(lab, job)) == 2, "the second quantum")
    lab.rota("preempt", job)
    record = lab.wait(job)
    assert (record["state"], record["checkpoints"]) == ("completed", 3)
    assert lab.read("attempts").split() == ["0", "1", "2", "3"]
    notes = [change["note"] or "" for change in record["changes"] if change["state"] == "pending"]
    assert [note.split()[0] for note in notes[1:]] == ["its", "preempted", "its"]
    resumed = [int(line.split()[-1]) for line in starts(lab, job)]
    assert resumed == sorted(set(resumed)) and len(resumed) == 4
    unbroken = lab.run(program, "other-state", lab.read("steps").strip()).stdout.splitlines()[-1]
    assert unbroken.startswith("answer")
    assert lab.read(f"rota-{job}.out").splitlines()[-2:] == [unbroken, "done"]


def test_an_urgent_job_preempts_one_that_can_save_and_no_other(cluster, program):
    lab = cluster(nodes=2, cpus=1, config=URGENT)
    plain = lab.submit("--", "sleep", 600)
    saver = lab.submit("-p", "spare", "--checkpoint", "USR1",
                       "--", "UNHURRIED=1", program, "state", 10**9)
    wait_until(lambda: starts(lab, saver), "the program to start")
    assert "declared no --checkpoint" in lab.refused("preempt", plain)
    urgent = lab.wait(lab.submit("-p", "now", "-t", "1m", "--", "true"))
    assert urgent["state"] == "completed"
    assert seconds(urgent["start"]) <= seconds(urgent["promised"])
    wait_until(lambda: len(starts(lab, saver)) == 2, "the program to resume")
    assert starts(lab, saver)[1] != "from step 0"
    assert (lab.show(plain)["state"], lab.show(plain)["requeues"]) == ("running", 0)

    lab.rota("preempt", "--hold", saver)
    assert lab.wait_for_state(saver, "pending")["reason"] == "held_by_owner"


def test_a_quantum_ends_on_all_nodes_without_the_controller_and_the_last_is_a_timeout(cluster):
    lab = cluster(nodes=2, cpus=1)
    lab.write("task", "#!/bin/sh\ntrap 'echo >>saved; exit' USR1\n"
                      "echo >>began\nwhile :; do sleep 0.1; done\n")
    # The tasks have three seconds to set their traps.
    job = lab.submit("-N", 2, "-t", "10s", "--quantum", "5s", "--checkpoint", "USR1@2",
                     script="rota run ./task")
    wait_until(lambda: lab.read("began") == "\n\n", "both tasks")
    with lab.without("controller"):
        wait_until(lambda: lab.read("saved") == "\n\n", "both to save")
    record = lab.wait(job)
    assert (record["state"], record["requeues"]) == ("timeout", 1)
    assert lab.read("saved") == "\n" * 4


@pytest.mark.parametrize("options, cure", [
    (["--quantum", "1h"], "with -t"),
    (["--checkpoint", "KILL"], "such as USR1"),
    (["--checkpoint", "USR1", "--no-requeue"], "keep one"),
    (["-t", "2h", "--quantum", "1m", "--checkpoint", "USR1@90"], "a shorter grace"),
])
def test_a_checkpoint_that_cannot_work_is_refused(cluster, options, cure):
    assert cure in cluster().refused("submit", *options, "--", "true")
