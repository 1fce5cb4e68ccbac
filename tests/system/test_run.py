"""`rota run` and srun: steps, their streams and signals, and daemons that die under them."""

import hashlib
import os
import pty
import signal
import threading
from pathlib import Path

import pytest

from clusters import PATIENCE, is_alive, wait_until

WIDE = ("-N2", "--ntasks-per-node=2")
WHERE = "echo $ROTA_RANK $ROTA_LOCAL_RANK $ROTA_NODE $SLURM_NODEID $SLURM_NTASKS"


def start(rota, *options, script, **arguments):
    return rota.start("rota", "run", *options, "sh", "-c", script, **arguments)


def sleeper(rota, *options):
    """A running step, its job's id, and its task's process id."""
    step = start(rota, *options, script="echo $ROTA_JOB_ID $$; exec sleep 600")
    job, pid = map(int, step.stdout.readline().split())
    return step, job, pid


def in_job(rota, *options, script):
    job = rota.submit("-o", "out", *options, script=script)
    assert rota.wait(job)["state"] == "completed", rota.read("out")
    return rota.read("out").splitlines()


def test_tasks_know_their_places_and_have_the_clients_context(cluster):
    rota = cluster(nodes=2)
    script = f"{WHERE} $MINE $(pwd) $(umask)"
    result = rota.rota("run", *WIDE, "sh", "-c", script, env={"MINE": "x"}, umask=0o077)
    places = ("0 0 n1 0", "1 1 n1 0", "2 0 n2 1", "3 1 n2 1")
    assert sorted(result.stdout.splitlines()) == [f"{at} 4 x {rota.work} 0077" for at in places]
    assert result.stderr == ""
    rota.wait_for_state(1, "completed")


def test_the_highest_status_wins_and_failed_tasks_are_named(cluster):
    rota = cluster(nodes=2)
    script = "case $ROTA_RANK in 1) exit 3;; 2) kill -SEGV $$;; esac"
    result = rota.rota("run", *WIDE, "sh", "-c", script, check=False)
    assert result.returncode == 139
    assert "task 1 on n1 exited with status 3" in result.stderr
    assert "task 2 on n2 died of signal 11" in result.stderr
    assert rota.wait_for_state(1, "failed")["exit_code"] == 139


def test_a_missing_program_is_named(cluster):
    result = cluster().rota("run", "nope", check=False)
    assert result.returncode == 127
    assert "task 0 on n1: cannot run the program nope: No such file" in result.stderr


def test_srun_fails_in_slurms_words(cluster):
    rota = cluster()
    for command, status, words in (
        (["sh", "-c", "exit 7"], 7, "srun: error: n1: task 0: Exited with exit code 7\n"),
        (["sh", "-c", "kill -9 $$"], 137, "srun: error: n1: task 0: Killed\n"),
        (["nope"], 2, "srun: error: n1: task 0: Exited with exit code 2\n"),
        (["-N9", "true"], 1, "srun: error: Unable to allocate resources: "),
        (["--bogus", "true"], 255, "--bogus"),
    ):
        result = rota.run("srun", *command, check=False)
        assert result.returncode == status and words in result.stderr


def test_one_failure_can_end_the_step(cluster):
    script = "[ $ROTA_RANK = 3 ] && exit 5; sleep 600"
    result = cluster(nodes=2).rota("run", "-K", *WIDE, "sh", "-c", script, check=False)
    assert result.returncode == 5


def test_bytes_pass_unchanged(cluster):
    data = os.urandom(5 << 20)
    assert cluster(nodes=2).rota("run", "-w", "n2", "cat", input=data, text=False).stdout == data


def test_every_task_gets_the_input_though_some_read_late_or_never(cluster):
    rota = cluster(nodes=2)
    data = os.urandom(8 << 20)
    script = """[ $ROTA_RANK = 0 ] && { md5sum; touch done; exit; }
        until [ -e done ]; do sleep 0.02; done; [ $ROTA_RANK = 2 ] || md5sum"""
    result = rota.rota("run", *WIDE, "sh", "-c", script, input=data, text=False)
    assert result.stdout.decode().split() == [hashlib.md5(data).hexdigest(), "-"] * 3


