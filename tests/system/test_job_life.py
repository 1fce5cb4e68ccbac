"""A batch job on its node: what it starts with, how it is ended, and what is left of it."""

import os
import resource
import shutil
import signal
import textwrap
from pathlib import Path

import pytest

from clusters import is_alive, processes_under, wait_until

# Leaves the job's session, process group, parent and environment behind.
ESCAPE = "(setsid env -i /bin/sh -c 'trap \"\" TERM; echo $$ > {}; exec /bin/sleep 600' &)"


def variables(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def output_of(rota, *options, script, **arguments):
    job = rota.submit("-o", "%j.out", *options, script=script, **arguments)
    record = rota.wait(job)
    assert record["state"] == "completed", (record, rota.read(f"{job}.out"))
    return rota.read(f"{job}.out")


def gate(name):
    return f"until [ -e {name} ]; do sleep 0.02; done"


def supervisors(rota):
    found = processes_under(rota.directory)
    return [pid for pid, command in found.items() if command.startswith("rota-supervisor")]


def spool(rota):
    return [path for path in rota.directory.glob("**/spool/*") if path.name != "identity"]


def test_a_job_has_the_submitters_environment_and_its_own_variables(cluster):
    rota = cluster(nodes=2, cpus=4)
    stale = {"SLURM_ARRAY_TASK_ID": "9", "SLURM_STEP_ID": "3", "SLURM_MEM_PER_CPU": "1"}
    found = variables(
        output_of(
            rota, "-N2", "--ntasks-per-node=2", "-c2", "--mem=10M", "-J", "my job",
            script='env; echo "NODES=$(paste -sd, "$ROTA_NODEFILE")"',
            env={"MINE": "a b", "SLURM_TIME_FORMAT": "relative", **stale},
        )
    )
    expected = {
        "MINE": "a b",
        "SLURM_TIME_FORMAT": "relative",
        "NODES": "n1,n1,n2,n2",
        "ROTA_JOB_NAME": "my job",
        "ROTA_NODELIST": "n[1-2]",
        "ROTA_NODE": "n1",
        "ROTA_NNODES": "2",
        "ROTA_NTASKS": "4",
        "ROTA_RESTART_COUNT": "0",
        "SLURM_JOB_ID": found["ROTA_JOB_ID"],
        "SLURM_NTASKS": "4",
        "SLURM_CPUS_PER_TASK": "2",
        "SLURM_TASKS_PER_NODE": "2(x2)",
        "SLURM_JOB_CPUS_PER_NODE": "4(x2)",
        "SLURM_MEM_PER_NODE": "10",
        "SLURM_SUBMIT_DIR": str(rota.work),
    }
    assert {name: found.get(name) for name in expected} == expected
    assert not set(stale) & set(found)


def test_a_job_sees_the_gpus_that_it_was_given(cluster):
    rota = cluster(gpus=3)
    rota.submit("--gres=gpu:1", script=f"echo $CUDA_VISIBLE_DEVICES > first; {gate('go')}")
    assert rota.wait_for_file("first") == "0\n"
    assert output_of(rota, "--gres=gpu:2", script="echo $CUDA_VISIBLE_DEVICES") == "1,2\n"


def test_a_login_environment_comes_from_the_profile(cluster):
    rota = cluster()
    for name in (".profile", ".zprofile"):
        (rota.home / name).write_text("echo noise; export PROFILE=read BOTH=profile\n")
    given = {"MINE": "yes", "BOTH": "submitter"}
    found = variables(output_of(rota, "--login", script="env", env=given))
    assert (found["PROFILE"], found["BOTH"], "MINE" in found) == ("read", "profile", False)
    assert "ROTA_JOB_ID" in found
    found = variables(output_of(rota, "--get-user-env", script="env", env=given))
    assert (found["PROFILE"], found["BOTH"], found["MINE"]) == ("read", "submitter", "yes")


def test_a_job_has_the_submitters_umask_and_limits_and_nothing_of_the_daemons(cluster):
    rota = cluster()

    def prepare():
        os.umask(0o027)
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (123, hard))

    script = "umask; ulimit -n; ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"
    words = output_of(rota, script=script, preexec_fn=prepare).split()
    # Descriptor 3 is the folder that ls reads.
    assert words == ["0027", "123", "0", "1", "2", "3", "SigBlk:", "0" * 16, "SigIgn:", "0" * 16]
    assert next(rota.work.glob("*.out")).stat().st_mode & 0o777 == 0o640


