"""Malformed, oversized, replayed and unauthenticated messages, and clients that stall or flood."""

import contextlib
import socket
import struct
from pathlib import Path

import protocol
import pytest
from clusters import wait_until
from protocol import Connection, call, frame, message, raw_call

HERE = Path(__file__).parent
SOCKET = "/run/rota/socket"
VISITOR = """
import sys
from protocol import Connection
with Connection.secure("n1", 7621, "/var/lib/rota/agent/tls") as link:
    for stream, line in enumerate(sys.stdin, 1):
        print(link.visit(stream, *map(int, line.split())), flush=True)
"""


def client(c):
    return Connection.local(next(path for path in c.directory.rglob("*") if path.is_socket()))


def controller_port(c):
    return int(next(c.directory.rglob("address")).read_text().rpartition(":")[2])


@contextlib.contextmanager
def undisturbed(c):
    """No daemon dies or loses its link in the block, and a job runs after it."""
    before = c.pid("controller"), c.pid("n1")
    yield
    assert c.rota("run", "echo", "well").stdout == "well\n"
    assert (c.pid("controller"), c.pid("n1")) == before
    assert c.log("n1").count("connected to the controller") == 1


def test_each_malformed_message_gets_an_error_that_names_its_fault(cluster):
    c = cluster()
    nested_claims = b"\x01" + (b"\xdd" + struct.pack(">I", 50_000)) * 20 + bytes(50_000)
    dense = b"\x01\xdd" + struct.pack(">I", 4_000_000) + b"\x90" * 4_000_000
    faults = [
        (frame(b""), "empty"),
        (frame(b"\x63\x90"), "protocol version 99"),
        (frame(b"\x01\xc1"), "not valid MessagePack"),
        (frame(message([9, []])), "expected form"),
        (frame(nested_claims), "holds more than"),
        (frame(dense), "holds more than"),
        (raw_call(b""), "empty"),
        (raw_call(message([99, []])), "expected form"),
        (raw_call(nested_claims), "holds more than"),
        (raw_call(dense), "holds more than"),
        (raw_call(bytes((16 << 20) - 100)), "the limit is"),
        (call(protocol.NODES) * 2, "before the last one was answered"),
    ]
    with undisturbed(c):
        for data, words in faults:
            with client(c) as connection:
                connection.send(data)
                assert words in connection.error()[0]
        with client(c) as connection:
            connection.send(struct.pack(">I", 2**32 - 1))
            assert connection.receive() is None


def test_a_client_that_stalls_is_dropped_and_one_that_waits_for_a_job_is_not(cluster):
    c = cluster()
    job = c.submit("--hold", script="true")
    with undisturbed(c), client(c) as silent, client(c) as half, client(c) as waiting:
        half.send(call(protocol.NODES)[:-1])
        waiting.send(call(protocol.AWAIT, [job]))
        assert c.show(job)["state"] == "pending"
        for stalled in (silent, half):
            assert "no whole request arrived" in stalled.error()[0]
        c.rota("release", job)
        assert waiting.receive()[0] != protocol.ERROR


def test_many_honest_calls_at_once_are_all_answered(cluster):
    c = cluster()
    with contextlib.ExitStack() as cleanup:
        connections = [cleanup.enter_context(client(c)) for _ in range(200)]
        for connection in connections:
            connection.send(call(protocol.NODES))
        assert {connection.receive()[0] for connection in connections} == {protocol.NODE_LIST}


def test_the_controller_hears_nobody_without_a_certificate_of_its_own_cluster(cluster):
    c, other = cluster(), cluster()
    port = controller_port(c)
    hello = frame(message([0, ["any", [64, 0, 1024]]]))
    with undisturbed(c), contextlib.ExitStack() as cleanup:
        for _ in range(50):
            cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
        with Connection(socket.create_connection(("127.0.0.1", port))) as plain:
            plain.send(hello)
            assert plain.receive() is None
        for credentials in (None, other.directory / "n1/tls"):
            with Connection.secure("127.0.0.1", port, credentials) as stranger:
                with contextlib.suppress(OSError):
                    stranger.send(hello)
                assert stranger.receive() is None
        assert [(node["name"], node["cpus"]) for node in c.json("nodes")] == [("n1", 2)]


def test_a_replayed_submission_makes_one_job(cluster):
    c = cluster()
    recorder = socket.socket(socket.AF_UNIX)
    recorder.bind(str(c.root / "recorder"))
    recorder.listen()
    script = c.write("job.sh", "#!/bin/sh\n")
    sender = c.start("rota", "submit", "--hold", script, env={"ROTA_SOCKET": c.root / "recorder"})
    with recorder, Connection(recorder.accept()[0]) as connection:
        recorded = frame(connection.read_frame())
        sender.kill()
        sender.communicate()
    for _ in range(3):
        with client(c) as connection:
            connection.send(recorded)
            assert connection.receive()[0] != protocol.ERROR
    assert len(c.json("queue")) == 1


