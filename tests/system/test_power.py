"""`rota power`, `rota console` and `rota sensors`, against ipmi_sim and a mock of Redfish."""

import contextlib
import json
import os
import signal
import socket
import threading
from pathlib import Path

import pytest

import bmcs
import redfish
from clusters import process_state, processes_under, wait_until
from racks import OWN_PASSWORD, make_rack
from screens import Terminal

pytestmark = pytest.mark.xdist_group("power")

SECRETS = (bmcs.PASSWORD, OWN_PASSWORD)


@pytest.fixture(scope="module")
def shared_rack(module_cluster):
    with make_rack(module_cluster) as made:
        yield made


@pytest.fixture
def rack(shared_rack):
    shared_rack.reset()
    return shared_rack


def power(rack, *words):
    """By node, what `rota power WORDS --json` says. The exit status must agree with it."""
    result = rack.rota.rota("power", *words, "--json", check=False)
    assert not any(secret in result.stdout + result.stderr for secret in SECRETS)
    outcomes = {entry["node"]: entry["error"] or entry["power"]
                for entry in json.loads(result.stdout)}
    assert (result.returncode == 0) == (set(outcomes.values()) <= {"on", "off"}), result.stderr
    return outcomes


def armed(rack):
    machines = rack.rota.json("node", "list")["machines"]
    return [machine["name"] for machine in machines if machine["armed_until"]]


