"""`rota web` for tests: start one beside a cluster or on a testbed's host, sign in, and ask."""

import contextlib
import ctypes
import http.client
import json
import os
import re
import socket
import ssl
import subprocess
import tempfile
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from clusters import PATIENCE, wait_until

API = "/api/v1"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def made_on(host, make):
    """What `make()` gives in the network of a testbed's host. Only one thread ever goes there."""

    def enter_and_make():
        with open(f"/proc/{host.init}/ns/net") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0) != 0:
                raise OSError(ctypes.get_errno(), "setns")
        return make()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(enter_and_make).result()


def socket_on(host):
    return made_on(host, socket.socket)


class Web:
    """
    `with Web(shell, OPTION...) as web:` runs `rota web` as that Shell, Cluster or testbed User.
    For every user of a testbed, that is `bed.login.user("root")`, or the head's for admins.
    """

    def __init__(self, shell, *options, listen="127.0.0.1:0", wrapper=()):
        self.wrapper = wrapper
        self.shell = shell
        self.options = options
        self.host = getattr(shell, "host", None)
        self.start(listen)

    def start(self, listen=None):
        """After stop(), it listens where it did before."""
        self.listen = listen or f"{self.listen.rpartition(':')[0]}:{self.port}"
        self.output = tempfile.TemporaryFile("a+")
        self.process = self.shell.start(
            *self.wrapper, "rota", "web", "--listen", self.listen, *self.options,
            stdin=subprocess.DEVNULL, stdout=self.output, stderr=subprocess.STDOUT,
        )

        def listening():
            assert self.process.poll() is None, f"rota web ended: {self.log()}"
            return re.search(r"[Ll]istening on (https?://\S+:(\d+))", self.log())

        found = wait_until(listening, "rota web to listen")
        self.url, self.port = found[1], int(found[2])

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def log(self):
        """All that it has printed."""
        return os.pread(self.output.fileno(), 1 << 20, 0).decode(errors="replace")

    def children(self):
        """The ids of the processes that it has started.

        Its threads' own lists would miss a child that passes from an ending thread to another.
        """
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if f"\nPPid:\t{self.process.pid}\n".encode() in (process / "status").read_bytes():
                    found.append(int(process.name))
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(f"--- rota web\n{self.log()[-3000:]}")
        self.stop()

    def link(self, user=None):
        """A one-time link for `user`, a Shell on the server's host; by default the server's own."""
        return (user or self.shell).rota("web", "login").stdout.strip()

    def token(self, user=None, *options):
        return (user or self.shell).rota("web", "token", *options).stdout.strip()

    def client(self, user=None, *options):
        """A Client with a new bearer token."""
        return Client(self, {"Authorization": f"Bearer {self.token(user, *options)}"})

    def browser(self, user=None):
        """A Client with the cookie that a one-time link gives, which it sends as a page would."""
        answer = self.stranger().send("GET", self.link(user))
        cookie = answer.headers["Set-Cookie"].partition(";")[0]
        return Client(self, {"Cookie": cookie, "Origin": self.url})

    def stranger(self):
        return Client(self, {})

    def socket(self):
        """A bare connection to the server, with no TLS."""
        plain = socket_on(self.host) if self.host else socket.socket()
        plain.settimeout(PATIENCE)
        address = self.listen.rpartition(":")[0]
        plain.connect(("127.0.0.1" if address == "0.0.0.0" else address, self.port))
        return plain

    def connection(self):
        """An http.client.HTTPConnection. With TLS it takes any certificate."""
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc)
        connection.sock = self.socket()
        if self.url.startswith("https"):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection.sock = context.wrap_socket(connection.sock)
        return connection


class Client:
    """`send` takes a whole path or URL. The other methods take a path below /api/v1."""

    def __init__(self, web, headers):
        self.web = web
        self.headers = headers

    def open(self, method, target, body=None, headers=None):
        """The http.client.HTTPResponse, still unread. A dict as `body` goes as JSON."""
        headers = {"Connection": "close", **self.headers, **(headers or {})}
        if isinstance(body, dict):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        connection = self.web.connection()
        try:
            connection.request(method, re.sub(r"^https?://[^/]+|#.*", "", target), body, headers)
        except (BrokenPipeError, ConnectionResetError):
            pass  # A refusal may come before the whole body has gone.
        return connection.getresponse()

    def send(self, method, target, body=None, headers=None):
        with self.open(method, target, body, headers) as response:
            return Answer(response.status, response.headers, response.read())

    def ask(self, method, route, body=None, headers=None, **query):
        """The Answer, whatever its status."""
        suffix = "?" + urllib.parse.urlencode(query) if query else ""
        return self.send(method, API + route + suffix, body, headers)

    def call(self, method, route, body=None, **query):
        """The JSON of an answer that must be a success."""
        answer = self.ask(method, route, body, **query)
        assert answer.status < 300, f"{method} {route} gave {answer.status}: {answer.text}"
        return answer.json if answer.body else None

    def get(self, route, **query):
        return self.call("GET", route, **query)

    def post(self, route, body=None, **query):
        return self.call("POST", route, body, **query)

    def delete(self, route, **query):
        return self.call("DELETE", route, **query)

    def events(self, route="/events"):
        """Yields (name, data) until the server ends the stream. The first is `plan`."""
        with self.open("GET", API + route) as response:
            assert response.status == 200, response.read()
            name = None
            for line in response:
                field, _, value = line.decode().rstrip("\n").partition(": ")
                if field == "event":
                    name = value
                elif field == "data":
                    yield name, json.loads(value)
