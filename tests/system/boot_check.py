"""What scripts/check-boot runs: two blank emulated machines become a cluster.

n1 boots by BIOS, is installed to a disk, and has private storage and a disk that is not named.
n2 boots by UEFI and runs diskless.
"""

import contextlib
import re
import shutil
import sys
import time
from pathlib import Path

import bmcs
from guests import Guest, prepare_switch
from testbed import Testbed

BOOT_TIME = 25 * 60  # Seconds, for emulation on a busy machine.
LAYERS = "/etc/rota/layers/default"
CONFIG = """
[cluster]
node_timeout = "2m"

[boot]
interface = "eth0"
address = "10.76.0.1"
subnet = "10.76.0.0/24"
kernel_arguments = "mitigations=off systemd.default_timeout_start_sec=600"

[power]
cipher_suite = 3
timeout = "1m"
"""
GANESHA = """
NFS_CORE_PARAM { Protocols = 4; Enable_NLM = false; Enable_RQUOTA = false; }
NFSV4 { Graceless = true; Only_Numeric_Owners = true; }
"""


class Check:
    def __init__(self, bed, cache, cleanup):
        self.began = time.monotonic()
        self.bed, self.head = bed, bed.head
        self.unpack_servers(cache)
        shutil.copytree(cache / "state/images", self.head.disk / "var/lib/rota/boot/images",
                        symlinks=True)
        prepare_switch(bed)
        self.n1 = cleanup.enter_context(
            Guest(bed, "n1", 11, disks={"other": 8, "system": 1500, "private": 64}))
        self.n2 = cleanup.enter_context(
            Guest(bed, "n2", 12, firmware=self.head.path("/usr/share/ovmf/OVMF.fd")))

    def unpack_servers(self, cache):
        """Into the head alone."""
        shutil.copytree(cache / "packages", self.head.disk / "tmp/packages")
        self.head.sh("for package in /tmp/packages/*.deb; do dpkg-deb --fsys-tarfile $package |"
                     " tar -x --keep-directory-symlink -C / || exit; done; ldconfig")

    def passed(self, text):
        print(f"ok  {time.monotonic() - self.began:5.0f} s  {text}")

    def on(self, node, script):
        return self.head.rota("exec", "--no-ssh", "--raw", "-w", node, "--", "sh", "-ec", script,
                              timeout=600).stdout.strip()

    def console(self, node):
        """Without the terminal's escape sequences."""
        text = self.head.rota("console", "--log", node, check=False, errors="replace").stdout
        return re.sub(r"\x1b\[[0-9;=?]*[A-Za-z]", "", text)

    def wait(self, condition, what):
        deadline = time.monotonic() + BOOT_TIME
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            for machine in self.head.json("boot", "status")["machines"]:
                trouble = machine["trouble"]
                assert not trouble or "is not armed" in trouble, f"{machine['name']}: {trouble}"
            time.sleep(3)

    def wait_for_console(self, node, text, times=1):
        self.wait(lambda: self.console(node).count(text) >= times, f"{node} to say '{text}'")

    def wait_for_join(self, node, times=1):
        self.wait_for_console(node, f"This host has joined as {node}", times)
        self.wait(lambda: self.bed.node(node)["state"] == "idle", f"{node} to be idle")

    def set_up(self):
        head = self.head
        head.write("/etc/rota/bmc-passwords", f"* {bmcs.PASSWORD}\n", 0o600)
        head.write(f"{LAYERS}/etc/site", "first\n", 0o644)
        head.write(f"{LAYERS}/etc/issue.net", "the site's\n", 0o644)
        head.write(f"{LAYERS}/etc/secret", "hush\n", 0o600)
        disks = ["--disk", "/dev/disk/by-id/virtio-system",
                 "--storage", "/dev/disk/by-id/virtio-private", "--class", "installed", "--yes"]
        for guest, options in ((self.n1, disks), (self.n2, [])):
            head.rota("node", "add", guest.name, "--mac", guest.mac, "--ip", guest.address,
                      "--bmc", guest.bmc.url, *options)
        head.write("/etc/ganesha/ganesha.conf", GANESHA, 0o644)
        head.rota("boot", "export")
        head.sh("mkdir -p /run/ganesha /var/lib/nfs/ganesha && ln -sf /proc/mounts /etc/mtab &&"
                " ganesha.nfsd -L /var/log/ganesha.log >/dev/null 2>&1")
        # -x, because the hosts share this machine's clock.
        head.sh("chronyd -x -u root 'confdir /etc/chrony/conf.d' >/dev/null 2>&1")
        head.sh("mkdir -m 700 .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")
        head.rota("boot", "start")
        for node in ("n1", "n2"):
            self.wait_until_logged(node)
        states = [each["power"] for each in head.json("power", "status")]
        assert states == ["off", "off"], states
        self.passed("the head serves boots, /home and the time; both machines are blank and off")

    def wait_until_logged(self, node):
        guest = getattr(self, node)

        def is_logged():
            guest.bmc.serial.say("the line works\r\n")
            time.sleep(1)
            return "the line works" in self.console(node)

        assert any(is_logged() for _ in range(120)), f"the console of {node} is not kept"

    def boot(self):
        self.head.rota("power", "on", "n[1-2]", timeout=300)
        self.passed("rota power on switched both on through ipmi_sim")
        for node in ("n1", "n2"):
            self.wait_for_join(node)
            for text in ("iPXE", "Linux version", f"rota: {node} boots default@"):
                assert text in self.console(node), f"the console of {node} lacks '{text}'"
            self.passed(f"{node} booted and joined, and its console shows iPXE, Linux and the join")
        assert self.on("n1", "findmnt -no FSTYPE /; findmnt -no LABEL /local").split() == [
            "ext4", "rota-storage"]
        assert self.on("n2", "findmnt -no FSTYPE /; ls -d /sys/firmware/efi").split() == [
            "tmpfs", "/sys/firmware/efi"]
        assert not any(self.n1.disks["other"].read_bytes())
        self.passed("n1 is installed and left its third disk alone; n2 is diskless, by UEFI")
        for node in ("n1", "n2"):
            facts = self.on(node, "cd /etc; cat site secret; id -un 2001; findmnt -no FSTYPE /home")
            assert facts.split() == ["first", "hush", "ann", "nfs4"], facts
            self.wait(lambda: self.on(node, "ls /run/systemd/timesync") == "synchronized",
                      f"{node} to take the head's time")
        self.passed("both have the layers, the head's users and time, and /home over NFS")

    def conform(self):
        lacking = self.on("n2", "ldd /usr/local/bin/* /usr/local/lib/*.so* 2>&1 | grep 'not found'"
                                " || true")
        assert not lacking, lacking
        self.head.rota("exec", "--ssh", "-w", "n[1-2]", "--", "true", timeout=600)
        self.passed("the image has the libraries of Rota's programs, and root logs in by ssh")
        report = self.head.rota("check", check=False, timeout=BOOT_TIME)
        assert report.returncode == 0, report.stdout + report.stderr
        self.passed("rota check passes")

    def run_job(self, nodes):
        ann = self.bed.ann
        job = ann.submit("-N", len(nodes), "-o", "where", script="rota run hostname")
        self.wait(lambda: ann.show(job)["end"], "the job to end")
        assert ann.show(job)["state"] == "completed", ann.show(job)
        assert sorted(ann.read("where").split()) == nodes, ann.read("where")
        self.passed(f"a job of ann's ran on {' and '.join(nodes)}, and wrote to her home")

    def reset(self):
        self.on("n1", "echo kept >/local/file; echo kept >/var/tmp/file; sync")
        self.head.write(f"{LAYERS}/etc/site", "second\n", 0o644)
        self.head.path(f"{LAYERS}/etc/issue.net").unlink()
        self.head.rota("power", "reset", "n1", "--yes", timeout=300)
        self.wait_for_join("n1", 2)
        assert "is installed already" in self.console("n1")
        facts = self.on("n1", "cat /local/file /var/tmp/file /etc/site /etc/issue.net").split()
        assert facts[:4] == ["kept", "kept", "second", "Debian"], facts
        self.passed("n1 was reset, started from its disk with the changed layers, and joined again")
        self.run_job(["n1", "n2"])

    def remove(self):
        boot_id = self.on("n1", "cat /proc/sys/kernel/random/boot_id")
        assert self.n2.address in self.on("n1", "getent hosts n2")
        self.head.rota("node", "remove", "n2", "--yes")
        self.wait(lambda: self.n2.address not in self.on("n1", "cat /etc/hosts"), "n2's name to go")
        assert self.bed.node("n2") is None
        assert self.on("n1", "cat /proc/sys/kernel/random/boot_id") == boot_id
        self.passed("n2 was removed, and n1 forgot its name without a reboot")
        self.n2.power_off()
        self.run_job(["n1"])
        self.n2.power_on()
        self.wait(lambda: self.n2.mac in self.head.json("boot", "status")["unknown"], "a sighting")
        self.n2.power_off()
        self.passed("n2 now gets no address, and is listed for adoption")

    def boot_unarmed(self):
        boot_id = self.on("n1", "sync; cat /proc/sys/kernel/random/boot_id")
        self.head.write("/root/hello.ipxe", "#!ipxe\necho the payload ran\nsleep 2\n")
        self.head.rota("image", "payload", "add", "hello", "--ipxe", "hello.ipxe")
        self.head.rota("node", "set", "n1", "--payload", "hello")
        self.n1.reset()
        self.wait_for_console("n1", "the payload ran")
        self.wait_for_console("n1", "is installed already", 2)
        self.passed("n1 ran a payload once, and then its image")
        self.wait(lambda: self.head.rota("exec", "--no-ssh", "-t", "30", "-w", "n1", "--", "true",
                                         check=False).returncode == 0, "n1 to be back")
        assert self.on("n1", "cat /proc/sys/kernel/random/boot_id") != boot_id
        assert self.on("n1", "cat /etc/secret") == "hush"
        assert self.console("n1").count("This host has joined") == 2
        self.passed("not armed, it came back with the certificate and secrets that it had")

    def reinstall(self):
        (image,) = self.head.json("image", "list")
        self.head.rota("image", "import", "default", image["root"]["path"], "--kernel",
                       image["kernel"]["path"], "--initrd", image["initrd"]["path"], timeout=900)
        self.on("n1", "sync")
        self.n1.reset()
        self.wait_for_console("n1", "is not armed")
        self.passed("with a new image and not armed, n1 waits and says why")
        self.head.rota("node", "arm", "n1")
        self.wait_for_join("n1", 3)
        assert self.on("n1", "cat /local/file; ls /var/tmp/file 2>/dev/null || true") == "kept"
        assert not any(self.n1.disks["other"].read_bytes())
        self.passed("armed, it was installed anew and kept its private storage")

    def reimage(self):
        self.head.rota("reimage", "n1", "--image", "default@1", "--yes", "--wait",
                       timeout=BOOT_TIME)
        self.wait_for_join("n1", 4)
        assert self.console("n1").count("installing default@1") == 2
        assert self.on("n1", "cat /local/file") == "kept"
        self.passed("rota reimage took n1 back to the first version, with its private storage")
        self.run_job(["n1"])

    def show_logs(self):
        for node in ("n1", "n2"):
            print(f"--- the console of {node}\n{self.console(node)[-4000:]}")
        print(f"--- the boot server\n{self.head.log('boot')[-3000:]}\n{self.bed.logs()}")


def main(cache, *options):
    with Testbed(nodes=0, config=CONFIG, families=(4,)) as bed, contextlib.ExitStack() as cleanup:
        check = Check(bed, Path(cache), cleanup)
        try:
            check.set_up()
            check.boot()
            check.run_job(["n1", "n2"])
            if "--all" in options:
                check.conform()
            check.reset()
            check.remove()
            if "--all" in options:
                check.boot_unarmed()
                check.reinstall()
                check.reimage()
        except Exception:
            check.show_logs()
            raise
    print("All checks passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
