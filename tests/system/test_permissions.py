"""Who may do what, with real users on one shared cluster.

The numbers in the tests' names are the lines of the Intel Cluster Ready Specification 1.3.1,
sections 8.3 and 8.4. Line 13g of 8.3, access to nodes, is tested with the PAM module.
"""

import json
import time

import pytest
from clusters import seconds, wait_until

pytestmark = pytest.mark.xdist_group("permissions")

SECRETS = ["--mem", "77M", "--comment", "secret-comment", "-o", "secret-output"]


@pytest.fixture(scope="module")
def shared(module_testbed):
    """The host n3 is left out of the cluster."""
    bed = module_testbed(nodes=3, install=False)
    bed.install(nodes=["n1", "n2"])
    return bed


@pytest.fixture
def bed(shared):
    yield shared
    shared.head.rota("cancel", "--user", "ann,bob,cyd,ada", check=False)
    wait_until(lambda: not shared.head.json("queue"), "the queue to empty")
    shared.configure("")
    shared.head.rota("node", "resume", "n[1-2]")


def queued(user, *options):
    return user.submit("--begin", "now+1h", "-t", "10m", *options, script="true")


def starts(user, job):
    return len(user.read(f"starts-{job}").split())


def running(user, *options):
    job = user.submit(*options, script="echo x >>starts-$ROTA_JOB_ID; exec sleep 600")
    wait_until(lambda: starts(user, job), f"job {job} to start")
    return job


def completed(user):
    job = user.submit(script="true")
    user.wait_for_state(job, "completed")
    return job


def check_untouched(owner, job, attempt):
    """`attempt` is refused, with the owner named, and the job's record stays as it was."""
    before = owner.show(job)
    assert f"belongs to {owner.name}" in attempt()
    after = owner.show(job)
    for field in ("state", "reason", "changes", "request", "limit_seconds", "priority", "name"):
        assert after[field] == before[field]


def check_sees_status(viewer, owner):
    jobs = {"completed": completed(owner), "running": running(owner), "pending": queued(owner)}
    assert {viewer.show(job)["state"]: job for job in jobs.values()} == jobs
    assert {job["id"] for job in viewer.json("queue")} == {jobs["running"], jobs["pending"]}
    assert jobs["completed"] in [job["id"] for job in viewer.json("history", "--user", owner.name)]


def check_deletes(actor, owner):
    job = queued(owner)
    actor.rota("cancel", job)
    record = owner.show(job)
    assert (record["state"], record["start"]) == ("cancelled", None)
    assert actor.name in record["changes"][-1]["note"]


def check_terminates(bed, actor, owner):
    job = running(owner)
    actor.rota("cancel", job)
    owner.wait_for_state(job, "cancelled")
    bed.assert_nothing_is_left()


def check_restarts(actor, owner):
    job = running(owner)
    actor.rota("requeue", job)
    wait_until(lambda: starts(owner, job) == 2, "the second start")
    assert owner.show(job)["requeues"] == 1


def check_holds_and_releases(actor, owner):
    gate = running(owner, "-N", 2, "--exclusive")
    job = owner.submit(script="true")
    actor.rota("hold", job)
    owner.rota("cancel", gate)
    completed(owner)
    assert owner.show(job)["state"] == "pending"
    actor.rota("release", job)
    owner.wait_for_state(job, "completed")


def check_sees_requirements(viewer, owner):
    record = viewer.show(queued(owner, *SECRETS))
    assert record["request"]["memory_per_node_mib"] == 77
    assert (record["limit_seconds"], record["comment"]) == (600, "secret-comment")


def check_changes_requirements(actor, owner):
    job = queued(owner)
    actor.rota("update", job, "-N", 2, "-t", "5m", "--begin", "now")
    record = owner.wait_for_state(job, "completed")
    assert (record["nodes"], record["limit_seconds"]) == (["n1", "n2"], 300)
    assert record["user"] == owner.name


def check_takes_turns(user, *options):
    first = running(user, *options)
    second = user.submit(*options, script="true")
    assert user.show(second)["state"] == "pending"
    user.rota("cancel", first)
    assert seconds(user.wait_for_state(second, "completed")["start"]) >= seconds(
        user.show(first)["end"]
    )


