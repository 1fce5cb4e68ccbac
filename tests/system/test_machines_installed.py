"""Machines in an installed cluster: their tokens, their removal, and names and users everywhere."""

import os
import shlex
import shutil

import pytest

import protocol
from boot_steps import ARM, CLAIM, OFF, boot_step
from clusters import wait_until

pytestmark = pytest.mark.xdist_group("machines_installed")

KNOWN_HOSTS = "/etc/ssh/ssh_known_hosts"
HOST_KEY = "/etc/ssh/ssh_host_ed25519_key"


@pytest.fixture(scope="module")
def bed(module_testbed):
    bed = module_testbed(nodes=3, install=False, families=(4,), spare=["head2"])
    for host in bed.hosts.values():  # They start with the head's name and their own.
        host.sh(f"sed -i -E '/ (localhost|head|{host.name})$/!d' /etc/hosts")
    bed.install('[networks.message]\nsubnet = "10.77.0.0/24"\n', nodes=["n1"])
    return bed


@pytest.fixture
def keeper(bed):
    server = bed.head.start("rota", "boot", "serve")
    yield server
    server.terminate()
    print(server.communicate()[1])


def step(bed, *arguments, **options):
    return boot_step(bed.head.path("/run/rota/socket"), *arguments, **options)


def boot_diskless(host, line):
    host.power_off()
    shutil.rmtree(host.disk / "var/lib/rota", ignore_errors=True)
    host.power_on()
    host.run(*shlex.split(line))


def looked_up(host, table, key):
    return host.run("getent", table, key, check=False).stdout.split()


def everywhere(bed, condition, what, hosts=("head", "login", "n1")):
    wait_until(lambda: all(condition(bed[name]) for name in hosts), what)


def test_an_arming_yields_one_token_and_a_diskless_machine_joins_at_every_boot(bed):
    n3 = bed["n3"]
    (added,) = bed.ada.json("node", "add", "n3", "--mac", "52:54:00:00:00:03", "--ip", n3.address())
    assert added["join"] is None and "not armed" in step(bed, CLAIM, "n3")

    step(bed, ARM, "n3", key="arm")
    line = step(bed, CLAIM, "n3", key="claim")
    assert step(bed, CLAIM, "n3", key="claim") == line
    bed.head.restart("controller")
    bed.wait_for_node("n1", "idle")
    step(bed, ARM, "n3", key="arm")
    assert "not armed" in step(bed, CLAIM, "n3")
    boot_diskless(n3, line)
    assert "used already" in bed["n2"].root.refused(*shlex.split(line)[1:])
    bed.ada.rota("node", "drain", "n3", "--reason", "kept")

    bed.ada.rota("node", "arm", "n3")
    boot_diskless(n3, step(bed, CLAIM, "n3"))
    bed.wait_for_node("n3", "drained")
    bed.ada.rota("node", "resume", "n3")
    assert bed.ann.rota("run", "-w", "n3", "hostname").stdout == "n3\n"

    job = bed.ann.submit("-w", "n3", "--no-requeue", script="sleep 600")
    bed.ann.wait_for_state(job, "running")
    bed.ada.rota("node", "arm", "n3")
    n3.power_off()
    step(bed, OFF, "n3")
    assert bed.ann.show(job)["state"] == "node_fail" and "not armed" in step(bed, CLAIM, "n3")
    bed.ada.rota("node", "remove", "n3", "--yes")
    assert "no machine" in step(bed, ARM, "n3")


def test_the_address_and_the_name_of_a_host_that_joined_by_hand_are_taken(bed):
    for name in ("n1", "login", "head"):
        taken = bed[name].address()
        assert f"{name} already has" in bed.ada.refused("node", "add", "x1", "--ip", taken)
    second = bed["n1"].address("message")
    wait_until(lambda: bed.node("n1")["networks"], "n1's networks")
    assert "n1 already has" in bed.ada.refused("node", "add", "x1", "--ip", second)
    assert "one name" in bed.ada.refused("node", "add", "N1", "--ip", "10.76.0.99")
    assert bed.ada.json("node", "add", "x1", "--ip", "10.76.0.99")[0]["join"]
    bed.ada.rota("node", "remove", "x1", "--force")
    assert bed.ada.json("node", "list")["machines"] == []


