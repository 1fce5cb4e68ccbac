"""Limits, private folders, binds and cleanup: on the test cluster, and without root."""

import os

import pytest

from clusters import wait_until
from outcomes import notes, run_script

CONFIG = """
[containment]
max_processes = 40
binds = ["/srv/software:/opt/software:ro"]
[jobs]
cleanup_time = "1s"
[hooks]
timeout = "1s"
"""
SCRATCH = "/var/lib/rota/agent/scratch"
HOG = "python3 -c 'bytearray(b\"x\") * (400 << 20)'"
CPUS = "grep Cpus_allowed_list /proc/self/status | cut -f2"
WAIT = "until [ -e {0} ]; do sleep 0.05; done"
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def shared_bed(module_testbed):
    bed = module_testbed(nodes=2, install=False)
    for node in bed.nodes:
        node.write("/srv/software/tool", "tool\n", 0o666)
        # Two harmless devices stand in for GPUs.
        node.sh("mknod -m 666 /dev/nvidia0 c 1 7 && mknod -m 666 /dev/nvidia1 c 1 8")
    bed.install(CONFIG)
    return bed


@pytest.fixture
def bed(shared_bed):
    for node in shared_bed.nodes:
        shared_bed.wait_for_node(node.name, "idle")
    yield shared_bed
    shared_bed.assert_nothing_is_left()
    assert not [path for node in shared_bed.nodes for path in node.path(SCRATCH).glob("*")]


def check_gpu_fence(bed, node):
    script = """
        for n in 0 1; do head -c 1 /dev/nvidia$n >/dev/null 2>&1 && echo can $n; done
        echo $SLURM_JOB_GPUS $CUDA_VISIBLE_DEVICES"""
    assert run_script(bed.ann, script, "-w", node)[1] == "\n"
    holder = bed.bob.submit("-w", node, "--gpus-per-node", "1", script="sleep 100")
    bed.bob.wait_for_state(holder, "running")
    assert run_script(bed.ann, script, "-w", node, "--gpus-per-node", "1")[1] == "can 1\n1 0\n"
    bed.bob.rota("cancel", holder)


def test_a_jump_in_memory_is_reported_with_the_kernels_peak(bed):
    record, output = run_script(bed.ann, f"exec {HOG}", "--mem", "64M")
    assert record["state"] == "out_of_memory"
    assert record["peak_memory_bytes"] >> 20 in range(62, 66)
    for text in (output, notes(record)):
        assert "ran out of memory" in text and "its peak was 6" in text and "limit 64M" in text


def test_a_job_that_ignores_the_loss_of_a_child_is_still_out_of_memory(bed):
    for rest in ("true", "sleep 100"):
        assert run_script(bed.ann, f"{HOG}; {rest}", "--mem", "64M")[0]["state"] == "out_of_memory"


def test_a_step_that_runs_out_of_memory_on_another_node_says_so(bed):
    task = f"[ $ROTA_NODE = n1 ] || exec {HOG}"
    result = bed.ann.rota("run", "-N", "2", "--mem", "64M", "sh", "-c", task, check=False)
    assert result.returncode != 0
    assert "ran out of memory on n2" in result.stderr


def test_cpu_time_counts_processes_that_nobody_waited_for(bed):
    script = """#!/usr/bin/python3
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
reader, writer = os.pipe()
if os.fork() == 0:
    while time.process_time() < 0.4:
        pass
else:
    os.close(writer)
    os.read(reader, 1)
"""
    assert run_script(bed.ann, script)[0]["cpu_seconds"] >= 0.4


def test_the_number_of_processes_is_limited(bed):
    script = """#!/usr/bin/python3
import os, signal
count = 1
try:
    while count < 100:
        os.fork() or signal.pause()
        count += 1
except BlockingIOError:
    print(count)
"""
    assert run_script(bed.ann, script)[1] == "40\n"


def test_locked_memory_is_not_capped_by_the_submitters_limit(bed):
    most = bed["n1"].sh("ulimit -Hl unlimited 2>/dev/null; ulimit -Hl")
    assert bed.ann.sh("ulimit -Sl 64; rota run sh -c 'ulimit -l'") == most


@two_cpus
def test_jobs_get_cpus_of_their_own_also_across_a_restart_of_the_agent(bed):
    first = bed.ann.submit("-w", "n1", script=f"{CPUS} >cpus; sleep 100")
    taken = bed.ann.wait_for_file("cpus")
    bed["n1"].restart()
    escape = f"taskset -pc 0-{os.cpu_count() - 1} $$ >/dev/null; {CPUS}"
    other = run_script(bed.bob, escape, "-w", "n1")[1]
    assert int(taken) != int(other)
    bed.ann.rota("cancel", first)


