"""`rota web` as a process and as an HTTP server: starting, stopping, bad requests and stalls."""

import contextlib
import os
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clusters import PATIENCE, is_alive, wait_until
from screens import Terminal
from webs import Client, Web

pytestmark = pytest.mark.xdist_group("web_server")


@pytest.fixture(scope="module")
def rota(module_cluster):
    return module_cluster()


@pytest.fixture
def web(rota):
    with Web(rota) as running:
        yield running


@contextlib.contextmanager
def stopped(process):
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


def statuses(web, text):
    """Those of all the answers to `text`, up to the server's closing of the connection."""
    with web.socket() as connection:
        connection.sendall(text.replace("\n", "\r\n").encode())
        answers = b"".join(iter(lambda: connection.recv(65536), b""))
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", answers)]


def test_with_no_cluster_or_no_server_the_commands_say_how_to_start_one(shell, rota):
    assert "rota up" in shell.refused("web")
    assert "rota web &" in rota.refused("web", "login")
    assert "did you mean login" in rota.refused("web", "logn")
    assert "HOST:PORT" in rota.refused("web", "--listen", "here")
    assert "no path" in rota.refused("web", "--url", "https://example.org/rota")
    assert "no.pem" in rota.refused("web", "--listen", "0", "--certificate", "no.pem")


def test_neither_the_port_nor_the_tokens_are_shared(rota):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        complaint = rota.refused("web", "--listen", taken.getsockname()[1])
    assert "in use" in complaint and "--listen" in complaint
    with Web(rota):
        assert "already runs" in rota.refused("web", "--listen", "0")


def test_in_a_terminal_it_prints_a_first_link_and_ends_with_its_cluster(shell):
    shell.rota("up", "--dir", shell.root / "elsewhere")
    with Terminal(shell, "rota", "web", "--listen", "0") as terminal:
        link = terminal.expect(r"(http://\S+/login\?code=\w+)\s")[1]
        assert "Set-Cookie" in shell.run("curl", "-si", link).stdout
        assert shell.json("web", "tokens")[0]["kind"] == "session"
        shell.rota("down")
        assert terminal.status() == 0


def test_it_works_inside_a_cluster_for_one_command(shell):
    script = """
        rota web --listen 0 >web.log 2>&1 &
        until link=$(rota web login); do sleep 0.1; done
        api=${link%/login*}/api/v1
        curl -sf -c jar "$link" && curl -sf -b jar "$api/nodes"
        curl -sf -b jar "$api/jobs" -d '{"command": ["true"], "name": "from-curl"}'
        kill $! && wait $!
    """
    printed = shell.rota("up", "--", "sh", "-c", script).stdout
    assert '"name":"n1"' in printed and '"name":"from-curl"' in printed
    assert "code=" not in shell.read("web.log")


def test_each_cluster_has_a_server_and_tokens_of_its_own(shell):
    for name in ("east", "west"):
        shell.rota("up", "--dir", shell.root / name)
    with Web(shell, "-M", "east") as east, Web(shell, "-M", "west") as west:
        api = east.client(None, "-M", "east")
        assert api.get("/session")["cluster"] == "east"
        api.post("/jobs", {"command": ["true"], "hold": True})
        assert [len(shell.json("queue", "-M", name)) for name in ("east", "west")] == [1, 0]
        assert Client(west, api.headers).ask("GET", "/jobs").status == 401
    shell.rota("down", "--dir", shell.root / "east")
    shell.rota("up", "--dir", shell.root / "east")
    with Web(shell, "-M", "east") as east:
        assert len(Client(east, api.headers).get("/jobs")) == 1


