"""srun and salloc, where differential/ cannot compare: signals, terminals, GPUs and refusals."""

import re
import signal

import pytest
from clusters import PATIENCE, is_alive, wait_until
from mpis import check_ring, environment, needed, ring
from screens import Terminal

pytestmark = pytest.mark.xdist_group("srun")
IDLE = "while :; do sleep 0.05; done"


@pytest.fixture(scope="module")
def shared(module_cluster):
    return module_cluster(nodes=2, cpus=4, gpus=2,
                          config='[[nodes]]\nnames = "n2"\nfeatures = ["fast"]')


@pytest.fixture
def c(shared):
    yield shared
    for job in shared.json("queue"):
        shared.rota("cancel", job["id"], check=False)
    wait_until(lambda: not shared.json("queue"), "the jobs to end")


def sbatch(c, *options, script):
    return int(c.run("sbatch", "--parsable", *options, input=f"#!/bin/bash\n{script}\n").stdout)


def allocated(c, *options, script):
    """A running salloc, its job's id, and its command's process id."""
    salloc = c.start("salloc", *options, "sh", "-c", f"echo $SLURM_JOB_ID $$; {script}")
    return salloc, *map(int, salloc.stdout.readline().split())


def test_srun_makes_missing_output_folders(c):
    c.run("srun", "-o", "new/deep/%t.out", "echo", "made")
    assert c.read("new/deep/0.out") == "made\n"


@pytest.mark.parametrize("scope, heard", [("", ["task 0", "task 1"]), ("B:", ["script"])])
def test_the_warning_signal_reaches_the_tasks_or_else_only_the_script(c, scope, heard):
    # Whoever hears it releases the others, which must not have heard it by then.
    c.write("task", """#!/bin/sh
        trap 'echo task $SLURM_PROCID; touch heard.$SLURM_JOB_ID' USR1
        touch up.$SLURM_JOB_ID.$SLURM_PROCID
        until [ -e heard.$SLURM_JOB_ID ]; do sleep 0.05; done; sleep 0.1""")
    script = """trap 'echo script; touch heard.$SLURM_JOB_ID' USR1
        srun ./task & until wait $!; do :; done"""
    job = sbatch(c, "-n2", "-t", "60", f"--signal={scope}USR1@600", script=script)
    wait_until(lambda: len(list(c.work.glob(f"up.{job}.*"))) == 2, "the tasks")
    c.rota("update", job, "-t", "5")
    assert c.wait(job)["state"] == "completed"
    lines = c.read(f"slurm-{job}.out").splitlines()
    assert sorted(line for line in lines if line != "User defined signal 1") == heard


def test_a_task_requeues_its_array_task_and_the_log_is_appended_to(c):
    task = f"""echo run ${{SLURM_RESTART_COUNT:-0}} $SLURM_ARRAY_TASK_ID $SLURM_JOB_NUM_NODES
        [ -n "$SLURM_RESTART_COUNT" ] && exit
        scontrol requeue ${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID; {IDLE}"""
    c.write("task", "#!/bin/sh\n" + task)
    script = "srun --unbuffered --output %A_%a_%t.out --error %A_%a_%t.err ./task"
    job = sbatch(c, "--array=3", "--open-mode=append", "-o", "%A_%a_0.out", "-e", "%A_%a_0.err",
                 script=script)
    assert c.wait(job)["state"] == "completed"
    assert c.read(f"{job}_3_0.out") == "run 0 3 1\nrun 1 3 1\n"


def test_the_launch_lines_of_workflow_tools(c):
    script = """srun -n1 --cpu-bind=q echo alone
        srun --ntasks 4 -l printenv SLURM_NTASKS_PER_NODE | sort
        srun --exclusive --nodes 1 -l printenv SLURM_LOCALID | sort"""
    job = sbatch(c, "--nodes=2", "--ntasks-per-node=2", "--exclusive", script=script)
    assert c.wait(job)["state"] == "completed"
    assert c.read(f"slurm-{job}.out") == "alone\n0: 2\n1: 2\n2: 2\n3: 2\n0: 0\n1: 1\n"


