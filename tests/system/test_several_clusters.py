"""Two installed clusters with one head and one login host, as in CRONO's example."""

import shlex
import shutil

import pytest

import etcd
from clusters import wait_until
from test_node_access import REFUSAL, SSH, SSHD, sshd_on
from testbed import with_defaults

pytestmark = pytest.mark.xdist_group("several_clusters")

SECOND = "clusters/pantanal"
AMAZONIA = """
[cluster]
name = "amazonia"
[hooks]
before_job = "/etc/rota/myrinet"
[[rights]]
who = "*"
max_time = "1h"
[[rights]]
who = "cyd"
max_time = "10m"
"""
PANTANAL = """
[cluster]
name = "pantanal"
[planner]
policy = "fifo"
[hooks]
before_job = "/etc/rota/sci"
[[rights]]
who = "*"
max_time = "2h"
"""
SYSTEMCTL = """#!/bin/sh
echo "$*" >> /root/asked
[ "$1" = enable ] || exit 0
unit=${3%.service}
case $unit in *@*) instance=${unit#*@}; unit=${unit%@*}@ ;; esac
exec $(sed -n "s/%i/$instance/; s/^ExecStart=//p" /etc/systemd/system/$unit.service) --daemon
"""
FIRST_FILES = """cd /var/lib/rota/agent; cksum tls/* controller cluster /run/rota/*.pid
cksum /etc/rota/rota.toml; stat -c %i /run/rota/socket"""


def first_cluster(bed):
    return [host.sh(FIRST_FILES) for host in (bed.head, bed.login)]


@pytest.fixture(scope="module")
def site(module_testbed):
    """amazonia has n1 and n2, and pantanal has n3."""
    bed = module_testbed(nodes=3, install=False, spare=["head2", *etcd.MEMBERS])
    for host in bed.hosts.values():
        for network in ("myrinet", "sci"):
            host.write(f"/etc/rota/{network}", f"#!/bin/sh\necho {network} > /root/hook\n")
    bed.install(AMAZONIA, nodes=["n1", "n2"])
    bed.before = first_cluster(bed)
    bed.head.write(f"/etc/rota/{SECOND}/rota.toml", with_defaults(PANTANAL), 0o644)
    options = ["--name", "pantanal", "--address", "head", "--login", "login", "--nodes", "n3"]
    bed.join(bed.head.json("init", *options)["join"])
    wait_until(lambda: nodes_of(bed, "pantanal") == {"n3": "idle"}, "n3 to be idle")
    bed.after = first_cluster(bed)
    return bed


@pytest.fixture
def bed(site):
    yield site
    for user in (site.ann, site.cyd):
        for name in ("amazonia", "pantanal"):
            user.rota("cancel", "-M", name, "--all")
    wait_until(lambda: not site.ann.json("queue", "-M", "all"), "the queues to empty")


def nodes_of(bed, cluster):
    return {node["name"]: node["state"] for node in bed.ann.json("nodes", "-M", cluster)}


def fill(user, cluster, nodes, time):
    job = user.submit("-M", cluster, "-N", nodes, "--exclusive", "-t", time, "--", "sleep", "999")
    wait_until(lambda: user.json("show", "-M", cluster, job)["state"] == "running")
    return job


def line_for(bed, cluster, name, *options):
    [added] = bed.head.json("node", "-M", cluster, "add", name, *options)
    return shlex.split(added["join"])[1:]


def kill(host, daemon):
    pid = int(host.read(f"/run/rota/{SECOND}/{daemon}.pid"))
    host.sh(f"kill -9 {pid}")
    wait_until(lambda: not host.is_alive(pid))


def test_the_second_cluster_is_beside_the_first(bed):
    assert bed.after == bed.before
    assert bed.login.read(f"/var/lib/rota/{SECOND}/agent/controller") == "head:7630\n"
    assert bed["n3"].read("/var/lib/rota/agent/cluster") == "pantanal\n"
    listed = [(each["name"], each["nodes"], each["default"]) for each in bed.ann.json("clusters")]
    assert listed == [("amazonia", 2, True), ("pantanal", 1, False)]
    assert "reaches amazonia, pantanal" in bed.ann.refused("history", "--cluster", "cerrado")
    assert "another --name" in bed.head.root.refused("init", "--name", "pantanal")


def test_each_has_its_own_nodes_hooks_and_rights(bed):
    for name, node, network in [("amazonia", "n1", "myrinet"), ("pantanal", "n3", "sci")]:
        assert bed.ann.rota("run", "-M", name, "-t5", "-w", node, "hostname").stdout == f"{node}\n"
        assert bed[node].read("/root/hook") == f"{network}\n"
    assert "10m" in bed.cyd.refused("when", "-t", "30m")
    assert bed.cyd.json("submit", "-M", "any", "-t", "30m", "--", "true")["cluster"] == "pantanal"
    reasons = bed.cyd.refused("submit", "-M", "any", "-t", "3h", "--", "true").splitlines()
    assert "amazonia" in reasons[1] and "10m" in reasons[1]
    assert "pantanal" in reasons[2] and "2h" in reasons[2]


def test_any_picks_each_in_turn(bed):
    def pick():
        return bed.ann.json("when", "-M", "any", "-t", "5m", "--exclusive")

    assert pick()["cluster"] == "amazonia"
    fill(bed.ann, "amazonia", 2, "1h")
    assert (pick()["cluster"], pick()["starts_now"]) == ("pantanal", True)
    assert bed.ann.rota("run", "-M", "any", "-t", "5m", "hostname").stdout == "n3\n"
    fill(bed.ann, "pantanal", 1, "10m")
    forecast = bed.ann.json("when", "-M", "pantanal", "-t", "5m", "--exclusive")
    assert forecast["promised"] is None and forecast["expected"] < pick()["promised"]
    assert pick()["cluster"] == "amazonia"
    table = bed.ann.rota("clusters").stdout
    assert table.count("100%") == 2


