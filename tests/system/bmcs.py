"""BMCs for tests: OpenIPMI's ipmi_sim, wired to a chassis that the test supplies.

    with IpmiBmc(folder) as bmc:  # On loopback, with a Chassis that only records.
    with IpmiBmc(folder, chassis=Guest(), address="10.0.0.9", port=623, prefix=["nsenter", ...]):

For a real machine, derive from Chassis. The simulator's end of the serial line is always plugged
in, as a BMC's is, so serial-over-LAN outlasts the machine's power. The machine's end is the Unix
socket `bmc.serial.path`: give QEMU `-serial unix:PATH`.
"""

import contextlib
import os
import select
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

from clusters import wait_until

AVAILABLE = bool(shutil.which("ipmi_sim") and shutil.which("ipmitool"))
MISSING = "needs ipmitool and OpenIPMI's ipmi_sim"
USER = "admin"
PASSWORD = "s3cret-of-the-bmc"

# The simulator runs this for each chassis command, and waits for it.
CONTROL = """#!/bin/sh
cd "${0%/*}" || exit
echo "$*" >requests
read -r answer <answers
[ -z "$answer" ] || echo "$answer"
"""

SEND_SOCKET = """from socket import send_fds, socket
send_fds(socket(fileno=0), [b"."], [socket().detach()])
"""

# name: number, IPMI's sensor type, entity, unit, the value of one step, first value, critical limit
ANALOGUE = {
    "CPU Temp": (1, 0x01, 0x03, 1, 1, 40, {"above": 95}),
    "Inlet Temp": (2, 0x01, 0x37, 1, 1, 21, {"above": 45}),
    "Fan 1": (3, 0x04, 0x1D, 18, 100, 6000, {"below": 500}),
}
SUPPLY = "PSU 1"  # Discrete, with these bits:
PRESENT, FAILED, UNPLUGGED = 1, 2, 8


class Chassis:
    """What a BMC switches. Its methods are called on another thread, and should be brief."""

    def __init__(self, on=False):
        self.on = on
        self.boot = "default"  # Or "pxe".
        self.obeys_shutdown = True
        self.events = []  # "boot pxe", "on", "off", "reset", "shutdown": kept by the BMC.

    def is_on(self):
        return self.on

    def power_on(self):
        self.on = True

    def power_off(self):
        self.on = False

    def reset(self):
        pass

    def shutdown(self):
        """The power button was pressed."""
        if self.obeys_shutdown:
            self.power_off()

    def obey(self, event):
        self.events.append(event)
        if event.startswith("boot "):
            self.boot = event.split()[1]
        else:
            getattr(self, {"on": "power_on", "off": "power_off"}.get(event, event))()


def tcp_socket(prefix):
    """A socket of the network that `prefix` runs commands in."""
    if not prefix:
        return socket.socket()
    here, there = socket.socketpair()
    with here, there:
        subprocess.run([*prefix, sys.executable, "-c", SEND_SOCKET], stdin=there, check=True)
        return socket.socket(fileno=socket.recv_fds(here, 1, 1)[1][0])


class SerialLine:
    """Joins the simulator to whatever last connected to `path`.

    The simulator comes by TCP. For a terminal it would leave a lock in the system's /var/lock,
    which keeps later simulators off the terminal of that number.
    """

    def __init__(self, path, address, prefix):
        self.path = path
        self.typed = b""  # All that came from the console.
        self.ends = {"simulator": None, "machine": None}
        self.listeners = {"simulator": tcp_socket(prefix), "machine": socket.socket(socket.AF_UNIX)}
        self.listeners["simulator"].bind((address, 0))
        self.device = "tcp:{}:{}".format(*self.listeners["simulator"].getsockname())
        folder = os.open(path.parent, os.O_PATH)  # The whole path may be too long for a socket.
        self.listeners["machine"].bind(f"/proc/self/fd/{folder}/{path.name}")
        os.close(folder)
        for listener in self.listeners.values():
            listener.listen()

    def say(self, text):
        """As the machine."""
        self._send("simulator", text.encode() if isinstance(text, str) else text)

    def carry(self, stopping):
        while not stopping.is_set():
            pairs = [*self.ends.items(), *self.listeners.items()]
            sides = {end: side for side, end in pairs if end}
            for end in select.select(sides, [], [], 0.05)[0][:1]:
                self._serve(sides[end], end)

    def _send(self, side, data):
        """Like a UART, the line drops what nobody takes."""
        with contextlib.suppress(OSError):
            if end := self.ends[side]:
                end.sendall(data)

    def _serve(self, side, end):
        if end is self.listeners[side]:
            return self._plug(side, end.accept()[0])
        data = b""
        with contextlib.suppress(ConnectionError):
            data = end.recv(4096)
        if not data:
            self._plug(side, None)
        elif side == "machine":
            self.say(data)
        else:
            self.typed += data
            self._send("machine", data)

    def _plug(self, side, end):
        if end:
            end.settimeout(5)
        if self.ends[side]:
            self.ends[side].close()
        self.ends[side] = end

    def close(self):
        for side, listener in self.listeners.items():
            self._plug(side, None)
            listener.close()


def sensor_record(number, kind, entity, name, analogue=None):
    """A full sensor record, as in section 43.1 of IPMI 2.0."""
    body = bytearray(42)
    body[0:9] = [0x20, 0, number, entity, 1, 0x67, 0x04 if analogue else 0, kind, 0x6F]
    if analogue:
        unit, step = analogue
        body[8] = 0x01
        body[13:15] = [0x12, 0]  # Both critical limits can be read.
        body[16], body[19], body[29] = unit, step, 0xFF
    else:
        body[13], body[15] = 0x0F, 0xC0
    body += bytes([0xC0 | len(name)]) + name.encode()
    return " ".join(hex(byte) for byte in [number, 0, 0x51, 0x01, len(body), *body])


