"""Trying rules before they bind anyone: `config check`, `simulate --config` and test mode."""

import json
import time

import pytest
from clusters import seconds

SITE = """\
[cluster]
name = "amazonia"
timezone = "Europe/Stockholm"

[[nodes]]
names = "n[1-16]"
share = 4

[queues.batch]
default = true
max_time = "2d"

[groups]
students = ["lisa", "bart", "@a-unix-group"]

[periods]
off_peak = ["Mon-Fri 00:00-08:00", "Sat-Sun"]

[[rights]]
who = "students"
max_nodes = 4
max_time = "15m"

[[rights]]
who = "students"
during = "off_peak"
max_nodes = 16
max_time = "3h"
reserve = { max_nodes = 8, max_time = "3h" }

[projects.p2001218]
members = ["eric", "donald"]
grant = { cpu_hours = 1500, per = "month" }
"""
HOUR = 3600


def test_a_sound_file_passes_and_shows_its_rules(shell):
    shell.write("site.toml", SITE)
    result = shell.rota("config", "check", "site.toml")
    assert (result.stdout, result.stderr) == ("site.toml is valid.\n", "")
    settings = shell.json("config", "check", "site.toml")["settings"]
    assert list(settings["queues"]) == ["batch"]
    assert settings["rights"][1]["hours"] == "Mon-Fri 00:00-08:00; Sat-Sun"
    assert settings["rights"][1]["reserve"] == {"max_nodes": 8, "max_time_seconds": 3 * HOUR}
    assert settings["projects"]["p2001218"]["grant_cpu_hours"] == 1500


def test_a_warning_fails_the_check_but_a_controller_only_logs_it(cluster):
    config = '[periods]\nnight = "22-06"\n[[rights]]\nwho = "x"\nduring = "Sat"\nmax_nodes = 1\n'
    rota = cluster(config=config)
    assert "running.toml:2: warning: nothing uses the period night" in rota.log("controller")
    rota.write("a.toml", config)
    result = rota.rota("config", "check", "--json", "a.toml", check=False)
    assert result.returncode == 1 and "a.toml:2: warning" in result.stderr
    findings = json.loads(result.stdout)["findings"]
    assert [(one["line"], one["level"]) for one in findings] == [(2, "warning"), (3, "note")]
    rota.write("a.toml", config.replace('"Sat"', '"night"'))
    assert "a.toml:3: note" in rota.rota("config", "check", "a.toml").stderr


def replay(shell, config, trace, *options):
    shell.write("proposal.toml", config)
    return shell.json("simulate", "-", "--config", "proposal.toml", *options, input=trace)


STUDENTS = """\
id,user,group,queue,submit,runtime,nodes
small,lisa,,batch,2026-03-27 12:00,10m,4
night,lisa,,old,2026-03-27 12:00,2h,8
long,bart,,,2026-03-27 12:00,4h,1
longer,zoe,a-unix-group,,2026-03-27 12:00,5h,1
staff,eric,,batch,2026-03-27 12:00,6h,2
"""


def test_a_proposal_moves_jobs_to_the_night_and_counts_those_that_it_refuses(shell):
    result = replay(shell, SITE, STUDENTS)
    starts = {job["id"]: job["start"] for job in result["jobs"]}
    assert starts == dict(small=0, night=12 * HOUR, long=None, longer=None, staff=0)
    assert [job["start_without"] for job in result["jobs"]] == [0] * 5
    assert (result["summary"]["jobs"], result["summary"]["refused"]) == (3, 2)
    assert (result["without"]["summary"]["jobs"], result["without"]["nodes"]) == (5, 16)
    (rule,) = result["refused"]
    assert (rule["jobs"], rule["first"]) == (2, "long") and "line" in rule["reason"]

    text = shell.rota("simulate", "-", "--config", "proposal.toml", input=STUDENTS)
    rows = [line.split() for line in text.stdout.splitlines()]
    assert ["without", "proposal"] in rows and ["jobs", "refused", "0", "2"] in rows
    assert ["lisa", "0s", "6h"] in rows and "2 jobs, such as job long" in text.stdout
    assert "no queue 'old'; for 1 job, using the queue batch" in text.stderr


def swf_row(job, submit, runtime, cpus, user=1, project=-1, application=-1, queue=-1):
    fields = (job, submit, -1, runtime, cpus, -1, -1, cpus, runtime, -1, 1, user, project)
    return " ".join(map(str, (*fields, application, queue, -1, -1, -1))) + "\n"


SWF_HEADER = """\
; MaxProcs: 8
; UnixStartTime: 1774612800
; RotaUser: 1 ann
; RotaUser: 2 bob
; RotaQueue: 1 evening
; RotaProject: 1 tides
; RotaApplication: 7 gromacs
"""
TWO_NODES = '[cluster]\ntimezone = "UTC"\n[[nodes]]\nnames = "c[1-2]"\n'


def test_the_names_and_the_date_in_swf_reach_the_rules(shell):
    config = TWO_NODES + '[queues.evening]\nhours = "18:00-22:00"\n[priority]\n'
    config += "applications = { gromacs = 10 }\n"
    trace = SWF_HEADER + swf_row(1, 0, 100, 8) + swf_row(2, 1, 100, 6)
    trace += swf_row(3, 2, 100, 6, user=2, application=7) + swf_row(4, 3, 100, 1, queue=1)
    result = replay(shell, config, trace, "--policy", "priority")
    assert [job["start"] for job in result["jobs"]] == [0, 200, 100, 6 * HOUR]
    assert [job["start_without"] for job in result["jobs"]] == [0, 100, 200, 100]
    assert (result["nodes"], result["without"]["nodes"]) == (2, 8)
    assert (result["jobs"][2]["user"], result["jobs"][3]["queue"]) == ("bob", "evening")