def test_a_job_stays_with_its_own_cluster_and_its_files_come_back(bed):
    script = bed.ann.write("own.sh", "#!/bin/sh\n#ROTA -M pantanal -t 5m\nrota run hostname\n")
    job = bed.ann.json("submit", "--wait", "--no-shared-files", script,
                       env={"ROTA_CLUSTER": "amazonia"})
    assert bed.ann.wait_for_file(f"rota-pantanal-{job['id']}.out") == "n3\n"


def test_a_host_computes_for_one_cluster_only(bed):
    n1 = bed["n1"]
    assert "one cluster only" in n1.root.refused(*line_for(bed, "pantanal", "n1"))
    assert "one cluster only" in n1.root.refused("init", "--name", "cerrado", "--compute")
    assert [each["name"] for each in n1.json("clusters")] == ["amazonia"]
    assert "--cluster pantanal" in n1.rota(*line_for(bed, "pantanal", "n1", "--login")).stdout
    assert bed.ann.on("n1").rota("run", "-M", "pantanal", "-t5", "hostname").stdout == "n3\n"
    assert list(nodes_of(bed, "pantanal")) == ["n3"]


def test_a_cluster_with_a_name_that_is_taken_can_be_renamed(testbed):
    bed = testbed(nodes=1, install=False)
    bed.install(nodes=[])
    other = bed["n1"]
    join = shlex.split(other.json("init", "--address", "n1", "--login", "login")["join"]["login"])
    assert "another cluster named rota" in bed.login.root.refused(*join[1:])
    other.write("/etc/rota/rota.toml", '[cluster]\nname = "cerrado"\n', 0o644)
    other.rota("config", "reload")
    bed.login.write("/usr/sbin/systemctl", SYSTEMCTL)
    bed.login.sh("mkdir -p /run/systemd/system")
    bed.login.run(*join)
    assert bed.login.read("/root/asked").endswith("enable --now rota-agent@cerrado.service\n")
    assert [each["reachable"] for each in bed.ann.json("clusters")] == [True, True]


@pytest.mark.skipif(not SSHD.exists(), reason="needs sshd; install openssh-server")
def test_logins_follow_the_cluster_that_a_host_computes_for(bed):
    bed.ann.sh("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cd .ssh; "
               "cp id_ed25519.pub authorized_keys")
    both = line_for(bed, "pantanal", "login", "--login", "--compute")
    bed.login.rota(*both, "--force")
    wait_until(lambda: nodes_of(bed, "pantanal").get("login") == "idle")
    remote = bed.ann.on("head")
    with sshd_on(bed.login):
        assert REFUSAL in remote.run(*SSH, "login", "true", check=False).stderr
        job = bed.ann.submit("-Mpantanal", "-w", "login", "-t5", script="echo >began; sleep 999")
        bed.ann.wait_for_file("began")
        assert remote.run(*SSH, "login", "echo $ROTA_JOB_ID").stdout == f"{job}\n"
    bed.ann.rota("cancel", "-M", "pantanal", job)
    bed.ann.rota("wait", "-M", "pantanal", job, check=False)
    bed.login.rota(*line_for(bed, "pantanal", "login", "--login"), "--force")
    assert list(nodes_of(bed, "pantanal")) == ["n3"]


def test_admins_reach_the_chosen_cluster_and_a_backup_finds_its_own(bed):
    root = bed.head.root
    assert SECOND in root.rota("config", "-M", "pantanal", "check", check=False).stdout
    bed.ada.rota("config", "-M", "pantanal", "reload")
    root.rota("backup", "-M", "pantanal", "/root/saved")
    assert root.json("history", "-M", "pantanal", "--admin")[-1]["action"] == "backup /root/saved"
    assert [entry["action"].split()[0] for entry in root.json("history", "--admin")] == ["init"]
    old = bed.ann.json("history", "-M", "pantanal")
    before = first_cluster(bed)
    for daemon in ("agent", "controller"):
        kill(bed.head, daemon)
    root.sh(f"rm -r /var/lib/rota/{SECOND} /etc/rota/{SECOND}")

    answer = bed.ann.rota("when", "-M", "any", "-t", "5m")
    assert answer.stdout == "amazonia: It would start now.\n"
    assert "pantanal is passed over" in answer.stderr
    assert "not of 'amazonia'" in root.refused("backup", "-Mamazonia", "--restore", "/root/saved")
    root.rota("backup", "--restore", "/root/saved")
    assert first_cluster(bed) == before
    assert bed.ann.json("history", "-M", "pantanal") == old
    assert bed.ann.rota("run", "-M", "pantanal", "-t", "5m", "hostname").stdout == "n3\n"


@pytest.mark.skipif(not shutil.which("etcd"), reason="needs etcd; run scripts/test as root")
def test_the_second_cluster_gets_a_standby_on_its_own_port(bed):
    members = etcd.Etcd(bed, 24 * 2**20)
    try:
        bed.head.rota("failover", "-M", "pantanal", "enable", *etcd.access())
        bed["head2"].rota(*line_for(bed, "pantanal", "head2", "--admin"))
        bed["head2"].rota("failover", "join", *etcd.access())
        heads = bed.ada.json("failover", "-M", "pantanal")["heads"]
        assert [head["address"].split(":")[-1] for head in heads] == ["7630", "7630"]
        assert bed.ada.json("failover")["store"] == "sqlite"
        bed["head2"].kill("controller")
        bed.head.rota("failover", "-M", "pantanal", "disable", "--force")
    finally:
        members.kill(*etcd.MEMBERS)