def check_preempts_nothing(admin, owner, rival):
    """Preemption is allowed only with checkpoint and restart, which Rota does not offer."""
    victim = running(owner, "-N", 2, "--exclusive", "--nice")
    urgent = rival.submit(script="true")
    admin.rota("update", urgent, "--priority", 1000)
    assert seconds(rival.show(urgent)["expected"]) > time.time() + 3000
    assert [change["state"] for change in owner.show(victim)["changes"]] == ["pending", "running"]


# What an admin can do.


def test_8_3_12_an_admin_can_do_what_a_user_can(bed):
    assert bed.ada.rota("run", "id", "-un").stdout == "ada\n"
    check_holds_and_releases(bed.ada, bed.ada)
    check_changes_requirements(bed.ada, bed.ada)
    check_restarts(bed.ada, bed.ada)


def test_8_3_12a_an_admin_adds_and_deletes_nodes(bed):
    bed.add("n3")
    assert bed.wait_for_node("n3", "idle")["cpus"] > 0
    bed.ada.rota("node", "remove", "n3", "--yes")
    assert [node["name"] for node in bed.ann.json("nodes")] == ["n1", "n2"]


def test_8_3_12b_an_admin_limits_a_nodes_cpus_memory_and_jobs(bed):
    bed.configure(
        '[[nodes]]\nnames = "n1"\ncpus = 1\nmemory = "300M"\n[[nodes]]\nnames = "n2"\nmax_jobs = 1'
    )
    assert (bed.node("n1")["cpus"], bed.node("n1")["memory_mib"]) == (1, 300)
    assert bed.ann.refused("submit", "-w", "n1", "-c", 2, "--wrap", "true")
    assert bed.ann.refused("submit", "-w", "n1", "--mem", "301M", "--wrap", "true")
    check_takes_turns(bed.ann, "-w", "n2", "--mem", "10M")


def test_8_3_12c_an_admin_limits_a_queues_ranks_memory_and_jobs(bed):
    bed.configure(
        '[queues.small]\nmax_nodes = 1\nmax_tasks = 1\nmax_memory = "100M"\nmax_running = 1'
    )
    for excess in (["-N", 2], ["-n", 2], ["--mem", "101M"]):
        assert "queue small" in bed.ann.refused("submit", "-p", "small", *excess, "--wrap", "true")
    check_takes_turns(bed.ann, "-p", "small", "--mem", "100M")


def test_8_3_12d_an_admin_sees_the_status_of_any_job(bed):
    check_sees_status(bed.ada, bed.ann)


def test_8_3_12e_an_admin_deletes_any_queued_job(bed):
    check_deletes(bed.ada, bed.ann)


def test_8_3_12f_an_admin_alters_the_priority_of_any_queued_job(bed):
    job = queued(bed.ann)
    for priority in (50, -50):
        bed.ada.rota("update", job, f"--priority={priority}")
        assert bed.ann.show(job)["priority"] == priority
    assert "only an admin" in bed.ann.refused("update", job, "--priority", 50)


def test_8_3_12g_an_admin_terminates_any_running_job(bed):
    check_terminates(bed, bed.ada, bed.ann)


def test_8_3_12h_an_admin_restarts_any_running_job(bed):
    check_restarts(bed.ada, bed.ann)


def test_8_3_12i_an_admins_urgent_job_preempts_nothing(bed):
    check_preempts_nothing(bed.ada, bed.ann, bed.ada)


def test_8_4_7a_an_admin_takes_nodes_out_of_scheduling_and_back(bed):
    bed.ada.rota("node", "drain", "n1", "--reason", "new fans")
    waiting = bed.ann.submit("-w", "n1", script="true")
    assert bed.ann.show(completed(bed.ann))["nodes"] == ["n2"]
    assert bed.ann.show(waiting)["state"] == "pending"
    bed.ada.rota("node", "resume", "n1")
    bed.ann.wait_for_state(waiting, "completed")


def test_8_4_7b_an_admin_sees_the_requirements_of_any_queued_job(bed):
    check_sees_requirements(bed.ada, bed.ann)


def test_8_4_7c_an_admin_changes_the_requirements_of_any_queued_job(bed):
    check_changes_requirements(bed.ada, bed.ann)


@pytest.mark.parametrize("policy", ["promise", "fifo", "easy"])
def test_8_4_7d_no_policy_preempts(bed, policy):
    bed.configure(f'[planner]\npolicy = "{policy}"')
    victim = running(bed.ann, "-N", 2, "--exclusive")
    urgent = bed.ada.submit("--priority", 1000, script="true")
    assert [bed.ada.show(job)["state"] for job in (victim, urgent)] == ["running", "pending"]


