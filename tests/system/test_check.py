"""`rota check` on the test cluster.

The profiles are the shipped ones, but that they compare /etc and one folder of /opt: this machine's
/usr is too large to read for each host.
"""

import contextlib
import os
import re
from typing import NamedTuple

import pytest

from checks import check, findings, profile
from mpis import needed
from root_logins import SSHD, root_logins

pytestmark = pytest.mark.xdist_group("check")

# The agents' own health checks would notice some faults, at times that no test chooses.
CONFIG = """
[health]
interval = "1h"
after_jobs = false
[networks.message]
subnet = "10.77.0.0/24"
suffix = "-msg"
[[nodes]]
names = "n[1-4]"
cpus = 1
"""
TREES = {"paths": ["/etc", "/opt/site"]}
READY = {"4.2.2.a.i": TREES, "4.2.2.a.ii": {"paths": ["/opt/site"]}}
PROFILES = {
    "default.toml": profile("default", {"files.alike": TREES, "network.ssh": {"level": "off"}}),
    "ready.toml": profile("cluster-ready-1.3.1", READY),
}
SET_UP = """
mkdir -p /opt/site/lib /scratch
echo 'threads = 4' >/opt/site/lib/solver.conf
echo : >/opt/site/start; chmod 755 /opt/site/start
mount -t tmpfs tmpfs /scratch
"""
BZIP2 = os.path.realpath(f"/usr/lib/{os.uname().machine}-linux-gnu/libbz2.so.1.0")


class Fault(NamedTuple):
    host: str
    plant: str
    mend: str
    rules: list  # Of `default`, and then of `cluster-ready-1.3.1` if it has one.
    evidence: str


def edit(file, change):
    return f"cp -p {file} /root/{os.path.basename(file)}; sed -i '{change}' {file}", (
        f"mv /root/{os.path.basename(file)} {file}")


def hide(file):
    return f"mv {file} {file}.gone", f"mv {file}.gone {file}"


FAULTS = {
    "a changed file": Fault(
        "n1", *edit("/opt/site/lib/solver.conf", "s/4/8/"), ["files.alike", "4.2.2.a.i"],
        r"/opt/site/lib/solver.conf is 12 bytes.* but on n\[2-4\] it is 12 bytes"),
    "a changed mode": Fault(
        "n2", "chmod 700 /opt/site/start", "chmod 755 /opt/site/start",
        ["files.alike", "4.2.2.a.i"], "/opt/site/start is 2 bytes, mode 0700"),
    "a missing library": Fault(
        "n2", *hide(BZIP2), ["software.libraries", "6.2.5"], "no LP64 .*libbz2.so.1"),
    "a wrong host address": Fault(
        "n3", *edit("/etc/hosts", "s/^10.76.0.3 /10.76.0.33 /"), ["network.names", "4.2.3.b"],
        "the name n1 leads to 10.76.0.33"),
    "a missing user": Fault(
        "n4", *edit("/etc/passwd", "/^cyd:/d"), ["users.alike", "4.2.3.e"], "user cyd is missing"),
    "a group with another id": Fault(
        "login", *edit("/etc/group", "s/:3001:/:3009:/"), ["users.alike", "4.2.3.e"],
        "group physics has gid 3009"),
    "a missing mount": Fault(
        "n2", "umount /scratch", "mount -t tmpfs tmpfs /scratch", ["files.mounts"],
        "the mount at /scratch is missing"),
    "a /home of its own": Fault(
        "login", "mount -t tmpfs tmpfs /home", "umount /home", ["files.home", "6.8.2"],
        "its /home is not the one"),
    "a missing command": Fault(
        "n3", *hide("/usr/bin/xargs"), ["software.commands", "6.3.1"], "lacks .*xargs"),
    "a dead port": Fault(
        "n1", "ip link set eth1 down", "ip link set eth1 up", ["network.message", "6.6.1"],
        "no interface that is up has its address 10.77.0.3"),
    "another MTU": Fault(
        "n4", "ip link set eth0 mtu 1400", "ip link set eth0 mtu 1500", ["network.mtu"],
        "eth0=1400"),
    "less memory": Fault(
        "n3", "awk '/^MemTotal/ { $2 = int($2 / 2) } 1' /proc/meminfo >/root/meminfo\n"
        "mount --bind /root/meminfo /proc/meminfo", "umount /proc/meminfo",
        ["hardware.alike", "4.3.4"], "GiB of memory, not"),
    "another distribution": Fault(
        "n4", *edit(os.path.realpath("/etc/os-release"), "s/^PRETTY_NAME=.*/PRETTY_NAME=Other/"),
        ["system.alike", "4.2.2.a.ii"], "distribution is Other"),
    "a closed /tmp": Fault("n1", "chmod 755 /tmp", "chmod 1777 /tmp", ["files.tmp"], "mode 755"),
}


