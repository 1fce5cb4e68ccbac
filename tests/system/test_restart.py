"""kill -9 of the daemons: no job is interrupted, lost or run twice, and exit statuses arrive."""

import itertools
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from clusters import PATIENCE, is_alive, wait_until

VICTIMS = pytest.mark.parametrize(
    "victims", [["controller"], ["n1"], ["n2"], ["controller", "n1", "n2"]], ids="+".join
)


def start_gated(c, node, status):
    """A running job that exits with `status` once the file `go` exists, and its supervisor."""
    script = f"echo $PPID >>{node}; until [ -e go ]; do sleep 0.01; done; echo done; exit {status}"
    job = c.submit("-w", node, "-o", f"{node}.out", script=script)
    return job, int(c.wait_for_file(node))


def check_ran_once(c, job, node, status):
    record = c.wait(job)
    assert (record["exit_code"], record["requeues"]) == (status, 0)
    assert record["state"] == ("failed" if status else "completed")
    assert len(c.read(node).split()) == 1 and c.read(f"{node}.out") == "done\n"
    return record


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


@VICTIMS
def test_running_jobs_go_on(cluster, victims):
    c = cluster(nodes=2)
    first, _ = start_gated(c, "n1", 0)
    second, _ = start_gated(c, "n2", 42)
    with c.start("rota", "wait", second) as waiter:
        for daemon in victims:
            c.restart(daemon)
        assert [c.show(job)["state"] for job in (first, second)] == ["running"] * 2
        c.write("go", "")
        assert waiter.wait(PATIENCE) == 42
    check_ran_once(c, first, "n1", 0)
    check_ran_once(c, second, "n2", 42)


@VICTIMS
def test_a_job_that_ends_meanwhile_keeps_its_status_and_end_time(cluster, victims):
    c = cluster(nodes=2)
    job, supervisor = start_gated(c, "n2", 42)
    dependent = c.submit("-d", f"afternotok:{job}", script="true")
    with c.without(*victims):
        before = time.time()
        c.write("go", "")
        wait_until(lambda: not is_alive(supervisor), "the job to end")
        after = time.time()
    record = check_ran_once(c, job, "n2", 42)
    assert before - 0.002 <= seconds(record["end"]) <= after
    assert c.wait(dependent)["state"] == "completed"


def test_the_time_limit_holds_without_daemons(cluster):
    c = cluster()
    job = c.submit("-t", "3s", script="echo $PPID >supervisor; sleep 600")
    supervisor = int(c.wait_for_file("supervisor"))
    with c.without("controller", "n1"):
        wait_until(lambda: not is_alive(supervisor), "the limit to end the job")
    assert c.wait(job)["state"] == "timeout"


def test_promises_survive_unchanged(cluster):
    c = cluster(nodes=2)
    c.submit("-N", 2, "--exclusive", "-t", "1h", script="sleep 600")
    shapes = (["-N", 2], ["-c", 2], ["-c", 1], ["--exclusive"], ["-w", "n2"], ["-a", "1-3"])
    jobs = [c.submit(*shape, "-t", f"{10 + i}m", script="true") for i, shape in enumerate(shapes)]
    promised = [c.show(job)["promised"] for job in jobs]
    assert all(promised)
    for daemon in ("controller", "n1", "n2", "controller"):
        c.restart(daemon)
        assert [c.show(job)["promised"] for job in jobs] == promised
    assert not any(c.show(job)["withdrawn_promises"] for job in jobs)


def test_agents_find_a_controller_whose_port_was_taken(cluster):
    c = cluster()
    host, port = (c.directory / "controller/address").read_text().split(":")
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with c.without("controller"):
            wait_until(lambda: bind(squatter, host, int(port)), "the port to be free")
        assert c.wait(c.submit(script="true"))["state"] == "completed"


def bind(listener, host, port):
    try:
        listener.bind((host, port))
    except OSError:
        return False
    return True


def test_a_daemon_that_keeps_dying_is_started_once_it_can(cluster):
    c = cluster()
    key = c.directory / "n1/tls/key.pem"
    key.rename(c.work / "key")
    c.kill("n1")
    wait_until(lambda: c.log("keeper").count("key.pem") >= 3, "three failed starts")
    (c.work / "key").rename(key)
    assert c.wait(c.submit(script="true"))["state"] == "completed"


@VICTIMS
def test_a_stream_of_jobs_runs_once_each(cluster, victims):
    c = cluster(nodes=2, cpus=4)
    script = c.write("job.sh", '#!/bin/sh\necho "$1" >>runs\nexit $(($1 % 5))\n')
    numbers = itertools.count()
    submitted = {}
    killing = True

    def submit_all():
        while killing:
            number = next(numbers)
            submitted[number] = c.submit("-o", "/dev/null", script, number)

    pauses = random.Random(1)
    with ThreadPoolExecutor() as pool:
        submitters = [pool.submit(submit_all) for _ in range(3)]
        try:
            for daemon in itertools.islice(itertools.cycle(victims), 9):
                enough = len(submitted) + pauses.randint(1, 8)
                wait_until(lambda: len(submitted) >= enough, "submissions to go on")
                c.restart(daemon)
        finally:
            killing = False
        for submitter in submitters:
            submitter.result()

    wait_until(lambda: not c.json("queue"), "the queue to empty")
    assert sorted(map(int, c.read("runs").split())) == sorted(submitted)
    statuses = {record["id"]: record["exit_code"] for record in c.json("show", *submitted.values())}
    assert statuses == {job: number % 5 for number, job in submitted.items()}


def test_each_task_of_an_array_runs_once(cluster):
    c = cluster(nodes=2, cpus=2)
    array = c.submit("-a", "1-200%3", "-o", "/dev/null", script="echo $SLURM_ARRAY_TASK_ID >>runs")
    for step, daemon in enumerate(["controller", "n1", "n2"] * 2):
        wait_until(lambda: len(c.read("runs").split()) > 25 * step, "tasks to run")
        c.restart(daemon)
    assert c.wait(array)["state"] == "completed"
    assert sorted(map(int, c.read("runs").split())) == list(range(1, 201))
