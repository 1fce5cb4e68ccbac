"""sacct, sstat, seff, sacctmgr and sshare, and the records of steps behind them."""

import getpass
import os
import re
import sys
from datetime import datetime, timedelta

import pytest
from clusters import Cluster, wait_until
from conftest import finish
from noon import zone_at_noon
from test_accounting import STOCKHOLM, project, site  # noqa: F401

ME = getpass.getuser()
CANCELLED = f"CANCELLED by {os.getuid()}"
WAIT = "until [ -e {} ]; do sleep 0.02; done"
# It holds 40 MiB, and has used 0.2 s of CPU time when it writes its file.
HOG = """import os, sys, time
memory = b"x" * (40 << 20)
while time.process_time() < 0.2: pass
print(os.getpid(), file=open("hog-" + os.environ["SLURM_PROCID"], "w"), flush=True)
while not os.path.exists("fed"): time.sleep(0.02)
"""


def sbatch(user, *words):
    return user.run("sbatch", "--parsable", *words).stdout.strip()


def rows(user, *command, **options):
    return user.run(*command, "-nP", **options).stdout.splitlines()


def sacct(user, fields, *words, **options):
    return rows(user, "sacct", "-o", fields, *words, **options)


def complaint(user, *command):
    result = user.run(*command, check=False)
    assert (result.returncode, result.stdout) == (1, ""), command
    return result.stderr


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A cluster with no set-up. Job 1 has ended, after three steps."""
    made = Cluster(tmp_path_factory.mktemp("sacct") / "c")
    made.up(nodes=2, cpus=4, memory="8000M",
            config='[cluster]\nname = "lab"\n[queues.main]\ndefault = true\n')
    made.wait(sbatch(
        made, "-J", "three-steps", "-A", "art", "-N2", "-n2", "--mem=2G", "-t", "1-2:30",
        "--wckey=key", "--comment=a\nb", "--wrap",
        "srun true; srun -N1 -n1 -J three sh -c 'exit 3'; srun -N1 -n1 sh -c 'kill -9 $$'; exit 2"))
    yield made
    finish(made)


def test_the_layouts_are_slurms(lab):
    def printed(*words, **options):
        return lab.run("sacct", "-j", 1, *words, **options).stdout

    assert printed() == (
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
        "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
        "1            three-ste+       main        art          2     FAILED      2:0 \n"
        "1.batch           batch                   art          1     FAILED      2:0 \n"
        "1.0                true                   art          2  COMPLETED      0:0 \n"
        "1.1               three                   art          1     FAILED      3:0 \n"
        "1.2                  sh                   art          1  CANCELLED      0:9 \n")
    assert printed("-Xo", "STATE%3,alloccpus%-4,jobid%5,timelimit", "-o", "exit") == (
        "Sta Allo JobID  Timelimit ExitCode \n"
        "--- ---- ----- ---------- -------- \n"
        "FA+ 2        1 1-02:30:00      2:0 \n")
    assert printed("-Xbp", "--delimiter=, ") == "JobID, State, ExitCode, \n1, FAILED, 2:0, \n"
    assert printed("-XP", env={"SACCT_FORMAT": "user,cluster"}) == f"User|Cluster\n{ME}|lab\n"
    assert printed("-Pl").startswith("JobID|JobIDRaw|JobName|Partition|MaxVMSize|")
    assert lab.run("sacct", "-bP", "-j", 999).stdout == "JobID|State|ExitCode\n"
    names = lab.run("sacct", "--helpformat").stdout.split()
    table = [line.split("|") for line in printed("-Po", "ALL").splitlines()]
    assert table[0] == names and [len(row) for row in table] == [len(names)] * 6


def test_fields_tell_of_the_job_and_of_each_step(lab):
    assert sacct(lab, "jobid,nodelist,nnodes,ntasks,derivedexitcode,wckey,qos,timelimitraw",
                 "-j", 1)[:4] == ["1|n[1-2]|2||3:0|key|normal|1590", "1.batch|n1|1|1||||",
                                  "1.0|n[1-2]|2|2||||", "1.1|n1|1|1||||"]
    assert sacct(lab, "exclusive,oversubscribe,reqreservation,originalsluid", "-Xj1") == ["NO|OK||"]
    assert sacct(lab, "comment", "-Xj1") == [r"a\nb"]
    assert sacct(lab, "alloctres", "-Xj1") == ["billing=2,cpu=2,mem=4G,node=2"]
    for option, size in {"--noconvert": "4096M", "--units=k": "4194304K", "--units=T": "0.00T"
                         }.items():
        assert sacct(lab, "reqmem", "-Xj1", option) == [size]
    assert sacct(lab, "jobid", "-j", "1.batch,1.2", "--job", "1.7") == ["1.batch", "1.2"]


@pytest.mark.parametrize("taken, passed", [
    ("--name=three-steps", "--name=three"), ("-A art", "-A law"), ("-r main", "-r other"),
    ("-N n[2-5]", "-N n3"), ("-i 2-3", "-i 1"), ("-I 2", "-I 3-9"), ("-W key", "-W lock"),
    ("-k 1-2:30", "-k 10"), ("-k 10 -K 2-0", "-k 10 -K 20"), ("-q normal", "-q high"),
    (f"-g {os.getgid()}", "-g 54321"), (f"-u {ME}", "-u 54321"), ("-s f,to", "-s completed"),
    ("-s R", "-s RQ"), ("-S now-1weeks -M all", "-E now-1hour"), ("-R None", "-C fast")])
def test_options_select_jobs(lab, taken, passed):
    assert sacct(lab, "jobid", "-Xj1", *taken.split()) == ["1"]
    assert sacct(lab, "jobid", "-Xj1", *passed.split()) == []


def test_bad_input_is_refused_with_its_cure(lab):
    for words, said in {
            "sacct -o jobid,stat3": 'Invalid field requested: "stat3"; did you mean state?',
            "sacct -o jobid%2000000000": "up to 10000", "sacct -o %5": "names no field",
            "sacct -o " + "all," * 9: "at most 1000 fields", "sacct -j x": "'x'",
            "sacct -j 1.x": "7.batch", "sacct -j 1_[0-2000000000]": "4000000",
            "sacct -j 1_[0-99999]": "sacct: error: at most 10000 tasks",
            "sacct -s sleeping": "'sleeping'", "sacct --units=X": "K, M, G",
            "sacct -S 13/45": "not a valid time", "sacct -S tomorrow": "is after end time",
            "sacct -u no-such-user": "Invalid user id", "sacct --json": "rota history --json",
            "sstat": "sstat -j 7", "seff": "name a job",
            "sacctmgr -i add user ann": "rota config reload", "sacctmgr": "sacctmgr show user",
            "sacctmgr modify account art set fairshare=2": "[projects]",
            "sacctmgr show events": "use account,", "sacctmgr show assoc colour=red": "user=",
            "sshare -o colour": "--helpformat"}.items():
        assert said in complaint(lab, *words.split()), words


def test_a_workflow_manager_polls_by_name_with_no_set_up(lab):
    def poll(*more):
        return lab.run("sacct", "-X", "--parsable2", "--noheader", "--format=JobIdRaw,State",
                       "--name", "flow", *more).stdout.splitlines()

    held = sbatch(lab, "-J", "flow", "-H", "--wrap", "true")
    assert poll() == [f"{held}|PENDING"]
    running = sbatch(lab, "-J", "flow", "--wrap", "echo >up; exec sleep 300")
    ended = sbatch(lab, "-J", "flow", "--wrap", "true")
    lab.wait(ended)
    lab.wait_for_file("up")
    hour = (datetime.now() - timedelta(days=2)).strftime("%Y-%m-%dT%H:00")
    assert poll("--clusters", "all", "--starttime", hour, "--endtime", "now") == [
        f"{held}|PENDING", f"{running}|RUNNING", f"{ended}|COMPLETED"]
    assert poll("-s", "R") == [f"{running}|RUNNING"] and poll("-s", "CD") == []
    assert sacct(lab, "start,end,nodelist,elapsed", "-j", held) == [
        "Unknown|Unknown|None assigned|00:00:00"]

    lab.run("scancel", held, running)
    assert poll("-j", f"{held},{running}") == [f"{held}|{CANCELLED}", f"{running}|{CANCELLED}"]
    lab.wait(running)
    assert sacct(lab, "state,exitcode", "-j", running) == [f"{CANCELLED}|0:0", "CANCELLED|0:15"]
    with lab.without("controller"):
        result = lab.run("sacct", check=False, env={"ROTA_TIMEOUT": "0"})
    assert (result.returncode, result.stdout) == (1, "")


def test_an_arrays_waiting_tasks_share_a_row(lab):
    array = sbatch(lab, "-H", "-a", "1-9%2", "--wrap", WAIT.format("tasks-end"))
    assert sacct(lab, "jobid,state", "-j", array) == [f"{array}_[1-9%2]|PENDING"]
    lab.run("scancel", f"{array}_[6-8]")
    lab.rota("release", array)
    expected = [f"{array}_1|RUNNING", f"{array}_2|RUNNING", f"{array}_[6-8%2]|{CANCELLED}",
                f"{array}_[3-5,9%2]|PENDING"]
    wait_until(lambda: sacct(lab, "jobid,state", "-Xj", array) == expected, "two tasks to run")
    assert sacct(lab, "jobid", "-j", f"{array}_2,{array}_4") == [
        f"{array}_2", f"{array}_2.batch", f"{array}_4"]
    assert sacct(lab, "jobid", "-Xj", array, "--array") == [f"{array}_{n}" for n in range(1, 10)]
    lab.write("tasks-end", "")
    lab.wait(array)
    raw = sacct(lab, "jobidraw", "-Xj", array, "-s", "CD")
    assert len(set(raw)) == 6 and all(word.isdigit() for word in raw)
    assert f"{array}_1" in complaint(lab, "seff", array)
    assert f"Array Job ID: {array}_3\n" in lab.run("seff", f"{array}_3").stdout


def test_duplicates_are_the_earlier_runs(lab):
    job = sbatch(lab, "-w", "n2", "--wrap", "[ -e once ] || { echo >once; exec sleep 300; }")
    lab.wait_for_file("once")
    lab.rota("requeue", job)
    lab.wait(job)
    assert sacct(lab, "state,restarts", "-Xj", job) == ["COMPLETED|1"]
    assert sacct(lab, "state,nodelist,alloccpus", "-Dj", job) == [
        "REQUEUED|n2|1", "CANCELLED|n2|1", "COMPLETED|n2|1", "COMPLETED|n2|1"]
    assert sacct(lab, "state", "-XDj", job, "-s", "RQ") == ["REQUEUED"]


def test_sstat_measures_running_steps_and_sacct_and_seff_keep_their_usage(lab):
    lab.write("hog.py", HOG)
    job = sbatch(lab, "-N2", "-n2", "--mem=1G", "--wrap",
                 f"srun true; srun -J hog {sys.executable} hog.py")
    pids = [lab.wait_for_file(f"hog-{rank}").strip() for rank in (0, 1)]
    assert sacct(lab, "jobname,state", "-j", job)[1:] == [
        "batch|RUNNING", "true|COMPLETED", "hog|RUNNING"]
    [row] = rows(lab, "sstat", "-j", job, "--noconvert", "-o", "jobid,ntasks,maxrss,averss")
    step, tasks, most, mean = row.split("|")
    assert (step, tasks) == (f"{job}.1", "2") and int(most) >= int(mean) > 40 << 20
    assert rows(lab, "sstat", "-ao", "jobid", job) == [f"{job}.batch", f"{job}.1"]
    assert rows(lab, "sstat", "-ij", f"{job}.1") == [
        f"{job}.1|n{rank + 1}|{pid}" for rank, pid in enumerate(pids)]
    assert "WARNING" in lab.run("seff", job).stdout
    with lab.without("n2"):
        result = lab.run("sacct", "-nPo", "state", "-j", job)
    assert result.stdout == "RUNNING\nRUNNING\n" and "may be missing" in result.stderr

    lab.write("fed", "")
    lab.wait(job)
    result = lab.run("sstat", "-nj", job)
    assert result.stdout == "" and "No steps running" in result.stderr
    lab.restart("controller")
    whole, *steps = [60 * int(text.split(":")[-2]) + float(text.split(":")[-1])
                     for text in sacct(lab, "totalcpu", "-j", job)]
    assert steps[2] >= 0.39 and sum(steps) == pytest.approx(whole, abs=0.02)
    assert int(sacct(lab, "maxrss", "--noconvert", "-j", f"{job}.1")[0]) > 40 << 20
    assert re.fullmatch(
        rf"Job ID: {job}\nCluster: lab\nUser/Group: {ME}/\S+\nState: COMPLETED \(exit code 0\)\n"
        r"Nodes: 2\nCores per node: 1\nCPU Utilized: [\d:]+\n"
        r"CPU Efficiency: [\d.]+% of [\d:]+ core-walltime\nJob Wall-clock time: [\d:]+\n"
        r"Memory Utilized: [\d.]+ MB \(estimated maximum\)\n"
        r"Memory Efficiency: [\d.]+% of 2.00 GB \(1.00 GB/node\)\n", lab.run("seff", job).stdout)
    assert lab.run("seff", 9999, check=False).returncode == 2


def test_a_job_keeps_its_first_thousand_steps_even_while_the_controller_is_away(lab):
    job = sbatch(lab, "-n4", "-N1", "--wrap", "seq 1003 | xargs -P4 -I{} srun -n1 true; "
                 "echo >stepped; " + WAIT.format("leave") + "; echo >left")
    wait_until(lambda: lab.read("stepped"), "1003 steps", timeout=300)
    with lab.without("controller"):
        lab.write("leave", "")
        lab.wait_for_file("left")
    assert lab.wait(job)["state"] == "completed"
    assert sacct(lab, "jobid,state", "-j", job)[2:] == [
        f"{job}.{step}|COMPLETED" for step in range(1000)]


def test_without_projects_the_accounts_are_the_labels_of_jobs(lab):
    assert lab.run("sacct", "-nu", ME, "-o", "Account%256", "-j1").stdout.split()[0] == "art"
    listed = lab.run("sacctmgr", "-n", "-s", "list", "user", ME, "format=account%256").stdout
    assert listed == f"{'art':>256} \n"
    assert lab.run("sshare", "-U", "--format", "Account", "--noheader").stdout.split() == ["art"]


def test_projects_rights_and_fair_share_are_accounts_limits_and_shares(site):  # noqa: F811
    site.set_clock("2027-02-20T12:00:00Z")
    site.up(cpus=2, config=(
        '[cluster]\nname = "lab"\n[priority]\nfair_share = 100\n'
        '[[rights]]\nwho = "*"\nmax_nodes = 3\nmax_time = "2d"\nmax_running = 7\n'
        + project("zoo", ["*"], 'description = "Animals"\ngrant = { cpu_hours = 10 }')
        + project("art", [ME, "bill"])))

    def listed(*words):
        return rows(site, "sacctmgr", *words)

    assert site.run("sacctmgr", "show", "account").stdout == (
        "   Account                Descr                  Org \n"
        "---------- -------------------- -------------------- \n"
        "       art                                       art \n"
        "       zoo              Animals                  zoo \n")
    assert listed("show", "users", "withassoc", "format=account,cluster,partition,qos", "where",
                  f"user={ME}") == ["art|lab||normal", "zoo|lab||normal"]
    assert listed("list", "user", "format=user,defaultaccount,admin") == sorted(
        ["bill|zoo|None", f"{ME}|zoo|Administrator"])
    assert listed("show", "assoc", "Account=zoo", "format=user,grptresmins,maxjobs,maxtres,maxwall"
                  ) == ["|cpu=600|||", *sorted(f"{name}||7|node=3|2-00:00:00"
                                               for name in (ME, "bill"))]
    assert listed("show", "assoc", "cluster=other") == []
    assert listed("show", "cluster", "format=cluster") == ["lab"]
    assert listed("show", "qos", "format=name,priority") == ["normal|0"]

    assert rows(site, "sshare", "-U", "-A", "zoo") == [f"zoo|{ME}|1|1.000000|0|0.000000|1.000000"]
    job = site.run_until("end", "-n", 2)
    site.set_clock("2027-02-20T13:00:00Z")
    site.restart("controller")
    site.write("end", "")
    site.wait(job)
    assert sacct(site, "account", "-Xj", job) == ["zoo"]
    table = [row.split("|") for row in rows(site, "sshare", "-o", "account,user,rawusage,fair")]
    assert [(row[0], row[1], row[3]) for row in table] == [
        ("root", "", ""), (" art", "", ""), ("  art", ME, "0.500000"), (" zoo", "", ""),
        ("  zoo", ME, "0.500000")]
    assert [int(row[2]) for row in table[1:]] == pytest.approx([0, 0, 7200, 7200], rel=0.05)


def test_time_windows_and_the_hour_that_happens_twice(site):  # noqa: F811
    site.set_clock("2027-11-05T12:00:00Z")
    # The first four start at 02:10 and 02:45 CEST, and at 02:10 and 02:35 CET.
    past = {"10-31T00:10": 600, "10-31T00:45": 1800, "10-31T01:10": 600, "10-31T01:35": 600,
            "11-04T22:30": 3600, "11-05T09:00": 60}
    site.up_with_past([("ann", "a", 0, 1, 1, 0, f"2027-{start}:00Z", length, 0)
                       for start, length in past.items()], config=STOCKHOLM)

    def jobs(*window):
        return [int(job) for job in sacct(site, "jobid", "-aX", *window)]

    assert jobs("-S", "2027-10-31T02:30") == jobs("-S2027-10-31T02:30+02:00") == [2, 3, 4, 5, 6]
    assert jobs("-S", "2027-10-31T02:30+01:00") == [4, 5, 6]
    assert jobs("-S", "2027-10-31", "-E", "2027-10-31T02:30") == [1]
    assert sacct(site, "start,end,elapsed", "-Xj2") == [
        "2027-10-31T02:45:00|2027-10-31T02:15:00|00:30:00"]

    assert jobs() == jobs("-S", "midnight") == jobs("-S", "11/05") == jobs("-S1105") == [5, 6]
    for since in ("09:00", "9:00AM", "11.05.27-09:00", "110527-09:00:00", "2027-11-05-09:00",
                  "now-4hours", "now-14400"):
        assert jobs("-S", since) == [6], since
    assert jobs("-S", "12/24") == [1, 2, 3, 4, 5, 6]
    assert jobs("-s", "R", "-S", "00:10") == [5]
    assert jobs("-s", "CD", "-S", "11/04", "-E", "midnight") == []
    assert sacct(site, "start,end,elapsed", "-XTj5", "-S", "midnight", "-E", "00:10") == [
        "2027-11-05T00:00:00|2027-11-05T00:10:00|00:10:00"]

    site.write("month", site.run("sacct", "-aXP", "-S", "now-30days", "-o", (
        "JobID,User,Submit,Start,End,Elapsed,Timelimit,NNodes,State")).stdout)
    assert len(site.json("simulate", "month")["jobs"]) == len(past)


def test_other_users_see_what_rota_history_shows_and_the_kernels_peak_is_kept(testbed):
    config = project("art", ["cyd"]) + "[priority]\nfair_share = 100\n"
    bed = testbed(nodes=1, config=config)
    for user in (bed.ann, bed.cyd, bed.head.root):
        user.env["TZ"] = zone_at_noon()  # sacct lists what has run since midnight.
    job = sbatch(bed.cyd, "--mem=32M", "--comment=secret", "--wrap",
                 "srun -J secret true; exec tail /dev/zero")
    bed.cyd.wait(job)
    fields = "jobid,user,account,comment,state,exitcode"
    assert sacct(bed.cyd, fields)[:2] == sacct(bed.head, fields)[:2] == [
        f"{job}|cyd|art|secret|OUT_OF_MEMORY|0:125", f"{job}.batch||art||OUT_OF_MEMORY|0:125"]
    assert int(sacct(bed.cyd, "maxrss", "--noconvert", "-j", f"{job}.batch")[0]) > 30 << 20

    assert sacct(bed.ann, fields) == []
    assert sacct(bed.ann, fields, "-a") == [f"{job}|cyd|||OUT_OF_MEMORY|0:125"]
    assert "secret" not in "".join(sacct(bed.ann, "all", "-aD"))
    assert rows(bed.ann, "sacctmgr", "show", "user", "format=user") == ["ann"]
    assert "cyd" not in "".join(rows(bed.ann, "sshare", "-a"))
    assert rows(bed.head, "sshare", "-Uu", "cyd", "-o", "account,fairshare") == ["art|0.500000"]
    running = sbatch(bed.cyd, "--wrap", "sleep 300")
    bed.cyd.wait_for_state(running, "running")
    assert "belongs to cyd" in complaint(bed.ann, "sstat", "-nj", running)
    bed.cyd.run("scancel", running)
    bed.cyd.wait(running)