def test_each_task_reads_its_own_input_file(c):
    c.write("in.0.n1", "a\n")
    c.write("in.1.n2", "b\n")
    output = c.run("srun", "-N2", "-l", "-i", "in.%t.%N", "cat").stdout
    assert sorted(output.splitlines()) == ["0: a", "1: b"]


def test_a_step_can_choose_among_its_jobs_nodes_by_feature(c):
    assert c.run("salloc", "-N2", "srun", "-C", "fast", "printenv", "ROTA_NODE").stdout == "n2\n"
    result = c.run("salloc", "-w", "n1", "srun", "-C", "fast", "true", check=False)
    assert result.returncode == 1 and "Unable to create step" in result.stderr


def test_a_range_of_nodes_gives_the_fewest_and_says_so(c):
    for command in ("srun", "salloc"):
        result = c.run(command, "-N1-2", "printenv", "SLURM_NNODES")
        assert result.stdout == "1\n" and "for more, write -N 2" in result.stderr


def test_an_interactive_step_and_a_launcher_hold_no_cpus(c):
    script = "srun --interactive srun --external-launcher -n1 -c1 srun --exact -I -l echo x | sort"
    assert c.run("salloc", "-N2", "sh", "-c", script).stdout == "0: x\n1: x\n"


def test_steps_divide_the_jobs_gpus(c):
    c.write("task", """#!/bin/sh
        echo $SLURM_STEP_GPUS $CUDA_VISIBLE_DEVICES $SLURM_GPUS_ON_NODE; touch gpu.$$
        until [ $(ls gpu.* | wc -l) = 4 ]; do sleep 0.02; done""")
    script = "srun -n2 --gres=gpu:1 ./task & srun -n2 --gpus=1 ./task; wait"
    output = c.run("salloc", "-N1", "-n4", "--gres=gpu:2", "sh", "-c", script).stdout
    assert sorted(output.splitlines()) == ["0 0 1", "0 0 1", "1 1 1", "1 1 1"]
    result = c.run("salloc", "--gres=gpu:1", "srun", "--gres=gpu:2", "true", check=False)
    assert result.returncode == 1 and "asks for 2 on n" in result.stderr


def test_an_exact_step_waits_for_others_but_not_for_one_that_overlaps(c):
    script = """srun --overlap sh -c 'touch beside; exec sleep 600' & beside=$!
        until [ -e beside ]; do sleep 0.02; done
        for i in 1 2 3; do
            srun -n1 --exact sh -c 'mkdir busy && sleep 0.05 && rmdir busy && echo alone' &
            steps="$steps $!"
        done
        wait $steps; kill $beside"""
    assert c.run("salloc", "-N1", "-c2", "sh", "-c", script).stdout == "alone\n" * 3


def test_signals_can_be_kept_from_the_tasks_or_end_them_at_once(c):
    task = f"trap 'echo USR1' USR1; trap 'echo USR2' USR2; trap '' INT; echo $$; {IDLE}"
    step = c.start("srun", "--ignore-signals=USR1", "--quit-on-interrupt", "sh", "-c", task)
    pid = int(step.stdout.readline())
    step.send_signal(signal.SIGUSR1)
    step.send_signal(signal.SIGUSR2)
    assert step.stdout.readline() == "USR2\n"
    step.send_signal(signal.SIGINT)
    assert step.wait() == 130
    wait_until(lambda: not is_alive(pid), "the task to end")


def test_the_task_epilog_runs_after_a_signal_and_the_task_keeps_its_status(c):
    c.write("after", "#!/bin/sh\necho $SLURM_TASK_PID >epilog")
    step = c.start("srun", "--task-epilog=./after", "sh", "-c", "echo $$; exec sleep 600")
    pid = step.stdout.readline()
    step.terminate()
    assert step.wait() == 143 and c.read("epilog") == pid


