"""Rolling reimages and power saving. ipmi_sim switches the test cluster's hosts, and each then asks
the head for what a booting machine would: its image, its token, and a new certificate."""

import contextlib
import re
import shutil
from pathlib import Path

import bmcs
import pytest
import switch
from clusters import seconds, wait_until

NEEDS = ("dnsmasq", "curl", "ssh-keygen")
pytestmark = [pytest.mark.xdist_group("rollout"), pytest.mark.skipif(
    not bmcs.AVAILABLE or not all(map(shutil.which, NEEDS)) or not Path("/usr/lib/ipxe").exists(),
    reason=f"{bmcs.MISSING}, iPXE and {', '.join(NEEDS)}")]

CONFIG = """
[boot]
interface = "eth0"
address = "10.76.0.1"
subnet = "10.76.0.0/24"
users = "none"

[power]
cipher_suite = 3
keep_consoles = false
"""
SAVING = '[power_saving]\nnodes = "n[1-3]"\nidle_time = "1s"\nboot_time = "10m"\n'
ASKED_TO_REBOOT = "/run/asked-to-reboot"
# It refuses the first time, which must not stop a rollout.
REBOOT = f"#!/bin/sh\nmkdir /run/refused && exit 1\ntouch {ASKED_TO_REBOOT}\n"
UNTIL_TOLD = "until [ -e {} ]; do sleep 0.05; done"


class Machine(bmcs.Chassis):
    """The BMC's thread only notes what it is told, since hosts are the test's thread's to start."""

    def __init__(self, host):
        super().__init__(on=True)
        self.host = host
        self.must_boot = False
        self.hangs = False
        self.boots = 0

    def power_on(self):
        self.must_boot = self.on = True

    reset = power_on

    def follow(self):
        if self.host.init and self.host.path(ASKED_TO_REBOOT).exists():
            self.must_boot = True
        if self.host.init and (self.must_boot or not self.on):
            self.host.power_off()
        if self.must_boot and not self.hangs:
            self.must_boot = False
            self.boots += 1
            self.boot_from_network()

    def boot_from_network(self):
        host = self.host
        shutil.rmtree(host.disk / "var/lib/rota")
        host.power_on()

        def fetch(url, *options):
            return host.run("curl", "-s", *options, url, text=False, check=False).stdout

        script = wait_until(lambda: fetch("http://10.76.0.1:7623/boot.ipxe"), "the boot server")
        url = re.search(r"http://\S+/boots/\w+", script.decode())[0]
        as_root = ("--local-port", "600-1023", "--data-binary", "-")
        invitation = fetch(f"{url}/claim", "--fail", *as_root).split(b"\n")[0].decode()
        fetch(f"{url}/started", *as_root)
        host.rota("join", "--force", *invitation.split())


class Rack:
    """n1 and n2 have BMCs, and n3 has none."""

    def __init__(self, bed):
        self.bed, self.head, self.ada, self.ann = bed, bed.head, bed.ada, bed.ann
        self.machines = {host.name: Machine(host) for host in bed.nodes}

    def until(self, condition, what):
        def followed():
            for machine in self.machines.values():
                machine.follow()
            return condition()

        return wait_until(followed, what)

    def states(self):
        return [node["state"] for node in self.head.json("nodes")]

    def rollout(self):
        return self.ada.json("reimage", "--status")

    def turns(self):
        return [node["state"] for node in self.rollout()["nodes"]]

    def restart_daemons(self):
        self.head.kill("boot")
        self.head.restart("controller")
        self.head.rota("boot", "start")


@pytest.fixture(scope="module")
def rack(module_testbed, tmp_path_factory):
    bed = module_testbed(nodes=3, config=CONFIG)
    rack, head = Rack(bed), bed.head
    for host in bed.nodes:
        # In the host's own root, so that nothing here can reach the real program.
        host.write("/root/reboot", REBOOT)
        host.sh("rm -f /usr/sbin/reboot /sbin/reboot && mv /root/reboot /usr/sbin")
        host.sh("ln -sf true /usr/bin/sync")  # It would wait for all of this machine's disks.
        mac = switch.hardware_address(host.number, "management")
        head.rota("node", "set", host.name, "--mac", mac, "--ip", host.address())
    for path in ("etc/mark", "sbin/init", "boot/vmlinuz-1", "boot/initrd.img-1"):
        head.write(f"/root/tree/{path}", "content")
    for image in ("default", "fresh"):
        head.rota("image", "import", image, "/root/tree")
    head.write("/etc/rota/bmc-passwords", f"* {bmcs.PASSWORD}\n", 0o600)
    with contextlib.ExitStack() as cleanup:
        for port, name in enumerate(("n1", "n2"), 6230):
            bmc = cleanup.enter_context(bmcs.IpmiBmc(
                tmp_path_factory.mktemp(name), rack.machines[name], port=port,
                prefix=["nsenter", f"--target={head.init}", "--net"]))
            head.rota("node", "set", name, "--bmc", bmc.url)
        head.rota("boot", "start")
        yield rack


def assert_promise_was_kept(user, job, promised):
    record = user.show(job)
    assert (record["promised"], record["withdrawn_promises"]) == (promised, [])
    assert seconds(record["start"]) <= seconds(promised)