# What an owner can do.


def test_8_3_13a_a_user_gives_requirements_by_option_or_in_the_script(bed):
    job = bed.ann.submit("-t", "7m", script="#!/bin/sh\n#SBATCH -N 2 --mem=50M\ntrue\n")
    record = bed.ann.wait_for_state(job, "completed")
    assert (record["limit_seconds"], record["request"]["memory_per_node_mib"]) == (420, 50)
    assert record["nodes"] == ["n1", "n2"]


def test_8_3_13b_a_user_sees_the_status_of_their_jobs(bed):
    check_sees_status(bed.ann, bed.ann)


def test_8_3_13c_a_user_holds_and_releases_their_queued_job(bed):
    check_holds_and_releases(bed.ann, bed.ann)


def test_8_3_13d_a_user_deletes_their_queued_job(bed):
    check_deletes(bed.ann, bed.ann)


def test_8_3_13e_a_user_restarts_their_running_job(bed):
    check_restarts(bed.ann, bed.ann)


def test_8_3_13f_a_user_terminates_their_running_job(bed):
    check_terminates(bed, bed.ann, bed.ann)


def test_8_3_13h_a_users_urgent_job_does_not_preempt_their_other(bed):
    check_preempts_nothing(bed.ada, bed.ann, bed.ann)


def test_8_4_8a_a_user_sees_the_requirements_of_their_queued_job(bed):
    check_sees_requirements(bed.ann, bed.ann)


def test_8_4_8b_a_user_changes_the_requirements_of_their_queued_job(bed):
    check_changes_requirements(bed.ann, bed.ann)


# What a user cannot do.


def test_8_3_14a_a_user_cannot_hold_or_release_anothers_job(bed):
    job = queued(bed.ann)
    check_untouched(bed.ann, job, lambda: bed.bob.refused("hold", job))
    bed.ann.rota("hold", job)
    check_untouched(bed.ann, job, lambda: bed.bob.refused("release", job))


def test_8_3_14b_a_user_cannot_delete_anothers_queued_job(bed):
    job, array = queued(bed.ann), queued(bed.ann, "-a", "1-3")
    check_untouched(bed.ann, job, lambda: bed.bob.refused("cancel", job))
    check_untouched(bed.ann, array, lambda: bed.bob.refused("cancel", f"{array}_2"))
    for sweep in (["--all"], ["--user", "ann"]):
        bed.bob.rota("cancel", *sweep, check=False)
    assert bed.ann.show(job)["state"] == "pending"
    assert bed.ann.show(array)["array"]["waiting"] == 3


def test_8_3_14c_a_user_cannot_terminate_anothers_running_job(bed):
    job = running(bed.ann)
    check_untouched(bed.ann, job, lambda: bed.bob.refused("cancel", job))
    check_untouched(bed.ann, job, lambda: bed.bob.refused("signal", job, "KILL"))


def test_8_3_14d_a_user_cannot_restart_anothers_running_job(bed):
    job = running(bed.ann)
    check_untouched(bed.ann, job, lambda: bed.bob.refused("requeue", job))


def test_8_3_14e_an_owner_cannot_release_an_admins_hold(bed):
    job = queued(bed.ann)
    bed.ada.rota("hold", job)
    bed.ann.rota("hold", job)  # This does not make the hold the owner's.
    assert "held by an admin" in bed.ann.refused("release", job)
    bed.ann.rota("update", job, "--begin", "now", check=False)
    completed(bed.ann)
    assert bed.ann.show(job)["state"] == "pending"


def test_8_3_14e_an_admins_hold_outlasts_cancel_and_requeue(bed):
    job = bed.ann.submit("--hold", script="true")
    bed.ada.rota("hold", job)
    bed.ann.rota("cancel", job)
    bed.ann.rota("requeue", job, check=False)
    completed(bed.ann)
    assert bed.ann.show(job)["start"] is None


def test_8_4_9a_a_user_cannot_see_the_requirements_of_anothers_queued_job(bed):
    job = queued(bed.ann, *SECRETS)
    record = bed.bob.show(job)
    assert (record["state"], record["user"], record["redacted"]) == ("pending", "ann", True)
    for field in ("request", "limit_seconds", "node_count", "cpu_count", "begin", "command"):
        assert record[field] is None, field
    views = [["show", job], ["why", job], ["queue", "--user", "ann"], ["logs", job]]
    for words in [*views, *([*view, "--json"] for view in views)]:
        result = bed.bob.rota(*words, check=False)
        assert "secret" not in result.stdout + result.stderr and "77M" not in result.stdout


