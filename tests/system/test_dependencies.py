"""The six kinds of dependency, and begin times."""

from datetime import datetime

import pytest

GATED = "until [ -e gate ]; do sleep 0.02; done"


def instant(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


@pytest.mark.parametrize(
    "status, run", [(0, {"afterok", "afterany"}), (1, {"afternotok", "afterany"})]
)
def test_how_a_job_ends_decides_which_dependents_run(cluster, status, run):
    rota = cluster(cpus=4)
    first = rota.submit(script=f"{GATED}; exit {status}")
    kinds = ("afterok", "afternotok", "afterany")
    jobs = {kind: rota.submit("-d", f"{kind}:{first}", "--", "touch", kind) for kind in kinds}
    for job in jobs.values():
        assert (rota.show(job)["reason"], rota.show(job)["promised"]) == ("dependency", None)
        assert f"job {first}" in rota.rota("why", job).stdout
    rota.write("gate", "")
    for kind, job in jobs.items():
        ended = rota.wait(job)
        assert ended["state"] == ("completed" if kind in run else "cancelled")
        assert (rota.work / kind).exists() == (kind in run)
        if kind in run:
            assert instant(rota.show(first)["end"]) <= instant(ended["start"])
        else:
            assert "dependency" in ended["why"]


def test_after_needs_only_a_start(cluster):
    rota = cluster()
    first = rota.submit("-H", script=GATED)
    second = rota.submit("-d", f"after:{first}", "--", "true")
    assert rota.show(second)["state"] == "pending"
    rota.rota("release", first)
    rota.rota("wait", second)
    assert rota.show(first)["state"] == "running"


def test_afterok_on_a_job_that_has_failed_never_runs(cluster):
    rota = cluster()
    first = rota.submit("--", "false")
    rota.wait(first)
    for _ in ("at once", "once only the store knows the job"):
        late = rota.rota("submit", "-W", "-d", f"afterok:{first}", "--wrap", ">ran", check=False)
        assert late.returncode == 1 and f"afterok:{first}" in late.stderr
        rota.restart("controller")
    rota.rota("submit", "-W", "-d", f"afternotok:{first}", "--", "true")
    assert not (rota.work / "ran").exists()


def test_aftercorr_pairs_the_tasks_of_two_arrays(cluster):
    rota = cluster(cpus=4)
    script = f"case $SLURM_ARRAY_TASK_ID in 2) exit 1;; 3) {GATED};; esac"
    first = rota.submit("-H", "-a", "1-3", script=script)
    record = "echo $SLURM_ARRAY_TASK_ID >> log"
    second = rota.submit("-a", "1-3", "-d", f"aftercorr:{first}", script=record)
    rota.rota("release", first)
    assert rota.wait_for_file("log") == "1\n"
    rota.write("gate", "")
    rota.wait(second)
    assert rota.read("log") == "1\n3\n"


def test_singleton_runs_namesakes_one_after_the_other(cluster):
    rota = cluster(cpus=4)
    for number in range(3):
        script = f"echo {number} >> log; {GATED}; echo {number} >> log"
        rota.submit("-J", "twin", "-d", "singleton", script=script)
    rota.rota("submit", "-W", "-J", "other", "-d", "singleton", "--", "touch", "gate")
    rota.rota("wait")
    assert rota.read("log").split() == list("001122")


def test_commas_need_all_conditions_and_question_marks_one(cluster):
    rota = cluster()
    held = rota.submit("-H", "--", "true")
    quick = rota.submit("--", "true")
    both = rota.submit("-d", f"afterok:{held},afterok:{quick}", "--", "true")
    rota.rota("submit", "-W", "-d", f"afterok:{held}?afterok:{quick}", "--", "true")
    assert rota.show(both)["state"] == "pending"
    rota.rota("update", both, "-d", "")
    rota.rota("wait", both)


def test_a_job_starts_no_sooner_than_its_begin_time(cluster):
    rota = cluster()

    def undisturbed_job():
        """A machine or a disk that stalls for a second costs the promise, and the job says so."""
        job = rota.json("submit", "--wait", "--begin", "now+1s", "--", "true")
        assert instant(job["begin"]) <= instant(job["start"])
        assert {each["cause"] for each in job["withdrawn_promises"]} <= {"controller_outage"}
        return not job["withdrawn_promises"] and job

    job = rota.wait_until(undisturbed_job, "a job to keep its promise")
    assert instant(job["start"]) <= instant(job["promised"])
