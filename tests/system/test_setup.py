"""rota init, rota join, certificates and the daemons of an installed cluster."""

import shlex
import time

import pytest

from clusters import wait_until

CERTIFICATE = "/var/lib/rota/{}/tls/certificate.pem"
# scripts/check-systemd has the real one.
SYSTEMCTL = """#!/bin/sh
echo "$*" >> /root/asked
daemon=${3#rota-}
[ "$1" != enable ] || exec rotad "${daemon%.service}" --daemon
"""
STALL = """
import socket, sys
held = [socket.create_connection(("head", port)) for port in (7620, 7622) for _ in range(400)]
print("holding", flush=True)
sys.stdin.read()
"""


def token_for(bed, name, *options):
    """The words of the host's `rota join` line, after `rota`."""
    [result] = bed.head.json("node", "add", name, *options)
    return shlex.split(result["join"])[1:]


def hosts_of_a_step(user, nodes):
    return sorted(user.rota("run", "-N", nodes, "-t", "1m", "hostname").stdout.split())


@pytest.fixture(scope="module")
def bed(module_testbed):
    """n1 has joined. n2 and n3 have not."""
    bed = module_testbed(nodes=3, install=False)
    bed.install(nodes=["n1"])
    return bed


def test_two_commands_make_a_cluster_with_no_configuration(testbed):
    bed = testbed(nodes=1, install=False)
    printed = bed.head.rota("init", "--name", "amazonia", "--nodes", "n1", "--compute").stdout
    assert printed.startswith("rota join head ") and printed.endswith("# n1\n")
    assert bed["n1"].sh(printed) == "This host has joined as n1.\n"
    assert 'name = "amazonia"' in bed.head.read("/etc/rota/rota.toml")
    bed.head.rota("config", "check", "/etc/rota/rota.toml")
    assert hosts_of_a_step(bed.ann.on("head"), 2) == ["head", "n1"]
    secret = printed.split()[3].split(".")[0]
    assert bed.head.run("grep", "-r", secret, "/var/lib/rota", "/var/log", check=False).stdout == ""
    assert bed.head.sh("find /var/lib/rota -name key.pem -printf %m,") == "600,600,600,"


def test_a_new_head_says_what_comes_next(testbed):
    head = testbed(nodes=0, install=False).head
    assert "`rota init`" in head.root.refused("nodes")
    head.rota("init")
    assert "`rota node add`" in head.rota("nodes").stderr
    assert "`rota node add`" in head.root.refused("submit", "--", "true")
    lines = head.rota("node", "add", "n[1-2]").stdout.splitlines()
    assert [line.split("  # ")[1] for line in lines] == ["n1", "n2"]
    assert "no folder /srv/none; make it" in head.root.refused("backup", "/srv/none/saved")


def test_a_cluster_with_only_ipv6(testbed):
    bed = testbed(nodes=2, install=False, families=(6,))
    address = bed.head.address(family=6)
    lines = bed.head.json("init", "--address", address, "--nodes", "n[1-2]", "--login", "login")
    bed.join(lines["join"])
    assert bed["n1"].read("/var/lib/rota/agent/controller") == f"[{address}]:7620\n"
    assert hosts_of_a_step(bed.ann, 2) == ["n1", "n2"]


def test_where_systemd_runs_missing_units_are_installed_for_these_programs(testbed):
    head = testbed(nodes=0, install=False).head
    head.write("/usr/sbin/systemctl", SYSTEMCTL)
    head.write("/etc/systemd/system/rota-controller.service", "the site's own")
    head.sh("mkdir -p /run/systemd/system /opt/rota; cp -a /usr/local/bin /opt/rota")
    assert "install share/" in head.run("/opt/rota/bin/rota", "init", check=False).stderr
    assert "disable rota-controller.service" in head.read("/root/asked")
    head.sh("cp -a /usr/local/share /opt/rota; /opt/rota/bin/rota init")
    units = head.path("/etc/systemd/system")
    assert "ExecStart=/opt/rota/bin/rotad agent" in (units / "rota-agent.service").read_text()
    assert (units / "rota-controller.service").read_text() == "the site's own"
    assert (units / "rota-jobs.service").exists()
    assert head.read("/root/asked").endswith("daemon-reload\nenable --now rota-agent.service\n")


def test_a_head_whose_name_leads_to_loopback_gives_out_its_address(testbed):
    bed = testbed(nodes=1, install=False)
    bed.head.write("/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 head\n", 0o644)
    made = bed.head.json("init", "--nodes", "n1", "--compute")
    assert made["address"] == bed.head.address()
    bed.join(made["join"])
    assert hosts_of_a_step(bed.ann.on("head"), 2) == ["head", "n1"]


def test_a_refused_init_leaves_the_host_as_it_was(testbed):
    head = testbed(nodes=0, install=False).head
    assert "needs root" in head.user("ann").refused("init")
    assert "cannot name a host" in head.root.refused("init", "--nodes", "_n1")
    assert "--compute" in head.root.refused("init", "--nodes", "head")
    assert "without a port" in head.root.refused("init", "--address", "head:7620")
    assert "rota init" in head.run("rotad", "controller", "--daemon", check=False).stderr
    assert "rota join" in head.run("rotad", "agent", check=False).stderr
    head.write("/etc/rota/rota.toml", "[clustre]\n", 0o644)
    assert "rota.toml:1" in head.root.refused("init")
    head.sh("rm /etc/rota/rota.toml; mkdir -p /var/log/rota/agent.log")
    assert "cannot write the log" in head.root.refused("init")
    head.sh("rmdir /var/log/rota/agent.log")
    assert head.json("init")["join"] == {}
    assert head.json("nodes") == []


