"""`rota boot` on the test cluster, with a real dnsmasq. Bare hosts stand for booting machines.

scripts/check-boot boots real ones.
"""

import hashlib
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import switch
from clusters import wait_until

NEEDS = ("dnsmasq", "curl", "zstd", "cpio", "ssh-keygen", "mke2fs")
pytestmark = pytest.mark.xdist_group("boot")

URL = "http://10.76.0.1:7623"
LAYERS = "/etc/rota/layers/default"
CONFIG = '[boot]\ninterface = "eth0"\naddress = "10.76.0.1"\nsubnet = "10.76.0.0/24"\n'
AS_ROOT = ("--local-port", "600-1023")


@pytest.fixture(scope="module")
def bed(module_testbed):
    if not all(map(shutil.which, NEEDS)) or not Path("/usr/lib/ipxe").exists():
        pytest.skip(f"needs iPXE and {', '.join(NEEDS)}")
    bed = module_testbed(nodes=0, config=CONFIG, spare=("m1", "m2", "stranger"))
    for host in (bed["m1"], bed["m2"]):
        bed.head.rota("node", "add", host.name, "--mac", mac_of(host), "--ip", host.address())
    import_image(bed, "first")
    bed.head.write(f"{LAYERS}/etc/secret", "hush", 0o600)
    bed.head.rota("boot", "start")
    wait_until(lambda: offer(bed["m1"]), "dnsmasq")
    return bed


def mac_of(host):
    return switch.hardware_address(host.number, "management")


def import_image(bed, mark):
    for path in ("etc/mark", "sbin/init", "boot/vmlinuz-1", "boot/initrd.img-1"):
        bed.head.write(f"/root/tree/{path}", mark)
    return bed.head.json("image", "import", "default", "/root/tree")


def offer(host, firmware="ipxe", mac=None, interface="eth0", seconds=0.5):
    return json.loads(host.run("python3", "/usr/local/src/rota/tests/system/dhcp_client.py",
                               interface, mac or mac_of(host), firmware, seconds).stdout)


def fetch(host, url, *options):
    """The status and the body."""
    answer = host.run("curl", "-s", "-w", "%{http_code}", *options, url, text=False).stdout
    return int(answer[-3:]), answer[:-3]


def unzstd(data):
    return subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=True).stdout


