"""`rota exec` on a personal cluster. test_fleet.py has what needs hosts of their own."""

import hashlib
import json
import os
import random
import signal

import pytest
from clusters import PATIENCE, is_alive, wait_until

NODES = ["n1", "n2", "n3"]


@pytest.fixture(scope="module")
def shared(module_cluster):
    return module_cluster(nodes=3)


@pytest.fixture
def site(shared):
    yield shared
    wait_until(lambda: shared.rota("exec", "true", check=False).returncode == 0, "every agent")


def sh(site, script, *options, **more):
    return site.rota("exec", *options, "--", "sh", "-c", script, **more)


def start(site, script, *options, **more):
    return site.start("rota", "exec", *options, "--", "sh", "-c", f"cd {site.work}; {script}",
                      **more)


def test_equal_outputs_are_folded_and_the_streams_stay_apart(site):
    result = sh(site, 'echo same; echo warned >&2; [ $ROTA_NODE != n2 ] || printf odd')
    assert result.stdout == "n[1,3]: same\nn2: same\nn2: odd\n"
    assert result.stderr == "n[1-3]: warned\n"
    assert sh(site, "echo a", "--no-fold", "-x", "n1").stdout == "n2: a\nn3: a\n"


def test_every_failing_node_is_named(site):
    script = "case $ROTA_NODE in n1) exit 3;; n2) kill -SEGV $$;; esac; echo fine"
    result = sh(site, script, check=False)
    assert (result.returncode, result.stdout) == (1, "n3: fine\n")
    assert result.stderr == "rota: n1: exited with status 3\nrota: n2: killed by signal SEGV\n"
    hosts = json.loads(sh(site, script, "--json", check=False).stdout)
    assert [(host["ok"], host["exit_code"]) for host in hosts] == [(False, 3), (False, 139),
                                                                   (True, 0)]
    assert hosts[2] == {"node": "n3", "ok": True, "reached_by": "agent", "error": None,
                        "exit_code": 0, "stdout": "fine\n", "stderr": ""}


def test_words_meet_no_shell_and_output_cannot_steer_the_terminal(site):
    result = site.rota("exec", "printf", "%s|", "a  b", "$HOME;", "", "\x1b[2J\t")
    assert result.stdout.startswith("n[1-3]: a  b|$HOME;||") and result.stdout.endswith("\t|\n")
    assert "\x1b" not in result.stdout
    complaint = site.refused("exec", "df / | tail")
    assert "n[1-3]: cannot run df" in complaint and "sh -c 'df / | tail'" in complaint


def test_it_runs_as_the_clusters_owner_and_is_in_the_audit_log(site):
    assert site.rota("exec", "-w", "n1,n3", "id", "-u").stdout == f"n[1,3]: {os.getuid()}\n"
    assert site.json("history", "--admin")[-1]["action"] == "exec on n[1,3]: id -u"


@pytest.mark.parametrize("piped", [True, False], ids=["pipe", "file"])
def test_each_node_gets_all_of_a_large_input(site, piped):
    data = random.randbytes(18_000_000 if piped else 3 << 20)
    (site.work / "input").write_bytes(data)
    script = "case $ROTA_NODE in n1) sleep 0.3;; n2) exec head -c 0;; esac; md5sum"
    with open(site.work / "input") as file:
        result = sh(site, script, text=False, **({"input": data} if piped else {"stdin": file}))
    assert result.stdout.decode() == f"n[1,3]: {hashlib.md5(data).hexdigest()}  -\n"


def test_an_input_that_stays_open_holds_nothing_up(site):
    with start(site, "head -n 1") as process:
        process.stdin.write("first\n")
        process.stdin.flush()
        assert process.wait(PATIENCE) == 0
        assert process.stdout.read() == "n[1-3]: first\n"


def test_megabytes_of_output_arrive_whole(site):
    hosts = json.loads(sh(site, "seq 500000; seq 300000 >&2", "--json").stdout)
    out, err = ("".join(f"{n + 1}\n" for n in range(count)) for count in (500000, 300000))
    assert [host["stdout"] == out and host["stderr"] == err for host in hosts] == [True] * 3
    data = bytes(range(256))
    assert sh(site, "cat", "--raw", "-w", "n1", input=data, text=False).stdout == data


