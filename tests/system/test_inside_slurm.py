"""`rota up` inside a real Slurm, which the module starts. Its nodes share this host."""

import json
import os
import pwd
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from clusters import PROJECT, Cluster, processes_under, seconds, wait_until

sys.path.insert(0, str(PROJECT / "scripts"))
from benchmarking.slurm import slurm_cluster, why_no_slurm  # noqa: E402

pytestmark = [pytest.mark.root, pytest.mark.xdist_group("slurm")]

NODES = ["CPUs=2 RealMemory=2000", "CPUs=4 RealMemory=4000 Gres=gpu:3"]
SETTINGS = {
    "SelectTypeParameters": "CR_CPU_Memory",
    "DefMemPerCPU": "100",
    "GresTypes": "gpu",
    "EnforcePartLimits": "ALL",
    "PartitionName": "all Nodes=ALL Default=YES MaxTime=60 DefaultTime=20",
}
GPUS = "".join(f"NodeName=n2 Name=gpu File=/dev/{name}\n" for name in ("null", "zero", "full"))
QUICK = '[jobs]\nkill_grace = "1s"\n[cluster]\nnode_timeout = "{}"\n'


def open_folder():
    """Unlike pytest's, one that Slurm's user may enter."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    return folder


class SlurmUser(Cluster):
    """An ordinary user of the Slurm, with Rota's sbatch and srun before Slurm's on PATH."""

    def __init__(self, configuration):
        super().__init__(open_folder())
        self.account = pwd.getpwnam("nobody")
        for folder in (self.root, self.home, self.work, self.temporary):
            os.chown(folder, self.account.pw_uid, self.account.pw_gid)
        self.env["SLURM_CONF"] = configuration

    def _options(self, env, options):
        ids = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        return super()._options(env, options) | ids

    def slurm(self, command, *arguments, **options):
        return self.run(shutil.which(command), *arguments, **options).stdout

    def slurm_jobs(self):
        """{id: state} of those that have not ended."""
        return dict(map(str.split, self.slurm("squeue", "-h", "-o", "%i %T").splitlines()))

    def occupy(self, *options):
        return self.slurm("sbatch", "--parsable", "-o", "/dev/null", *options,
                          "--wrap", "sleep 100").strip()

    def up_on_slurm(self, options, *more, node_timeout="30s"):
        config = self.write("rota.toml", QUICK.format(node_timeout))
        return self.rota("up", "--slurm", options, "--config", config, *more).stdout

    def assert_nothing_is_left(self):
        wait_until(lambda: not self.slurm_jobs(), "Slurm's queue to empty")
        wait_until(lambda: not processes_under(self.root), "every process to end")
        assert not list(self.temporary.iterdir())


@pytest.fixture(scope="module")
def slurm_configuration():
    if reason := why_no_slurm():
        pytest.skip(f"needs Slurm, but {reason}")
    folder = open_folder()
    (folder / "gres.conf").write_text(GPUS)
    with slurm_cluster(folder, NODES, SETTINGS) as shell:
        yield shell.environment["SLURM_CONF"]


@pytest.fixture
def user(slurm_configuration):
    person = SlurmUser(slurm_configuration)
    yield person
    for log in sorted(person.root.rglob("log/*.log")):
        print(f"--- {log}\n{log.read_text(errors='replace')[-2000:]}")
    person.rota("down", check=False)
    person.slurm("scancel", "--user=nobody")
    person.assert_nothing_is_left()


def test_the_nodes_of_a_batch_job_become_the_cluster(user):
    del user.env["ROTA_DIR"]
    user.write("inside", """#!/bin/sh -ex
        rota nodes --json >nodes.json
        rota nodes >nodes.txt
        env >command.env
        rota submit -a 1-60 -o /dev/null -- sh -c 'echo $SLURM_ARRAY_TASK_ID $ROTA_NODE >>tasks' \\
            2>default.txt
        rota wait 1
        rota run -N 2 -n 6 sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME' >ranks
        rota run rota up -- rota nodes --json >nested.json
        ! rota submit -t 10m -- true 2>refusal""")
    job = user.slurm("sbatch", "--parsable", "--wait", "-N", 2, "--exclusive", "--mem-per-cpu=300",
                     "-t", 10, "-o", "out", "--wrap", "rota up -- ./inside", check=False).strip()
    assert "would outlast the Slurm allocation" in user.read("refusal"), user.read("out")

    nodes = json.loads(user.read("nodes.json"))
    assert [(node["name"], node["cpus"], node["memory_mib"]) for node in nodes] == [
        ("n1", 2, 600), ("n2", 4, 1200)]
    assert {node["allocation"] for node in nodes} == {job}
    assert 500 < seconds(nodes[0]["until"]) - time.time() <= 600
    assert f"in Slurm job {job} until " in user.read("nodes.txt")
    assert "no time limit was given, so it is 4m" in user.read("default.txt")
    tasks = [line.split() for line in user.read("tasks").splitlines()]
    assert sorted(int(index) for index, _ in tasks) == list(range(1, 61))
    assert {node for _, node in tasks} == {"n1", "n2"}
    assert sorted(user.read("ranks").split("\n")) == [
        "", "0 n1", "1 n1", "2 n2", "3 n2", "4 n2", "5 n2"]
    outer = [line for line in user.read("command.env").splitlines() if line.startswith("SLURM")]
    assert outer == [f"SLURM_CONF={user.env['SLURM_CONF']}"]
    assert [node["allocation"] for node in json.loads(user.read("nested.json"))] == [None]


def test_a_cluster_in_salloc_has_the_granted_gpus_and_ends_with_it(user):
    del user.env["ROTA_DIR"]
    other = user.occupy("--gres=gpu:1")
    wait_until(lambda: user.slurm_jobs()[other] == "RUNNING", "the first GPU to be taken")
    user.write("inside", """#!/bin/sh -ex
        rota up --nodes 3 -- rota nodes --json >explicit.json
        rota up
        rota nodes --json >nodes.json
        rota run --gpus 2 printenv CUDA_VISIBLE_DEVICES >gpus
        rota run env >job.env
        rota submit -- sh -c 'echo >started; exec sleep 100'
        until [ -e started ]; do sleep 0.05; done""")
    user.slurm("salloc", "-n", 2, "--gres=gpu:2", "--threads-per-core=1", "./inside")
    assert [node["allocation"] for node in json.loads(user.read("explicit.json"))] == [None] * 3
    (node,) = json.loads(user.read("nodes.json"))
    assert (node["name"], node["cpus"], node["gpus"]) == ("n2", 2, 2)
    assert user.read("gpus") == "1,2\n"
    assert "SLURM_THREADS_PER_CORE" not in user.read("job.env")
    assert "CUDA_VISIBLE_DEVICES" not in user.read("job.env")
    wait_until(lambda: not list(user.home.glob(".local/state/rota/slurm-*")), "the cluster to end")


def test_a_run_outlives_its_allocation_and_finishes_in_the_next(user):
    assert "2 nodes and 20m" in user.up_on_slurm("-N 2 -c 2", "--allocations", 1, "--idle", "1s")
    assert not user.slurm_jobs()
    assert "an allocation lasts 20m" in user.refused("submit", "-t", "20m", "--", "true")
    assert "that can is -N 2" in user.refused("submit", "-N", 3, "--", "true")
    assert "0 GPUs" in user.refused("submit", "--gpus", 1, "--", "true")

    long = user.submit("-N", 2, script="""echo $ROTA_RESTART_COUNT >>attempts
        [ $ROTA_RESTART_COUNT = 1 ] || exec sleep 100
        srun printenv SLURMD_NODENAME >wide""")
    tasks = user.submit("-a", "1-20", "-d", f"afterok:{long}", "-o", "/dev/null",
                        script="echo $SLURM_ARRAY_TASK_ID >>tasks")
    user.wait_for_file("attempts")
    (first,) = user.slurm_jobs()
    for daemon in ("controller", "slurm"):
        user.restart(daemon)
    wait_until(lambda: [node["state"] for node in user.json("nodes")] == ["mixed"] * 2)
    assert list(user.slurm_jobs()) == [first]

    user.slurm("scancel", first)
    assert user.wait(tasks)["state"] == "completed"
    assert user.read("attempts") == "0\n1\n"
    assert sorted(user.read("wide").split()) == ["n1", "n2"]
    assert sorted(map(int, user.read("tasks").split())) == list(range(1, 21))
    wait_until(lambda: not user.slurm_jobs(), "the idle allocation to go")
    wait_until(lambda: user.json("nodes") == [], "its nodes to go")


def test_requests_follow_the_queue_and_rota_down_leaves_none(user):
    user.up_on_slurm("-w n1 -c 1", "--allocations", 3, "--idle", "1s")
    jobs = [user.submit("-t", "15m", script="exec sleep 100") for _ in range(4)]
    wait_until(lambda: sorted(user.slurm_jobs().values()) == ["PENDING", "RUNNING", "RUNNING"])
    user.wait_for_state(jobs[1], "running")
    _, second, third = sorted(user.slurm_jobs(), key=int)
    assert [node["name"] for node in user.json("nodes")] == ["n1", f"n1-{second}"]
    wait_until(lambda: f"Slurm job {third} is pending" in user.rota("why", jobs[3]).stdout)

    user.rota("cancel", *jobs[2:])
    wait_until(lambda: third not in user.slurm_jobs(), "the request to be withdrawn")
    user.down()
    assert not user.slurm_jobs()
    user.assert_nothing_is_left()
    user.rota("up", "--nodes", 1)
    assert [user.show(job)["state"] for job in jobs] == ["cancelled"] * 4


def test_agents_give_their_allocation_back_when_the_controller_stays_away(user):
    user.up_on_slurm("-N 2", node_timeout="1s")
    user.wait_for_state(user.submit(script="exec sleep 100"), "running")
    for daemon in ("keeper", "slurm", "controller", "gateway"):
        os.kill(user.pid(daemon), signal.SIGKILL)
    user.assert_nothing_is_left()


def test_an_allocation_that_cannot_start_says_why_and_is_not_asked_for_again_at_once(user):
    user.up_on_slurm("--export=ALL,PATH=/nowhere")
    job = user.submit("--", "true")
    wait_until(lambda: "scontrol is not on PATH" in user.rota("why", job).stdout, "the cause")
    wait_until(lambda: "apart" in user.log("slurm"), "the failure to be logged")
    before, _, after = user.log("slurm").partition("requests are now ")
    assert before.count("is requested") == 1 and after.startswith("10s apart")


@pytest.mark.parametrize("options, words", [
    ("-p nowhere", "Invalid partition name specified"),
    ("-t 61", "Requested time limit is invalid"),
    ("-N 3", "Node count specification invalid"),
    ("-t 5; touch made", "Invalid --time"),
    ("-t 5 $(touch made)", "Unable to open file $(touch"),
    ("-t 5 /usr/bin/zcat", "for a script"),
    ("-t 5 --wrap=true", "leave '--wrap=true' out"),
    ("--comment 'open", "not closed"),
])
def test_options_that_slurm_would_refuse_are_refused_at_once(user, options, words):
    assert words in user.refused("up", "--slurm", options)
    assert not user.slurm_jobs() and not (user.work / "made").exists()


def test_options_that_do_not_go_together_are_refused(user):
    assert "Slurm that sizes the nodes" in user.refused("up", "--slurm", "-N 1", "--nodes", 2)
    assert "go with --slurm" in user.refused("up", "--idle", "1m")
    only_rota = ":".join(user.env["PATH"].split(":")[:2])
    assert "sbatch is not on PATH" in user.refused("up", "--slurm", "", env={"PATH": only_rota})
    stale = user.refused("up", env={"SLURM_JOB_ID": "99999"})
    assert "Invalid job id" in stale and "--nodes 1" in stale