def test_lines_stay_whole_and_can_be_labelled(cluster):
    script = "yes $(printf %05000d 0 | tr 0 $ROTA_RANK) | head -300; echo bad $ROTA_RANK >&2"
    result = cluster(nodes=2).rota("run", "-l", *WIDE, "sh", "-c", script)
    expected = [f"{rank}: {str(rank) * 5000}" for rank in range(4) for _ in range(300)]
    assert sorted(result.stdout.splitlines()) == expected
    assert sorted(result.stderr.splitlines()) == [f"{rank}: bad {rank}" for rank in range(4)]


def test_a_prompt_arrives_without_its_line_end(cluster):
    step = start(cluster(), "-n2", script="printf '? '; read answer; printf $answer")
    assert step.stdout.read(4) == "? ? "
    assert step.communicate("a\n", timeout=PATIENCE) == ("aa", "")


def test_output_can_go_to_files(cluster):
    rota = cluster(nodes=2)
    script = "echo out $ROTA_RANK; echo err >&2"
    result = rota.rota("run", *WIDE, "-o", "%N-%t", "-e", "errors", "sh", "-c", script)
    assert result.stdout == result.stderr == ""
    assert (rota.read("n1-0"), rota.read("n2-3")) == ("out 0\n", "out 3\n")
    assert rota.read("errors") == "err\n" * 4


def test_a_reader_that_stalls_holds_the_task_back_and_signals_still_pass(cluster):
    rota = cluster()
    step = start(rota, script="echo $$ > pid; exec yes")
    pid = int(rota.wait_for_file("pid"))
    written = []

    def stalled():
        written.append(int(Path(f"/proc/{pid}/io").read_text().split()[3]))
        return len(written) > 20 and written[-1] == written[-20] > 1 << 20

    wait_until(stalled, "the task to block")
    assert written[-1] < 8 << 20
    step.terminate()
    wait_until(lambda: not is_alive(pid))
    step.communicate(timeout=PATIENCE)
    assert step.returncode == 143


