"""What the comparison with Slurm in differential/scontrol.txt cannot show."""

import re

import pytest

SLEEP = ("--", "sleep", "600")


@pytest.fixture(scope="module")
def running(module_cluster):
    return module_cluster(nodes=2, cpus=4, gpus=2,
                          config='[cluster]\nname = "lab"\n[licenses]\nmatlab = 3')


@pytest.fixture
def site(running):
    yield running
    running.rota("cancel", "--all")
    running.wait_until(lambda: not running.json("queue"), "an empty queue")


def scontrol(user, *words, **options):
    return user.run("scontrol", *words, **options).stdout


def refusal(user, *words, **options):
    result = user.run("scontrol", *words, check=False, **options)
    assert (result.returncode, result.stdout) == (1, ""), result
    return result.stderr


def shown(user, *words):
    return dict(word.split("=", 1) for word in scontrol(user, "show", *words).split()
                if "=" in word)


def test_host_lists_need_no_cluster(shell):
    variables = {"SLURM_JOB_NODELIST": "n[08-10]"}
    assert scontrol(shell, "show", "hostnames", env=variables) == "n08\nn09\nn10\n"
    assert scontrol(shell, "show", "hostlist", "-", input="a1\na2\n") == "a[1-2]\n"
    assert "more than 200000" in refusal(shell, "show", "hostnames", "n[1-2000000000]")
    assert "more than 8 MiB" in refusal(shell, "show", "hostlist", "/dev/zero")
    assert "No such file" in refusal(shell, "show", "hostlist", shell.work / "none")


def test_everything_that_help_calls_refused_is_refused_by_name_with_a_cure(shell):
    forms = {
        "Commands": "{} 1",
        "show": "show {}",
        "update JobId=JOB": "update JobId=1 {}=1",
        "update NodeName=HOSTS": "update NodeName=n1 {}=1",
        "update NodeName=HOSTS State=": "update NodeName=n1 State={}",
        "create reservation": "create reservation {}=1",
    }
    lists = dict(re.findall(r"^(.*), refused:\n((?:  .*\n)+)", scontrol(shell, "help"), re.M))
    assert lists.keys() == forms.keys()
    for title, names in lists.items():
        for name in names.split():
            words = forms[title].format(name).split()
            assert re.fullmatch(f"Rota does not support {name}; .+\n", refusal(shell, *words))
    assert "did you mean timelimit?" in refusal(shell, "update", "job=1", "TimeLimt=1")


@pytest.mark.parametrize("array", [False, True])
def test_a_job_requeues_itself_and_keeps_its_id(site, array):
    name = "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" if array else "$SLURM_JOB_ID"
    job = site.submit(*["-a", "7"] * array, "-o", f"again-{array}", script=f"""
        echo {name} $SLURM_JOB_ID ${{SLURM_RESTART_COUNT:-0}}
        [ -n "$SLURM_RESTART_COUNT" ] || {{ scontrol requeue {name}; sleep 600; }}""")
    assert site.wait(job)["state"] == "completed"
    first, second = re.findall(r"^(\d\S*) (\d+) (\d)$", site.read(f"again-{array}"), re.M)
    assert first == (f"{job}_7" if array else str(job), second[1], "0")
    assert second == (*first[:2], "1")


def test_a_job_that_requeues_and_holds_itself_waits_for_its_release(site):
    job = site.submit(script="""
        [ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeuehold $SLURM_JOB_ID; sleep 600; }""")
    site.wait_until(lambda: shown(site, "job", job)["Reason"] == "JobHeldUser", "the hold")
    site.wait_for_state(job, "pending")
    scontrol(site, "release", job)
    assert site.wait(job)["state"] == "completed"


def test_a_comment_cannot_forge_a_line(site):
    job = site.submit("-H", *SLEEP)
    scontrol(site, "update", f"job={job}", "comment=x\n   JobState=FAILED\x1b[2J")
    text = scontrol(site, "show", "job", job)
    assert "\x1b" not in text and re.findall(r"^ +JobState=(\w+)", text, re.M) == ["PENDING"]