def test_folder_arguments_and_files_follow_the_options(cluster):
    rota = cluster()
    folder = rota.work / "a folder"
    folder.mkdir()
    (folder / "in").write_text("input\n")
    (folder / "err").write_text("old\n")
    script = rota.write("job", '#!/bin/sh -u\npwd; cat; printf "[%s]" "$@"; echo bad >&2\n')
    options = ["-D", folder, "-i", "in", "-o", "%x-%4j-%N", "-e", "err", "-J", "name"]
    job = rota.submit(*options, script, "a b", "$c")
    rota.wait_for_state(job, "completed")
    assert (folder / f"name-{job:04}-n1").read_text() == f"{folder}\ninput\n[a b][$c]"
    assert (folder / "err").read_text() == "bad\n"
    rota.wait_for_state(rota.submit(*options, "--open-mode=append", script), "completed")
    assert (folder / "err").read_text() == "bad\nbad\n"


def test_a_requeued_job_keeps_its_earlier_output(cluster):
    rota = cluster()
    script = "echo try $ROTA_RESTART_COUNT; [ $ROTA_RESTART_COUNT = 1 ] || sleep 600"
    job = rota.submit("-o", "out", script=script)
    rota.wait_for_file("out")
    rota.rota("requeue", job)
    rota.wait_for_state(job, "completed")
    assert [line for line in rota.read("out").splitlines() if "try" in line] == ["try 0", "try 1"]


@pytest.mark.parametrize("fault", ["folder", "output", "interpreter"])
def test_a_job_that_cannot_start_names_the_path(cluster, fault):
    rota = cluster()
    gone = rota.work / "gone"
    gone.mkdir()
    options = {"folder": ["-D", gone], "output": ["-o", gone / "out"], "interpreter": []}[fault]
    script = f"#!{gone}/sh\ntrue\n" if fault == "interpreter" else "true"
    (gone / "sh").symlink_to("/bin/sh")
    job = rota.submit("--hold", *options, script=script)
    (gone / "sh").unlink()
    gone.rmdir()
    rota.rota("release", job)
    rota.wait_for_state(job, "failed")
    story = rota.rota("show", job).stdout.split(f"the {'working ' * (fault == 'folder')}{fault}")
    assert str(gone) in story[1] and "No such file or directory" in story[1]


def test_exit_statuses_and_signals_are_recorded(cluster):
    rota = cluster()
    jobs = [rota.submit(script=script) for script in ("exit 7", "kill -SEGV $$", "kill 0")]
    assert [rota.rota("wait", job, check=False).returncode for job in jobs] == [7, 139, 143]
    wait_until(lambda: not spool(rota), "the spool to empty")


def test_the_time_limit_warns_then_terminates_then_kills(cluster):
    rota = cluster()
    script = """trap 'echo warned' USR1; trap 'echo terminated' TERM
        while :; do sleep 600 & wait; done"""
    job = rota.submit("-t", "2s", "--signal=B:USR1@1", "-o", "out", "-e", "err", script=script)
    assert rota.wait_for_state(job, "timeout")["exit_code"] == 137
    assert rota.read("out") == "warned\nterminated\n"
    assert f"job {job} reached its time limit" in rota.read("err")


def test_the_grace_is_for_children_too_even_stopped_ones(cluster):
    rota = cluster(config='[jobs]\nkill_grace = "30s"')
    rota.write(
        "child", "#!/bin/sh\ntrap 'sleep 0.2; echo saved > state; exit' TERM\n"
        "echo $$ > pid; kill -STOP $$; sleep 600 & wait\n",
    )
    job = rota.submit(script="setsid ./child & wait")
    status = Path(f"/proc/{rota.wait_for_file('pid').strip()}/status")
    wait_until(lambda: "stopped" in status.read_text())
    rota.rota("cancel", job)
    rota.wait_for_state(job, "cancelled")
    assert rota.read("state") == "saved\n"