@pytest.mark.parametrize("line, words", [
    ("srun -n1 true : -n1 true", "heterogeneous"),
    ("salloc -n1 : -n1 true", "heterogeneous"),
    ("srun --bcast=/tmp/x true", "--bcast: Rota does not support"),
    ("env SLURM_TIMELIMIT=soon srun true", "the variable SLURM_TIMELIMIT"),
    ("env SALLOC_CONTAINER=x salloc true", "the variable SALLOC_CONTAINER"),
    ("srun -r1 true", "--relative counts the nodes of a job"),
    ("salloc srun -r1 true", "past the job's 1 node"),
    ("srun -O -n 513 true", "room for 512"),
    ("salloc srun -O -n 513 true", "-n 512 or fewer"),
    ("srun -m arbitrary -n3 -w n1,n2 true", "a node for each of 3 tasks"),
    ("srun -m arbitrary -w n1*2000000000 true", "past the limit"),
    ("salloc -w n1 srun -m arbitrary -w n1,n1 true", "room for 1"),
    ("srun --multi-prog /dev/zero", "past the limit"),
    ("srun --multi-prog huge", "line 1: '0-2000000000' is not a list of ranks"),
    ("srun --multi-prog twice", "duplicate record for task 1"),
    ("srun -n1 --multi-prog twice", "write -n 2"),
    ("srun --prolog=/bin/false touch ran", "--prolog failed"),
    ("srun -i no%t true", "no0"),
    ("env -u DISPLAY salloc --x11 true", "DISPLAY is not set"),
])
def test_what_cannot_be_done_is_refused_with_its_cause(c, line, words):
    c.write("huge", "0-2000000000 true\n")
    c.write("twice", "0-1 true\n1 true\n")
    result = c.run(*line.split(), check=False)
    assert result.returncode != 0 and words in result.stderr
    assert not (c.work / "ran").exists()


def test_the_job_of_salloc_has_its_commands_status_and_takes_its_steps_with_it(c):
    script = "srun sh -c 'echo $$ >task.pid; exec sleep 600' & read line; exit 3"
    salloc, job, _ = allocated(c, script=script)
    task = int(c.wait_for_file("task.pid"))
    salloc.communicate("\n")
    record = c.wait(job)
    assert (salloc.returncode, record["state"], record["exit_code"]) == (3, "failed", 3)
    assert not is_alive(task)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_the_job_does_not_outlive_salloc(c, number):
    salloc, job, command = allocated(c, script="read line")
    salloc.send_signal(number)
    assert c.wait(job)["state"] in ("failed", "cancelled")
    salloc.communicate()
    wait_until(lambda: not is_alive(command), "the command to end")


def test_a_waiting_salloc_tells_of_it_and_withdraws_when_interrupted(c):
    salloc = c.start("salloc", "--no-shell", "--begin=now+1hour")
    job = re.fullmatch(r"salloc: Pending job allocation (\d+)\n", salloc.stderr.readline())[1]
    salloc.send_signal(signal.SIGINT)
    assert f"Job allocation {job} has been revoked." in salloc.communicate()[1]
    assert c.wait(job)["state"] == "cancelled"


def test_the_time_limit_revokes_the_job_and_signals_the_command_if_asked(c):
    salloc, job, _ = allocated(c, "-KUSR1", script=f"trap 'exit 9' USR1; echo >trapped; {IDLE}")
    c.wait_for_file("trapped")
    c.rota("update", job, "-t", "1s")
    errors = salloc.communicate(timeout=PATIENCE)[1]
    assert salloc.returncode == 9 and "has exceeded its time limit" in errors


def test_the_shell_of_salloc_has_the_terminal_and_outlives_ctrl_c(c):
    with Terminal(c, "salloc", "-N2", "bash", "--norc") as screen:
        screen.expect("are ready for job")
        screen.type("srun sh -c 'echo up$SLURM_NNODES; exec sleep 600'; echo status=$?\n")
        screen.expect(r"(?s)up2.*up2")
        screen.type("\x03")
        screen.expect("status=130")
        screen.type("exit 5\n")
        screen.expect("Relinquishing job allocation")
        assert screen.status() == 5


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_mpi_programs_start_under_salloc_and_by_multi_prog(c, mpi):
    needed(f"mpirun.{mpi}")
    program = ring(c, mpi)
    variables = {**environment(mpi), "OMPI_ALLOW_RUN_AS_ROOT": "1",
                 "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    c.write("ranks", f"0 {program}\n1-3 {program}\n")
    for command in ([f"mpirun.{mpi}", program], ["srun", "--multi-prog", "ranks"]):
        check_ring(c.run("salloc", "-N2", "-n4", *command, env=variables).stdout, 4)