def free_udp_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class IpmiBmc:
    """`prefix` is a command, such as nsenter, that runs the simulator in another network."""

    def __init__(self, folder, chassis=None, address="127.0.0.1", port=None, password=PASSWORD,
                 prefix=()):
        self.folder = Path(folder)
        self.chassis = chassis or Chassis()
        self.address = address
        self.port = port or free_udp_port()
        self.password = password
        self.prefix = [str(word) for word in prefix]
        self.url = f"ipmi://{address}:{self.port}"
        self.process = None
        self.stopping = threading.Event()
        self.threads = []

    def __enter__(self):
        (self.folder / "state").mkdir(parents=True)
        self.serial = SerialLine(self.folder / "serial", self.address, self.prefix)
        self._write_files()
        for work in (self._answer_chassis, self.serial.carry):
            self.threads.append(threading.Thread(target=work, args=(self.stopping,), daemon=True))
            self.threads[-1].start()
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        self.serial.close()

    def start(self):
        """Also after stop(). The chassis stays as it is."""
        command = ["ipmi_sim", "-n", "-p", "-c", self.folder / "lan.conf", "-f",
                   self.folder / "commands", "-s", self.folder / "state"]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(self.prefix + command, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log)

        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            listening = Path(f"/proc/{self.process.pid}/net/udp").read_text()
            return f":{self.port:04X} " in listening and not self.ipmitool("mc", "info").returncode

        wait_until(answers, "ipmi_sim to answer")
        wait_until(lambda: self.serial.ends["simulator"], "ipmi_sim to plug in its serial line")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def restart(self):
        """Do so between two console sessions that type. The simulator keeps the number of the
        last packet of keys, and may take the next session's first for a repeat."""
        self.stop()
        self.start()

    def ipmitool(self, *words):
        command = ["ipmitool", "-I", "lanplus", "-C", "3", "-H", self.address, "-p", str(self.port),
                   "-U", USER, "-f", self.folder / "password", *words]
        return subprocess.run(self.prefix + command, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL, timeout=60)

    def set_sensor(self, name, value):
        """A value in the sensor's unit, or the supply's bits. The simulator takes it in 0.1 s."""
        number, step = (4, 1) if name == SUPPLY else (ANALOGUE[name][0], ANALOGUE[name][4])
        (self.folder / "next").write_text(f"{value // step}\n")
        (self.folder / "next").rename(self.folder / f"sensor{number}")

    def _write_files(self):
        folder = self.folder
        (folder / "password").write_text(self.password + "\n")
        (folder / "control").write_text(CONTROL)
        (folder / "control").chmod(0o755)
        for name in ("requests", "answers"):
            os.mkfifo(folder / name)
        (folder / "lan.conf").write_text(f"""name "bmc"
set_working_mc 0x20
startlan 1
  addr {self.address} {self.port}
  priv_limit admin
  allowed_auths_admin md5
  guid 0123456789abcdef0123456789abcdef
endlan
chassis_control "{folder}/control"
sol "{self.serial.device}" 115200 nortscts
user 2 true "{USER}" "{self.password}" admin 60 md5
""")
        lines = ["mc_setbmc 0x20", "mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02",
                 "sel_enable 0x20 100 0x0a"]

        def add_sensor(number, kind, reading_type, record):
            lines.append(f'sensor_add 0x20 0 {number} {kind} {reading_type} poll 100 file '
                         f'"{folder}/sensor{number}"')
            lines.append(f"sensor_set_event_support 0x20 0 {number} enable scanning none"
                         + " 000000000000000" * 4)
            lines.append(f"main_sdr_add 0x20 {record}")

        for name, (number, kind, entity, unit, step, value, limit) in ANALOGUE.items():
            self.set_sensor(name, value)
            add_sensor(number, kind, 1, sensor_record(number, kind, entity, name, (unit, step)))
            lines.append(f"sensor_set_threshold 0x20 0 {number} readable "
                         + (f"010000 0 {limit['above'] // step} 0 0 0 0" if "above" in limit
                            else f"000010 0 0 0 0 {limit['below'] // step} 0"))
        self.set_sensor(SUPPLY, PRESENT)
        add_sensor(4, 0x08, 0x6F, sensor_record(4, 0x08, 0x0A, SUPPLY))
        (folder / "commands").write_text("\n".join(lines + ["mc_enable 0x20", ""]))

    def _answer_chassis(self, stopping):
        with open(self.folder / "requests", "rb+", buffering=0) as requests, \
                open(self.folder / "answers", "rb+", buffering=0) as answers:
            while not stopping.is_set():
                if select.select([requests], [], [], 0.05)[0]:
                    answer = ""
                    try:
                        answer = self._chassis_command(*requests.readline().decode().split())
                    finally:
                        answers.write(answer.encode() + b"\n")

    def _chassis_command(self, verb, what, value=None):
        if verb == "get":
            return f"{what}:{int(self.chassis.is_on()) if what == 'power' else self.chassis.boot}"
        if what == "power":
            self.chassis.obey("on" if value == "1" else "off")
        elif what in ("boot", "reset", "shutdown"):
            self.chassis.obey(f"boot {value}" if what == "boot" else what)
        return ""


def write_passwords(path, lines=f"* {PASSWORD}\n"):
    """The file that [power] passwords names."""
    path.touch(0o600)
    path.write_text(lines)
    return path