@pytest.fixture(scope="module")
def bed(module_testbed):
    bed = module_testbed(nodes=2)
    for host in bed.hosts.values():
        for name in ("protocol.py", "misbehaviour.py"):
            host.write(f"/tmp/{name}", (HERE / name).read_text())
    return bed


@pytest.mark.parametrize(
    "way, answer",
    [
        ("connections", "connections to this host's agent, which is the limit"),
        ("waits", "calls under way on this host, which is the limit"),
        ("half_frames", "128 MiB of requests under way"),
        ("unread_listings", "128 MiB of answers unread"),
        ("calls", "flooding"),
    ],
)
def test_a_user_who_floods_meets_a_cap_and_others_are_served(bed, way, answer):
    words = ["-J", "n" * 1000, "--comment", "c" * 1000, "-a", "1-10000", "--wrap", "true"]
    job = bed.ann.json("submit", "--hold", *words)["id"]
    agent = bed.login.pid()
    with bed.ann.start("python3", "-B", "/tmp/misbehaviour.py", way, SOCKET, job) as flood:
        said = flood.stdout.readline()
        assert answer in said, said or flood.stderr.read()
        assert bed.bob.rota("run", "id", "-un").stdout == "bob\n"
    bed.ann.rota("cancel", job)
    assert bed.login.is_alive(agent)
    assert bed.login.log().count("connected to the controller") == 1


@contextlib.contextmanager
def visitor(host):
    """Gives a function that asks n1's agent, with `host`'s certificate, to let a uid into a job."""
    with host.start("python3", "-B", "-c", VISITOR, cwd="/tmp") as process:

        def visit(job, uid):
            print(job, uid, file=process.stdin, flush=True)
            return process.stdout.readline().strip() or "dropped"

        yield visit


def test_one_users_tunnels_cannot_use_up_a_nodes_descriptors(bed):
    n1 = bed["n1"]
    jobs = {u: u.submit("-w", "n1", "--mem", "50M", script="sleep 600") for u in (bed.ann, bed.bob)}
    for user, job in jobs.items():
        user.wait_for_state(job, "running")
    n1.run("prlimit", "--nofile=200", "--pid", n1.pid())
    with visitor(bed.login) as visit:
        assert {visit(jobs[bed.ann], bed.ann.uid) for _ in range(50)} == {"admitted"}
        assert "50 connections to jobs on n1" in visit(jobs[bed.ann], bed.ann.uid)
        assert visit(jobs[bed.bob], bed.bob.uid) == "admitted"
    with visitor(bed.login) as visit:
        wait_until(lambda: visit(jobs[bed.ann], bed.ann.uid) == "admitted")
    n1.restart()
    bed.head.rota("cancel", *jobs.values())


def test_a_peer_is_believed_as_far_as_its_roles_go_and_not_once_it_is_removed(bed):
    ann, bob, root = bed.ann.uid, bed.bob.uid, 0
    jobs = [
        bed.ann.json("submit", "-w", nodes, "--mem", "50M", "--wrap", "sleep 600")["id"]
        for nodes in ("n1", "n1,n2")
    ]
    alone, shared = jobs
    for job in jobs:
        wait_until(lambda: bed.ann.json("show", job)["state"] == "running")
    with visitor(bed.head) as visit:
        assert visit(alone, root) == "admitted"
    with visitor(bed["n2"]) as visit:
        assert visit(shared, ann) == "admitted"
        assert "does not run on n2" in visit(alone, ann)
        assert "another user" in visit(shared, bob)
        assert "another user" in visit(shared, root)
    with visitor(bed.login) as visit:
        assert visit(alone, ann) == "admitted"
        assert "another user" in visit(alone, bob)
        assert "may not speak" in visit(alone, root)
        bed.head.rota("node", "remove", "login", "--yes")
        wait_until(lambda: visit(alone, ann) == "dropped")
    with visitor(bed.login) as visit:
        assert visit(alone, ann) == "dropped"
    wait_until(lambda: "it refuses this host" in bed.login.log())

    # The node remembers it without the controller.
    bed.head.kill("controller")
    bed["n1"].restart()
    with visitor(bed.head) as visit:
        assert visit(alone, root) == "admitted"
    with visitor(bed.login) as visit:
        assert visit(alone, ann) == "dropped"
    bed.head.start_daemon("controller")
    bed.head.rota("cancel", *jobs)