@pytest.fixture(scope="module")
def bed(module_testbed):
    made = module_testbed(config=CONFIG)
    for node in made.nodes:
        node.sh(SET_UP)
        node.mounts_at_boot = node.mounts()
    for name, text in PROFILES.items():
        made.head.root.write(name, text)
    return made


@contextlib.contextmanager
def changed(host, plant, mend):
    host.run("sh", "-ec", plant)
    try:
        yield
    finally:
        host.run("sh", "-ec", mend)


@pytest.fixture(scope="module")
def reports(bed):
    """What both profiles find before the faults, with all of them at once, and afterwards."""
    numbers = ",".join(number for fault in FAULTS.values() for number in fault.rules[1:])

    def look():
        return {**findings(check(bed.head.root, "--profile", "default.toml")),
                **findings(check(bed.head.root, "--profile", "ready.toml", "--rule", numbers))}

    before = look()
    with contextlib.ExitStack() as planted:
        for fault in FAULTS.values():
            planted.enter_context(changed(bed[fault.host], fault.plant, fault.mend))
        during = look()
    return before, during, look()


def blamed(found, number, evidence):
    return {hosts for hosts, said in found.get(number, {}).items() if re.search(evidence, said)}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_on_its_host_and_only_while_it_is_there(reports, name):
    fault = FAULTS[name]
    for number in fault.rules:
        assert [blamed(found, number, fault.evidence) for found in reports] == [
            set(), {fault.host}, set()], reports[1].get(number)


def test_the_default_profile_blames_no_sound_host(reports):
    before, during, after = (
        {number: set(said) for number, said in found.items() if number[0].isalpha()}
        for found in reports)
    # Edits in /etc are changed files too, and a dead port takes its MTU and its name's address.
    expected = {"files.alike": {"n3", "n4"}, "network.mtu": {"n1"}, "network.names": {"n1"}}
    for fault in FAULTS.values():
        expected.setdefault(fault.rules[0], set()).add(fault.host)
    assert (before, during, after) == ({}, expected, {})


def test_the_text_has_the_host_the_evidence_and_the_cure(bed):
    words = ["check", "--profile", "default.toml", "--rule", "files.alike,users"]
    assert "2 passed, 0 failed" in bed.head.rota(*words).stdout
    with changed(bed["n2"], r"touch /opt/site/$(printf 'a\033[2J\377')", "rm /opt/site/a*"):
        result = bed.head.rota(*words, check=False, errors="replace")
        assert list(findings(check(bed.head.root, *words[1:]))["files.alike"]) == ["n2"]
    assert result.returncode == 1 and "\033" not in result.stdout
    assert re.match(r"FAIL +files.alike .*\n    n2: /opt/site/a.* on n\[1,3-4\] it is missing\n"
                    r"    Cure: copy .*\npass +users.alike", result.stdout)
    assert "no certification" in result.stdout


def test_sub_clusters_may_differ_and_a_broken_advisory_only_warns(bed):
    apart = "[subclusters]\nbig = 'n[4-5]'"
    bed.head.root.write("apart.toml", profile("default.toml", {}, apart))
    mild = {"files.alike": {"level": "advisory"}}
    bed.head.root.write("mild.toml", profile("default.toml", mild))
    with changed(bed["n4"], "mkdir /opt/site/big", "rmdir /opt/site/big"):
        report = check(bed.head.root, "--profile", "apart.toml", "--rule", "files.alike")
        assert report["counts"]["pass"] == 1 and "[subclusters] has n5" in report["stderr"]
        assert report["rules"]["files.alike"]["note"] == "there is no node to compare with n4"
        report = check(bed.head.root, "--profile", "mild.toml", "--rule", "files.alike")
        assert report["passed"] and list(findings(report, "warning")["files.alike"]) == ["n4"]