def test_8_4_9b_a_user_cannot_change_the_requirements_of_anothers_queued_job(bed):
    job = queued(bed.ann)
    for config in ("", "[access]\npublic_jobs = true"):
        bed.configure(config)
        check_untouched(bed.ann, job, lambda: bed.bob.refused("update", job, "-t", "1m"))


# Who is who.


def test_a_site_can_make_requirements_public(bed):
    bed.configure("[access]\npublic_jobs = true")
    assert bed.bob.show(queued(bed.ann, *SECRETS))["request"]["memory_per_node_mib"] == 77


def test_a_user_cannot_do_an_admins_work_even_on_the_head(bed):
    for words in ("node add n3", "node remove n1", "node drain n1 --reason x", "node resume n1",
                  "node list", "node set n1 --class x", "node arm n1", "config reload",
                  "history --admin"):
        assert "only an admin" in bed.ann.on("head").refused(*words.split())


def test_admins_are_named_or_in_a_named_group(bed):
    def is_admin(name):
        return bed.head.user(name).rota("history", "--admin", check=False).returncode == 0

    def admins():
        return [name for name in ("root", "ann", "bob", "cyd", "ada") if is_admin(name)]

    assert admins() == ["root", "ada"]
    bed.configure('[access]\nadmins = ["cyd"]')
    assert admins() == ["root", "cyd"]
    bed.configure('[access]\nadmins = ["@physics", "operators"]')
    assert admins() == ["root", "ann", "bob"]


def test_an_admin_is_one_only_on_a_host_with_that_role(bed):
    job = queued(bed.ann)
    check_untouched(bed.ann, job, lambda: bed.ada.on("login").refused("cancel", job))
    for host in (bed.login, bed["n1"]):
        assert "may not speak for root" in host.root.refused("cancel", job)
        assert host.root.refused("submit", "--wrap", "true")
    bed.add("n3", "--admin")
    bed.ada.on("n3").rota("cancel", job)
    bed.ada.rota("node", "remove", "n3", "--yes")


def test_a_compute_node_speaks_only_for_the_owners_of_its_jobs(bed):
    anns, bobs = queued(bed.ann, *SECRETS), queued(bed.bob)
    job = running(bed.ann, "-w", "n1")
    bed.ann.on("n1").rota("hold", anns)
    assert "may not speak for bob" in bed.bob.on("n1").refused("cancel", bobs)
    assert "may not speak for ann" in bed.ann.on("n2").refused("submit", "--wrap", "true")
    assert "secret" not in json.dumps(bed.ann.on("n2").show(anns))
    bed.ann.rota("cancel", job)
    bed.ann.wait(job)
    assert "may not speak for ann" in bed.ann.on("n1").refused("release", anns)


def test_a_job_runs_as_its_owner_with_the_owners_groups(bed):
    for user in (bed.ann, bed.cyd):
        job = user.submit("-N", 2, "-o", "ids", script="id; srun id")
        user.wait_for_state(job, "completed")
        assert user.read("ids") == user.sh("id") * 3
        assert (user.work / "ids").stat().st_uid == user.uid


def test_the_audit_log_says_who_did_what_and_when(bed):
    job = queued(bed.ann)
    began = time.time()
    bed.ada.rota("hold", job)
    bed.ada.rota("update", job, "--priority", 5)
    bed.ada.rota("node", "drain", "n2", "--reason", "dust")
    bed.ann.rota("cancel", job)  # An owner's own doings are not in it.
    bed.head.rota("config", "reload")
    ended = time.time()
    bed.head.restart("controller")
    entries = bed.ada.json("history", "--admin")[-4:]
    assert [(entry["user"], entry["action"].split()[0]) for entry in entries] == [
        ("ada", "hold"), ("ada", "update"), ("ada", "drain"), ("root", "reload"),
    ]
    assert f"job {job} of ann" in entries[0]["action"] and "dust" in entries[2]["action"]
    assert {entry["host"] for entry in entries} == {"head"}
    assert all(began - 1 <= seconds(entry["at"]) <= ended + 1 for entry in entries)