def test_pages_come_from_the_program_with_strict_headers(web):
    stranger = web.stranger()
    page = stranger.send("GET", "/")
    assert page.headers["Content-Type"].startswith("text/html") and "<title>" in page.text
    for answer in (page, stranger.ask("GET", "/jobs")):
        assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["X-Frame-Options"] == "DENY"
    assert stranger.send("GET", "/", headers={"If-None-Match": page.headers["ETag"]}).status == 304
    assert stranger.send("GET", "/", headers={"Range": "bytes=0-1,0-1"}).body == page.body
    assert stranger.send("HEAD", "/").body == b""
    for path in ("/../etc/passwd", "/%2e%2e/%2e%2e/etc/passwd"):
        assert stranger.send("GET", path).status == 404
    for path in ("/openapi.json", "/api/openapi.json", "/api/v1/openapi.json"):
        answer = stranger.send("GET", path)
        assert answer.headers["Content-Type"] == "application/json" and answer.json["paths"]
    assert stranger.send("GET", "/api/v1").status == 401
    assert statuses(web, "GET /metrics HTTP/1.0\n\n") == [200]
    assert stranger.ask("GET", "/public/plan").status == 404
    assert stranger.ask("GET", "/public/events").status == 404


def test_malformed_and_oversized_requests_are_refused_and_end_the_connection(web):
    bearer = f"Authorization: Bearer {web.token()}\n"
    post = f"POST /api/v1/quotes HTTP/1.1\nHost: localhost\n{bearer}"
    get = "GET / HTTP/1.1\nHost: localhost\n"
    last = get + "Connection: close\n\n"
    chunked = post + "Transfer-Encoding: chunked\n\n"
    assert statuses(web, chunked + "1\n{\n1\n}\n0\n\n" + last) == [200, 200]
    assert statuses(web, post + "Expect: 100-continue\nContent-Length: 2\n\n{}" + last) == [
        100, 200, 200]
    for text, status in [
        ("nonsense\n\n", 400),
        (get + "X: y\n" * 9000 + "\n", 400),
        (get + f"X: {'y' * 9000}\n\n", 400),
        (f"GET /{'x' * 9000} HTTP/1.1\n\n", 414),
        (get + f"Range: bytes={'9' * 8000}-\n\n", 416),
        (post + "Content-Length: -1\n\n", 400),
        (post + "Content-Length: 2\nTransfer-Encoding: chunked\n\n", 400),
        (post + "Content-Length: 2\nContent-Encoding: gzip\n\n{}", 400),
        (chunked + "zz\n", 400),
        (post + "Expect: 100-continue\nContent-Length: 99999999999\n\n", 413),
        (chunked + f"2000000\n{' ' * 0x1100000}", 413),
        # A body that nobody read must not pass for the next request.
        (post.replace(bearer, "") + f"Content-Length: {len(last) + 4}\n\n", 401),
    ]:
        assert statuses(web, text + last) == [status], text[:200]


def test_stalled_peers_make_way_and_leave_nothing_behind(rota):
    with Web(rota, wrapper=["prlimit", "--nofile=360"]) as web:  # That is 60 connections.
        api = web.client()
        process = Path(f"/proc/{web.process.pid}")

        def held():
            return len(os.listdir(process / "fd")), len(os.listdir(process / "task"))

        events = api.events()
        next(events)
        at_first = held()
        with contextlib.ExitStack() as stack:
            stalled = [stack.enter_context(web.socket()) for _ in range(100)]
            for connection in stalled[50:]:
                connection.sendall(b"GET / HTTP/1.1\r\nHost: loc")
            job = api.post("/jobs", {"command": ["true"]})
            assert stalled[0].recv(1) == b""
            assert any(data.get("id") == job["id"] for _, data in events)
        wait_until(lambda: all(now <= then for now, then in zip(held(), at_first)),
                   "the threads and descriptors to be given back")


def test_one_user_has_only_so_many_event_streams(web):
    api = web.client()
    with contextlib.ExitStack() as stack:
        streams = [stack.enter_context(api.open("GET", "/api/v1/events")) for _ in range(33)]
        assert [stream.status for stream in streams] == [200] * 32 + [429]
        assert api.get("/jobs") == []