def test_a_hard_quota_ends_a_replayed_job(shell):
    config = TWO_NODES + '[projects.tides]\nmembers = "ann"\nquota = { hard = 8, per = "ever" }\n'
    trace = SWF_HEADER + swf_row(1, 0, 2 * HOUR, 8, project=1) + swf_row(2, 1, 60, 8, project=1)
    trace += swf_row(3, 2, 60, 1, user=2, project=1)
    result = replay(shell, config, trace)
    assert result["jobs"][0]["end"] == pytest.approx(HOUR + 300, abs=1)
    assert result["summary"]["cut_short"] == 1
    assert "tides" in result["jobs"][2]["refused"]
    assert result["summary"]["jobs"] + result["summary"]["refused"] == 3


def test_a_proposal_that_refuses_everything_is_reported(shell):
    shell.write("proposal.toml", '[queues.main]\nmax_time = "1s"\n')
    text = shell.rota("simulate", "-", "--config", "proposal.toml", input=STUDENTS).stdout
    assert "5 jobs, such as job small" in text and "nan" not in text


@pytest.fixture
def trial(cluster):
    return cluster(nodes=2, config="[cluster]\ntest_mode = true\n")


def test_jobs_are_planned_and_end_at_their_limit_but_run_nothing(trial):
    assert not (trial.directory / "n1").exists()
    trial.write("job.sh", "#!/bin/sh\ntouch ran\n")
    answer = trial.rota("submit", "--json", "-N2", "--exclusive", "-t1s", "job.sh")
    assert "test mode" in answer.stderr
    second = trial.json("submit", "-N2", "-t1h", "job.sh")
    first = trial.wait_for_state(json.loads(answer.stdout)["id"], "completed")
    assert seconds(first["end"]) - seconds(first["start"]) == pytest.approx(1, abs=0.01)
    started = trial.wait_for_state(second["id"], "running")
    assert seconds(first["end"]) <= seconds(started["start"]) <= seconds(second["promised"])
    trial.rota("cancel", second["id"])
    trial.wait_for_state(second["id"], "cancelled")
    assert [path.name for path in trial.work.iterdir()] == ["job.sh"]
    assert "test mode" in trial.refused("run", "true")
    assert "test mode" in trial.rota("when", "-N1").stderr


def test_made_up_runs_outlive_the_controller(trial):
    short, long = (trial.submit("-t", limit, script="true") for limit in ("2s", "1h"))
    start = trial.wait_for_state(long, "running")["start"]
    trial.restart("controller")
    ended = trial.wait_for_state(short, "completed")
    assert seconds(ended["end"]) - seconds(ended["start"]) == pytest.approx(2, abs=0.01)
    assert (trial.show(long)["state"], trial.show(long)["start"]) == ("running", start)


def test_quanta_and_preemption_work_on_made_up_nodes(trial):
    began = time.time()
    sliced = trial.submit("-t4s", "--quantum=2s", "--checkpoint=USR1@1", script="true")
    other = trial.submit("-t1h", "--checkpoint=USR1@1", script="true")
    trial.wait_for_state(other, "running")
    trial.rota("preempt", "--hold", other)
    trial.wait_for_state(other, "pending")
    assert seconds(trial.wait_for_state(sliced, "completed")["start"]) >= began + 2


def test_test_jobs_never_run_for_real_and_real_ones_are_never_made_believe(trial):
    jobs = [trial.submit("-N2", "--exclusive", "-t1h", script="touch ran") for _ in range(2)]
    trial.down()
    trial.up(nodes=2)
    assert [trial.wait(job)["state"] for job in jobs] == ["cancelled", "cancelled"]
    trial.wait_for_state(trial.submit("-N2", script="true"), "completed")
    assert not (trial.work / "ran").exists()
    (trial.directory / "running.toml").write_text("[cluster]\ntest_mode = true\n")
    assert "restart the controller" in trial.refused("config", "reload")
    trial.submit("--hold", script="true")
    trial.down()
    assert "1 real job" in trial.refused("up", "--test")


def test_thousands_of_nodes_come_from_the_file_and_follow_a_reload(shell):
    config = '[[nodes]]\nnames = "c[1-3000]"\ncpus = 64\nmemory = "256G"\ngpus = 2\n'
    shell.write("site.toml", config)
    up = shell.json("up", "--test", "--config", "site.toml", "--dir", "state")
    assert up["test_mode"] and len(up["nodes"]) == 3000
    assert up["nodes"][1] == {"name": "c2", "cpus": 64, "gpus": 2, "memory_mib": 256 * 1024}
    job = shell.submit("-N3000", "--gres=gpu:2", "-t1h", script="true")
    shell.wait_for_state(job, "running")
    shell.write("state/running.toml", config.replace("3000", "3001"))
    shell.rota("config", "reload")
    shell.wait_for_state(shell.submit("-w", "c3001", "-t1s", script="true"), "completed")
    assert shell.show(job)["state"] == "running"


def test_an_installed_cluster_in_test_mode_leaves_its_real_nodes_alone(testbed):
    bed = testbed(nodes=1)
    config = '[cluster]\ntest_mode = true\n[[nodes]]\nnames = "n[1-8]"\ncpus = 4\n'
    bed.head.write("/etc/rota/rota.toml", config, mode=0o644)
    bed.head.restart("controller")
    job = bed.ann.submit("-N8", "-t2s", script="touch ran")
    bed["n1"].restart()
    bed.ann.wait_for_state(job, "completed")
    assert not (bed.ann.work / "ran").exists()
    assert "test mode" in bed.ann.refused("run", "true")
