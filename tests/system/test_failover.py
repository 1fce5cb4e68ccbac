"""Two heads on a real etcd. The tests share one cluster, and all but the last leave it so."""

import base64
import hashlib
import json
import os
import shlex
import shutil
import signal
import time
from collections import Counter
from contextlib import contextmanager

import pytest

import etcd
from clusters import wait_until
from testbed import CONFIG_FILE, Testbed, with_defaults

pytestmark = [
    pytest.mark.xdist_group("failover"),
    pytest.mark.skipif(not shutil.which("etcd"), reason="needs etcd; run scripts/test as root"),
]

STATE = "/var/lib/rota/controller"
MIB = 2**20
QUOTA = 24 * MIB

# Prints a number and the id for each job that is acknowledged. A job notes that it ran.
LOAD = """
n=0
until [ -e enough ]; do
    n=$((n + 1))
    id=$(sbatch --parsable -o /dev/null -J $USER$n --wrap "echo $n >> ran") || exit
    echo $n $id
    sleep .02
done > acknowledged
"""


class Heads:
    """A running cluster that has been moved to etcd, and has been given the standby head2."""

    def __init__(self, bed: Testbed):
        self.bed = bed
        bed.install(nodes=["n1", "n2"])
        self.etcd = etcd.Etcd(bed, QUOTA)
        self.ended_before = bed.ann.submit(script="true")
        self.running_before = bed.ann.submit(script="until [ -e go ]; do sleep .05; done")
        bed.ann.wait_for_state(self.ended_before, "completed")
        bed.ann.wait_for_state(self.running_before, "running")
        self.status_before = bed.ada.json("failover")
        bed.head.rota("failover", "enable", *etcd.access())
        bed.add("head2", "--admin")
        bed["head2"].rota("failover", "join", *etcd.access())
        bed.ann.write("go", "")
        bed.ann.wait_for_state(self.running_before, "completed")

    def states(self):
        heads = self.bed.head.json("failover")["heads"]
        return {head["name"]: head["state"] if head["caught_up"] else None for head in heads}

    def settled(self):
        """The active host and the standby, once that has caught up."""

        def roles():
            hosts = {state: self.bed[name] for name, state in self.states().items()}
            return {"active", "standby"} <= set(hosts) and (hosts["active"], hosts["standby"])

        return wait_until(roles, "an active head and a standby")

    def stop(self, host):
        pid = host.pid("controller")
        host.sh(f"kill {pid}")
        wait_until(lambda: not host.is_alive(pid), "the controller to stop")

    def empty(self, host):
        host.kill("controller")
        host.sh(f"rm -r {STATE} /etc/rota")


@pytest.fixture(scope="module")
def heads(module_testbed):
    return Heads(module_testbed(nodes=3, install=False, spare=["head2", *etcd.MEMBERS]))


@pytest.fixture
def bed(heads):
    return heads.bed


