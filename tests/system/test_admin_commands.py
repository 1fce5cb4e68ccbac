"""What an admin types, and what users then see. A personal cluster's owner is its admin."""

import getpass
import json
import re

import pytest
from clusters import seconds

GATED = "until [ -e gate ]; do sleep 0.02; done"


def start(rota, *options):
    job = rota.submit(*options, "--wrap", GATED)
    rota.wait_for_state(job, "running")
    return job


def refusal(rota, *arguments, status=1):
    result = rota.rota(*arguments, check=False)
    assert result.returncode == status, result
    return result.stderr


def reload(rota, text):
    (rota.directory / "running.toml").write_text(text)
    return rota.rota("config", "reload", check=False)


@pytest.mark.parametrize(
    "line, cure",
    [
        ("node", "name an action"),
        ("node drian n1", "did you mean drain?"),
        ("node drain n1", "--reason"),
        ("node resume", "name the hosts"),
        ("node resume n[2-1]", "1-2"),
        ("node resume n1 --force", "--force"),
        ("node add n9 --expires 5", "unit"),
        ("node add n[1-2] --mac 52:54:00:00:00:01", "one for each"),
        ("node add n1 --mac 52:54:00:00:00:01 --admin", "forged"),
        ("node add n1 --ip 10.1.0", "four numbers"),
        ("node set n1", "what to change"),
        ("node set n1 --disk sda", "/dev/sda"),
        ("node adopt n1", "an address and a name"),
        ("node import", "one file"),
        ("op one two", "no arguments"),
        ("op -w n1", "name an operation"),
        ("config reload now", "rota config reload"),
        ("history --admin -t failed", "not jobs"),
    ],
)
def test_a_mistake_gets_its_cure_without_a_cluster(shell, line, cure):
    assert cure in refusal(shell, *line.split(), status=2)


def test_each_action_on_nodes_has_help(shell):
    for action in ("add", "remove", "drain", "resume", "list", "set", "adopt", "arm", "import"):
        text = shell.rota("node", action, "--help").stdout
        assert text.startswith(f"Usage: rota node {action} ") and "--json" in text
        assert max(map(len, text.splitlines())) <= 100


def test_a_drain_lets_jobs_finish_and_is_told_with_who_and_when(cluster):
    rota = cluster(nodes=2)
    running = start(rota, "-w", "n1")
    said = rota.rota("node", "drain", "n[1-2]", "--reason", "bad\033[2J disk")
    assert said.stdout == "No more jobs will start on n[1-2].\n"
    first, second = rota.json("nodes")
    assert (first["state"], second["state"]) == ("draining", "drained")
    assert first["drain"]["by"] == getpass.getuser() and first["fault"] is None
    row = rota.rota("nodes", "n2").stdout
    assert re.search(rf"drained by {getpass.getuser()} at [-\d: ]+: bad\S+ disk\n", row)
    assert "\033" not in row + rota.rota("history", "--admin").stdout

    waiting = rota.submit("--wrap", "true")
    rota.write("gate", "")
    assert rota.wait(running)["state"] == "completed"
    assert rota.show(waiting)["state"] == "pending"
    result = rota.rota("node", "--json", "resume", "n2", "n7", check=False)
    assert result.returncode == 1 and "no node 'n7'" in result.stderr
    assert [(r["name"], r["ok"]) for r in json.loads(result.stdout)] == [
        ("n2", True),
        ("n7", False),
    ]
    assert rota.wait(waiting)["nodes"] == ["n2"]

    log = rota.json("history", "--admin")
    assert [entry["action"][:8] for entry in log] == ["drain n1", "drain n2", "resume n"]
    assert rota.json("history", "--admin", "--limit", 1) == log[-1:]
    assert "fixed" in refusal(rota, "node", "add", "n3")


def test_a_reload_applies_wholly_or_not_at_all_and_disturbs_no_job(cluster):
    rota = cluster(config="[queues.old]\n")
    running = start(rota, "-p", "old", "-c", 2, "-t", "1h")
    waiting = rota.submit("-t", "1h", "--wrap", "true")
    before = rota.show(running), rota.show(waiting)["promised"]
    additions = '[queues.new]\n[operations.up]\ncommand = "uptime"\n'

    for text, cause in (
        (f"[queues.old]\n{additions}[hooks]\ntimeuot = '1s'\n", "running.toml:6: "),
        (additions, "the queue old"),
    ):
        result = reload(rota, text)
        assert result.returncode == 1 and cause in result.stderr
        assert rota.json("op") == [] and "new" in refusal(rota, "when", "-p", "new")
    assert json.loads(rota.rota("config", "reload", "--json", check=False).stdout)["ok"] is False

    result = reload(rota, f'[queues.old]\nmax_time = "1m"\n{additions}[jobs]\nkill_grace = "5m"\n')
    assert result.returncode == 0 and str(rota.directory / "running.toml") in result.stderr
    assert rota.json("op") == [{"name": "up", "description": None}]
    rota.rota("when", "-p", "new")
    assert "-t 1m" in refusal(rota, "when", "-p", "old", "-t", "1h")
    after = rota.show(running)
    for field in ("state", "start", "limit_seconds", "changes"):
        assert after[field] == before[0][field]
    assert rota.show(waiting)["promised"] == before[1]
    rota.write("gate", "")
    rota.rota("wait", running, waiting)