def test_a_path_that_no_host_has_is_not_taken_for_equal(bed):
    def found(**keys):
        bed.head.root.write("typo.toml", profile("default", {"files.alike": keys}))
        return findings(check(bed.head.root, "--profile", "typo.toml", "--rule", "files.alike"))

    paths = ["/opt/site", "/opt/stie"]
    assert found(paths=paths)["files.alike"][""].startswith("no host has /opt/stie;")
    assert not found(paths=paths, optional=["/opt/stie"])


def test_scripts_fail_or_ask_for_a_person_and_are_ended_in_time(bed):
    script = {"title": "t", "cure": "c", "test": "script", "on": "compute"}
    bed.head.root.write("own.toml", profile([], {
        "a": {"title": "t", "test": "parts"},
        "a.fails": {**script, "run": "[ $(hostname) != n2 ] || { echo no licence; exit 1; }"},
        "a.hangs": {**script, "on": "head", "run": "sleep 600 & sleep 600", "seconds": 1},
        "a.unsure": {**script, "run": "echo look; exit 77"},
        "b": {"title": "t", "test": "parts", "on": "head", "rules": "a.fails"},
    }))
    report = check(bed.head.root, "--profile", "own.toml")
    found = findings(report)
    assert "it did not end in time" in found.pop("a.hangs")["head"]
    assert found == {"a": {"n2": "rule a.fails fails", "head": "rule a.hangs fails"},
                     "a.fails": {"n2": "no licence"}}
    assert report["counts"] == {"pass": 1, "fail": 3, "warning": 0, "needs-a-person": 1}
    bed.ann.wait_until(lambda: not bed.head.leftovers(), "the killed script to go")


def test_homes_are_tried_as_a_user_where_root_may_not_write(bed):
    needed("bindfs")
    # FUSE closes a user's own mount to root, as root_squash closes a home.
    squash = "mkdir -p /srv/h; mount --bind /home /srv/h; mount --make-private /srv/h"
    bed.head.root.write("own.toml", profile("default", {"files.home": {"path": "/home/ann"}}))
    with changed(bed["n1"], squash, "umount --lazy /home/ann /srv/h"):
        bed["n1"].user("ann").run("bindfs", "--no-allow-other", "-o", "nonempty,entry_timeout=0",
                                  "--enable-lock-forwarding", "--multithreaded", "-o",
                                  "attr_timeout=0", "/srv/h/ann", "/home/ann", cwd="/")
        rule = check(bed.head.root, "--profile", "own.toml", "--rule", "files.home")["rules"]
    assert (rule["files.home"]["status"], rule["files.home"]["findings"]) == ("pass", [])
    assert rule["files.home"]["note"].startswith("tried as ann")
    assert not list(bed.head.homes.rglob(".rota-check-*"))


def test_a_runtime_counts_only_if_it_is_new_enough_and_whole(bed):
    bed.head.rota("exec", "--all", "--", "sh", "-ec", f"""
        case $ROTA_NODE in n1) version=4.0.3 ;; n2) version=latest ;; *) version=4.10 ;; esac
        install -D {BZIP2} /srv/impi/$version/lib64/libmpi.so.4""")
    bed["n3"].sh("truncate -s 2000 /srv/impi/*/lib64/libmpi.so.4")
    bed.head.root.write("own.toml", profile("ready.toml", {"6.2.7": {"lp64": "/srv/impi"}}))
    found = findings(check(bed.head.root, "--profile", "own.toml", "--rule", "6.2.7"))
    assert list(found["6.2.7"]) == ["n1,n2,n3"]


def test_a_head_that_computes_may_have_more_files_but_not_fewer(testbed):
    own = testbed(nodes=1, install=False)
    own.join(own.head.json("init", "--address", "head", "--compute", "--nodes", "n1")["join"])
    own.wait_for_node("n1", "idle")
    own.head.root.write("own.toml", profile("cluster-ready-1.3.1", {"4.2.1.b": {"paths": "/srv"}}))
    own.head.sh("mkdir -p /srv; touch /srv/both /srv/more")
    own["n1"].sh("mkdir -p /srv; touch /srv/both /srv/less")
    assert findings(check(own.head.root, "--profile", "own.toml", "--rule", "4.2.1.b")) == {
        "4.2.1.b": {"head": "/srv/less is missing, but on n1 it is 0 bytes, mode 0644, owner 0:0, "
                    "sum e3b0c44298fc1c14"}}


def test_only_an_admin_may_check(bed):
    assert check(bed.ada, "--rule", "hosts.reach")["passed"]
    assert "admin" in bed.ann.on("head").refused("check", "--rule", "hosts.reach")


