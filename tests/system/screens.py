"""A terminal and an X server, as a user at a desk has them."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import termios
import time

from clusters import PATIENCE
from mpis import needed

COOKIE = "00112233445566778899aabbccddeeff"


class Terminal:
    """Runs a command of a Shell or a User in a real pseudo-terminal, as its session's leader."""

    def __init__(self, user, *command, **options):
        self.keyboard, self.device = pty.openpty()
        self.resize(24, 80)
        self.modes_at_first = self.modes()
        self.unread = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.device)
        self.process = user.start("setsid", "--ctty", *command, **streams, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)

    def modes(self):
        return termios.tcgetattr(self.device)

    def resize(self, rows, columns):
        fcntl.ioctl(self.keyboard, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, pattern):
        """Reads up to the end of the first match, and returns it."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.unread)):
            assert time.monotonic() < deadline, f"no {pattern!r} in {self.unread!r}"
            ended = self.process.poll() is not None  # First, or its last words could be missed.
            if select.select([self.keyboard], [], [], 0.1)[0]:
                self.unread += os.read(self.keyboard, 65536).decode(errors="replace")
            else:
                assert not ended, f"ended before {pattern!r}: {self.unread!r}"
        self.unread = self.unread[found.end():]
        return found

    def ask(self, command):
        """What a shell in there prints for `command`."""
        self.type(f"echo \"<\"\"<$({command})>\"\">\"\n")
        return self.expect(r"(?s)<<(.*?)>>")[1].replace("\r", "")

    def status(self):
        """The command's, once it has ended and given the terminal back as it was."""
        status = self.process.wait(PATIENCE)
        assert self.modes() == self.modes_at_first
        return status


@contextlib.contextmanager
def x_server(user):
    """Xvfb on the host of a User, open only to a cookie. Gives the variables that lead to it."""
    for program in ("Xvfb", "xauth", "xdpyinfo"):
        needed(program)
    variables = {"DISPLAY": ":7", "XAUTHORITY": f"/tmp/{user.name}-authority"}
    user.sh(f"touch $XAUTHORITY && xauth add :7 . {COOKIE}", env=variables)
    words = ["Xvfb", ":7", "-auth", variables["XAUTHORITY"], "-screen", "0", "321x123x8"]
    with user.start(*words, "-noreset", "-displayfd", "1", "-extension", "GLX") as server:
        try:
            assert server.stdout.readline() == "7\n", server.stderr.read()
            yield variables
        finally:
            server.terminate()