def test_a_host_that_is_set_up_names_the_cure(bed):
    join = token_for(bed, "spare")
    assert "rota node add" in bed.head.root.refused("init")
    assert "already joined" in bed["n1"].root.refused("init")
    assert "--force" in bed["n1"].root.refused(*join)
    assert "head" in bed.head.root.refused(*join, "--force")
    assert "needs root" in bed.ann.on("n3").refused(*join)
    assert "is the head" in bed.head.root.refused("node", "add", "head")


def test_bad_tokens_say_what_is_wrong(bed):
    n3 = bed["n3"].root
    _, head, token = token_for(bed, "n3", "--expires", "1s")
    made = time.time()
    secret, fingerprint = token.split(".")
    assert "cut short" in n3.refused("join", head, token[:-1])
    assert "does not know" in n3.refused("join", head, f"{'0' * 32}.{fingerprint}")
    assert "was not sent" in n3.refused("join", head, f"{secret}.{'0' * 64}")
    assert "refused" in n3.refused("join", "n1", token)
    wait_until(lambda: time.time() > made + 1)
    assert "expired" in n3.refused("join", head, "-", input=token + "\n")
    assert bed.node("n3") is None


def test_a_removed_node_stays_out_until_it_is_added_again(bed):
    n2 = bed["n2"]
    join = token_for(bed, "n2")
    n2.rota(*join)
    bed.wait_for_node("n2", "idle")
    assert "used already" in bed["n3"].root.refused(*join)

    bed.head.rota("node", "remove", "n2", "--yes")
    wait_until(lambda: "revoked" in n2.log(), "n2 to be turned away")
    bed.head.restart("controller")
    refusals = n2.log().count("revoked")
    n2.restart()
    wait_until(lambda: n2.log().count("revoked") > refusals, "n2 to be turned away again")
    assert bed.node("n2") is None

    n2.rota(*token_for(bed, "n2"), "--force")
    bed.wait_for_node("n2", "idle")
    assert hosts_of_a_step(bed.ann, 2) == ["n1", "n2"]


def test_a_host_that_joins_again_keeps_its_running_job(bed):
    job = bed.ann.submit("-w", "n1", script="touch began; until [ -e go ]; do sleep .05; done")
    wait_until((bed.ann.work / "began").exists)
    bed["n1"].rota(*token_for(bed, "n1"), "--force")
    bed.ann.write("go", "")
    bed.ann.wait_for_state(job, "completed")


def test_callers_that_stall_keep_no_host_out_and_hold_few_descriptors(bed):
    bed.head.kill("controller")
    bed.head.sh("ulimit -n 2048; rotad controller --daemon")  # They may have an eighth on a port.
    with bed.ann.start("/usr/bin/python3", "-c", STALL) as staller:
        assert staller.stdout.readline() == "holding\n"
        bed.login.rota(*token_for(bed, "login", "--login"), "--force")
        assert bed.ann.json("nodes")
        descriptors = bed.head.path(f"/proc/{bed.head.pid('controller')}/fd")
        assert len(list(descriptors.iterdir())) < 600


def test_only_one_daemon_runs(bed):
    pid = bed.head.pid("controller")
    assert "already running" in bed.head.run("rotad", "controller", "--daemon", check=False).stderr
    assert bed.head.pid("controller") == pid


def test_a_full_log_is_rotated(bed):
    bed.login.kill()
    bed.login.sh("truncate -s 16M /var/log/rota/agent.log")
    bed.login.start_daemon()
    wait_until(bed.login.path("/var/log/rota/agent.1.log").exists)
    wait_until(lambda: "connected" in bed.login.read("/var/log/rota/agent.log"))
    bed.login.sh("rm /var/log/rota/agent.1.log")


def test_certificates_renew_themselves_and_lapse_only_on_a_host_that_is_off(testbed):
    bed = testbed(nodes=2, config='[cluster]\ncertificate_lifetime = "9s"')
    bed["n2"].kill()
    bed.head.kill()
    holders = [(bed.head, "controller"), (bed.login, "agent"), (bed["n1"], "agent")]
    first = [host.read(CERTIFICATE.format(daemon)) for host, daemon in holders]
    began = time.time()
    wait_until(lambda: time.time() > began + 11, "the first certificates to expire")
    for (host, daemon), old in zip(holders, first):
        assert host.read(CERTIFICATE.format(daemon)) != old

    bed.head.start_daemon()  # The head's agent has the authority at hand.
    bed["n1"].restart()
    bed["n2"].start_daemon()
    wait_until(lambda: "certificate has expired" in bed["n2"].log(), "n2 to name the cause")
    bed["n2"].rota(*token_for(bed, "n2"), "--force")
    assert hosts_of_a_step(bed.ann, 2) == ["n1", "n2"]
