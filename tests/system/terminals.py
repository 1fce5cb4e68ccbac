"""Real terminals on a test host, which has a /dev/pts and a utmp of its own."""

import contextlib
import fcntl
import os
import struct
import time

from clusters import wait_until

TIOCGPTN, TIOCSPTLCK = 0x80045430, 0x40045431
ENTRY = "[{}] [00001] [{:4}] [{:8}] [{:12}] [{:20}] [0.0.0.0] [2026-01-01T00:00:00,000000+00:00]\n"
USER_PROCESS = 7


class Terminal:
    """One that `user` last typed on `idle` seconds ago."""

    def __init__(self, user, idle):
        self.user = user
        self.master = os.open(user.host.path("/dev/pts/ptmx"), os.O_RDWR | os.O_NOCTTY)
        os.set_blocking(self.master, False)
        fcntl.ioctl(self.master, TIOCSPTLCK, struct.pack("i", 0))
        (number,) = struct.unpack("I", fcntl.ioctl(self.master, TIOCGPTN, bytes(4)))
        self.line = f"pts/{number}"
        self.path = user.host.path(f"/dev/{self.line}")
        self.slave = os.open(self.path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        os.chown(self.path, user.uid, -1)
        self.set_idle(idle)
        self.shown = ""

    def set_idle(self, idle):
        os.utime(self.path, (time.time() - idle, time.time()))

    def mesg(self, answer):
        self.user.run("mesg", answer, stdin=self.slave, stdout=self.slave, stderr=self.slave,
                      check=False)

    def screen(self):
        """All that it has shown."""
        with contextlib.suppress(BlockingIOError):
            while piece := os.read(self.master, 65536):
                self.shown += piece.decode()
        return self.shown

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), f"{text!r} on {self.line}")
        return self.shown

    def close(self):
        os.close(self.slave)
        os.close(self.master)


class Terminals:
    def __init__(self):
        self.all = []
        self.utmp = {}

    def open(self, user, idle=0, listed=True):
        self.all.append(Terminal(user, idle))
        if listed:
            self.list(user, self.all[-1].line)
        return self.all[-1]

    def list(self, user, line):
        """Adds a login to utmp, true or not."""
        entry = ENTRY.format(USER_PROCESS, line[-4:], user.name, line, "")
        self.utmp[user.host] = self.utmp.get(user.host, "") + entry
        user.host.sh("utmpdump --reverse >/run/utmp", input=self.utmp[user.host])

    def close(self):
        for terminal in self.all:
            terminal.close()
        for host in self.utmp:
            host.path("/run/utmp").unlink()