def test_each_key_changes_what_it_names(site):
    job = site.submit("-H", *SLEEP)
    other = site.submit("-H", *SLEEP)
    for change, key, value in [
        ("NumCPUs=4 NumTasks=2", "CPUs/Task", "2"),
        ("NumNodes=1-2", "NumNodes", "1-2"),
        ("TasksPerNode=2", "MinCPUsNode", "4"),
        ("MinMemoryCPU=10", "MinMemoryCPU", "10M"),
        ("ReqNodeList=n2", "ReqNodeList", "n2"),
        ("ReqNodeList=", "ReqNodeList", "(null)"),
        ("TresPerNode=gres/gpu:2", "TresPerNode", "gres:gpu:2"),
        ("Gres=", "TresPerNode", None),
        ("Licenses=matlab:2", "Licenses", "matlab:2"),
        ("OverSubscribe=NO", "OverSubscribe", "NO"),
        ("Nice", "Nice", "100"),
        ("Priority=2147483641", "Nice", "7"),
        ("QOS=long", "QOS", "long"),
        ("StartTime=2035-01-02T03:04:05", "EligibleTime", "2035-01-02T03:04:05"),
        (f"Dependency=afterok:{other}", "Dependency", f"afterok:{other}(unfulfilled)"),
        ("Dependency=", "Dependency", "(null)"),
        (f"WorkDir={site.home}", "WorkDir", str(site.home)),
        ("StdOut=o", "StdOut", f"{site.home}/o"),
        ("StdErr=e", "StdErr", f"{site.home}/e"),
        ("MailType=FAIL MailUser=ann@example.org", "MailUser", "ann@example.org"),
    ]:
        scontrol(site, "update", f"JobId={job}", *change.split())
        assert shown(site, "job", job).get(key) == value, change
    for change, complaint in [("NumCPUs=3", "2 tasks cannot share"), ("Comment+=x", "whole value"),
                              ("TimeLimit=soon", "Invalid TimeLimit value 'soon'"),
                              ("EndTime=now+1h", "use TimeLimit"), ("Requeue=2", "1 or YES")]:
        assert complaint in refusal(site, "update", f"JobId={job}", change)


def test_every_job_key_that_help_offers_reads_its_value(site):
    job = site.submit("-H", *SLEEP)
    (keys,) = re.findall(r"^update JobId=JOB:\n((?:  .*\n)+)", scontrol(site, "help"), re.M)
    for key in keys.split():
        result = site.run("scontrol", "update", f"JobId={job}", f"{key}=1", check=False)
        assert result.returncode in (0, 1) and "not support" not in result.stderr, key


def test_a_cluster_is_chosen_by_its_name(site):
    name = re.search(r"ClusterName += (.*)", scontrol(site, "show", "config"))[1]
    assert scontrol(site, "-M", name, "ping") == f"Slurmctld(primary) at {name} is UP\n"
    assert "elsewhere" in refusal(site, "show", "part", "-o", "-M", "elsewhere")