def test_a_queue_refuses_what_is_past_its_limits(cluster):
    config = '[queues.main]\nmax_nodes = 1\nmax_tasks = 2\nmax_memory = "600M"\n'
    rota = cluster(nodes=2, cpus=4, memory="1G", config=config)
    for options, cure in (("-N 2", "-N 1"), ("-n 3", "-n 2"), ("--mem=601M", "--mem 600M")):
        assert cure in refusal(rota, "submit", *options.split(), "--wrap", "true")
    held = rota.submit("-H", "-n", 2, "--mem=600M", "--wrap", "true")
    assert "-n 2" in refusal(rota, "update", held, "-n", 3)


@pytest.mark.parametrize(
    "config", ["[queues.main]\nmax_running = 2\n", '[[nodes]]\nnames = "n1"\nmax_jobs = 2\n']
)
def test_a_cap_on_running_jobs_holds_and_is_planned_for(cluster, config):
    rota = cluster(cpus=4, config=config)
    jobs = [start(rota), start(rota), rota.submit("--wrap", "true")]
    third = rota.show(jobs[2])
    assert third["state"] == "pending"
    assert seconds(third["expected"]) > seconds(rota.show(jobs[1])["start"])
    assert third["reason"] == ("queue_limit" if "queues" in config else "resources")
    rota.write("gate", "")
    rota.rota("wait", *jobs)
    first_end = min(seconds(rota.show(job)["end"]) for job in jobs[:2])
    assert seconds(rota.show(jobs[2])["start"]) >= first_end


def test_op_labels_its_output_and_fails_if_a_node_does(cluster):
    script = "echo one; printf two; test $ROTA_NODE = n1"
    config = f'[operations.try]\ndescription = "a test"\ncommand = ["sh", "-c", "{script}"]\n'
    rota = cluster(nodes=2, config=config)
    assert rota.rota("op").stdout.split() == "OPERATION DESCRIPTION try a test".split()
    job = start(rota, "-N", 2)
    result = rota.rota("op", "try", "-j", job, check=False)
    assert result.stdout == "n1: one\nn1: two\nn2: one\nn2: two\n"
    assert (result.returncode, result.stderr) == (1, "rota: n2: try exited with status 1\n")
    assert rota.json("op", "try", "-w", "n1") == [
        {"node": "n1", "ok": True, "error": None, "exit_code": 0, "output": "one\ntwo"}
    ]
    assert "try" in refusal(rota, "op", "tri")


def test_the_new_options_are_shown_and_can_be_updated(cluster):
    config = '[networks.local]\nsubnet = "127.0.0.0/8"\n[[nodes]]\nnames = "n1"\nscratch = "1G"\n'
    rota = cluster(config=config)
    assert rota.json("nodes")[0]["networks"] == {"local": "127.0.0.1"}
    assert re.search(r"0/1G +local", rota.rota("nodes").stdout)
    hook = rota.write("hook", "#!/bin/sh\n")
    script = "#ROTA --network local --tmp 10M --nice=4 --after-job hook\n"
    job = rota.submit("-H", script=script + 'head -c 3000000 /dev/zero > "$SCRATCHDIR/x"')
    assert rota.run("squeue", "-h", "-o", "%d %y %Q").stdout == "10M 4 0\n"
    changed = rota.json("update", job, "--priority", 7, "--scratch", "20M")
    assert (changed["priority"], changed["after_job"]) == (7, str(hook))
    assert changed["request"]["options"] == "--tmp=20M --network=local"
    assert "fixed at submission" in refusal(rota, "update", job, "--stage-in", "hook", status=2)
    assert "local" in refusal(rota, "update", job, "--network", "locl")
    assert "--tmp 1G" in refusal(rota, "update", job, "--tmp", "2G")
    rota.rota("release", job)
    assert rota.wait(job)["scratch_used_mib"] == 3
    text = rota.rota("show", job).stdout
    for line in ("Priority +7", f"After job +{hook}", "Scratch used 3M of 20M", r"From host +\S+"):
        assert re.search(f"^  {line}$", text, re.MULTILINE), text
    inside = rota.rota("run", "rota", "run", "--tmp=1M", "true")
    assert "the job's own --tmp applies" in inside.stderr