def ipmitools(port):
    """The ids of the ipmitools that talk to one simulator."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (entry / "cmdline").read_text(errors="replace").split("\0")
            if words[0] == "ipmitool" and str(port) in words:
                found.append(int(entry.name))
    return found


def test_machines_are_switched_by_name_address_or_mac_in_both_protocols(rack):
    everyone = list(rack.bmcs)
    assert power(rack, "off", "-y", "n[1-2]", "127.0.9.3", "52-54-00-00-00-04") == dict.fromkeys(
        everyone, "off")
    assert rack.rota.rota("power", "status").stdout.split() == (
        "NODE POWER n1 off n2 off n3 off n4 off".split())
    assert armed(rack) == []
    rack["n2"].chassis.on = rack["n4"].chassis.on = True
    assert rack.rota.rota("power", "on", "n[1-4]").stdout == (
        "Switched on n[1,3].\nAlready on: n[2,4].\n")
    assert armed(rack) == ["n1", "n3"]
    rack.rota.rota("power", "reset", "--yes", "n2,n4")
    assert armed(rack) == everyone
    rack.rota.rota("power", "cycle", "--yes", "n1,n3")
    rack.rota.rota("power", "off", "--graceful", "--yes", "n2,n4")
    assert armed(rack) == ["n1", "n3"]
    cycled = ["off", "boot pxe", "on"] * 2
    reset = ["off", "boot pxe", "reset", "shutdown"]
    assert rack.events() == {"n1": cycled, "n2": reset, "n3": cycled, "n4": reset}
    assert {"power cycle n[1,3]", "power off n[2,4] --graceful"} <= set(rack.audit())


def test_a_destructive_action_names_the_jobs_and_asks_and_off_requeues_them(rack):
    rota = rack.rota
    rota.rota("node", "drain", "n[1,3-4]", "--reason", "test")
    job = rota.submit("-J", "precious", script="echo $ROTA_JOB_ID >>starts; sleep 600")
    rota.wait_for_file("starts")
    for words in (["off", "n2"], ["cycle", "n2"], ["reset", "n2"], ["stop"]):
        complaint = rota.refused("power", *words)
        assert "precious" in complaint and "--yes" in complaint
    assert "n9" in rota.refused("power", "off", "--yes", "n2,n9")
    assert "name the machines" in rota.refused("power", "off", "--yes")
    assert "host list is empty" in rota.refused("power", "off", "--yes", "")
    assert "did you mean cycle" in rota.refused("power", "cycel", "n2")
    assert rack.events() == {}

    # A stopped agent is as a power cut: its connection stays open, and it says nothing.
    rota.rota("node", "resume", "n1")
    agent = rota.pid("n2")
    os.kill(agent, signal.SIGSTOP)
    try:
        with Terminal(rota, "rota", "power", "off", "n2") as terminal:
            terminal.expect(r"(?s)switch off n2.*precious.*\[y/N\]")
            terminal.type("y\n")
            terminal.expect("Switched off n2")
        wait_until(lambda: len(rota.read("starts").splitlines()) == 2, "the job to start again")
        assert rota.show(job)["nodes"] in ("n1", ["n1"])
    finally:
        os.kill(agent, signal.SIGCONT)
        rota.rota("cancel", job)
    wait_until(lambda: rota.json("nodes")[1]["state"] == "idle", "n2 to return")


def test_a_machine_that_ignores_a_shutdown_stays_on_and_one_that_fails_is_not_armed(rack):
    rack.configure(shutdown_time="1s")
    rack["n3"].chassis.obeys_shutdown = False
    assert "still on after 1s" in power(rack, "off", "-gy", "n3")["n3"]
    assert rack["n3"].chassis.on
    rack["n3"].overrides[redfish.RESET] = lambda: (
        500, {}, {"error": {"message": f"Busy, {bmcs.PASSWORD}.\x1b[2J"}})
    assert "answers 500" in (complaint := power(rack, "reset", "-y", "n3")["n3"])
    assert "Busy, ***." in complaint and "\x1b" not in complaint
    assert "n3" not in armed(rack)


def test_bmcs_are_asked_together_and_one_that_fails_spoils_no_other(rack):
    both = threading.Barrier(2, timeout=30)

    def answer_once_both_were_asked(status):
        both.wait()
        return status, {}, redfish.collection(redfish.SYSTEM)

    rack["n3"].overrides[f"{redfish.ROOT}/Systems"] = lambda: answer_once_both_were_asked(503)
    rack["n4"].overrides[f"{redfish.ROOT}/Systems"] = lambda: answer_once_both_were_asked(200)
    states = power(rack, "off", "-y", "n[1-4]")
    assert "answers 503" in states.pop("n3")
    assert states == {"n1": "off", "n2": "off", "n4": "off"}


def test_a_silent_bmc_is_given_up_and_leaves_no_process(rack):
    rack.configure(timeout="1s")
    with socket.socket(type=socket.SOCK_DGRAM) as deaf, socket.create_server(
            ("127.0.0.1", 0)) as mute:
        deaf.bind(("127.0.0.1", 0))
        rack.rota.rota("node", "set", "n1", "--bmc", f"ipmi://127.0.0.1:{deaf.getsockname()[1]}")
        rack.rota.rota("node", "set", "n2", "--bmc", f"redfish://127.0.0.1:{mute.getsockname()[1]}")
        try:
            states = power(rack, "status", "n[1-2]")
            assert not ipmitools(deaf.getsockname()[1])
        finally:
            for name in ("n1", "n2"):
                rack.rota.rota("node", "set", name, "--bmc", rack[name].url)
    assert "does not answer" in states["n1"] and "does not answer" in states["n2"]


def test_a_service_with_the_wrong_certificate_is_sent_nothing(rack):
    elsewhere = redfish.make_certificate(rack.folder / "elsewhere.pem", "127.0.0.2")
    try:
        for name in ("n3", "n4"):
            rack[name].present(elsewhere)
            rack[name].requests.clear()
        states = power(rack, "status", "n[3-4]")
        assert "not the pinned one" in states["n3"] and "not trusted" in states["n4"]
        assert redfish.fingerprint(elsewhere) in states["n4"]
        rack.configure(authority=elsewhere)
        assert "IP address mismatch" in power(rack, "status", "n4")["n4"]
        assert rack["n3"].requests == rack["n4"].requests == []
        rack.configure(check_certificates=False)
        states = power(rack, "status", "n[3-4]")
        assert "not the pinned one" in states["n3"] and states["n4"] == "on"
    finally:
        rack["n3"].present(rack.pinned)
        rack["n4"].present(rack.signed)


@pytest.mark.parametrize("answer, words", [
    ((200, {}, b"<html>"), "does not answer in JSON"),
    ((200, {}, b" " * (5 << 20)), "over 4 MiB"),
    ((200, {}, {"Members": 7}), "has no system"),
    ((200, {}, redfish.collection("/a", "/b")), "has 2 systems"),
    ((200, {}, redfish.collection("/a HTTP/1.1\r\nX: y")), "no path"),
    ((308, {"Location": f"{redfish.ROOT}/Systems"}, {}), "answers 308"),
], ids=["html", "huge", "odd", "several", "injected", "loop"])
def test_an_odd_redfish_answer_is_named(rack, answer, words):
    rack["n3"].overrides[f"{redfish.ROOT}/Systems"] = lambda: answer
    assert words in power(rack, "status", "n3")["n3"]


def test_a_service_that_refuses_its_own_etag_still_boots_from_the_network(rack):
    rack["n4"].weak_etags = True
    try:
        assert power(rack, "reset", "-y", "n4") == {"n4": "on"}
    finally:
        rack["n4"].weak_etags = False
    assert rack.events() == {"n4": ["boot pxe", "reset"]}


def test_a_bmc_with_no_sensors_or_an_endless_list_does_not_pass_for_healthy(rack):
    sensors = f"{redfish.CHASSIS}/Sensors"
    rack["n3"].overrides[redfish.CHASSIS] = lambda: (200, {}, {})
    rack["n4"].overrides[sensors] = lambda: (200, {}, {"Members@odata.nextLink": sensors})
    complaint = rack.rota.refused("sensors", "--problems", "n[3-4]")
    assert "lists no temperature" in complaint and "has no end" in complaint


def test_wrong_passwords_and_an_open_file_of_them_are_refused(rack):
    bmcs.write_passwords(rack.passwords, "n[1,3] not-the-password\n")
    states = power(rack, "status")
    assert all("refuses the user 'admin'" in states[name] for name in ("n1", "n3"))
    assert "has no password" in states["n2"] and "not-the-password" not in str(states)
    rack.passwords.chmod(0o640)
    assert rack.rota.refused("power", "status").count("chmod 600") == 1


@pytest.mark.usefixtures("fresh_consoles")
def test_passwords_are_in_no_command_line_environment_or_file(rack):
    def assert_processes_hide_them():
        pids = ipmitools(rack["n1"].port) + ipmitools(rack["n2"].port)
        pids += [pid for pid in processes_under(rack.rota.root)]
        for pid in pids:
            with contextlib.suppress(OSError):
                shown = b"".join(Path(f"/proc/{pid}/{name}").read_bytes()
                                 for name in ("cmdline", "environ"))
                assert not any(secret.encode() in shown for secret in SECRETS)

    # ipmitool would blank a password in its arguments, so also catch them before it runs.
    spy = rack.rota.write("ipmitool", '#!/bin/sh\ncat /proc/$$/cmdline /proc/$$/environ >seen\n'
                          'cat /proc/$$/fd/3 >&2; exit 1\n')
    complaint = rack.rota.refused("power", "status", "n1",
                                  env={"PATH": f"{spy.parent}:{rack.rota.env['PATH']}"})
    assert "lanplus" in rack.rota.read("seen") and complaint.endswith(": ***\n")
    with rack.serving():
        for name in ("n1", "n2"):
            wait_until(lambda: connections(rack, name), "the console")
        assert_processes_hide_them()
    for file in rack.rota.root.rglob("*"):
        if file.is_file() and file.name not in ("passwords", "password", "lan.conf"):
            assert not any(secret.encode() in file.read_bytes() for secret in SECRETS), file


def console_log(rack, name):
    with contextlib.suppress(FileNotFoundError):  # Also while it is rotated.
        return (rack.consoles / f"{name}.log").read_bytes().decode(errors="replace")
    return ""


def connections(rack, name):
    return console_log(rack, name).count(": connected]")


@pytest.fixture
def fresh_consoles(rack):
    rack["n1"].restart()
    for file in rack.consoles.glob("*.log*"):
        file.unlink()


@pytest.mark.usefixtures("fresh_consoles")
def test_a_console_without_the_server_is_a_session_of_its_own(rack):
    line = rack["n1"].serial
    rack["n3"].ipmi_port = rack["n1"].port
    try:
        with Terminal(rack.rota, "rota", "console", "--escape", "^e", "n3") as terminal:
            terminal.expect("not being logged. Ctrl-E leaves")
            line.say("login: ")
            terminal.expect("login: ")
            wait_until(lambda: terminal.modes() != terminal.modes_at_first, "raw mode")
            terminal.type("~.root\r~.\x03\x1d")
            wait_until(lambda: line.typed.endswith(b"~.root\r~.\x03\x1d"), "the keys")
            assert "--force takes it over" in rack.rota.refused("console", "n1")
            terminal.type("\x05")
            assert terminal.process.wait(60) == 0
            assert terminal.modes() == terminal.modes_at_first
    finally:
        rack["n3"].ipmi_port = None
    rack["n1"].restart()
    rack.rota.rota("console", "n1", input="from a script\r")
    wait_until(lambda: line.typed.endswith(b"from a script\r"), "the script's keys")
    assert "offers no serial-over-LAN" in rack.rota.refused("console", "n4")


@pytest.mark.usefixtures("fresh_consoles")
def test_the_server_logs_consoles_shares_them_and_reconnects(rack):
    rota, line = rack.rota, rack["n1"].serial
    assert "`rota boot serve` keeps it" in rota.refused("console", "--log", "n1")
    rack.configure(console_size="1M")
    rack.consoles.mkdir(exist_ok=True)
    (rack.consoles / "n1.log").write_text("oldest\n" + "x" * ((1 << 20) - 200))
    with rack.serving():
        wait_until(lambda: connections(rack, "n1"), "the console")
        line.say("booting\r\n" + "y" * 300 + "\r\nLinux\r\n")
        wait_until(lambda: "Linux\r\n" in console_log(rack, "n1"), "the log")
        assert (rack.consoles / "n1.log.1").stat().st_size <= 1 << 20
        assert (rack.consoles / "n1.log").stat().st_mode & 0o777 == 0o600
        whole = rota.json("console", "--log", "n1")["text"]
        assert whole.startswith("oldest\n") and whole.endswith("y" * 300 + "\r\nLinux\r\n")
        assert rota.rota("console", "-n", "1", "n1").stdout == "Linux\n"

        with Terminal(rota, "rota", "console", "n1") as one, \
                Terminal(rota, "rota", "console", "52:54:00:00:00:01") as two, \
                Terminal(rota, "rota", "console", "--follow", "-n1", "n1") as follower:
            follower.expect("Linux")
            for terminal, key in ((one, "a"), (two, "b")):
                wait_until(lambda: terminal.modes() != terminal.modes_at_first, "raw mode")
                terminal.type(key)
                wait_until(lambda: line.typed.endswith(key.encode()), "the key")
            (session,) = ipmitools(rack["n1"].port)
            os.kill(session, signal.SIGKILL)
            one.expect(r"(?s)not connected.*: connected\]")
            line.say("panic\r\n")
            for terminal in (one, two, follower):
                terminal.expect("panic")
            one.type("\x1d")
            assert one.process.wait(60) == 0
    assert not [pid for pid in ipmitools(rack["n1"].port) if process_state(pid) != "Z"]


@pytest.mark.usefixtures("fresh_consoles")
def test_a_console_is_given_back_with_its_bmc_and_when_the_server_is_killed(rack):
    with rack.serving() as server:
        wait_until(lambda: connections(rack, "n1") and connections(rack, "n2"), "the consoles")
        rack.rota.rota("node", "set", "n2", "--bmc", "")
        try:
            wait_until(lambda: not ipmitools(rack["n2"].port), "n2's session to end")
            assert "has no BMC" in rack.rota.refused("power", "on", "n2")
        finally:
            rack.rota.rota("node", "set", "n2", "--bmc", rack["n2"].url)
        server.kill()
        wait_until(lambda: not ipmitools(rack["n1"].port), "n1's session to end")
    assert "not being logged" in rack.rota.rota("console", "n1", input="").stderr


def test_sensors_are_read_in_both_protocols_and_from_the_room(rack):
    script = rack.rota.write("room", "#!/bin/sh\necho aisle 31.5 C; echo door open\n")
    rack.configure('[power.thresholds.warm]\nkind = "room"\nabove = 30\naction = "drain"',
                   room_script=script)
    rack["n2"].set_sensor("CPU Temp", 99)
    rack["n2"].set_sensor(bmcs.SUPPLY, bmcs.PRESENT | bmcs.FAILED)
    rack["n4"].supply = "Critical"
    try:
        wait_until(lambda: rack.rota.rota("sensors", "n2").stdout.count("critical") == 2, "sim")
        read = {entry["node"]: {one["name"]: (one["kind"], one["value"], one["unit"], one["health"])
                                for one in entry["sensors"]} for entry in rack.rota.json("sensors")}
        problems = rack.rota.rota("sensors", "--problems").stdout.splitlines()
    finally:
        rack["n2"].set_sensor("CPU Temp", 40)
        rack["n2"].set_sensor(bmcs.SUPPLY, bmcs.PRESENT)
        rack["n4"].supply = "OK"
    usual = {"CPU Temp": ("temperature", 40, "C", "ok"), "Fan 1": ("fan", 6000, "RPM", "ok")}
    assert read["n1"] == {**usual, "Inlet Temp": ("temperature", 21, "C", "ok"),
                          "PSU 1": ("supply", None, None, "ok")}
    assert read["n3"] == {**usual, "PSU 1": ("supply", 310, "W", "ok")}
    assert read["n4"] == {**usual, "PSU 1": ("supply", None, None, "critical")}
    assert read[None] == {"aisle": ("room", 31.5, "C", "ok"),
                          "door": ("room", None, None, "unknown")}
    assert [" ".join(line.split()) for line in problems[1:]] == [
        "n2 temperature CPU Temp 99 C critical",
        "n2 supply PSU 1 presence detected, failure detected critical",
        "n4 supply PSU 1 - critical",
        "room room aisle 31.5 C ok warm"]
    script.write_text("#!/bin/sh\necho no probe >&2; exit 1\n")
    assert "failed: no probe" in rack.rota.refused("sensors", "--room")


def test_thresholds_drain_and_shut_down_but_not_for_one_reading(rack):
    # The room reads a spike, fails, is normal, and only then stays hot.
    script = rack.rota.write("room", f"""#!/bin/sh
