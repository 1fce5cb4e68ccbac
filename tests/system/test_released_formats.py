"""What the last release says and stores can still be read.

At a release, run `scripts/list-formats --write`, and record its frames:
    scripts/isolate build/bin/rota up --nodes 2 -- \\
        /usr/bin/python3 -B tests/system/test_released_formats.py \\
        >tests/system/released_frames.jsonl
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

import protocol
from clusters import PROJECT

FRAMES = Path(__file__).with_name("released_frames.jsonl")
UNKNOWN_REQUEST = [protocol.ERROR, ["the data does not have the expected form", protocol.INVALID]]
COMMANDS = [
    "when -N 2 -t 5m",
    "submit --hold -J relax -N 2 -t 5m -a 1-3 -o /dev/null -- true",
    "update 1 -t 10m",
    "show 1",
    "queue",
    "nodes",
    "cancel 1",
    "history",
    "usage",
    "rights",
    "reserve",
    "message",
]


def converse(command, answer, env):
    """Runs `rota COMMAND --json` with an agent whose reply to a frame is `answer(frame)`."""
    def serve():
        while True:
            try:
                client = protocol.Connection(listener.accept()[0])
            except OSError:
                return
            with client:
                while request := client.read_frame():
                    client.send(protocol.frame(answer(request)))

    name, *words = command.split()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            return json.loads(subprocess.check_output(
                [shutil.which("rota", path=env["PATH"]), name, "--json", *words], cwd="/",
                env={"ROTA_SOCKET": f"{folder}/socket", "TZ": "UTC"}, timeout=protocol.PATIENCE))
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def relay(agent, request):
    agent.send(protocol.frame(request))
    return agent.read_frame()


def record():
    with protocol.Connection.local(os.environ["ROTA_SOCKET"]) as agent:
        for command in COMMANDS:
            frames = []

            def answer(request):
                reply = relay(agent, request)
                frames.append([request.hex(), reply.hex()])
                return reply

            printed = converse(command, answer, os.environ)
            print(json.dumps({"command": command, "frames": frames, "printed": printed}))


def conversations():
    return [json.loads(line) for line in FRAMES.read_text().splitlines()]


def released_controller(conversation):
    """It answers by a request's kind, since a newer command may ask more often."""
    def kind_of(request):
        return request[request.index(protocol.VERSION + b"\x92", 1) + 2]

    replies = {}
    for request, reply in conversation["frames"]:
        replies.setdefault(kind_of(bytes.fromhex(request)), []).append(bytes.fromhex(reply))

    def answer(request):
        left = replies.get(kind_of(request), [protocol.message(UNKNOWN_REQUEST)])
        return left.pop(0) if len(left) > 1 else left[0]

    return answer


def timeless(sentence):
    """How a sentence words a time depends on the day on which it is read."""
    return re.sub(r" (\d{4}-\d\d-\d\d )?\d\d:\d\d(:\d\d)?( today| tomorrow)?", " TIME", sentence)


def holds(new, old):
    """Whether `new` is `old` with at most further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    if isinstance(old, str) and isinstance(new, str):
        return timeless(new) == timeless(old)
    return new == old


def test_the_controller_serves_the_last_releases_requests(cluster):
    user = cluster(nodes=2)
    with protocol.Connection.local(user.directory / "socket") as agent:
        for conversation in conversations():
            for request, reply in conversation["frames"]:
                kind, answer = protocol.unpack(relay(agent, bytes.fromhex(request)), 1)[0]
                assert kind == protocol.unpack(bytes.fromhex(reply), 1)[0][0], answer
    job = user.show(1)
    assert (job["name"], job["state"]) == ("relax", "cancelled")


def test_the_commands_read_the_last_releases_answers(shell):
    for conversation in conversations():
        printed = converse(conversation["command"], released_controller(conversation), shell.env)
        assert holds(printed, conversation["printed"]), conversation["command"]


def test_a_request_that_the_last_release_does_not_know_is_explained(shell, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        converse("queue --chart", released_controller({"frames": []}), shell.env)
    assert "upgrade the head" in capfd.readouterr().err


def test_no_released_layout_has_changed_but_at_its_end(shell):
    shell.run(PROJECT / "scripts/list-formats")


def test_a_new_option_takes_no_abbreviation_from_an_older_one(cluster):
    user = cluster()
    job = user.submit("--hold", "--", "true")
    assert [row["id"] for row in user.json("queue", "--u", os.getuid(), "--c", "any")] == [job]
    assert user.json("reserve", "--t", "1h", "-N", "1", "-b", "now+1h", "--te")["granted"]


def test_a_change_to_a_released_layout_is_named(shell):
    (shell.work / "wire").mkdir()
    text = (PROJECT / "src/wire/local_messages.h").read_text()
    text = text.replace("ROTA_FIELDS(node, run)", "ROTA_FIELDS(run, node)")
    text = text.replace("std::string request;", "int request;")
    shell.write("wire/local_messages.h", text.replace(", TunnelCall>", ">"))
    said = shell.run(PROJECT / "scripts/list-formats", ".", check=False).stderr
    assert "wire/TunnelCall has moved string node" in said
    assert "wire/ControllerCall has int request in place of string request" in said
    assert "wire/LocalCall has lost TunnelCall" in said and "wire/Hello is gone" in said


if __name__ == "__main__":
    record()