def test_endless_output_ends_at_the_limit(site):
    result = site.run("sh", "-c", "rota exec -w n1 --raw yes | wc -c")
    assert int(result.stdout) == 64 << 20 and "limit of 64 MiB" in result.stderr


def test_the_time_out_kills_all_that_was_started(site):
    def timed_out():
        result = sh(site, "setsid sleep 600 & echo $!; wait", "-t", "0.5s", check=False)
        assert result.returncode == 1 and "n[1-3]: it was killed at its time-out" in result.stderr
        return [int(line.split()[1]) for line in result.stdout.splitlines()]

    sleepers = wait_until(timed_out, "a command to get as far as its child")
    wait_until(lambda: not any(map(is_alive, sleepers)), "the children to die")


def test_a_daemon_outlives_the_command_that_started_it(site):
    daemon = int(sh(site, "sleep 600 & echo $!", "-w", "n1", "--raw").stdout)
    sh(site, "true")
    assert is_alive(daemon)
    os.kill(daemon, signal.SIGKILL)


def test_an_interruption_kills_the_command(site):
    with start(site, "echo $$ > interrupted; exec sleep 600", "-w", "n2") as process:
        sleeper = int(site.wait_for_file("interrupted"))
        process.terminate()
        assert "n2: it was interrupted" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    wait_until(lambda: not is_alive(sleeper), "the command to die")


def test_a_restart_of_the_controller_neither_repeats_nor_loses_a_command(site):
    with start(site, "echo $ROTA_NODE >> once; cat") as process:
        process.stdin.write("before ")
        process.stdin.flush()
        wait_until(lambda: len(site.read("once").split()) == 3, "the commands to start")
        site.restart("controller")
        assert process.communicate("after\n", PATIENCE) == ("n[1-3]: before after\n", "")
    assert sorted(site.read("once").split()) == NODES


def test_a_restarted_agent_does_not_run_a_command_again(site):
    with start(site, "echo $ROTA_NODE >> again; cat") as process:
        wait_until(lambda: len(site.read("again").split()) == 3, "the commands to start")
        site.restart("n3")
        output, errors = process.communicate("word\n", PATIENCE)
    assert (process.returncode, output) == (1, "n[1-2]: word\n")
    assert errors.startswith("rota: n3: its agent") and "may have run" in errors
    assert sorted(site.read("again").split()) == NODES


def test_a_node_of_a_personal_cluster_is_never_sought_by_ssh(site):
    with site.without("n2"):
        result = sh(site, "echo here", check=False)
    assert (result.returncode, result.stdout) == (1, "n[1,3]: here\n")
    assert result.stderr.startswith("rota: n2: unreachable: its agent")
    assert "ssh" not in result.stderr


def test_hosts_that_are_chosen_after_the_command_do_not_mean_all(site):
    mark = site.work / "everywhere"
    for choice in (["-w", "n1"], ["-xn[2-3]"], ["--nodelist=n1"]):
        assert "put it before 'sh'" in site.refused("exec", "sh", "-c", f"touch {mark}", *choice)
    assert not mark.exists()
    assert site.rota("exec", "--", "echo", "-w", "n1").stdout == "n[1-3]: -w n1\n"
    assert site.rota("exec", "echo", "-w", "word", "-x").stdout == "n[1-3]: -w word -x\n"


@pytest.mark.parametrize("options, complaint", [
    (["-w", "n[1-4]"], "'n4' is no host of this cluster"),
    (["-x", "m1"], "'m1' is no host of this cluster"),
    (["-w", ""], "empty"),
    (["-w", "n[1-"], "n[1-"),
    (["-x", "n[1-3]"], "leaves no host"),
    (["-w", "n1", "--all"], "give one"),
    (["-t", "0"], "above 0"),
    (["env", "A=" + "a" * 70_000, "B=" + "b" * 70_000], "limit of 128 KiB"),
])
def test_a_bad_line_runs_nothing(site, options, complaint):
    mark = site.work / "ran"
    assert complaint in site.refused("exec", *options, "touch", mark)
    assert not mark.exists()
