"""`rota up` and `rota down`."""

import json
import os
import pty
import shutil
import signal
import stat
from pathlib import Path

import pytest
from clusters import COMPAT, PATIENCE, PROGRAMS, is_alive, processes_under, wait_until

STUBBORN = """
trap '' TERM
setsid sh -c 'sleep 600 & echo $! >grandchild' &
echo $PPID >supervisor
exec sleep 600
"""


def node_names(user, **options):
    return [node["name"] for node in user.json("nodes", **options)]


def test_a_cluster_needs_no_options(shell):
    assert "1 node (n1)" in shell.rota("up").stdout
    folder = shell.home / ".local/state/rota"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert shell.rota("run", "echo", "hello").stdout == "hello\n"
    assert shell.json("down") == {"dir": str(folder), "stopped": True}
    assert shell.json("down")["stopped"] is False
    assert not (folder / "socket").exists()


def test_commands_find_the_cluster_that_came_up_last(shell):
    shell.rota("up")
    folder = shell.work / "it's a name" / ("long" * 40)
    up = shell.json("up", "--dir", folder, "--nodes=2", "--cpus=64", "--gpus=2", "--memory=1G")
    assert up["nodes"][1] == {"name": "n2", "cpus": 64, "gpus": 2, "memory_mib": 1024}
    assert shell.rota("run", "-N", "2", "echo", "hello").stdout == "hello\n" * 2
    assert shell.json("down")["dir"] == str(folder)
    assert node_names(shell) == ["n1"]


def test_a_variable_that_leads_elsewhere_is_pointed_out(shell):
    result = shell.rota("up", "--dir", "state", env={"ROTA_SOCKET": "/nonexistent"})
    assert "unset ROTA_SOCKET" in result.stderr


def test_a_second_start_leaves_the_first_alone(cluster):
    c = cluster()
    controller = c.pid("controller")
    second = c.rota("up", "--dir", c.directory, "--nodes", 3, check=False)
    assert second.returncode == 1 and "already up" in second.stderr
    assert c.pid("controller") == controller and node_names(c) == ["n1"]


def test_the_configuration_sizes_nodes_and_adds_queues(shell):
    config = '[[nodes]]\nnames = "n[2-3]"\ncpus = 48\ngpus = 1\n[queues.short]\nmax_time = "1m"\n'
    up = shell.rota("up", "--json", "--nodes", 2, "--config", "/dev/stdin", input=config)
    assert json.loads(up.stdout)["nodes"][1]["cpus"] == 48
    assert "names n3" in up.stderr
    assert shell.json("submit", "-p", "short", "--", "true")["limit_seconds"] == 60


