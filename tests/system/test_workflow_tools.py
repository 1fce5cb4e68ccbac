"""Real tools for Slurm and PBS, as they are, run the workflows in tests/system/workflows."""

import getpass
import json
import re
import signal

import pytest
from clusters import ENDED, PROJECT
from mpis import conda_folder, needed
from noon import zone_at_noon

WORKFLOWS = PROJECT / "tests" / "system" / "workflows"
PATIENCE = 180  # Seconds. These tools are slow to start on a busy machine.
SITE = f"""
[[nodes]]
names = "n2"
features = "ssd"
[queues.short]
max_time = "30m"
[projects.lab]
members = "{getpass.getuser()}"
"""


def run_workflow(rota, name, *arguments):
    """What the workflow saw."""
    programs = conda_folder("workflows") / "bin"
    path = {"PATH": f"{rota.env['PATH']}:{programs}"}
    done = rota.run(programs / "python", WORKFLOWS / name, *arguments, env=path, timeout=PATIENCE)
    return json.loads(done.stdout.splitlines()[-1])


def final_states(rota, jobs):
    return [rota.wait_for_state(job, *ENDED)["state"] for job in jobs]


def snakemake(checks_per_second):
    # Whoever started the tests may have left Ctrl-C ignored. Snakemake guesses an account from the
    # jobs that have run since midnight.
    program = ["env", "--default-signal=INT", f"TZ={zone_at_noon()}", needed("snakemake")]
    program += ["-s", WORKFLOWS / "Snakefile"]
    return [*program, "--slurm", "--jobs=4", "--max-status-checks-per-second", checks_per_second]


def test_snakemake_goes_on_past_a_failing_rule(cluster):
    command = snakemake(1)
    rota = cluster(nodes=2, cpus=2, memory="4G", config=SITE)
    done = rota.run(*command, "--keep-going", check=False, timeout=PATIENCE)
    assert done.returncode == 1, done.stderr
    assert rota.read("total.txt") == "14 n2\n", done.stderr
    failed = re.search(r"SLURM-job '(\d+)' failed, SLURM status is: 'FAILED'", done.stderr)[1]
    assert "no such sample" in rota.read(f".snakemake/slurm_logs/rule_broken/{failed}.log")
    assert sorted(final_states(rota, [1, 2, 3])) == ["completed", "completed", "failed"]
    assert rota.show(3)["queue"] == "short"


def test_snakemake_cancels_its_job_on_ctrl_c(cluster):
    # It forgets a job for as long as it asks about it, so let it ask only at its start.
    command = snakemake(0.001)
    rota = cluster(config=SITE)
    rota.wait(rota.submit("-A", "lab", "--", "true"))  # Snakemake guesses its account from this.
    with rota.start(*command, "endless", stdout=None, stderr=None) as run:
        try:
            rota.wait_until(
                lambda: rota.read("started.txt") or run.poll() is not None, "the rule", PATIENCE
            )
            run.send_signal(signal.SIGINT)
            job = rota.wait(2)
        finally:
            run.kill()  # It would leave when its next question is due.
    assert (job["state"], job["project"]) == ("cancelled", "lab")


@pytest.mark.parametrize("kind", ["SLURMCluster", "PBSCluster"])
def test_dask_outlives_a_failing_task_and_a_cancelled_worker(cluster, kind):
    rota = cluster(nodes=1, cpus=2, memory="4G", config=SITE)
    seen = run_workflow(rota, "dask_workflow.py", kind)
    assert (seen["sum"], seen["failure"], seen["largest"]) == (285, "ZeroDivisionError", 81)
    first, second = (int(job.split(".")[0]) for job in seen["jobs"])
    (spare,) = {1, 2, 3} - {first, second}
    assert final_states(rota, [first, spare]) == ["cancelled", "cancelled"]
    assert rota.wait(second)["state"] in ("completed", "cancelled")  # It is also asked to leave.
    logs = [log.read_text() for log in (rota.work / "logs").iterdir()]
    assert sum("Registered to" in log for log in logs) >= 2


def test_submitit_runs_an_array_and_requeues_a_job_at_its_time_limit(cluster):
    rota = cluster(nodes=2, cpus=3, memory="4G")
    seen = run_workflow(rota, "submitit_workflow.py")
    assert seen["last_task_at_first"] == "PENDING"
    assert seen["array"][::2] == ["0.25", "0.5"] and "ZeroDivisionError" in seen["array"][1]
    assert seen["ranks"] == [[0, 2, "n1"], [1, 2, "n2"]]
    training = seen["training"]
    assert training["runs"] == [training["id"]] * 2
    assert "this job is timed-out" in training["log"] + rota.read("logs/1/1_0_log.err")
    assert "Job completed successfully" in training["log"]
    assert "triggered an exception" not in training["log"]
    states = [state.split()[0] for state in seen["states"]]
    assert states == ["COMPLETED", "FAILED", "COMPLETED", "COMPLETED", "COMPLETED", "CANCELLED"]
    assert final_states(rota, [1, 2]) == ["completed", "cancelled"]
    assert rota.show(1)["requeues"] == 1


@pytest.mark.parametrize("kind, nodes", [("SlurmProvider", 2), ("TorqueProvider", 1)])
def test_parsl_runs_its_apps_in_a_block_and_cancels_its_blocks(cluster, kind, nodes):
    rota = cluster(nodes=nodes, cpus=1, memory="4G", config=SITE)
    seen = run_workflow(rota, "parsl_workflow.py", kind)
    assert seen["nodes"] == ["n1", "n2"][:nodes]
    assert (seen["sum"], seen["exit_code"], seen["blocks"]) == (285, 3, ["RUNNING", "PENDING"])
    assert final_states(rota, [1, 2]) == ["cancelled", "cancelled"]