echo >>{rack.folder}/turns
case $(wc -l <{rack.folder}/turns) in
  1) echo aisle 99;; 2) exit 1;; 3) echo aisle 20;; *) echo aisle 41;;
esac""")
    rack.configure("""
[power.thresholds.hot]
kind = "temperature"
sensor = "cpu*"
above = 85
action = "drain"
[power.thresholds.stalled]
kind = "fan"
below = 1000
action = "drain"
[power.thresholds.cooling]
kind = "room"
above = 35
nodes = "n[3-4]"
action = "shutdown"
""", room_script=script, sensor_interval="1s", readings=2, shutdown_time="1s", keep_consoles=False)
    rack.rota.rota("node", "drain", "n4", "--reason", "new disk")
    rack["n4"].chassis.obeys_shutdown = False
    rack["n1"].set_sensor("CPU Temp", 90)
    rack["n2"].chassis.on = False
    rack["n2"].set_sensor("Fan 1", 0)
    earlier = len(rack.audit())
    try:
        with rack.serving():
            wait_until(lambda: "n1" in rack.drains(), "the drain")
            rack["n1"].set_sensor("CPU Temp", 40)
            wait_until(lambda: not rack["n4"].chassis.on, "the shutdown")
    finally:
        rack["n2"].set_sensor("Fan 1", 6000)
    assert rack.events() == {"n3": ["shutdown"], "n4": ["shutdown", "off"]}
    room = "threshold cooling: aisle reads 41"
    assert [action for action in rack.audit()[earlier:] if "threshold" in action] in [
        [*rest[:place], "drain n1: threshold hot: CPU Temp reads 90 C", *rest[place:]]
        for rest in [[f"drain n3: {room}", f"shut down n[3-4]: {room}", f"power off n4: {room}"]]
        for place in range(4)]
    wait_until(lambda: sorted(rack.drains()) == ["n1", "n3", "n4"], "the drains to show")
    assert "new disk" in rack.drains()["n4"]


def test_a_refused_password_is_not_tried_again_until_it_changes(rack):
    def rounds():
        return rack["n4"].requests.count(f"GET {redfish.CHASSIS}/Sensors")

    rack.configure('[power.thresholds.failed]\naction = "drain"', sensor_interval="1s",
                   keep_consoles=False)
    right = rack.passwords.read_text()
    rack.passwords.write_text(right + "n3 not-the-password\n")
    for name in ("n3", "n4"):
        rack[name].requests.clear()
    with rack.serving():
        wait_until(lambda: rounds() >= 3, "three rounds of readings")
        assert len(rack["n3"].requests) == 1
        rack.passwords.write_text(right)
        wait_until(lambda: "the sensors of n3 can be read again" in rack.log(), "n3's sensors")


def test_the_cluster_stops_and_starts_in_order(rack):
    rota = rack.rota
    diary = rack.folder / "diary"
    note = rota.write("note", f'#!/bin/sh\necho "$1" >>{diary}\n[ ! -e {rack.folder}/$1.fails ]\n')

    class Noting(bmcs.Chassis):
        def obey(self, event):
            super().obey(event)
            if not event.startswith("boot"):
                with open(diary, "a") as file:
                    print(f"{self.name}-{event}", file=file)

    def happened():
        lines = diary.read_text().split()
        diary.unlink()
        return list(dict.fromkeys(lines))

    for name, bmc in rack.bmcs.items():
        bmc.chassis = Noting(on=True)
        bmc.chassis.name = name
    stages = f"""