def files_in(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {os.path.normpath(each.name): tar.extractfile(each).read()
                for each in tar if each.isfile()}


def script_of(host):
    return fetch(host, f"{URL}/boot.ipxe")[1].decode()


class Boot:
    """One boot, begun as iPXE begins it."""

    def __init__(self, host):
        self.host = host
        self.script = script_of(host)
        assert "/boots/" in self.script, self.script
        self.url = re.search(r"http://\S+/boots/\w+", self.script)[0]

    def part(self, name):
        status, body = fetch(self.host, f"{self.url}/{name}")
        assert status == 200, body
        return body

    def tell(self, what, text="-", options=AS_ROOT):
        return fetch(self.host, f"{self.url}/{what}", "--data-binary", text, *options)

    def settings(self):
        text = subprocess.run(["cpio", "-i", "--quiet", "--to-stdout", "rota/settings"], check=True,
                              input=unzstd(self.part("scripts")), capture_output=True).stdout
        return dict(word.split("=", 1) for word in shlex.split(text.decode()))

    def whole(self):
        """Checks the digests as a node does. Gives the image's marks, and the layers' files."""
        settings = self.settings()
        parts = {name: self.part(name) for name in ("root", "files")}
        for name, data in parts.items():
            assert hashlib.sha256(data).hexdigest() == settings[f"{name.upper()}_SHA256"]
        marks = {self.part("kernel"), self.part("initrd")}
        return marks | {files_in(unzstd(parts["root"]))["etc/mark"]}, files_in(parts["files"])


def status_of(bed, name):
    return next(each for each in bed.head.json("boot")["machines"] if each["name"] == name)


def dnsmasqs(bed):
    return [pid for pid, line in bed.head.processes().items() if line.startswith("dnsmasq ")]


def test_firmware_is_given_ipxe_and_ipxe_its_script(bed):
    host = bed["m1"]
    for firmware, file in (("bios", "undionly.kpxe"), ("uefi", "snponly.efi")):
        assert offer(host, firmware, seconds=30) == {
            "address": host.address(), "server": "10.76.0.1", "file": file}
        program = host.run("curl", "-s", f"tftp://10.76.0.1/{file}", text=False).stdout
        assert program == Path("/usr/lib/ipxe", file).read_bytes()
    assert offer(host, seconds=30)["file"] == f"{URL}/boot.ipxe"
    assert offer(host, interface="eth1") is None


def test_an_unknown_machine_gets_nothing_until_it_is_adopted(bed):
    host, mac = bed["stranger"], "52:54:00:00:00:99"
    assert offer(host, mac=mac) is None
    wait_until(lambda: bed.head.json("boot")["unknown"] == [mac], "a sighting")
    assert f"error: no machine has the address {host.address()}" in script_of(host)
    bed.head.rota("node", "adopt", mac, "m9", "--ip", "10.76.0.99")
    assert wait_until(lambda: offer(host, mac=mac), "an offer")["address"] == "10.76.0.99"
    bed.head.rota("node", "remove", "m9", "--yes")
    wait_until(lambda: not offer(host, mac=mac) and offer(bed["m1"]), "the offers to end")


def test_a_boot_after_a_change_gets_all_of_it(bed):
    head, host = bed.head, bed["m1"]
    head.write("/etc/rota/layers/node/m1/etc/motd.tmpl", "class {{ node.class }}", 0o644)
    head.write(f"{LAYERS}/etc/obsolete", "", 0o644)
    head.rota("node", "set", "m1", "--class", "thin")
    before = Boot(host)
    assert before.whole()[1]["etc/motd"] == b"class thin"

    image = import_image(bed, "changed")
    head.path(f"{LAYERS}/etc/obsolete").unlink()
    head.write(f"{LAYERS}/etc/secret", "hush again", 0o600)
    head.write("/usr/local/share/rota/novelty", "new", 0o644)
    head.rota("node", "set", "m1", "--class", "fat", "--storage", "/dev/sdb", "--yes")
    bed.configure(CONFIG + 'kernel_arguments = "iommu=pt"\n')
    after = Boot(host)
    marks, files = after.whole()
    assert marks == {b"changed"}
    assert files["etc/motd"] == b"class fat" and "etc/obsolete" not in files
    assert {"iommu=pt", "systemd.gpt_auto=0"} <= set(after.script.split())
    settings = after.settings()
    assert (settings["IMAGE"], settings["STORAGE"]) == (f"default@{image['version']}", "/dev/sdb")
    assert settings["SECRETS_STAMP"] != before.settings()["SECRETS_STAMP"]
    assert settings["SECRETS_STAMP"] == Boot(host).settings()["SECRETS_STAMP"]
    programs = after.part("programs")
    assert hashlib.sha256(programs).hexdigest() == settings["PROGRAMS_SHA256"]
    assert {"bin/rotad", "share/rota/novelty"} <= set(files_in(unzstd(programs)))


def test_a_new_user_needs_no_arming_of_installed_nodes(bed):
    before = Boot(bed["m1"]).settings()["SECRETS_STAMP"]
    bed.head.run("useradd", "--password", "$6$salt$hash", "dee")
    boot = Boot(bed["m1"])
    files = boot.whole()[1]
    assert b"dee:x:" in files["etc/passwd"] and b"dee:*:" in files["etc/shadow"]
    assert boot.settings()["SECRETS_STAMP"] == before


def test_a_change_that_cannot_be_served_fails_the_boot_aloud(bed):
    head, host = bed.head, bed["m1"]
    head.write(f"{LAYERS}/etc/bad.tmpl", "{{ no.such && ${thing} }}", 0o644)
    script = script_of(host)
    head.path(f"{LAYERS}/etc/bad.tmpl").unlink()
    assert "error: m1 cannot boot" in script and "bad.tmpl" in script
    assert not re.search(r"kernel|&&|\$", script)
    assert "bad.tmpl" in status_of(bed, "m1")["trouble"]

    head.write(import_image(bed, "sound")["kernel"]["path"], "decay")
    assert "is damaged" in script_of(host)
    import_image(bed, "mended")
    assert Boot(host).whole()[0] == {b"mended"}
    assert status_of(bed, "m1")["trouble"] is None


def test_a_boot_under_way_keeps_its_whole_while_all_is_rebuilt(bed):
    head = bed.head
    for name in ("one", "two"):
        head.write(f"{LAYERS}/etc/{name}", "old", 0o644)
    old = import_image(bed, "old")
    boot = Boot(bed["m1"])
    assert boot.part("kernel") == b"old"
    import_image(bed, "new")
    head.rota("image", "remove", f"default@{old['version']}", "--yes")
    rewriting = head.start("flock", "/etc/rota/layers", "sh", "-c",
                           f"cd {LAYERS}/etc; printf new >one; echo; read x; printf new >two")
    rewriting.stdout.readline()
    marks, files = boot.whole()
    assert (marks, files["etc/one"], files["etc/two"]) == ({b"old"}, b"old", b"old")
    meanwhile = bed["m2"].start("curl", "-s", f"{URL}/boot.ipxe")
    with pytest.raises(subprocess.TimeoutExpired):
        meanwhile.wait(0.6)
    rewriting.communicate("\n")
    boot.host = bed["m2"]
    boot.url = re.search(r"http://\S+/boots/\w+", meanwhile.communicate()[0])[0]
    marks, files = boot.whole()
    assert (marks, files["etc/one"], files["etc/two"]) == ({b"new"}, b"new", b"new")


def test_downloads_wait_their_turn_and_hold_up_nothing_else(bed):
    host = bed["m1"]
    bed.head.run("dd", "if=/dev/urandom", "of=/root/tree/large", "bs=1M", "count=32")
    import_image(bed, "large")
    bed.head.path("/root/tree/large").unlink()
    boot = Boot(host)
    stalled = [host.start("curl", "-s", f"{boot.url}/root", text=False) for _ in range(2)]
    for download in stalled:
        assert download.stdout.read(1)
    status, head = fetch(host, f"{boot.url}/root", "--include")
    assert status == 503 and b"Retry-After: 5" in head
    assert boot.part("kernel") == b"large" and status_of(bed, "m1")["trouble"] is None
    assert Boot(bed["m2"]).whole()[0] == {b"large"}
    for download in stalled:
        download.kill()
        download.communicate()
    wait_until(lambda: fetch(host, f"{boot.url}/root")[0] == 200, "a turn")
    import_image(bed, "small")


def test_token_and_secrets_go_out_once_for_each_arming(bed):
    host = bed["m2"]
    boot = Boot(host)
    assert "etc/secret" not in boot.whole()[1]
    assert fetch(host, f"{boot.url}/secrets")[0] == 404
    assert boot.tell("claim")[0] == 403
    assert b"armed" in fetch(host, f"{URL}/why")[1]
    assert fetch(host, f"{URL}/armed") == (200, b"no")

    bed.head.rota("node", "arm", "m2")
    wait_until(lambda: fetch(host, f"{URL}/armed") == (200, b"yes"), "the arming")
    assert boot.tell("claim", options=())[0] == 403
    assert fetch(bed["m1"], f"{boot.url}/claim", "-d", "-", *AS_ROOT)[0] == 404
    status, answer = boot.tell("claim")
    assert status == 200
    words, digest, secrets = answer.split(b"\n", 2)
    assert hashlib.sha256(secrets).hexdigest() == digest.decode()
    assert files_in(secrets)["etc/secret"].startswith(b"hush")
    assert boot.tell("claim")[0] == Boot(host).tell("claim")[0] == 403

    host.rota("join", *words.decode().split())
    bed.wait_for_node("m2", "idle")
    given = boot.settings()["IMAGE"]
    assert boot.tell("started")[0] == 200
    assert status_of(bed, "m2")["booted"] == given
    assert fetch(host, f"{boot.url}/kernel")[0] == 404


def test_a_node_reports_its_own_failure(bed):
    assert Boot(bed["m1"]).tell("failed", "no device\x1b[2J")[0] == 200
    shown = bed.head.rota("boot", "status").stdout
    assert "no device" in shown and "\x1b" not in shown


def test_a_payload_is_booted_once(bed):
    head = bed.head
    head.rota("image", "payload", "add", "flash", "--kernel", head.write("/root/k", "flasher"),
              "--initrd", head.write("/root/i", "firmware"), "--arguments", "slot=2")
    head.rota("node", "set", "m1", "--payload", "flash")
    head.rota("node", "arm", "m1")
    Boot(bed["m1"])  # One that gets no further uses nothing up.
    boot = Boot(bed["m1"])
    assert f"chain {boot.url}/program initrd=initrd0 slot=2 " in boot.script
    assert boot.tell("claim")[0] == 403
    assert (boot.part("initrd0"), boot.part("program")) == (b"firmware", b"flasher")
    wait_until(lambda: status_of(bed, "m1")["booted"] == "flash", "the payload to be noted")
    assert "is given default@" in Boot(bed["m1"]).script
    assert status_of(bed, "m1")["armed"]


def test_a_payload_waits_until_the_machine_is_down(bed):
    head, host = bed.head, bed["m1"]
    head.rota("image", "payload", "add", "wipe", "--kernel", head.write("/root/w", "wiper"))
    host.rota(*shlex.split(head.json("node", "add", "m1")[0]["join"])[1:])
    bed.wait_for_node("m1", "idle")
    head.rota("node", "set", "m1", "--payload", "wipe")
    status, answer = fetch(host, f"{URL}/boot.ipxe", "--include")
    assert status == 503 and b"Retry-After" in answer and b"/boots/" not in answer
    assert "while its agent was connected" in status_of(bed, "m1")["trouble"]
    host.kill("agent")
    wait_until(lambda: "is given the payload wipe" in script_of(host), "the payload")
    head.rota("node", "set", "m1", "--payload", "")


def test_one_dnsmasq_serves_whatever_is_killed(bed):
    def replaced(old):
        return len(now := dnsmasqs(bed)) == 1 and now != old and offer(bed["m1"])

    first = wait_until(lambda: dnsmasqs(bed), "dnsmasq")
    bed.head.sh(f"kill -9 {first[0]}")
    wait_until(lambda: replaced(first), "another dnsmasq")
    second = dnsmasqs(bed)
    bed.head.kill("boot")
    assert "not running" in bed.head.rota("boot", check=False).stdout
    bed.head.rota("boot", "start")
    wait_until(lambda: replaced(second), "the orphan to be replaced")
    assert "already running" in bed.head.root.refused("boot", "serve")
    bed.head.rota("boot", "stop")
    assert not dnsmasqs(bed)


def test_status_says_why_nothing_boots(bed):
    def status():
        return bed.head.rota("boot", check=False)

    bed.configure(CONFIG.replace("eth0", "eth7"))
    bed.head.rota("boot", "start")
    wait_until(lambda: "dnsmasq cannot serve eth7" in status().stdout, "the cause")
    assert status().returncode == 1
    bed.configure(CONFIG)
    wait_until(lambda: status().returncode == 0, "the cure")
    bed.head.rota("node", "add", "far", "--mac", "52:54:00:00:00:98")
    assert "needs a MAC address and an IPv4 address" in status_of(bed, "far")["trouble"]


@pytest.mark.parametrize("lines, cause", [
    ('interface = "eth0"', "needs the head's address and subnet"),
    ('address = "10.2.0.1"\nsubnet = "10.1.0.0/16"', "outside the subnet"),
    ('subnet = "fd00::/64"', "IPv4"),
    ('kernel_arguments = "quiet && shell"', "'&&' cannot be used"),
    ('exports = ["/home *(rw)"]', "cannot be used"),
    ("port = 0", "from 1 to 65535"),
    ('users = "ssd"', "did you mean sssd"),
])
def test_a_mistake_in_the_settings_is_named(shell, lines, cause):
    shell.write("rota.toml", f"[boot]\n{lines}\n")
    assert cause in shell.refused("config", "check", "rota.toml")


def test_export_writes_for_the_servers_that_the_head_has(bed):
    head = bed.head
    head.sh("rm -f /usr/sbin/exportfs /usr/sbin/ganesha.nfsd /usr/bin/ganesha.nfsd")
    assert "install nfs-kernel-server" in head.root.refused("boot", "export")
    for server in ("ganesha.nfsd", "chronyd"):  # Without systemd they are only looked for.
        head.write(f"/usr/sbin/{server}", "")
    head.write("/etc/ganesha/ganesha.conf", "# the site's", 0o600)
    for _ in range(2):
        head.rota("boot", "export")
    assert head.read("/etc/ganesha/ganesha.conf") == (
        '# the site\'s\n%include "/etc/ganesha/rota.conf"\n')
    assert head.path("/etc/ganesha/ganesha.conf").stat().st_mode & 0o777 == 0o600
    assert "allow 10.76.0.0/24\n" in head.read("/etc/chrony/conf.d/rota.conf")
    head.write("/usr/sbin/exportfs", "")
    nfs, _ = head.json("boot", "export", "--dry-run")
    assert "\n/home 10.76.0.0/24(rw,sync,root_squash," in nfs["text"]
    assert not head.read(nfs["path"])


def node_script(bed, script):
    """Runs `script` with the functions that a node has in its initrd."""
    return bed["stranger"].run("sh", "-ec", f"""
        root=/ notes=//tmp/notes work=/tmp/work; mkdir -p $notes $work
        for part in head disks files; do . /usr/local/share/rota/image/initrd/rota/$part; done
        {script}""", check=False)


def test_a_node_lifts_what_it_laid(bed):
    result = node_script(bed, """
        mkdir /tmp/image /tmp/layer; cd /tmp/layer
        echo own >/tmp/image/both; echo laid | tee both 'only é\\' >/dev/null; tar -cf ../laid.tar *
        lay files /tmp/image /tmp/laid.tar; cat /tmp/image/*
        lift files /tmp/image; ls /tmp/image; cat /tmp/image/*""")
    assert result.stdout.split() == ["laid", "laid", "both", "own"], result.stderr


def test_a_node_has_rota_at_the_heads_prefix_too(bed):
    result = node_script(bed, """
        mkdir -p /tmp/prefix/bin; echo own >/tmp/prefix/bin/rotad
        for prefix in /tmp/prefix /tmp/prefix /usr/local; do link_programs /usr/local $prefix; done
        cd /tmp/prefix; readlink -e bin/rota-check libexec/rota/compat/srun; cat bin/rotad""")
    assert result.stdout.split() == ["/usr/local/bin/rota-check", "/usr/local/bin/rota", "own"]


@pytest.mark.parametrize("content, check, refusal", [
    ("true", "is_blank $storage; check_storage", None),
    ("mke2fs -q $storage", "! is_blank $storage || exit; check_storage", None),
    ("echo data | dd of=$storage seek=9 conv=notrunc", "check_storage", "neither blank nor"),
    ("mke2fs -q -L rota-root $storage", "check_storage", "holds an installed system"),
    ("mke2fs -q -L rota-storage $disk", "check_disk", "holds private storage"),
    ("disk=$storage", "check_storage", "overlap"),
])
def test_a_node_spares_what_is_on_its_devices(bed, content, check, refusal):
    """The devices are plain files in the host's own /dev."""
    result = node_script(bed, f"""
        ln -sf "$(command -v blkid)" /usr/sbin/rota-blkid
        DISK=/dev/one disk=/dev/one STORAGE=/dev/two storage=/dev/two
        rm -f $disk $storage; truncate -s 4M $disk $storage
        {content}; {check}""")
    assert result.returncode == bool(refusal) and (refusal or "") in result.stdout, result