@two_cpus
def test_a_job_opens_only_its_own_gpus(bed):
    check_gpu_fence(bed, "n1")


def test_temporary_folders_are_private_and_shared_by_the_steps(bed):
    bed["n1"].write("/tmp/the-nodes", "")
    script = f"""
        for folder in /tmp /var/tmp /dev/shm $TMPDIR; do ls -A $folder; echo x >$folder/mine; done
        rota run cat /tmp/mine /var/tmp/mine /dev/shm/mine $SCRATCHDIR/mine
        stat -c '%U %a' /tmp $TMPDIR
        echo $TMPDIR >scratch; {WAIT.format("seen")}"""
    job = bed.ann.submit("-w", "n1", "-o", "private.out", script=script)
    scratch = bed.ann.wait_for_file("scratch").strip()
    folder = os.path.dirname(scratch)
    assert bed["n1"].sh("find /tmp /var/tmp /dev/shm -name mine") == ""
    assert bed.bob.on("n1").sh(f"find {scratch} {folder}/private/tmp -name mine; :") == ""
    bed.ann.write("seen", "")
    assert bed.ann.wait(job)["state"] == "completed"
    assert bed.ann.read("private.out") == "x\n" * 4 + "root 1777\nann 700\n"
    assert not bed["n1"].path(scratch).exists()


def test_system_v_memory_is_shared_by_the_steps_and_ends_with_the_job(bed):
    count = "tail -n +2 /proc/sysvipc/shm | wc -l"
    script = f"{count}; ipcmk -M 1M >/dev/null; rota run sh -c '{count}'"
    for _ in range(2):
        assert run_script(bed.ann, script, "-w", "n1")[1] == "0\n1\n"
        assert bed["n1"].sh(count) == "0\n"


def test_a_working_folder_and_output_in_the_nodes_tmp_are_kept(bed):
    ann = bed.ann.on("n1")
    for user in (ann, bed.ann):
        user.sh("mkdir -p /tmp/project/run")
    job = bed.ann.submit("-w", "n1", "-D", "/tmp/project/run", "-o", "/tmp/job.out",
                         script="echo kept >result; echo lost >../other; ls /tmp")
    assert bed.ann.wait(job)["state"] == "completed"
    assert ann.sh("cat /tmp/job.out /tmp/project/run/result; ls /tmp/project") == (
        "project\nkept\nrun\n"
    )


def test_an_output_folder_that_is_named_after_the_job_is_made_in_the_nodes_tmp(bed):
    job = bed.ann.submit("-w", "n1", "-o", "/tmp/%j/out", script="echo kept")
    assert bed.ann.wait(job)["state"] == "completed"
    assert bed["n1"].sh(f"stat -c %U /tmp/{job}; cat /tmp/{job}/out") == "ann\nkept\n"


def test_scratch_use_is_recorded_even_if_the_job_tidies_up(bed):
    fill = "head -c 3M /dev/zero >$SCRATCHDIR/a; head -c 2M /dev/zero >/tmp/b"
    assert run_script(bed.ann, fill, "--tmp", "10M")[0]["scratch_used_mib"] == 5
    tidy = f"{fill}; sleep 3.5; rm $SCRATCHDIR/a /tmp/b"
    assert run_script(bed.ann, tidy)[0]["scratch_used_mib"] == 5


def test_removing_scratch_follows_no_link_and_enters_no_mount(bed):
    node = bed["n1"]
    node.write("/srv/precious/file", "precious")
    script = f"""
        ln -s /srv/precious /tmp/link; mkdir $TMPDIR/closed $TMPDIR/mount; chmod 0 $TMPDIR/closed
        echo $TMPDIR >with-mount; {WAIT.format("mounted")}"""
    job = bed.ann.submit("-w", "n1", script=script)
    mount = bed.ann.wait_for_file("with-mount").strip() + "/mount"
    node.run("mount", "--bind", "/srv/precious", mount)
    bed.ann.write("mounted", "")
    wait_until(lambda: not node.path(mount).with_name("closed").exists(), "the removal")
    assert bed.ann.show(job)["state"] in ("running", "completing")
    node.run("umount", mount)
    assert bed.ann.wait(job)["state"] == "completed"
    assert node.read("/srv/precious/file") == "precious"