def test_a_node_comes_and_goes_on_every_host(bed, keeper):
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    n2 = bed["n2"]
    n2.sh(f"rm -f /etc/ssh/ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f {HOST_KEY}")
    key = n2.read(f"{HOST_KEY}.pub").split()[1]
    agents = [bed[name].pid() for name in ("head", "login", "n1")]
    bystander = bed.ann.submit("-w", "n1", "--no-requeue", script="sleep 600")
    bed.ann.wait_for_state(bystander, "running")
    bed.add("n2")
    assert "n2" in bed.ada.rota("exec", "--", "hostname").stdout
    everywhere(bed, lambda host: "n2" in looked_up(host, "hosts", "n2"), "n2's name")
    everywhere(bed, lambda host: key in host.read(KNOWN_HOSTS), "n2's key")
    assert key in bed.login.sh(f"ssh-keygen -F n2 -f {KNOWN_HOSTS}")
    everywhere(bed, lambda host: looked_up(host, "hosts", "login"), "login's name", ["n1", "n2"])

    job = bed.ann.submit("-w", "n2", "-J", "relax", "--no-requeue", script="sleep 600")
    bed.ann.wait_for_state(job, "running")
    assert f"job {job} (relax) of ann, on n2" in bed.ada.refused("node", "remove", "n2")
    assert bed.ann.show(job)["state"] == "running"
    master, terminal = os.openpty()
    os.write(master, b"yes\n")
    bed.ada.rota("node", "remove", "n2", stdin=terminal)
    os.close(master)
    os.close(terminal)
    assert bed.ann.show(job)["state"] == "node_fail"
    everywhere(bed, lambda host: not looked_up(host, "hosts", "n2"), "n2's name to go")
    everywhere(bed, lambda host: key not in host.read(KNOWN_HOSTS), "n2's key to go")
    assert "n2" not in bed.ada.rota("exec", "--", "hostname").stdout and not bed.node("n2")
    assert agents == [bed[name].pid() for name in ("head", "login", "n1")]
    assert bed.ann.show(bystander)["state"] == "running"
    bed.ann.rota("cancel", bystander)


def test_the_heads_users_reach_every_host_also_one_that_was_away(bed, keeper):
    n1 = bed["n1"]
    n1.sh("useradd -u 2500 -g users local")
    bed.head.sh("useradd -u 2100 -g users -G physics -p SECRET eve")
    everywhere(bed, lambda host: "physics" in host.sh("id eve || true"), "eve")
    assert "SECRET" not in n1.read("/etc/shadow")
    assert n1.path("/etc/shadow").stat().st_mode & 0o777 == 0o600

    n1.kill()  # Or the others' update would wait for its answer.
    n1.power_off()
    bed.head.sh("userdel eve; userdel cyd")
    bed.ada.rota("node", "add", "n9", "--mac", "52:54:00:00:00:09", "--ip", "10.76.0.109")
    wait_until(lambda: not looked_up(bed.login, "passwd", "cyd"), "cyd to go")
    n1.reboot()
    everywhere(bed, lambda host: looked_up(host, "hosts", "n9") == ["10.76.0.109", "n9"], "n9")
    everywhere(bed, lambda host: not looked_up(host, "passwd", "eve"), "eve to go")
    assert looked_up(n1, "passwd", "local") and not looked_up(n1, "passwd", "cyd")

    bed.configure('[boot]\nusers = "none"')
    bed.ada.rota("node", "set", "n9", "--ip", "10.76.0.110")
    everywhere(bed, lambda host: "10.76.0.110" in host.read("/etc/hosts"), "the new address")
    bed.head.sh("useradd -u 2101 -g users fay")
    bed.ada.rota("node", "remove", "n9", "--yes")
    everywhere(bed, lambda host: not looked_up(host, "hosts", "n9"), "n9 to go")
    assert not looked_up(n1, "passwd", "fay")


def test_a_host_in_two_clusters_has_the_names_of_both_and_the_users_of_one(bed, keeper):
    other = bed["head2"]
    other.sh("userdel bob; useradd -u 2200 -g users gus")
    options = ["--name", "other", "--address", other.address(), "--login", "login,head"]
    bed.join(other.json("init", *options)["join"])
    other.rota("node", "add", "p1", "--mac", "52:54:00:00:01:01", "--ip", "10.78.0.1")
    bed.ada.rota("node", "add", "n7", "--mac", "52:54:00:00:00:07", "--ip", "10.76.0.107")
    other.rota("boot", "start")
    for name in ("p1", "n7"):
        everywhere(bed, lambda host: looked_up(host, "hosts", name), name, ["head", "login"])
    other.rota("node", "remove", "p1", "--yes")
    everywhere(bed, lambda host: not looked_up(host, "hosts", "p1"), "p1 to go")
    other.rota("boot", "stop")
    for host in (bed.head, bed.login):
        assert looked_up(host, "hosts", "n7") and looked_up(host, "passwd", "bob")
        assert not looked_up(host, "passwd", "gus")

    authority = other.read("/var/lib/rota/agent/tls/authority.pem").strip()
    update = ["10.78.0.1 p1\n", "", None, authority]
    result = bed["n1"].run("rota", "node", "apply", input=protocol.pack(update), text=False,
                           check=False)
    assert b"has not joined" in result.stderr and not looked_up(bed["n1"], "hosts", "p1")


def test_a_backup_holds_the_machines(bed):
    bed.ada.rota("node", "add", "n8", "--mac", "52:54:00:00:00:08", "--bmc", "10.2.0.8")
    machines = bed.ada.json("node", "list", "n8")
    bed.head.rota("backup", "/root/backup")
    bed.ada.rota("node", "remove", "n8", "--yes")
    bed.head.kill("controller")
    bed.head.rota("backup", "--restore", "/root/backup")
    assert bed.ada.json("node", "list", "n8") == machines


def test_a_head_is_not_cycled_since_nothing_would_switch_it_on_again(bed):
    bed.ada.rota("node", "set", "head", "--bmc", "127.0.0.1:9")
    bed.ada.rota("node", "set", "n1", "--bmc", "127.0.0.1:10")
    assert "rota: head would stay off" in bed.ada.refused("power", "cycle", "--yes", "n1,head")
    assert "This will switch off and on n1" in bed.ada.refused("power", "cycle", "n1")