def test_a_child_that_missed_the_term_does_not_sit_out_the_grace(cluster):
    rota = cluster(config='[jobs]\nkill_grace = "10m"')
    script = "#!/usr/bin/python3\n" + textwrap.dedent("""
        import os, signal, subprocess
        signal.signal(signal.SIGTERM, lambda *_: (subprocess.Popen(["sleep", "600"]), os._exit(0)))
        print(flush=True)
        signal.pause()
    """)
    job = rota.submit("-o", "out", script=script)
    rota.wait_for_file("out")
    rota.rota("cancel", job)
    rota.wait_for_state(job, "cancelled")


def test_a_changed_limit_reaches_the_supervisor(cluster):
    rota = cluster()
    job = rota.submit("-t", "1h", script="sleep 600")
    rota.wait_for_state(job, "running")
    rota.rota("update", job, "-t", "1s")
    rota.wait_for_state(job, "timeout")


def test_the_limit_holds_while_both_daemons_are_dead(cluster):
    rota = cluster()
    job = rota.submit("-t", "2s", script="echo $$ > pid; exec sleep 600")
    pid = int(rota.wait_for_file("pid"))
    with rota.without("controller", "n1"):
        wait_until(lambda: not is_alive(pid) and not supervisors(rota))
    rota.wait_for_state(job, "timeout")


def test_usage_counts_orphans_and_not_the_script_text(cluster):
    rota = cluster()
    rota.write(
        "work", "#!/usr/bin/python3\nimport time\nblock = b'x' * (64 << 20)\n"
        "while time.process_time() < 0.3: pass\nopen('done', 'w')\ntime.sleep(600)\n",
    )
    heavy = rota.submit(script=f"(./work &); {gate('done')}")
    light = rota.submit(script="exit 0\n" + "# padding\n" * 700_000)
    usage = rota.wait_for_state(heavy, "completed")
    assert usage["cpu_seconds"] >= 0.25 and usage["peak_memory_bytes"] > 64 << 20
    assert 0 < rota.wait_for_state(light, "completed")["peak_memory_bytes"] < 6 << 20


def test_jobs_that_follow_each_other_closely_share_no_usage(cluster):
    rota = cluster(cpus=1)
    rota.write("work", "#!/usr/bin/python3\nblock = b'x' * (64 << 20)\n")
    heavy = rota.submit(script=f"{gate('go')}; ./work")
    light = rota.submit(script="true")
    rota.write("go", "")
    assert rota.wait(heavy)["peak_memory_bytes"] > 64 << 20
    assert rota.wait(light)["peak_memory_bytes"] < 6 << 20
    wait_until(lambda: not supervisors(rota), "idle supervisors to leave")


def test_a_job_that_changes_its_script_does_not_reach_the_next(cluster):
    rota = cluster(cpus=1)
    deeds = ["# long" * 50, "rm $0", "ln $0 kept", "echo more >>$0", "chmod 0 $0", "mv $0 moved",
             '[ "$1" ] || exec $0 again', ":"]
    rota.submit(script=gate("go"))
    scripts = [f"#!/bin/sh\ncat $0 >seen{index}\n{deed}\n" for index, deed in enumerate(deeds)]
    jobs = [rota.submit(script=script) for script in scripts]
    rota.write("go", "")
    rota.rota("wait", *jobs)
    assert [rota.read(f"seen{index}") for index in range(len(deeds))] == scripts
    assert (rota.read("kept"), rota.read("moved")) == (scripts[2], scripts[5])


def test_a_terminated_supervisor_stops_its_job_and_takes_no_other(cluster):
    rota = cluster(cpus=1, config='[jobs]\nkill_grace = "10s"')
    script = "trap 'echo told > last; exit' TERM; echo $PPID > first; sleep 600 & wait"
    rota.submit("--no-requeue", script=script)
    following = rota.submit(script="echo $PPID > second")
    os.kill(int(rota.wait_for_file("first")), signal.SIGTERM)
    rota.wait_for_state(following, "completed")
    assert rota.read("last") == "told\n" and rota.read("first") != rota.read("second")