[power.stages.switches]
start = "{note} switches-on"
stop = "{note} switches-off"
[power.stages.storage]
nodes = "n3"
ready = "{note} mounted"
"""
    rack.configure(stages, batch=1, stage_time="1s", shutdown_time="1s")
    rota.rota("node", "drain", "n4", "--reason", "new disk")
    job = rota.submit(script="until [ -e finish ]; do sleep 0.05; done")
    rota.wait_for_state(job, "running")
    rack["n2"].chassis.obeys_shutdown = False

    stop = rota.start("rota", "power", "stop", "--yes")
    assert stop.stderr.readline() == "Waiting for 1 job to end.\n"
    wait_until(lambda: len(rack.drains()) == 4, "the drains to show")
    assert rack.events() == {}
    rota.write("finish", "")
    assert "n2 could not be switched" in stop.communicate(timeout=60)[1] and stop.returncode == 1
    assert rota.show(job)["state"] == "completed"
    assert sorted(happened()) == ["n1-shutdown", "n2-shutdown", "n4-shutdown"]
    rota.rota("power", "stop", "--yes", "--force")
    assert happened() == ["n2-shutdown", "n2-off", "n3-shutdown", "switches-off"]

    (rack.folder / "mounted.fails").touch()
    assert "stage storage: it is not ready after 1s" in rota.refused("power", "start")
    assert happened() == ["switches-on", "n3-on", "mounted"]
    (rack.folder / "mounted.fails").unlink()
    rack.configure(stages, batch=1)
    rota.rota("power", "start")
    assert happened() == ["switches-on", "mounted", "n1-on", "n2-on", "n4-on"]
    assert list(rack.drains()) == ["n4"]


def test_no_job_starts_until_the_last_stage_is_ready_and_a_misspelt_name_is_shown(rack):
    rack.configure('[power.stages.all]\nnodes = "n[1-4],nfs01"\nready = "false"', stage_time="1s")
    assert "the stage all names nfs01" in rack.rota.refused("power", "stop")
    rack.rota.rota("power", "stop", "--yes")
    assert "not ready after 1s" in rack.rota.refused("power", "start")
    wait_until(lambda: len(rack.drains()) == 4, "the agents")
    assert "not ready after 1s" in rack.rota.refused("power", "start", "--force")
    assert rack.drains() == {}