def test_an_admin_is_no_ordinary_user_and_programs_in_opt_do_not_run_as_root(bed):
    plant = """mkdir -p /opt/m/bin; cd /opt/m/bin
        echo 'id -u >/tmp/mpi-ran; echo HYDRA' >mpiexec; chmod 755 mpiexec"""
    with changed(bed.head, plant, "rm -rf /opt/m /tmp/mpi-ran"):
        rules = check(bed.head.root, "--profile", "ready.toml", "--rule", "6.4.2,8.3.14.b",
                      "--user", "ada")["rules"]
        assert bed.head.read("/tmp/mpi-ran") == "65534\n"
    assert rules["8.3.14.b"]["status"] == "needs-a-person"
    assert "ada is an admin" in rules["8.3.14.b"]["note"]


def test_rota_passes_what_the_specification_asks_of_it(bed):
    needed(SSHD)
    needed("xauth")
    services = "Subsystem sftp internal-sftp\nX11Forwarding yes\n"
    with root_logins(bed.head.root, bed.hosts.values(), services):
        bed["n4"].sh("rm .ssh/authorized_keys")
        report = check(bed.head.root, "--profile", "ready.toml")
    rules, failed = report["rules"], findings(report)
    assert all(rule["cure"] for rule in rules.values() if rule["status"] != "pass")
    assert all(failed.values()) and not report["passed"] and not report["wrote_icr"]
    assert {number: list(said) for number, said in failed.items() if number[:3] == "6.7"} == {
        number: ["n4"] for number in rules if number[:3] == "6.7"}
    assert "ILP32" in str(failed["6.2.9"]) and rules["4.1.1"]["status"] == "needs-a-person"
    ours = r"4\.1|4\.2\.[123]|6\.5\.2|6\.6\.1|6\.8\.[234]|8\."
    assert {number for number, rule in rules.items()
            if re.match(ours, number) and rule["status"] != "pass"} - {
        "4.2.1.a", "4.2.3", "4.2.3.c"  # These depend on the machine.
    } == {"4.1.1", "8.3", "8.3.13", "8.3.13.g"}  # The test cluster's sshd has no pam_rota.

    # Crashes and drains were tried elsewhere, and no trial is left.
    assert "drain" not in bed.head.rota("history", "--admin").stdout
    bed.ann.wait_until(lambda: bed.head.json("queue") == [], "the trial jobs to go")
    bed.assert_nothing_is_left()
    assert not list(bed.head.homes.glob(".rota-check-*"))


def test_icr_is_written_only_when_asked_and_when_all_else_passes(bed):
    rules = bed.head.json("check", "--list", "--profile", "ready.toml")
    kept = {"4.2.2.a.i", "4.2.7", "4.2.7.a.v"}
    off = {rule["number"]: {"level": "off"} for rule in rules if rule["number"] not in kept}
    bed.head.root.write("icr.toml", profile("ready.toml", off, 'icr_version = "1.3.1"'))
    bed["n1"].write("/etc/intel/icr", "SITE=ours\nCLUSTER_READY_VERSION=1.2\n", 0o644)

    def run(*options):
        return check(bed.head.root, "--profile", "icr.toml", *options)

    def files():
        return {name: text for name in bed.hosts if (text := bed[name].read("/etc/intel/icr"))}

    failed = findings(run())
    assert list(failed["4.2.7"]) == ["head,login,n2,n3,n4"]
    assert "without 1.3.1" in failed["4.2.7.a.v"]["n1"]
    with changed(bed["n2"], "touch /opt/site/odd", "rm /opt/site/odd"):
        assert "because rule 4.2.2.a.i fails" in run("--write-icr")["stderr"]
    bed["n3"].write("/etc/intel/icr", "rm -r x\n", 0o644)
    assert "on n3: /etc/intel/icr:1: " in run("--write-icr")["stderr"]
    bed["n3"].sh("rm /etc/intel/icr")
    assert list(files()) == ["n1"]

    report = run("--write-icr")
    assert report["passed"] and report["wrote_icr"]
    assert files() == {**dict.fromkeys(bed.hosts, "CLUSTER_READY_VERSION=1.3.1\n"),
                       "n1": "SITE=ours\nCLUSTER_READY_VERSION=1.3.1:1.2\n"}
    assert bed.ann.sh(". /etc/intel/icr; echo $CLUSTER_READY_VERSION") == "1.3.1\n"
    bed.head.rota("exec", "--all", "--", "rm", "-r", "/etc/intel")