def test_a_closed_stdout_ends_the_step(cluster):
    rota = cluster(nodes=2)
    result = rota.run("sh", "-c", "rota run -N2 yes | head -1")
    assert (result.stdout, result.stderr) == ("y\n", "")
    rota.wait(1)


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2"])
def test_signals_reach_every_task(cluster, name):
    script = f"trap 'echo got; kill $!; exit 9' {name}; sleep 600 & echo ready; wait"
    step = start(cluster(nodes=2), "-N2", script=script)
    assert [step.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
    step.send_signal(signal.Signals["SIG" + name])
    assert step.communicate(timeout=PATIENCE)[0] == "got\n" * 2
    assert step.returncode == 9


def test_a_waiting_step_tells_its_promise_and_ctrl_c_cancels_it(cluster):
    rota = cluster(cpus=1)
    blocker = rota.submit("-t", "10m", script="sleep 600")
    first, second = [start(rota, "-t", "1m", script="echo ran") for _ in range(2)]
    promise = first.stderr.readline()
    assert "will start by" in promise and "will start by" in second.stderr.readline()
    assert rota.rota("run", "--immediate", "true", check=False).returncode == 1
    first.send_signal(signal.SIGINT)
    assert first.wait(PATIENCE) == 130
    assert rota.show(promise.split()[1])["state"] == "cancelled"
    rota.rota("cancel", blocker)
    assert second.communicate(timeout=PATIENCE)[0] == "ran\n"


def test_a_cancel_and_a_time_limit_are_reported(cluster):
    rota = cluster()
    step, job, _ = sleeper(rota)
    rota.rota("cancel", job)
    assert f"job {job} was cancelled" in step.communicate(timeout=PATIENCE)[1]
    assert step.returncode == 143
    result = rota.rota("run", "-t", "3s", "sleep", "600", check=False)
    assert result.returncode == 143 and "reached its time limit" in result.stderr
    rota.wait_for_state(job + 1, "timeout")


def test_a_killed_client_takes_its_job_with_it(cluster):
    rota = cluster(nodes=2)
    step, job, pid = sleeper(rota, "-w", "n2")
    step.kill()
    assert rota.wait(job)["state"] in ("cancelled", "failed")
    assert not is_alive(pid)


def test_steps_in_a_job_take_its_size_or_less_and_never_more(cluster):
    script = f"""rota run sh -c '{WHERE} $ROTA_STEP_ID' | sort
        srun -n1 -w n2 sh -c '{WHERE} $ROTA_STEP_ID'
        rota run -n5 true || rota run -N3 true || echo refused"""
    lines = in_job(cluster(nodes=3), *WIDE, script=script)
    assert lines[:5] == [
        "0 0 n1 0 4 0", "1 1 n1 0 4 0", "2 0 n2 1 4 0", "3 1 n2 1 4 0", "0 0 n2 0 1 1",
    ]
    assert "-n 4 or fewer" in lines[5] and "-N 2 or fewer" in lines[6] and lines[7] == "refused"


def test_steps_run_side_by_side_and_spread_over_the_job(cluster):
    task = """echo $ROTA_STEP_ID $ROTA_NODE; touch up.$$
        until [ $(ls up.* | wc -l) = 4 ]; do sleep 0.02; done"""
    script = f"for i in 1 2 3 4; do srun -n1 sh -c '{task}' & done; wait"
    steps = [line.split() for line in in_job(cluster(nodes=2), *WIDE, script=script)]
    assert sorted(step for step, _ in steps) == ["0", "1", "2", "3"]
    assert sorted(node for _, node in steps) == ["n1", "n1", "n2", "n2"]


def test_exclusive_steps_take_turns(cluster):
    task = "mkdir busy && sleep 0.05 && rmdir busy && echo alone"
    script = f"for i in 1 2 3; do srun --exclusive -n1 sh -c '{task}' & done; wait"
    assert in_job(cluster(), script=script) == ["alone"] * 3


def test_what_a_step_leaves_dies_with_it_or_with_the_job(cluster):
    rota = cluster(nodes=2)
    script = """srun -w n2 -n1 sh -c 'sleep 600 & echo $! > near; setsid sleep 600 & echo $! > far'
        while kill -0 $(cat near) 2> /dev/null; do sleep 0.02; done"""
    in_job(rota, "-N2", script=script)
    assert not is_alive(int(rota.read("far")))


def test_a_signal_to_the_job_reaches_each_task_once(cluster):
    rota = cluster(nodes=2)
    rota.write(
        "task", "#!/usr/bin/python3\nimport signal as s\n"
        "s.pthread_sigmask(s.SIG_BLOCK, [s.SIGUSR1]); print('ready', flush=True)\n"
        "s.sigwait([s.SIGUSR1]); print('twice' if s.sigtimedwait([s.SIGUSR1], 0.3) else 'once')\n",
    )
    job = rota.submit("-N2", "-o", "out", script="exec srun ./task")
    wait_until(lambda: rota.read("out").count("ready") == 2)
    rota.rota("signal", job, "USR1")
    rota.wait_for_state(job, "completed")
    assert rota.read("out").split() == ["ready", "ready", "once", "once"]


def test_the_warning_signal_goes_to_the_tasks_of_steps_and_not_to_the_script(cluster):
    task = "trap 'echo warned; exit 0' USR1; sleep 600 & wait"
    script = f'srun sh -c "{task}"; echo "script goes on"'
    # The tasks have three seconds to set their traps.
    lines = in_job(cluster(nodes=2), "-N2", "-t", "63s", "--signal=USR1@60", script=script)
    assert lines == ["warned", "warned", "script goes on"]


def test_a_terminal_feeds_the_tasks_and_its_ctrl_c_reaches_them(cluster):
    rota = cluster()
    terminal, device = pty.openpty()
    script = "trap 'exit 8' INT; read word; echo got $word; while :; do sleep 0.05; done"
    step = rota.start("setsid", "--ctty", "rota", "run", "sh", "-c", script, stdin=device)
    os.write(terminal, b"it\n")
    assert step.stdout.readline() == "got it\n"
    os.write(terminal, b"\x03")
    assert step.wait(PATIENCE) == 8
    os.close(terminal), os.close(device)


def test_a_killed_supervisor_fails_its_step(cluster):
    rota = cluster(nodes=2)
    step = start(rota, "-N2", script="echo $PPID $$; exec sleep 600")
    started = [[int(pid) for pid in step.stdout.readline().split()] for _ in range(2)]
    os.kill(started[0][0], signal.SIGKILL)
    assert "job 1" in step.communicate(timeout=PATIENCE)[1] and step.returncode != 0
    rota.wait_for_state(1, "node_fail")
    assert not any(is_alive(task) for _, task in started)


def test_a_step_of_a_job_that_has_ended_is_refused(cluster):
    rota = cluster()
    job = rota.submit(script="true")
    rota.wait(job)
    result = rota.rota("run", "true", env={"ROTA_JOB_ID": str(job)}, check=False)
    assert result.returncode == 1 and "completed" in result.stderr


def test_a_step_survives_the_death_of_every_daemon(cluster):
    rota = cluster(nodes=2)
    count = 60_000
    step = start(rota, "-l", "-N2", script="echo started >> starts; cat; exit 4")
    lines = []
    reader = threading.Thread(target=lambda: lines.extend(step.stdout))
    reader.start()
    victims = ["n1", "n2", "controller", "n2", "n1"]
    for number in range(count):
        step.stdin.write(f"{number:060}\n")
        if number % 10_000 == 9_999 and victims:
            wait_until(lambda: len(lines) > 2 * (number - 9_000), "output to flow")
            rota.restart(victims.pop())
    step.stdin.close()
    reader.join(PATIENCE)
    assert step.wait(PATIENCE) == 4
    for label in ("0: ", "1: "):
        assert [int(line[3:]) for line in lines if line.startswith(label)] == list(range(count))
    assert rota.read("starts") == "started\n" * 2
    assert rota.wait(1)["exit_code"] == 4


def test_a_step_that_ends_while_the_agents_are_dead_loses_nothing(cluster):
    rota = cluster(nodes=2)
    script = "echo $$; until [ -e go ]; do sleep 0.02; done; echo last words; exit 6"
    step = start(rota, "-w", "n2", script=script)
    pid = int(step.stdout.readline())
    with rota.without("n1", "n2"):
        rota.write("go", "")
        wait_until(lambda: not is_alive(pid))
    assert step.communicate(timeout=PATIENCE)[0] == "last words\n"
    assert step.returncode == 6


def test_rota_down_ends_running_and_waiting_clients(cluster):
    rota = cluster(nodes=2, cpus=1)
    running, _, _ = sleeper(rota)
    waiting = start(rota, "-N2", script="true", env={"ROTA_TIMEOUT": "1h"})
    assert waiting.stderr.readline()
    rota.down()
    for step in (running, waiting):
        assert "the cluster is down" in step.communicate(timeout=PATIENCE)[1]
        assert step.returncode == 1


def test_a_step_survives_a_new_rota_up_after_the_keeper_was_killed(cluster):
    rota = cluster()
    step = start(rota, script="echo ready; cat")
    assert step.stdout.readline() == "ready\n"
    rota.kill("keeper")
    rota.up()
    assert step.communicate("still here\n", timeout=PATIENCE) == ("still here\n", "")
    assert step.returncode == 0


@pytest.mark.parametrize("daemon", ["n1", "controller"])
def test_another_term_ends_a_client_that_waits_for_a_daemon(cluster, daemon):
    rota = cluster()
    rota.env["ROTA_TIMEOUT"] = "1h"
    step, _, _ = sleeper(rota)
    with rota.without(daemon):
        # Signals that come together count as one.
        wait_until(lambda: step.terminate() or step.poll() is not None, "the client to end")
    step.communicate(timeout=PATIENCE)
    assert step.returncode in (128 + signal.SIGTERM, -signal.SIGTERM)


def test_steps_start_while_the_controller_is_dead(cluster):
    rota = cluster(nodes=2)
    script = "srun true; echo > ready; until [ -e go ]; do sleep 0.02; done; srun echo ran > ran"
    job = rota.submit("-N2", script=script)
    rota.wait_for_file("ready")
    with rota.without("controller"):
        rota.write("go", "")
        wait_until(lambda: rota.read("ran") == "ran\nran\n")
    rota.wait_for_state(job, "completed")
