"""The test cluster itself: other tests' verdicts rest on these."""

import subprocess
import sys
from pathlib import Path

import pytest

from cgroups import hierarchies
from clusters import PROJECT, is_alive, wait_until


def reaches(host, address):
    """Nothing listens on the port, so a refusal is the proof."""
    probe = ["timeout", "0.5", "bash", "-c", f"echo >/dev/tcp/{address}/9"]
    return "refused" in host.run(*probe, check=False).stderr


def test_hosts_share_their_homes_and_nothing_else(testbed):
    bed = testbed(nodes=1, install=False)
    folders = ["/etc", "/run", "/tmp", "/var/tmp", "/var/lib", "/var/log", "/dev/shm", "/usr"]
    files = [f"{folder}/testbed-mark" for folder in folders]
    bed["n1"].run("touch", *files)
    assert not [file for file in files if Path(file).exists() or bed.head.path(file).exists()]
    bed.ann.sh("hostname >where")
    assert bed.ann.on("n1").sh("cat where; hostname; id -Gn") == "login\nn1\nann physics\n"
    assert bed.bob.run("cat", "/home/ann/where", check=False).returncode == 1


def test_a_cut_drops_one_link_until_it_is_healed(testbed):
    bed = testbed(nodes=1, install=False)
    addresses = [bed["n1"].address(family=family) for family in (4, 6)]
    wait_until(lambda: all(reaches(bed.head, address) for address in addresses))
    bed.cut("n1", "head", "management")
    assert not any(reaches(bed.head, address) for address in addresses)
    wait_until(lambda: reaches(bed.head, "n1-msg") and reaches(bed.login, "n1"))
    bed.heal()
    wait_until(lambda: reaches(bed.head, "n1"))


def test_a_reboot_ends_processes_and_keeps_the_disk(testbed):
    bed = testbed(nodes=1, install=False)
    node, boot_id = bed["n1"], "/proc/sys/kernel/random/boot_id"
    sleeper, before = node.start("sleep", "600"), node.read(boot_id)
    node.sh("echo x | tee /etc/kept /var/lib/kept /run/lost /tmp/lost")
    node.reboot()
    assert sleeper.returncode == -9 and node.read(boot_id) != before
    assert node.sh("cat /etc/kept /var/lib/kept; find /run /tmp -name lost") == "x\nx\n"
    wait_until(lambda: reaches(bed.head, "n1"))


def test_leftovers_are_noticed(testbed):
    bed = testbed(nodes=1, install=False)
    assert bed.leftovers() == []
    group = f"{hierarchies()[0][0]}/7.0"
    bed["n1"].sh(f"mkdir {group}; mount -t tmpfs tmpfs /mnt; sleep 600 >/dev/null 2>&1 &")
    kinds = ["process", "mount", "cgroup"]
    # In the midst of its exec, a process has no command line.
    wait_until(lambda: [thing.split()[1] for thing in bed.leftovers()] == kinds, "all three")


def test_a_squashed_home_is_closed_to_root(testbed):
    bed = testbed(nodes=1, install=False)
    bed["n1"].squash_root()
    bed.ann.on("n1").sh("echo mine >file")
    assert bed.ann.read("file") == "mine\n"
    assert "Permission denied" in bed["n1"].run("cat", "/home/ann/file", check=False).stderr


@pytest.mark.root
def test_the_hosts_end_with_a_test_that_is_killed(tmp_path):
    script = "from testbed import *; print(Testbed(0, install=False).head.init); input()"
    words = ["env", f"TMPDIR={tmp_path}", sys.executable, "-Buc", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, cwd=PROJECT / "tests/system", **pipes) as test:
        init = int(test.stdout.readline())
        assert is_alive(init)
        test.kill()
    wait_until(lambda: not is_alive(init), "the host to end")