def test_bad_orders_are_refused_and_nothing_is_done_unasked(rack):
    for words, complaint in {
        "": "name the nodes",
        "--wait --image fresh": "name the nodes",
        "n1 --status": "leave the nodes out",
        "n9 --yes": "n9",
        "n1 --yes --image stale": "stale",
        "n1 --yes --at-once 0": "--at-once",
        "n1 --yes --time 1s": "from 5s to 1d",
        "n[1-2] --image fresh": r"reboot n\[1-2\] into fresh@1, 1 at a time(.|\n)*add --yes",
    }.items():
        assert re.search(complaint, rack.ada.refused("reimage", *words.split())), words
    assert "admin" in rack.ann.refused("reimage", "--cancel")
    assert rack.rollout()["state"] == "none"


def test_a_reimage_takes_each_node_as_its_jobs_end_and_outlasts_the_daemons(rack):
    ann, n2 = rack.ann, rack.machines["n2"]
    running = ann.submit("-w", "n1", "--exclusive", "-t", "1h", script=UNTIL_TOLD.format("go"))
    ann.wait_for_state(running, "running")
    wide = ann.submit("-N", 3, "--exclusive", "-t", "1h", script="true")
    promised = ann.show(wide)["promised"]

    n2.hangs = True
    following = rack.ada.start("rota", "reimage", "n[1-3]", "--image", "fresh", "--yes", "--wait")
    rack.until(lambda: "n2: done rebooting" in rack.head.log("boot"), "n2 to be reset")
    assert rack.turns() == ["waiting", "reimaging", "waiting"]
    assert re.search(r"n2 +reimaging .* being reimaged with fresh", ann.rota("nodes").stdout)
    assert ann.run("sinfo", "-h", "-n", "n2", "-o", "%t").stdout == "idle#\n"
    assert ann.json("reserve") == []
    assert "under way" in rack.ada.refused("reimage", "n3", "--yes")
    before = rack.rollout()["nodes"]
    rack.restart_daemons()
    wait_until(lambda: rack.rollout()["attended"], "the head's daemon")
    assert rack.rollout()["nodes"] == before and all(node["at"] for node in before)
    n2.hangs = False
    rack.until(lambda: rack.turns() == ["waiting", "done", "done"], "the idle nodes")
    assert n2.events.count("on") == 1
    assert "n3: rebooting for a reimage failed: it would not reboot" in rack.head.log("boot")
    assert rack.machines["n1"].events == [] and ann.show(running)["state"] == "running"

    ann.write("go", "")
    rack.until(lambda: following.poll() is not None, "the rollout")
    output, remarks = following.communicate()
    assert following.returncode == 0, remarks
    assert "3 of 3 nodes done" in output and "n1 is back with fresh@1" in remarks
    assert ann.wait(running)["state"] == ann.wait(wide)["state"] == "completed"
    assert_promise_was_kept(ann, wide, promised)
    machines = rack.head.json("node", "list")["machines"]
    assert {(machine["image"], machine["booted"]) for machine in machines} == {("fresh", "fresh@1")}


def test_a_node_that_does_not_return_stops_the_rollout(rack):
    # Either may go first, since so short a turn is put off if the daemon is slow to hear of it.
    n1, n2 = rack.machines["n1"], rack.machines["n2"]
    n1.hangs = n2.hangs = True
    following = rack.ada.start("rota", "reimage", "n[1-2]", "-t", "5s", "--yes", "--wait")
    rack.until(lambda: following.poll() is not None, "the rollout")
    output, remarks = following.communicate()
    assert (rack.rollout()["state"], sorted(rack.turns())) == ("failed", ["failed", "skipped"])
    name = ("n1", "n2")[rack.turns().index("failed")]
    assert following.returncode == 1
    assert f"stopped at {name}" in output and f"{name} failed" in remarks
    rack.until(lambda: rack.machines[name].must_boot, f"{name} to be reset")
    n1.hangs = n2.hangs = False
    rack.until(lambda: rack.states() == ["idle"] * 3, f"{name} to boot after all")


def test_idle_nodes_are_switched_off_and_come_back_for_a_promise(rack):
    ann, machines = rack.ann, rack.machines
    rack.bed.configure(CONFIG + SAVING)
    rack.until(lambda: not (machines["n1"].host.init or machines["n2"].host.init), "the sleep")
    rack.restart_daemons()
    assert rack.states()[:2] == ["asleep", "asleep"]
    rack.bed.wait_for_node("n3", "idle")
    assert ann.run("sinfo", "-h", "-n", "n1", "-o", "%t").stdout == "idle~\n"
    assert "switched off to save power" in ann.rota("nodes", "n1").stdout
    assert re.search(r"state = down\n +power_state = Shutdown\n", ann.run("pbsnodes", "n1").stdout)
    rack.bed.configure(CONFIG + SAVING + '[compatibility]\npbs = "pro"\n')
    assert re.search(r" state = sleep\n", ann.run("pbsnodes", "n1").stdout)

    job = ann.json("submit", "-N", 2, "--exclusive", ann.write("job", "#!/bin/sh\nsleep 600\n"))
    assert seconds(job["promised"]) > seconds(job["submit"]) + 600
    assert "switched off to save power" in ann.rota("why", job["id"]).stdout
    rack.until(lambda: ann.show(job["id"])["state"] == "running", "the job")
    assert_promise_was_kept(ann, job["id"], job["promised"])
    assert rack.states() == ["allocated", "asleep", "allocated"] and not machines["n2"].on
    ann.rota("cancel", job["id"])