def test_the_sites_binds_are_there_and_read_only(bed):
    output = run_script(bed.ann, "cat /opt/software/tool; echo >/opt/software/tool", "-w", "n1")[1]
    assert output.startswith("tool\n") and "Read-only" in output
    assert not bed["n1"].path("/opt/software/tool").exists()


def test_a_users_binds_are_harmless(bed):
    bed["n1"].sh("mkdir -p -m 777 /srv/sets; install -m 4755 /usr/bin/id /srv/sets")
    binds = ["/srv/sets:sets", "/srv/sets:/tmp/in/sets:ro", "/srv/software/tool:tool", "/srv:ro"]
    script = """
        sets/id -un; cat tool; touch sets/new
        for folder in /tmp/in/sets /srv/sets; do touch $folder/new 2>&- || ls $folder/new; done"""
    output = run_script(bed.ann, script, "-w", "n1", *(f"--bind={bind}" for bind in binds))[1]
    assert output == "ann\ntool\n/tmp/in/sets/new\n/srv/sets/new\n"
    assert bed.ann.sh("ls sets") == ""


@pytest.mark.parametrize("bind, reason", [
    ("/home/ann:/etc", "not yours"),
    ("/home/ann:to-etc", "not yours"),
    ("/home/ann:/tmp", "not yours"),
    ("/var/log:ro", "not yours"),
    ("/home/ann:/made-by-root", "Permission denied"),
    ("/etc/shadow:shadow", "Permission denied"),
    ("/home/bob:bob", "Permission denied"),
    ("/proc/self/root/etc:etc", "cannot open"),
    ("/dev/null:null", "only ordinary"),
    ("/missing:missing", "No such file"),
])
def test_a_bind_that_could_deceive_fails_the_job_and_not_the_node(bed, bind, reason):
    bed.ann.sh("ln -sfn /etc to-etc")
    record, _ = run_script(bed.ann, "true", "--bind", bind)
    assert (record["state"], record["requeues"]) == ("failed", 0)
    assert "cannot bind" in notes(record) and reason in notes(record)


def test_a_cancel_ends_detached_processes_before_the_job_ends(bed):
    script = """
        setsid sh -c 'trap "" TERM; (sleep 4321 &); echo >detached; sleep 4321' &
        sleep 4321"""
    job = bed.ann.submit("-w", "n1", script=script)
    bed.ann.wait_for_file("detached")
    bed.ann.rota("cancel", job)
    assert bed.ann.wait(job)["state"] == "cancelled"
    assert not [line for line in bed["n1"].processes().values() if "4321" in line]
    assert not [group for group in bed["n1"].cgroup.descendants() if group.name == f"{job}.0"]


def test_a_process_that_outlasts_kill_holds_the_node_until_it_is_gone(bed):
    node = bed["n1"]
    if not node.path("/sys/fs/cgroup/freezer").exists():
        pytest.skip("only the freezer of cgroup v1 withstands KILL")
    job = bed.ann.submit("-w", "n1", script="echo $$ >frozen; exec sleep 100")
    pid = int(bed.ann.wait_for_file("frozen"))
    ice = "/sys/fs/cgroup/freezer/ice"
    node.sh(f"mkdir {ice}; echo {pid} >{ice}/tasks; echo FROZEN >{ice}/freezer.state")
    wait_until(lambda: node.read(f"{ice}/freezer.state") == "FROZEN\n", "the freeze")
    bed.ann.rota("cancel", job)
    wait_until(lambda: f"job {job}" in (bed.node("n1")["reason"] or ""), "the node's reason")
    waiting = bed.bob.submit("-w", "n1", script="true")
    assert bed.ann.show(job)["state"] == "completing"
    assert bed.bob.show(waiting)["state"] == "pending"
    node.sh(f"echo THAWED >{ice}/freezer.state")
    assert bed.ann.wait(job)["state"] == "cancelled"
    assert bed.bob.wait(waiting)["state"] == "completed"
    node.run("rmdir", ice)


def test_the_agent_clears_what_a_dead_supervisor_leaves(bed):
    # Without its mark and its parent, the sleeper can be found only through its cgroup.
    script = """#!/bin/bash
        touch /tmp/a $TMPDIR/b; (ulimit -x 5; setsid sleep 100 &)
        echo $PPID >supervisor; sleep 100"""
    job = bed.ann.submit("-w", "n1", "--no-requeue", script=script)
    supervisor = int(bed.ann.wait_for_file("supervisor"))
    bed["n1"].kill()
    bed["n1"].sh(f"kill -9 {supervisor}")
    bed["n1"].start_daemon()
    assert bed.ann.wait(job)["state"] == "node_fail"
    assert not bed["n1"].leftovers()