def bulky_script(size, last_line="true"):
    """One that compresses no smaller than three quarters of `size`."""
    noise = base64.encodebytes(os.urandom(size * 3 // 4)).decode()
    return f"#!/bin/sh\n{last_line}\nexit\n{noise}"


def test_a_running_cluster_moves_to_etcd_and_admins_see_its_heads(heads, bed):
    assert heads.status_before["store"] == "sqlite"
    assert bed.ann.show(heads.ended_before)["state"] == "completed"
    assert bed.ann.show(heads.running_before)["requeues"] == 0
    for admin in (bed.ada, bed["head2"].root):  # One asks the controller, and the other etcd.
        status = wait_until(lambda: (now := admin.json("failover"))["etcd"] and now)
        assert (status["store"], status["active"]) == ("etcd", "head")
        assert [(h["address"], h["state"], h["caught_up"]) for h in status["heads"]] == [
            ("head:7620", "active", True),
            ("head2:7620", "standby", True),
        ]
        assert [(m["quota"], m["problem"]) for m in status["etcd"]] == [(QUOTA, None)] * 3
    assert "caught up" in bed.ada.rota("failover").stdout
    assert "admin" in bed.ann.refused("failover")
    assert bed["n1"].read("/var/lib/rota/agent/controller") == "head:7620\nhead2:7620\n"


def test_mistakes_are_refused_and_disturb_nothing(heads, bed):
    active, standby = heads.settled()
    pid = active.pid("controller")
    root = active.root
    for options, words in [
        (etcd.access(client="stranger"), "bad certificate"),
        (etcd.access(authority="stranger"), "certificate of etcd"),
        (etcd.access(endpoints=f"{bed['e1'].address()}:2379"), "mismatch"),
        (etcd.access(client="none"), "none.pem"),
        (etcd.access(endpoints="http://e1:2379"), "use https://"),
        (etcd.access(endpoints="e1:1"), "Connection refused"),
        ([], "already holds this cluster"),
        (["--force"], "takes no --force"),
    ]:
        assert words in root.refused("failover", "enable", *options)
    assert "needs root" in bed.ada.refused("failover", "enable")
    assert "--admin" in bed["n1"].root.refused("failover", "join", *etcd.access())
    assert "stop the controller" in standby.root.refused("failover", "remove", active.name)
    assert "not a head" in root.refused("failover", "remove", "n1")
    assert f"on {active.name} and reload there" in standby.root.refused("config", "reload")
    assert active.pid("controller") == pid and heads.settled() == (active, standby)


@contextmanager
def load(users):
    """Submits jobs meanwhile. Each one that was acknowledged must run once, and no other."""
    submitters = [user.start("sh", "-c", f"rm -f enough ran; {LOAD}") for user in users]
    try:
        yield
    finally:
        for user in users:
            user.write("enough", "")
    for user, submitter in zip(users, submitters):
        assert (submitter.communicate()[1], submitter.returncode) == ("", 0)
        jobs = dict(line.split() for line in user.read("acknowledged").splitlines())
        user.rota("wait", *jobs.values())
        assert Counter(user.read("ran").split()) == Counter(jobs.keys())
        records = user.json("show", *jobs.values())
        assert {job["name"] for job in records} == {f"{user.name}{n}" for n in jobs}
        print(f"{user.name}: {len(jobs)} jobs, each run once")


def measure(bed, what, fault):
    """Prints how long after `fault` a new job has been accepted and has run."""
    ran = bed.ann.read("ran").count("\n")
    wait_until(lambda: bed.ann.read("ran").count("\n") > ran + 10, "the load to flow")
    began = time.monotonic()
    fault()
    job = bed.cyd.submit("--", "true")
    served = time.monotonic() - began
    bed.cyd.rota("wait", job)
    print(f"{what}: served after {served:.1f} s, ran after {time.monotonic() - began:.1f} s")


def test_no_job_is_lost_or_run_twice_through_a_kill_a_pause_and_a_lost_member(heads, bed):
    first, second = heads.settled()
    with load([bed.ann, bed.bob]):
        measure(bed, "kill -9 of the active controller", lambda: first.kill("controller"))
        first.start_daemon("controller")
        assert heads.settled() == (second, first)

        paused = second.pid("controller")
        measure(bed, "SIGSTOP of the active controller", lambda: second.sh(f"kill -STOP {paused}"))
        second.sh(f"kill -CONT {paused}")
        assert heads.settled() == (first, second)
        assert second.pid("controller") == paused
        assert "no longer active" in second.log("controller")

        leader = wait_until(heads.etcd.leader)
        measure(bed, "kill -9 of etcd's leader", lambda: heads.etcd.kill(leader))
    members = bed.head.json("failover")["etcd"]
    assert [member["endpoint"] for member in members if member["problem"]] == [f"{leader}:2379"]
    heads.etcd.start(leader)


def test_a_submission_whose_commit_got_no_answer_makes_one_job(heads, bed):
    active, _ = heads.settled()
    terms = active.log("controller").count("no longer active")
    heads.etcd.signal(signal.SIGSTOP)
    try:
        submitter = bed.cyd.start("rota", "submit", "--json", "--", "sh", "-c", "echo >> once")
        wait_until(lambda: active.log("controller").count("no longer active") > terms, "its lease")
        assert submitter.poll() is None and bed.cyd.read("once") == ""
    finally:
        heads.etcd.signal(signal.SIGCONT)
    bed.cyd.rota("wait", json.loads(submitter.communicate()[0])["id"])
    assert bed.cyd.json("queue") == [] and bed.cyd.read("once") == "\n"


def test_a_standby_from_an_empty_disk_has_everything(heads, bed):
    active, standby = heads.settled()
    ann = bed.ann
    heads.empty(standby)
    script = bulky_script(5 * MIB // 2, 'sha256sum < "$0" > sums; cat input >> sums')
    ann.write("input", "staged\n")
    large = ann.submit("--hold", "--stage-in", "input", "--stage-out", "sums", script=script)
    planned = ann.submit("--begin", "now+1h", script="true")
    config = with_defaults('[cluster]\nname = "amazonia"')
    active.write(CONFIG_FILE, config, 0o644)
    active.rota("config", "reload")
    invitation = active.json("node", "add", "n3")[0]["join"]
    active.rota("node", "remove", "n2", "--yes")
    active.rota("node", "add", "m1", "--mac", "52:54:00:00:00:01", "--ip", "10.1.0.1")
    machines = active.json("node", "list")["machines"]
    before = [ann.show(planned), ann.json("history"), active.json("history", "--admin")]
    runs = [line for line in ann.rota("history", "--swf").stdout.splitlines() if line[0] != ";"]

    standby.rota("failover", "join", *etcd.access())
    heads.stop(active)
    after = [ann.show(planned), ann.json("history"), standby.json("history", "--admin")[:-1]]
    assert after == before and before[0]["promised"]
    assert runs and ann.rota("history", "--swf").stdout.splitlines()[-len(runs):] == runs
    assert standby.read(CONFIG_FILE) == config
    assert machines and standby.json("node", "list")["machines"] == machines
    bed["n3"].run(*shlex.split(invitation))
    refusals = bed["n2"].log().count("revoked")
    bed["n2"].restart()
    wait_until(lambda: bed["n2"].log().count("revoked") > refusals, "n2 to be turned away")
    ann.rota("release", large)
    ann.wait_for_state(large, "completed")
    assert ann.read("sums") == f"{hashlib.sha256(script.encode()).hexdigest()}  -\nstaged\n"
    ann.rota("cancel", planned)
    active.start_daemon("controller")


def fill_a_page_of_history(user):
    """Takes 512 ids and two megabytes. Gives the first id."""
    jobs = [user.submit("--hold", script=bulky_script(MIB * 5 // 8)) for _ in range(4)]
    jobs += [user.submit("-a", "1-255", "--begin", "now+1h", "--", "true") for _ in range(2)]
    user.rota("cancel", *jobs)
    return jobs[0]


def test_history_outgrows_etcd_and_stays_on_the_heads(heads, bed):
    active, standby = heads.settled()
    job = bed.bob.submit("--hold", "--", "true")
    active.rota("backup", "/home/early.backup")
    heads.empty(standby)
    bed.bob.rota("cancel", job)  # The backup has it waiting, and etcd will not have it at all.
    jobs = [fill_a_page_of_history(bed.bob) for _ in range(8)]
    assert int(job) < wait_until(lambda: active.json("failover")["history_from"]) < int(jobs[-1])
    assert bed.bob.show(jobs[0])["state"] == "cancelled"

    standby.rota("failover", "join", *etcd.access(), "--backup", "/home/early.backup")
    heads.stop(active)
    assert bed.bob.json("queue") == []
    assert bed.ann.show(heads.ended_before)["state"] == "completed"
    assert bed.bob.show(jobs[-1])["state"] == "cancelled"
    assert int(bed.bob.submit("--", "true")) > int(jobs[-1]) + 511
    active.start_daemon("controller")


def test_an_etcd_that_is_full_of_old_revisions_is_mended_unasked(heads, bed):
    heads.settled()
    put = shlex.join(["etcdctl", *etcd.access(), "put", "ballast"])
    flood = f"while head -c {MIB} /dev/urandom | {put}; do :; done 2>&1"
    assert "space exceeded" in bed.login.sh(flood)
    wait_until(lambda: heads.etcd.control("alarm", "list").stdout == "", "the alarm to be lifted")
    assert all(member["bytes"] < QUOTA * 0.9 for member in bed.head.json("failover")["etcd"])
    wait_until(lambda: bed.cyd.rota("run", "true", check=False).returncode == 0, "work to resume")


def test_a_full_etcd_refuses_work_loses_none_and_resumes(heads, bed):
    heads.settled()
    cyd = bed.cyd
    running = cyd.submit(script="until [ -e done ]; do sleep .05; done")
    cyd.wait_for_state(running, "running")
    accepted, refusals = set(), []
    while len(refusals) < 3:
        cyd.write("bulk", bulky_script(2 * MIB))
        result = cyd.rota("submit", "--json", "--hold", "bulk", check=False)
        if result.returncode == 0:
            accepted.add(json.loads(result.stdout)["id"])
        else:
            refusals.append(result.stderr)
        assert len(accepted) < 2 * QUOTA // MIB
    assert accepted and all("etcd is full" in text for text in refusals)
    cyd.write("done", "")

    heads.etcd.restart(quota=4 * QUOTA)
    wait_until(lambda: cyd.rota("wait", running, check=False).returncode == 0, "work to resume")
    assert {job["id"] for job in cyd.json("queue")} == accepted
    assert heads.etcd.control("alarm", "list").stdout == ""
    cyd.rota("cancel", *accepted)


def test_a_backup_is_restored_into_etcd_and_the_cluster_moves_back_with_or_without_it(heads, bed):
    active, standby = heads.settled()
    ann = bed.ann
    standby.rota("backup", "/home/rota.backup")
    forgotten = ann.submit("--hold", "--", "true")
    heads.stop(active)
    wait_until(lambda: heads.states()[standby.name] == "active", "the standby to take over")
    heads.stop(standby)
    standby.rota("backup", "--restore", "/home/rota.backup")
    active.start_daemon("controller")
    assert heads.settled() == (standby, active)
    heads.stop(standby)
    assert "no job" in ann.refused("show", forgotten)
    assert int(ann.submit("--", "true")) > int(forgotten) + 1000

    active.rota("failover", "remove", standby.name)
    active.rota("failover", "disable")
    assert heads.etcd.control("get", "--prefix", "--keys-only", "/rota/").stdout == ""
    assert active.json("failover")["store"] == "sqlite"
    assert ann.rota("run", "-w", "n1", "hostname").stdout == "n1\n"
    assert bed["n1"].read("/var/lib/rota/agent/controller") == f"{active.name}:7620\n"
    assert active.json("node", "add", "n2")[0]["join"].startswith(f"rota join {active.name} ")

    active.rota("failover", "enable", *etcd.access())
    job = ann.submit("--begin", "now+1h", "--", "true")
    heads.etcd.kill(*etcd.MEMBERS)
    assert "add --force" in active.root.refused("failover", "disable")
    active.rota("failover", "disable", "--force")
    assert "admin" in ann.rota("why", job).stdout
    assert int(ann.submit("--", "true")) > int(job) + 1000
