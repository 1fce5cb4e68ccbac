"""The admin's and the user's scripts before and after a job."""

import pytest

from clusters import wait_until
from outcomes import notes, run_script

CONFIG = """
[hooks]
before_job = "{0}/before"
after_job = "{0}/after"
timeout = "{1}s"
"""
WAIT = "until [ -e {0} ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def shared_bed(module_testbed):
    bed = module_testbed(nodes=2, install=False)
    set_hooks(bed.hosts.values())
    bed.install(CONFIG.format("/etc/rota/hooks", 5))
    return bed


@pytest.fixture
def bed(shared_bed):
    set_hooks(shared_bed.nodes)
    yield shared_bed
    shared_bed.assert_nothing_is_left()


def set_hooks(hosts, before="", after=""):
    for host in hosts:
        host.write("/etc/rota/hooks/before", f"#!/bin/sh\n{before}\n")
        host.write("/etc/rota/hooks/after", f"#!/bin/sh\n{after}\n")


def hook(user, name, text):
    return user.write(name, f"#!/bin/sh\n{text}\n")


def take_fault(bed, name):
    """Why the node is out of service. It is back in service afterwards."""
    fault = wait_until(lambda: bed.node(name)["fault"], f"a fault of {name}")
    set_hooks([bed[name]])
    bed.ada.rota("node", "resume", name)
    bed.wait_for_node(name, "idle")
    return fault["reason"]


def test_the_admins_hooks_run_on_every_node_as_root_outside_the_job(bed):
    report = "echo $(id -un) $ROTA_JOB_ID $ROTA_JOB_USER $ROTA_NODE $MINE $TMPDIR "
    report += "$(grep -c /jobs/ /proc/self/cgroup) $ROTA_JOB_END $ROTA_JOB_EXIT_CODE >>/tmp/hooks"
    set_hooks(bed.nodes, report, report)
    job = bed.ann.submit("-N", "2", script="exit 3", env={"MINE": "leaked"})
    bed.ann.wait(job)
    for node, ending in zip(bed.nodes, ("exited 3", "stopped")):
        line = f"root {job} ann {node.name} 0"
        assert node.read("/tmp/hooks") == f"{line}\n{line} {ending}\n"


def test_the_script_and_steps_wait_for_the_hook_of_another_node(bed):
    set_hooks([bed["n2"]], "sleep 0.3; echo $ROTA_JOB_ID >/home/ann/prepared")
    record, output = run_script(bed.ann, "cat /home/ann/prepared", "-N", "2")
    assert output == f"{record['id']}\n"
    ran = bed.ann.rota("run", "-N", "2", "cat", "/home/ann/prepared")
    assert ran.stdout == f"{record['id'] + 1}\n" * 2


def test_a_failed_hook_before_requeues_the_job_and_marks_the_node(bed):
    set_hooks([bed["n1"]], "echo noise; echo the disk is gone >&2; exit 4", "touch /tmp/cleaned")
    job = bed.ann.submit("-w", "n1", script="echo ran >>requeued")
    wait_until(lambda: bed.ann.show(job)["requeues"] == 1, "the requeue")
    assert bed.ann.read("requeued") == "" and bed["n1"].path("/tmp/cleaned").exists()
    assert "exited with status 4: the disk is gone" in take_fault(bed, "n1")
    assert bed.ann.wait(job)["state"] == "completed"
    assert bed.ann.read("requeued") == "ran\n"


def test_a_failed_hook_on_another_node_keeps_the_script_from_starting(bed):
    set_hooks([bed["n2"]], "sleep 0.2; exit 1")
    record, _ = run_script(bed.ann, "echo >begun", "-N", "2", "--no-requeue")
    assert record["state"] == "node_fail" and bed.ann.read("begun") == ""
    assert "exited with status 1" in take_fault(bed, "n2")


def test_a_full_spool_requeues_the_job_and_marks_the_node(testbed):
    bed = testbed(nodes=1, install=False)
    node, spool = bed["n1"], "/var/lib/rota/agent/spool"
    node.sh(f"mkdir -p {spool} && mount -t tmpfs -o size=1M tmpfs {spool}")
    bed.install()
    # Each of a run's files takes a page.
    for pages, unwritten in ((0, "spool"), (2, ".nodes"), (3, ".script")):
        wait_until(lambda: not list(node.path(spool).glob("seat*")), "an empty spool")
        node.sh(f"cat /dev/zero >{spool}/ballast; "
                f"truncate -s -$(({pages} * $(getconf PAGESIZE))) {spool}/ballast")
        job = bed.ann.submit("--no-requeue", script="true")
        wait_until(lambda: bed.ann.show(job)["requeues"] == 1, "the requeue")
        node.run("rm", f"{spool}/ballast")
        assert f"{unwritten}: No space left" in take_fault(bed, "n1")
        assert bed.ann.wait(job)["state"] == "completed"