@pytest.mark.parametrize(
    "options, words",
    [
        (["--config", "bad.toml"], "bad.toml:2: [planner] has no key 'slak'; did you mean slack?"),
        (["--config", "absent.toml"], "absent.toml: No such file"),
        (["--nodes", "0"], "--nodes"),
        (["--nodes", "100000"], "the most is 1000"),
        (["--memory", "0"], "needs some memory"),
        (["4"], "rota up --nodes 4"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(shell, options, words):
    shell.write("bad.toml", "[planner]\nslak = 1\n")
    result = shell.rota("up", "--dir", "state", *options, check=False)
    assert result.returncode != 0 and words in result.stderr
    assert not (shell.work / "state").exists()


def test_config_check_gives_the_settings_or_the_mistake(shell):
    shell.write("a.toml", '[jobs]\nkill_grace = "2m"\n')
    assert shell.json("config", "check", "a.toml")["settings"]["jobs"]["kill_grace_seconds"] == 120
    shell.write("a.toml", "[jobs]\nkill_grace = 2\n")
    result = shell.rota("config", "check", "a.toml", check=False)
    assert (result.returncode, result.stdout) == (1, "") and "a.toml:2:" in result.stderr


def test_a_daemon_that_cannot_start_is_reported_in_its_own_words(cluster):
    c = cluster()
    c.down()
    (store,) = (c.directory / "controller").glob("*.db")
    store.write_text("not a database" * 1000)
    result = c.rota("up", check=False)
    assert result.returncode == 1 and f"{store} is damaged" in result.stderr
    assert not processes_under(c.directory)


def test_a_command_gets_the_cluster_and_gives_its_status(shell):
    script = """command -v rota; command -v sbatch; test -S "$ROTA_SOCKET"
                srun -N2 echo "$ROTA_DIR"; exit 7"""
    outer = {"PATH": "/usr/bin:/bin", "ROTA_JOB_ID": "9", "SLURM_JOB_ID": "9", "SLURM_NTASKS": "7"}
    result = shell.run(
        PROGRAMS / "rota", "up", "--nodes", 2, "--", "sh", "-ec", script, check=False, env=outer
    )
    assert result.returncode == 7, result.stderr
    rota, sbatch, folder, _ = result.stdout.splitlines()
    assert (rota, sbatch) == (str(PROGRAMS / "rota"), str(COMPAT / "sbatch"))
    assert Path(folder).parent == shell.temporary and not Path(folder).exists()


def test_a_command_that_does_not_exist_is_named(shell):
    result = shell.rota("up", "--", "no-such-program", check=False)
    assert result.returncode == 127 and "no-such-program" in result.stderr


def test_a_signal_reaches_the_command(shell):
    script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.01; done"
    with shell.start("rota", "up", "--", "sh", "-c", script) as up:
        assert up.stdout.readline() == "ready\n"
        up.terminate()
        assert up.wait(PATIENCE) == 5


def test_ctrl_c_reaches_the_command_and_not_the_cluster(shell):
    script = "trap 'rota nodes >nodes; exit 6' INT; echo >ready; while :; do sleep 0.01; done"
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", "rota", "up", "--", "sh", "-c", script]
    with shell.start(*command, stdin=terminal) as up:
        shell.wait_for_file("ready")
        os.write(keyboard, b"\x03")
        assert up.wait(PATIENCE) == 6
    os.close(keyboard)
    os.close(terminal)
    assert "idle" in shell.read("nodes")


def test_the_cluster_ends_with_a_killed_rota_up(shell):
    with shell.start("rota", "up", "--", "sh", "-c", "echo ready; read line") as up:
        assert up.stdout.readline() == "ready\n"
        up.kill()
    wait_until(lambda: not processes_under(shell.root), "the cluster to stop")
    assert not list(shell.temporary.iterdir())


@pytest.mark.parametrize("dead", [None, "controller", "n1", "supervisor", "keeper"])
def test_down_leaves_no_process_whatever_has_died(cluster, dead):
    c = cluster()
    c.submit(script=STUBBORN)
    grandchild = int(c.wait_for_file("grandchild"))
    supervisor = int(c.wait_for_file("supervisor"))
    c.pause_keeper()
    if dead == "supervisor":
        c.kill("n1")  # Or it would clean up.
        os.kill(supervisor, signal.SIGKILL)
    elif dead:
        c.kill(dead)
    c.down()
    assert not is_alive(grandchild) and not processes_under(c.root)
    assert not list(c.directory.glob("*.pid"))


def test_down_stops_a_cluster_whose_folder_was_deleted(shell):
    folder = shell.json("up", "--dir", "state")["dir"]
    shutil.rmtree(folder)
    shell.rota("down", "--dir", folder)
    wait_until(lambda: not processes_under(shell.root), "the keeper to stop")


def test_down_refuses_a_folder_that_held_no_cluster(shell):
    result = shell.rota("down", "--dir", shell.work, check=False)
    assert result.returncode == 1 and "not a cluster's folder" in result.stderr


def test_running_jobs_are_cancelled_and_the_rest_survives(cluster):
    c = cluster(cpus=1)
    finished = c.wait(c.submit(script="exit 3"))
    running = c.submit(script="echo >>running; sleep 600")
    waiting = c.submit(script="echo >>waiting")
    c.wait_for_file("running")
    c.down()
    assert c.read("waiting") == ""

    c.up(cpus=1)
    assert c.wait(waiting)["state"] == "completed"
    assert c.wait(running)["state"] == "cancelled" and c.read("running") == "\n"
    assert c.show(finished["id"])["changes"] == finished["changes"]


def test_a_stop_amid_many_short_jobs_runs_none_twice_and_loses_none(cluster):
    c = cluster(nodes=2, cpus=4)
    array = c.submit("-a", "1-300", "-o", "/dev/null", script="echo $SLURM_ARRAY_TASK_ID >>runs")
    for step in range(4):
        wait_until(lambda: len(c.read("runs").split()) > 40 * step, "tasks to run")
        c.down()
        assert not processes_under(c.root)
        c.up(nodes=2, cpus=4)
    c.wait(array)
    runs = c.read("runs").split()
    assert len(runs) == len(set(runs))
    for task in set(range(1, 301)) - set(map(int, runs)):
        record = c.show(f"{array}_{task}")
        assert record["state"] == "cancelled", record["changes"]


def test_a_folder_can_come_up_in_another_size(cluster):
    c = cluster(nodes=3, cpus=1)
    running = c.submit("-w", "n3", script="echo >>running; sleep 600")
    c.wait_for_file("running")
    c.down()

    c.up(nodes=2, cpus=4)
    assert node_names(c) == ["n1", "n2"]
    assert c.wait(running)["state"] == "cancelled"
    assert c.wait(c.submit("-N", 2, "-c", 4, script="true"))["state"] == "completed"
    assert c.rota("submit", "-N", 3, "--", "true", check=False).returncode != 0
    c.down()

    c.up(nodes=4, cpus=1)
    assert c.wait(c.submit("-N", 4, script="true"))["state"] == "completed"
    assert c.read("running") == "\n"


def test_jobs_outlive_a_killed_keeper_and_the_next_one_adopts_them(cluster):
    c = cluster()
    job = c.submit(script="echo >>started; until [ -e go ]; do sleep 0.01; done; exit 4")
    c.wait_for_file("started")
    c.kill("keeper")
    c.up()
    c.write("go", "")
    assert c.wait(job)["exit_code"] == 4 and c.read("started") == "\n"