def test_a_listener_that_stalls_delays_no_other_and_is_told_what_it_missed(web, rota):
    api = web.client()
    events = api.events()
    next(events)
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.settimeout(PATIENCE)
        stalled.connect(("127.0.0.1", web.port))
        stalled.sendall(f"GET /api/v1/events HTTP/1.0\r\n"
                        f"Authorization: {api.headers['Authorization']}\r\n\r\n".encode())
        lines = stalled.makefile("rb")
        assert b"event: plan\n" in lines
        # Each round is within what the controller keeps. All are past the buffers and the journal.
        for _ in range(6):
            array = rota.submit("--array", "1-900", "--begin", "now+1h", "--wrap", "true")
            rota.rota("hold", f"{array}_[2-900]")
            rota.rota("cancel", array)
            for name, data in events:
                assert name != "missed"
                if (data.get("id"), data.get("state")) == (int(array), "cancelled"):
                    break
        assert b"event: missed\n" in lines
        assert any(f'"id":{array},'.encode() in line and b"cancelled" in line for line in lines)


def test_a_listener_that_came_during_an_outage_is_told_that_it_may_have_missed_some(web, rota):
    events = web.client().events()
    with stopped(rota.pid("controller")):
        assert next(events)[0] == "plan"
    assert [next(events)[0] for _ in range(3)] == ["plan", "message", "missed"]


def test_requests_that_hang_on_files_leave_the_others_their_turns(web, rota):
    api, pipe = web.client(), rota.home / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(8) as threads:
        hung = [threads.submit(api.ask, "POST", "/jobs", {"file": "pipe"}) for _ in range(8)]
        try:
            wait_until(lambda: len(web.children()) == 8)
            assert api.get("/plan")["nodes"] and api.get("/nodes/n1")
        finally:
            for child in web.children():
                os.kill(child, signal.SIGKILL)
        assert [answer.result().status for answer in hung] == [500] * 8
    assert web.children() == []


def test_a_crowd_that_asks_for_the_plan_makes_few_commands(rota):
    with Web(rota, "--public") as web, contextlib.ExitStack() as stack:
        bearer = f"Authorization: Bearer {web.token()}\r\n"
        crowd = [stack.enter_context(web.socket()) for _ in range(24)]
        with stopped(rota.pid("controller")):
            for place, connection in enumerate(crowd):
                path, header = ("plan", bearer) if place < 6 else ("public/plan", "")
                connection.sendall(f"GET /api/v1/{path} HTTP/1.0\r\n{header}\r\n".encode())
            wait_until(lambda: len(web.children()) >= 3)
            assert web.stranger().send("GET", "/").status == 200
            assert len(web.children()) == 3  # Two of the user's, and one for all strangers.
        answers = [connection.makefile("rb").read() for connection in crowd]
        assert all(answer.startswith(b"HTTP/1.1 200") for answer in answers)
        assert len(set(answers[6:])) < 18


def test_stopped_commands_do_not_delay_its_end_one_by_one(web):
    api = web.client()
    for _ in range(20):
        api.post("/commands")
    children = web.children()
    for child in children:
        os.kill(child, signal.SIGSTOP)
    web.stop()
    assert len(children) == 20 and not any(map(is_alive, children))


def test_it_ends_while_its_pipes_are_held_as_by_a_child_before_its_exec(web):
    with contextlib.ExitStack() as held:
        links = Path(f"/proc/{web.process.pid}/fd").iterdir()
        pipes = [held.enter_context(open(link, "wb")) for link in links if link.is_fifo()]
        assert pipes
        web.stop()


def test_term_ends_it_cleanly_with_connections_open(web):
    events = web.client().events()
    next(events)
    with web.socket() as idle:
        web.process.terminate()
        assert web.process.wait(PATIENCE) == 0
        with contextlib.suppress(ConnectionResetError):
            assert idle.recv(1) == b""
    assert "end" not in dict(events)


def test_the_event_stream_outlasts_a_restart_of_the_controller(web, rota):
    api = web.client()
    events = api.events()
    next(events)
    rota.restart("controller")
    assert ("plan", {}) in events
    job = api.post("/jobs", {"command": ["true"]})
    assert any(data.get("id") == job["id"] for _, data in events)