@pytest.mark.parametrize("ending", ["exit", "cancel"])
def test_no_child_outlives_its_job(cluster, ending):
    rota = cluster()
    job = rota.submit(script=f"{ESCAPE.format('pid')}; {gate('go')}")
    pid = int(rota.wait_for_file("pid"))
    if ending == "exit":
        rota.write("go", "")
    else:
        rota.rota("cancel", job)
    rota.wait(job)
    assert not is_alive(pid)


def test_processes_that_keep_forking_away_are_caught(cluster):
    rota = cluster()
    rota.write(
        "hop", "#!/usr/bin/python3\nimport fcntl, os, time\n"
        "lock = open('lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)\n"
        "os.fork(); os.fork(); end = time.time() + 90\n"
        "for hop in range(10 ** 9):\n"
        "    if os.fork() or time.time() > end: os._exit(0)\n"
        "    os.setsid()\n"
        "    if hop == 20: open('hopping', 'w')\n",
    )
    rota.wait_for_state(rota.submit(script=f"./hop; {gate('hopping')}"), "completed")
    rota.run("flock", "--nonblock", "lock", "true")


@pytest.mark.parametrize("agent", ["parent", "adopter", "dead"])
def test_a_killed_supervisor_leaves_no_process(cluster, agent):
    rota = cluster()
    script = f"{ESCAPE.format('far')}; echo $$ > near; sleep 600"
    job = rota.submit("--no-requeue", script=script)
    pids = [int(rota.wait_for_file(name)) for name in ("far", "near")]
    (supervisor,) = supervisors(rota)
    if agent == "adopter":
        rota.restart("n1")
        rota.show(job)
    with rota.without(*(["n1"] if agent == "dead" else [])):
        os.kill(supervisor, signal.SIGKILL)
    rota.wait_for_state(job, "node_fail")
    assert not any(map(is_alive, pids))


def test_a_new_agent_adopts_running_jobs_and_reports_ended_ones(cluster):
    rota = cluster()
    jobs = [
        rota.submit(script=f"echo once >> {name}; {gate(name + '.go')}; exit {code}")
        for name, code in (("early", 3), ("late", 4))
    ]
    rota.wait_for_file("early"), rota.wait_for_file("late")
    with rota.without("n1"):
        rota.write("early.go", "")
        wait_until(lambda: len(supervisors(rota)) == 1)
    assert rota.wait(jobs[0])["exit_code"] == 3
    rota.write("late.go", "")
    assert rota.wait(jobs[1])["exit_code"] == 4
    assert rota.read("early") == rota.read("late") == "once\n"


def test_each_task_runs_once_while_the_agent_is_killed_again_and_again(cluster):
    rota = cluster(cpus=8)
    job = rota.submit("-a", "1-600", "-o", "/dev/null", script="echo $ROTA_ARRAY_TASK_ID >> log")
    for count in range(50, 550, 100):
        wait_until(lambda: rota.read("log").count("\n") >= count)
        rota.restart("n1")
    rota.wait_for_state(job, "completed")
    assert sorted(map(int, rota.read("log").split())) == list(range(1, 601))


def test_a_second_agent_is_refused(cluster):
    rota = cluster()
    command = Path(f"/proc/{rota.pid('n1')}/cmdline").read_text().split("\0")[:-1]
    second = rota.run("rotad", *command[1:], check=False)
    assert second.returncode != 0 and "another agent" in second.stderr
    assert output_of(rota, script="echo served") == "served\n"


def test_an_agent_that_serves_one_user_tells_others_so(cluster):
    rota = cluster()
    own = rota.root / "own"
    shutil.copytree(rota.directory / "n1" / "tls", own / "tls")
    options = ["--dir", own, "--controller", own / "nowhere", "--listen", "127.0.0.1:0"]
    options += ["--socket", own / "socket", "--only-user", os.getuid() + 1]
    agent = rota.start("rotad", "agent", *options)
    try:
        wait_until((own / "socket").exists, "the socket")
        answer = rota.rota("queue", env={"ROTA_SOCKET": str(own / "socket")}, check=False)
    finally:
        agent.terminate()
        agent.communicate()
    assert answer.returncode == 1 and "personal cluster of" in answer.stderr