@pytest.mark.parametrize("signals, option, state, requeues", [
    ("kill {supervisor}", "--requeue", "completed", 1),
    ("kill {script}; while kill -0 {script}; do :; done; kill {supervisor}",
     "--requeue", "completed", 1),
    ("kill {supervisor} {script}", "--no-requeue", "node_fail", 0),
    ("kill {script}", "--requeue", "failed", 0),
], ids=["supervisor", "script_first", "no_requeue", "script_alone"])
def test_a_shutdown_loses_the_run(bed, signals, option, state, requeues):
    script = "[ -e pids-$ROTA_JOB_ID ] && exit; echo $$ $PPID >pids-$ROTA_JOB_ID; exec sleep 100"
    job = bed.ann.submit("-w", "n1", option, script=script)
    shell, supervisor = bed.ann.wait_for_file(f"pids-{job}").split()
    bed["n1"].sh(signals.format(script=shell, supervisor=supervisor) + "; :")
    record = bed.ann.wait(job)
    assert (record["state"], record["requeues"]) == (state, requeues)
    assert ("the node was shut down" in notes(record)) == (state != "failed")


def test_the_next_job_of_a_supervisor_finds_nothing_of_the_last(bed):
    script = "#!/bin/bash\n"
    script += "ls -A /tmp /dev/shm $TMPDIR | grep mine; touch {/tmp,/dev/shm,$TMPDIR}/mine; "
    script += "grep -c /dev/shm /proc/self/mounts; ls /proc/self/fd | xargs"
    array = bed.ann.submit("-w", "n1", "-a", "1-6%1", "-o", "turn-%a", script=script)
    bed.ann.wait(array)
    outputs = {bed.ann.read(f"turn-{index}") for index in range(1, 7)}
    assert len(outputs) == 1 and outputs.pop().split("\n")[1:] == ["0 1 2 3", ""]


@two_cpus
def test_cgroup_v2_holds_counts_and_fences_a_job(testbed):
    bed = testbed(nodes=1, install=False)
    node = bed["n1"]
    node.sh("mknod -m 666 /dev/nvidia0 c 1 7 && mknod -m 666 /dev/nvidia1 c 1 8")
    node.sh("umount -a -t cgroup")
    bed.install()
    check_gpu_fence(bed, "n1")
    hook = bed.ann.write("after", "#!/bin/sh\necho after\n")
    script = "setsid sleep 100 & grep ^0:: /proc/self/cgroup"
    record, output = run_script(bed.ann, script, "--after-job", hook)
    assert output.endswith(f"/jobs/{record['id']}.0\nafter\n")
    assert record["cpu_seconds"] > 0
    bed.assert_nothing_is_left()


def test_a_personal_cluster_makes_scratch_only_on_request(cluster):
    user = cluster()
    script = 'echo "${SCRATCHDIR:-none}" $TMPDIR'
    assert run_script(user, script)[1] == f"none {user.temporary}\n"
    script += "; cd $TMPDIR; mkdir -p $(seq -s/ 300); echo >1/2/file; chmod 0 1/2 1"
    record, output = run_script(user, script, "--tmp", "1M")
    scratch, temporary = output.split()
    assert record["state"] == "completed" and record["scratch_used_mib"] == 1
    assert scratch == temporary and not os.path.exists(os.path.dirname(scratch))


@pytest.mark.skipif(os.geteuid() == 0, reason="is about the lack of root")
def test_without_root_jobs_run_in_the_fallback_and_the_log_says_so(cluster):
    user = cluster(cpus=64, config="[containment]\nprivate_tmp = true\nbind_cpus = true")
    assert run_script(user, "nproc")[1] == "1\n"
    assert int(run_script(user, "nproc", "-c", "64")[1]) == min(64, len(os.sched_getaffinity(0)))
    assert "without a private /tmp" in user.log("n1")


@pytest.mark.skipif(os.geteuid() == 0, reason="is about the lack of root")
def test_without_root_a_bind_is_a_link_that_the_last_job_removes(cluster):
    user = cluster()
    (user.home / "set").write_text("data\n")
    bind = f"--bind={user.home}:data"
    script = f"echo >started; {WAIT.format('go')}; cat data/set"
    slow = user.submit(bind, "-o", "slow", script=script)
    user.wait_for_file("started")
    assert run_script(user, "cat data/set", bind)[1] == "data\n"
    user.write("go", "")
    user.wait(slow)
    assert user.read("slow") == "data\n"
    assert not (user.work / "data").is_symlink()