def test_a_hook_after_that_hangs_is_killed_and_marks_only_the_node(bed):
    set_hooks([bed["n1"]], after="setsid sleep 100 & sleep 100")
    assert run_script(bed.ann, "true", "-w", "n1")[0]["state"] == "completed"
    assert not [line for line in bed["n1"].processes().values() if "sleep" in line]
    assert "after_job hook" in (reason := take_fault(bed, "n1")) and "time-out" in reason


def test_a_signal_or_a_cancel_does_not_cut_the_admins_hook_short(bed):
    before = f"echo >/home/ann/began; {WAIT.format('/home/ann/sent')}; sleep 0.3; echo 1 >/tmp/log"
    set_hooks([bed["n1"]], before, "echo 2 $ROTA_JOB_END >>/tmp/log")
    job = bed.ann.submit("-w", "n1", script="echo >too-late")
    bed.ann.wait_for_file("began")
    bed.ann.rota("signal", job, "KILL")
    bed.ann.rota("cancel", job)
    bed.ann.on("n1").rota("queue")  # Its answer follows both orders to n1's agent.
    bed.ann.write("sent", "")
    assert bed.ann.wait(job)["state"] == "cancelled"
    assert bed["n1"].read("/tmp/log") == "1\n2 stopped\n"
    assert bed.ann.read("too-late") == "" and not bed.node("n1")["fault"]


def test_the_users_hooks_run_inside_the_job_on_its_first_node(bed):
    before = hook(bed.ann, "before", "echo $ROTA_NODE | tee /tmp/note")
    after = hook(bed.ann, "after", 'cat /tmp/note; grep -q "/$ROTA_JOB_ID.0" /proc/self/cgroup')
    options = ["-N", "2", "--before-job", before, "--after-job", after]
    record, output = run_script(bed.ann, "echo job >>/tmp/note; sleep 100 &", *options)
    assert output == "n1\nn1\njob\n" and record["state"] == "completed"


def test_a_personal_cluster_runs_the_sites_hooks_in_order_with_the_users(cluster, tmp_path):
    for name in ("before", "after"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho site {name} >>$ROTA_SUBMIT_DIR/order\n")
        (tmp_path / name).chmod(0o755)
    user = cluster(config=CONFIG.format(tmp_path, 30))
    options = [f"--{name}-job={hook(user, name, f'echo {name} >>order')}"
               for name in ("before", "after")]
    run_script(user, "echo job >>order", *options)
    assert user.read("order") == "site before\nbefore\njob\nafter\nsite after\n"


def test_the_time_limit_starts_after_the_hook_before(cluster):
    user = cluster()
    options = ["-t", "2s", "--before-job", hook(user, "slow", "sleep 2.1")]
    assert run_script(user, "sleep 0.1", *options)[0]["state"] == "completed"


def test_the_hook_after_runs_after_a_cancel_and_a_time_out(cluster):
    user = cluster()
    after = hook(user, "after", "echo $ROTA_JOB_END $ROTA_JOB_EXIT_CODE")
    late = user.submit("-t", "1s", "-o", "late", "--after-job", after, script="sleep 100")
    job = user.submit("-o", "cancelled", "--after-job", after, script="echo; sleep 100")
    user.wait_for_file("cancelled")
    user.rota("cancel", job)
    assert [user.wait(one)["state"] for one in (job, late)] == ["cancelled", "timeout"]
    assert user.read("cancelled").endswith("stopped 143\n")
    assert user.read("late").endswith("timeout 143\n")


@pytest.mark.parametrize("text, timeout, reason", [
    ("exit 7", "30s", "exited with status 7"),
    ("setsid sleep 100 & sleep 100", "1s", "time-out of 1s"),
])
def test_a_users_failed_hook_before_fails_the_job_with_its_reason(cluster, text, timeout, reason):
    user = cluster(config=f'[hooks]\ntimeout = "{timeout}"')
    record, output = run_script(user, "echo ran", "--before-job", hook(user, "before", text))
    assert (record["state"], record["requeues"]) == ("failed", 0)
    assert reason in notes(record) and reason in output and "ran" not in output.split()
    assert user.json("nodes")[0]["state"] == "idle"


def test_a_users_failed_hook_after_is_noted_and_changes_nothing(cluster):
    user = cluster()
    record, output = run_script(user, "true", "--after-job", hook(user, "after", "exit 2"))
    assert (record["state"], record["exit_code"]) == ("completed", 0)
    assert "exited with status 2" in output