def test_every_command_gives_the_same_expected_start(cluster):
    rota = cluster(cpus=1)
    start(rota, "-t", "2m")  # Sentences give later times only to the minute.
    job = rota.submit("--wrap", "true")
    clock = re.search(r"\(expected (\d\d:\d\d)(:\d\d)?", rota.rota("why", job).stdout)
    said = clock[1] + (clock[2] or ":00")
    assert rota.rota("queue", job).stdout.split()[-2] == said
    assert re.search(rf"Expected +\S+ {said}", rota.rota("show", job).stdout)
    assert rota.run("squeue", "-h", "-j", job, "-o", "%S").stdout.endswith(f"T{said}\n")


def test_a_filter_that_passes_a_named_job_over_is_an_error_but_not_for_scancel(cluster):
    rota = cluster(cpus=1)
    running = start(rota)
    waiting = rota.submit("--wrap", "true")
    result = rota.rota("cancel", "-t", "pending", running, waiting, check=False)
    assert (result.returncode, result.stdout) == (1, f"Cancelled job {waiting}.\n")
    assert f"job {running}" in result.stderr
    result = rota.run("scancel", "-t", "pending", running)
    assert (result.stdout, result.stderr) == ("", "")
    assert rota.show(running)["state"] == "running"


def test_run_says_why_its_job_failed_before_it_began(cluster):
    rota = cluster()
    for command in (["rota", "run"], ["srun"]):
        result = rota.run(*command, "--before-job", "/bin/false", "true", check=False)
        assert result.returncode == 1 and "/bin/false exited with status 1" in result.stderr


def test_every_command_tells_of_a_job_that_ran_out_of_memory(testbed):
    ann = testbed(nodes=1).ann
    for command in (["rota", "run"], ["srun"]):
        result = ann.run(*command, "--mem=32M", "tail", "/dev/zero", check=False)
        assert result.returncode != 0
        assert re.search("out of memory.*peak.*limit 32M", result.stderr)
    record = ann.wait(1)
    assert (record["state"], record["memory_limit_bytes"]) == ("out_of_memory", 32 << 20)
    assert re.match(r"Job 1 ran out of memory at \S+ \S+ on n1: its peak", record["why"])
    assert re.search(r"Peak memory +[\d.]+M of 32M", ann.rota("show", 1).stdout)
    assert re.search(r"out_of_memory .* [\d.]+M/32M", ann.rota("history", "-t", "oom").stdout)
    assert ann.json("history")[0]["peak_memory_bytes"] >> 20 in range(30, 34)  # The kernel's own.
    listed = ann.run("squeue", "-h", "-j", 1, "-t", "OOM", "-o", "%t %T %r").stdout
    assert listed == "OOM OUT_OF_MEMORY OutOfMemory\n"


def test_another_users_job_shows_no_made_up_values(testbed):
    bed = testbed(nodes=1)
    job = bed.ann.submit("-H", "-J", "mine", "-n", 1, "-t", "77m", "--wrap", "true")
    seen = bed.bob.show(job)
    assert seen["redacted"] and seen["name"] == "mine"
    for field in ("request", "limit_seconds", "cpu_count", "command", "priority", "stdout"):
        assert seen[field] is None
    assert bed.bob.rota("queue").stdout.splitlines()[1].split()[5:9] == ["-"] * 4
    assert bed.bob.run("squeue", "-h", "-o", "%j %l %D %m %Z").stdout == "mine N/A N/A N/A N/A\n"
    assert re.search(r"Request +private", bed.bob.rota("show", job).stdout)
    for line in (("logs", job), ("update", job, "-t", "1m")):
        assert "belongs to ann" in refusal(bed.bob, *line)
    assert bed.ada.json("update", job, "--priority", 5)["limit_seconds"] == 77 * 60
    assert bed.head.rota("config", "check").stdout == "/etc/rota/rota.toml is valid.\n"
    assert "only a cluster's head" in refusal(bed.bob, "config", "check")


def test_checking_the_heads_file_points_out_admins_that_do_not_exist(testbed):
    bed = testbed(nodes=0)
    file = "/etc/rota/rota.toml"
    text = bed.head.read(file)
    assert bed.head.rota("config", "check").stderr == ""
    bed.head.write(file, text.replace('"@operators"', '"@opertors", "operators", "ada"'), 0o644)
    notes = bed.head.rota("config", "check").stderr.splitlines()
    assert len(notes) == 2 and "group 'opertors'" in notes[0] and "user 'operators'" in notes[1]