def test_an_arrays_new_limit_reaches_running_and_waiting_tasks_once(site):
    job = site.submit("-a", "1-900%1", "-t", "10m", *SLEEP)
    site.wait_for_state(f"{job}_1", "running")
    scontrol(site, "update", f"JobId={job}", "TimeLimit=-3")
    scontrol(site, "update", f"JobId={job}_[2,800]", "TimeLimit+=1")
    limits = [site.show(f"{job}_{task}")["limit_seconds"] // 60 for task in (1, 2, 3, 800, 900)]
    assert limits == [7, 8, 7, 8, 7]


def test_a_running_job_shows_its_steps_devices_and_licenses(site):
    job = site.submit("-w", "n1", "--gres", "gpu:2", "-L", "matlab:2",
                      script="srun sh -c 'echo >stepping; exec sleep 600'")
    site.wait_for_file("stepping")
    assert re.findall(r"StepId=(\S+)", scontrol(site, "show", "step")) == [
        f"{job}.batch", f"{job}.0"]
    assert shown(site, "job", job, "-d")["GRES"] == "gpu:2(IDX:0-1)"
    assert shown(site, "node", "n1", "-d")["GresUsed"] == "gpu:2"
    assert "Total=3 Used=2 Free=1" in scontrol(site, "show", "licenses")
    assert "is not held" in site.run("scontrol", "hold", job).stderr
    scontrol(site, "wait_job", job)
    scontrol(site, "update", f"job={job}", "EndTime=now+5minutes")
    assert 300 <= site.show(job)["limit_seconds"] < 3600


def test_a_node_that_is_set_down_loses_its_jobs(site):
    again, once = (site.submit("-w", "n2", word, *SLEEP) for word in ("--requeue", "--no-requeue"))
    elsewhere = site.submit("-w", "n1", *SLEEP)
    for job in (again, once, elsewhere):
        site.wait_for_state(job, "running")
    assert "'n3'" in refusal(site, "update", "node=n[2-3]", "state=down", "reason=x")
    assert "not drained" in refusal(site, "update", "node=n2", "reason=x")
    scontrol(site, "update", "node=n2", "state=down", "reason=fan")
    assert site.wait(once)["state"] == "cancelled"
    site.wait_for_state(again, "pending")
    assert shown(site, "job", elsewhere)["Restarts"] == "0"
    scontrol(site, "update", "node=n2", "reason=disk")
    assert shown(site, "node", "n2")["Reason"] == "disk"
    scontrol(site, "update", "node=ALL", "state=resume")
    site.wait_for_state(again, "running")


def test_maintenance_is_created_and_deleted(site):
    words = "create reservation starttime=NOW duration=120 user=root flags=maint nodes=ALL".split()
    name = scontrol(site, *words).removeprefix("Reservation created: ").strip()
    record = shown(site, "reservation", name)
    assert (record["Nodes"], record["Flags"]) == ("n[1-2]", "MAINT,SPEC_NODES")
    assert "--every" in refusal(site, *words, "flags=daily")
    scontrol(site, "delete", f"res={name}")
    assert site.json("reserve") == []


def test_an_absent_controller_is_a_failure_in_slurms_words(site):
    hasty = {"ROTA_TIMEOUT": "0.1s"}
    with site.without("controller"):
        ping = site.run("scontrol", "ping", check=False, env=hasty)
        complaint = refusal(site, "show", "job", env=hasty)
    assert ping.returncode == 1 and ping.stdout.endswith(" is DOWN\n")
    assert complaint.startswith("slurm_load_jobs error: Unable to contact slurm controller")
    scontrol(site, "reconfigure")


def test_other_users_see_and_change_no_more_than_with_rota(testbed):
    bed = testbed(nodes=1)
    job = bed.ann.submit("-H", "--comment", "secret", "--mem", "77M", "-t", "13m", "-o", "secret",
                         "--", "echo", "secret")
    for words in (["show", "job", job, "-d"], ["show", "job"]):
        text = scontrol(bed.bob, *words)
        assert "JobState=PENDING" in text and not re.search("secret|77M|TimeLimit|WorkDir", text)
    assert shown(bed.ada, "job", job)["Comment"] == "secret"
    for words in (["release", job], ["hold", job], ["requeue", job],
                  ["update", f"job={job}", "TimeLimit=+1"], ["reconfigure"],
                  ["update", "node=n1", "state=down", "reason=x"]):
        assert "Access/permission denied" in refusal(bed.bob, *words)
    assert "only ann" in refusal(bed.ada, "uhold", job)
    scontrol(bed.ada, "hold", job)
    assert shown(bed.ann, "job", job)["Reason"] == "JobHeldAdmin"
    assert "held by an admin" in refusal(bed.ann, "release", job)
