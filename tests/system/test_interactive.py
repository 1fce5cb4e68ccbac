"""`rota shell`, --pty and rota-rsh, on personal clusters. test_ccm.py has what needs real hosts."""

import re
import signal

import pytest
from clusters import is_alive, wait_until
from screens import Terminal

pytestmark = pytest.mark.xdist_group("interactive")
BASH = ["bash", "--norc"]


@pytest.fixture(scope="module")
def shared(module_cluster):
    return module_cluster(nodes=2, cpus=2, config='[jobs]\nkill_grace = "10m"')


@pytest.fixture
def c(shared):
    yield shared
    for job in shared.json("queue"):
        shared.rota("cancel", job["id"], check=False)
    wait_until(lambda: not shared.json("queue"), "the jobs to end")


def in_job(c, script, *options):
    return c.rota("shell", "-Q", "-N", "2", *options, "sh", "-c", script, check=False)


def test_a_shell_has_a_terminal_with_job_control(c):
    with Terminal(c, "rota", "shell", "-N", "2", "-n", "4", env={"SHELL": "/bin/bash"}) as screen:
        job, size = screen.ask("echo $ROTA_JOB_ID $ROTA_NODE-$SLURM_NTASKS").split()
        assert size == "n1-4" and screen.modes() != screen.modes_at_first
        nodes = screen.ask("rota run sh -c 'echo $ROTA_NODE' </dev/null | sort | xargs")
        assert nodes == "n1 n1 n2 n2"
        assert screen.ask("stty size") == "24 80"
        screen.resize(50, 132)
        wait_until(lambda: screen.ask("stty size") == "50 132", "the new size")

        screen.type("sh -c 'echo as\"\"leep; exec sleep 1000'\n")
        screen.expect("asleep")
        screen.type("\x1a")
        screen.expect("Stopped")
        screen.type("bg\n")
        assert "Running" in screen.ask("jobs")
        screen.type("sh -c 'echo ag\"\"ain; exec sleep 1000'\n")
        screen.expect("again")
        screen.type("\x03")
        assert screen.ask("echo $?") == "130"

        screen.type("exit 7\n")
        assert screen.status() == 7
    assert c.wait(job)["exit_code"] == 7


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGHUP, signal.SIGABRT, "cancel"])
def test_the_terminal_is_given_back_however_the_shell_ends(c, end):
    with Terminal(c, "prlimit", "--core=0", "rota", "shell", *BASH) as screen:
        job, shell = screen.ask("echo $ROTA_JOB_ID $$").split()
        if end == "cancel":
            c.rota("cancel", job)
            screen.expect("cancelled")
        else:
            screen.process.send_signal(end)
        assert screen.status() != 0
    c.wait(job)  # Long before the grace is over, though a shell ignores TERM.
    assert not is_alive(shell)


def test_a_shell_in_a_running_job_leaves_it_running(c):
    job = c.submit("-N", "2", script="sleep 1000")
    c.wait_for_state(job, "running")
    with Terminal(c, "rota", "shell", job, "-w", "n2", "--", *BASH, cwd="/") as screen:
        assert screen.ask("echo $ROTA_JOB_ID $ROTA_NODE $PWD") == f"{job} n2 {c.work}"
        daemon = screen.ask("setsid sleep 1000 >/dev/null 2>&1 </dev/null & echo $!")
        c.restart("n2")
        assert screen.ask("echo still here") == "still here"
        screen.type("exit\n")  # Ctrl-D would be lost if it came before the prompt.
        assert screen.status() == 0
    assert is_alive(daemon) and c.show(job)["state"] == "running"
    assert c.rota("shell", "--jobid", job, input="echo $ROTA_NODE\n").stdout == "n1\n"
    assert "n9 is not one of the job's nodes" in c.refused("shell", job, "-w", "n9")
    c.rota("cancel", job)
    c.wait(job)
    assert not is_alive(daemon)
    assert "it is cancelled" in c.refused("shell", job)


def test_pty_gives_the_first_task_the_terminal_and_loses_none_of_its_output(c):
    script = """
        if [ -t 0 ]; then seq 30000; echo tty $SLURM_PROCID; else touch pipe-$SLURM_PROCID; fi"""
    with Terminal(c, "srun", "-n", "2", "--pty", "sh", "-c", script) as screen:
        numbers = screen.expect(r"(?s)^(.*)tty 0")[1].split()
        assert screen.status() == 0
    assert numbers[-30000:] == [str(n + 1) for n in range(30000)] and (c.work / "pipe-1").exists()


def test_x11_without_a_display_is_refused_before_a_job_is_made(c):
    for display, words in [("", "is not set"), ("x", "names no display"), (":931", "no X server")]:
        assert words in c.refused("shell", "--x11", "true", env={"DISPLAY": display})
    assert not c.json("queue")


def test_the_remote_shell_has_the_habits_of_rsh_and_ssh(c):
    done = in_job(c, """
        export KEPT=kept
        rota-rsh n2 echo '$ROTA_NODE' '$KEPT' '$SLURM_NNODES'
        rota-rsh -x -o BatchMode=yes -p22 $(id -un)@N2 -q -- 'echo $ROTA_NODE'
        rota-rsh localhost -l $(id -un) echo -n '$ROTA_NODE-'
        echo left | { rota-rsh n2 -n cat; cat; }
        seq 100000 | rota-rsh n2 cat | tail -1
        rota-rsh n2 '(sleep 0.7; echo late) &'
        rota-rsh n2 'echo oops >&2; exit 9'
    """)
    assert done.stdout == "n2 kept 2\nn2\nn1-left\n100000\nlate\n"
    assert (done.returncode, done.stderr) == (9, "oops\n")


def test_a_daemon_outlives_the_remote_shell_but_not_the_job(c):
    done = in_job(c, """
        pid=$(rota-rsh n2 'sleep 1000 >/dev/null 2>&1 </dev/null & echo $!')
        rota-rsh n2 kill -0 $pid && echo $pid $ROTA_JOB_ID
    """)
    daemon, job = done.stdout.split()
    c.wait(job)
    assert not is_alive(daemon)


@pytest.mark.parametrize("words, complaint", [
    ("n3 true", r"'n3' is not one of the job's nodes, which are n\[1-2\]"),
    ("-l nosuch n2 true", "only as its owner"),
    ("-L 1:n2:2 n2 true", "needs real ssh"),
    ("n2 -l", "needs a value"),
    ("", "no node is named"),
])
def test_the_remote_shell_says_what_it_cannot_do(c, words, complaint):
    done = in_job(c, f"rota-rsh {words}")
    assert done.returncode == 255 and re.search(complaint, done.stderr)


def test_the_remote_shell_needs_a_job(c):
    assert "only inside a job" in c.run("rota-rsh", "n1", "true", check=False).stderr


def test_a_launcher_that_the_user_has_chosen_stays(c):
    shown = "echo $LAMRSH ${HYDRA_LAUNCHER_EXEC-none} ${PVM_RSH##*/}"
    chosen = {"LAMRSH": "mine", "HYDRA_LAUNCHER": "fork"}
    assert c.rota("run", "sh", "-c", shown, env=chosen).stdout == "mine none rota-rsh\n"