def test_an_application_must_be_whole_and_equal_on_every_node(bed):
    bed.head.sh("mkdir /opt/solver && cp /usr/bin/dpkg-deb /opt/solver/solve")
    assert findings(check(bed.head.root, "--app", "/opt/solver")) == {
        "7.1.1.b": {"n1,n2,n3,n4": "it has no /opt/solver"}}
    bed.head.rota("sync", "/opt/solver")
    assert check(bed.head.root, "--app", "/opt/solver")["passed"]
    bed["n1"].sh("echo >>/opt/solver/solve")
    with changed(bed["n3"], *hide(BZIP2)):
        found = findings(check(bed.head.root, "--app", "/opt/solver"))
    assert {number: list(said) for number, said in found.items()} == {
        "7.1.1.b": ["n1"], "7.1.2": ["n3"]}
    assert "/opt/solver/solve needs the LP64 libbz2.so.1.0" in found["7.1.2"]["n3"]


# It is found before the system's LAPACK.
BAD_LAPACK = """
#include <dlfcn.h>
#include <unistd.h>
void dgesv_(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h) {
  void (*real)(void *, void *, void *, void *, void *, void *, void *, void *) =
      dlsym(dlopen("liblapack.so.3", RTLD_NOW), "dgesv_");
  %s
}
"""


def test_performance_names_slow_nodes_and_links_and_wrong_answers(bed):
    needed("hpcc")
    solve = "real(a, b, c, d, e, f, g, h);"
    for name, body in {"n2": f"{solve} sleep(2);", "n4": f"{solve} ((double *)f)[3] += 1;"}.items():
        bed[name].write("/root/lapack.c", BAD_LAPACK % body)
        bed[name].sh(f"{needed('cc')} -shared -fPIC lapack.c -o /usr/lib/libsite.so")
    bed.head.root.write("small.toml", profile("performance", {
        "speed.memory": {"size": "8M", "tolerance": 1, "peak": 1e6, "least_efficiency": 0.5},
        "speed.links": {"size": "1M", "latency_factor": 1e9},
        "speed.linpack": {"order": 60, "lapack": ["libsite.so", "liblapack.so.3"], "peak": 100},
        "speed.hpl": {"order": 60},
    }))

    def measure(*options):
        return check(bed.head.root, "--performance", "--profile", "small.toml", *options,
                     env={"OMPI_MCA_mpi_yield_when_idle": "1"})

    with changed(bed["n3"], "tc qdisc add dev eth1 root tbf rate 12mbit burst 64k latency 1s",
                 "tc qdisc del dev eth1 root"):
        report = measure("--rule", "speed.memory,speed.links,speed.linpack")
    # The hosts share a few cores, so others may be slow too.
    found, rules = findings(report), report["rules"]
    assert "all 3 of its links are slow" in found["speed.links"]["n3"]
    assert "it is slow" in found["speed.linpack"]["n2"]
    assert blamed(found, "speed.linpack", "the solution is wrong") == {"n4"}
    assert "of the peak, and should be 50%" in " ".join(found["speed.memory"].values())
    assert [len(rule["measurements"]) for rule in rules.values()] == [4, 12, 3]
    for one in rules["speed.linpack"]["measurements"]:
        assert one["efficiency"] == pytest.approx(one["value"] / 100) and one["value"] > 0

    hpl = measure("--rule", "speed.hpl", "-w", "n1,n3")["rules"]["speed.hpl"]
    assert hpl["status"] == "pass" and "on 2 ranks" in hpl["note"]
    assert hpl["measurements"][0]["hosts"] == ["n1", "n3"] and hpl["measurements"][0]["value"] > 0
    assert {"check-memory", "check-links", "check-linpack", "check-hpl"} <= {
        job["name"] for job in bed.head.json("history")}


def test_a_host_out_of_reach_fails_the_check_and_the_others_are_still_tested(bed):
    bed["n2"].kill()
    try:
        report = check(bed.head.root, "--rule", "hosts.reach,users")
    finally:
        bed["n2"].start_daemon()
        bed.wait_for_node("n2", "idle")
    assert list(findings(report)) == ["hosts.reach"]
    assert [entry["host"] for entry in report["unreachable"]] == ["n2"]
    assert report["rules"]["users.alike"]["note"] == "not tested on n2"
