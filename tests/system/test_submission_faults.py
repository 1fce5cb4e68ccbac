"""Faults that users of other schedulers have met at submission, tried on sbatch and on qsub."""

import contextlib
import re
import socket
import threading

import pytest
from protocol import Connection, frame
from screens import Terminal

pytestmark = pytest.mark.xdist_group("submission")
BOTH = pytest.mark.parametrize("command", ["sbatch", "qsub"])
HOLD = {"sbatch": "-H", "qsub": "-h"}


@pytest.fixture(scope="module")
def c(module_cluster):
    return module_cluster()


def job_of(result):
    found = re.fullmatch(r"Submitted batch job (\d+)\n|(\d+)\.\S+\n", result.stdout)
    assert found, result
    return int(found[1] or found[2])


def waiting(c):
    return {job["id"] for job in c.json("queue", "-t", "pending")}


@contextlib.contextmanager
def losing_answers(c, marker, count):
    """A way to the cluster that delivers every request, but hangs up instead of giving the first
    `count` answers to those that hold `marker`. Gives the variables that lead there, and a list
    of the lost answers."""
    lost = []

    def serve(listener):
        with contextlib.suppress(OSError):
            while True:
                with Connection(listener.accept()[0]) as client:
                    relay(client)

    def relay(client):
        with Connection.local(c.directory / "socket") as agent:
            while request := client.read_frame():
                agent.send(frame(request))
                answer = agent.read_frame()
                if marker.encode() in request and len(lost) < count:
                    return lost.append(answer)
                client.send(frame(answer))

    path = c.root / "relay"
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        server = threading.Thread(target=serve, args=[listener])
        server.start()
        try:
            yield {"ROTA_SOCKET": str(path)}, lost
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()
            path.unlink()


@pytest.mark.parametrize("command, line", [("sbatch", "#SBATCH -J late"), ("qsub", "#PBS -N late")])
def test_directives_below_a_command_have_no_effect_but_a_warning(c, command, line):
    c.write("job.sh", f"#!/bin/sh\nset -e\n{line}\ntrue\n")
    result = c.run(command, HOLD[command], "job.sh")
    job = c.show(job_of(result))
    assert (result.stderr, job["name"]) == ("", "job.sh")
    assert f"line 3 ({line})" in job["warnings"][0]
    with Terminal(c, command, HOLD[command], "job.sh") as screen:
        screen.expect(re.escape(f"line 3 ({line})"))
        assert screen.status() == 0


def test_a_portals_old_option_form_is_accepted(c):
    script = "#!/bin/sh\n#SBATCH --get-user-env=L --export=KEPT\necho $KEPT ${HOME:+home}\n"
    result = c.run("sbatch", "-W", input=script, env={"KEPT": "kept"})
    assert result.stderr == "" and c.read(f"slurm-{job_of(result)}.out") == "kept home\n"


@pytest.mark.parametrize("line", ["sbatch -N 0", "qsub -l nodes=0", "qsub -l select=0"])
def test_zero_nodes_are_refused_and_other_jobs_go_on(c, line):
    before = c.submit("--hold", "--", "true")
    result = c.run(*line.split(), input="#!/bin/sh\ntrue\n", check=False)
    assert result.returncode != 0 and result.stdout == "" and "at least" in result.stderr
    after = c.submit("--", "true")
    assert after == before + 1 and c.wait(after)["state"] == "completed"


@BOTH
def test_a_lost_answer_makes_one_job_whose_id_is_printed(c, command):
    before = waiting(c)
    with losing_answers(c, "echo once", 2) as (way, lost):
        result = c.run(command, HOLD[command], input="echo once\n", env=way)
    assert len(lost) == 2 and waiting(c) - before == {job_of(result)}


@BOTH
def test_an_answer_that_never_comes_says_that_the_job_may_exist(c, command):
    before = waiting(c)
    with losing_answers(c, "echo once", float("inf")) as (way, lost):
        result = c.run(command, HOLD[command], input="echo once\n", check=False,
                       env={**way, "ROTA_TIMEOUT": "0"})
    assert result.returncode != 0 and result.stdout == "" and "may exist" in result.stderr
    assert lost and len(waiting(c) - before) == 1
