"""Sealed queues, root images and `rota build`, on the test cluster."""

import os

import pytest

from clusters import wait_until
from mpis import SOURCES, check_ring, needed, ring
from outcomes import notes, run_script
from test_node_access import REFUSAL, SSH, SSHD, sshd_on

pytestmark = pytest.mark.xdist_group("sealed")

CONFIG = """
[[nodes]]
names = "n[1-2]"
share = 4
[queues.main]
default = true
[queues.sealed]
sealed = true
[queues.build]
sealed = true
build = true
[sealing]
uids = "700000-700001"
binds = ["/srv/data:/data:ro"]
[roots.tiny]
path = "/srv/tiny"
binds = ["/usr:/usr:ro", "/etc/alternatives:ro"]
[roots.absent]
path = "/srv/absent"
[operations.who]
command = "/usr/bin/id"
"""
SEALED = ["-p", "sealed"]
HELLO = """#include <stdio.h>
int main(int count, char** words) { printf("built %s\\n", words[count - 1]); }
"""


@pytest.fixture(scope="module")
def shared_bed(module_testbed):
    bed = module_testbed(nodes=2, install=False)
    for node in bed.nodes:
        node.write("/srv/data/set", "data\n", 0o644)
        node.write("/srv/outside", "outside\n", 0o644)
        node.write("/srv/tiny/etc/os-release", "tiny\n", 0o666)
        node.sh("cd /srv/tiny; for d in bin lib lib64; do ln -s usr/$d $d; done")
    bed.ann.sh("chmod 755 .")
    bed.install(CONFIG)
    return bed


@pytest.fixture
def bed(shared_bed):
    yield shared_bed
    wait_until(lambda: not shared_bed.ada.json("queue"), "the jobs to end")
    shared_bed.assert_nothing_is_left()
    for node in shared_bed.nodes:
        assert shared_bed.node(node.name)["state"] == "idle"
        # The agent may yet be removing the files of a supervisor that has just left.
        find = "find /var/lib /tmp /run /dev -ignore_readdir_race"
        assert node.sh(f"{find} -uid +699999 ! -path '*/spool/seat*'") == ""


def start(user, script, *options):
    """A sealed job that has printed a line, and that line."""
    job = user.submit(*SEALED, "-o", "%j.out", "--shared", *options, script=script)
    return job, user.wait_for_file(f"{job}.out")


def test_a_sealed_job_sees_its_inputs_and_no_homes_and_its_results_return(bed):
    bed.ann.write("input", "in\n")
    bed.ann.write("private", "private\n")
    script = """
        id; echo $USER $ROTA_JOB_OWNER; cat input /data/set -
        for path in /home /srv /root /var/lib/rota/agent/tls /proc/1; do ls -d $path; done 2>&-
        for path in / /etc /usr /data /dev /run/rota; do touch $path/x && echo wrote; done 2>&-
        grep -c ann /etc/passwd; grep NoNewPrivs /proc/self/status; echo error >> /dev/stderr
        mkdir -m 700 out; echo result > out/file
        ln -s /home/ann/private out/link
        ln -s /proc/self/cwd/../../../../../../../../srv/outside out/up
    """
    options = ["--stage-in", "input", "--stage-out", "out", "-i", "private"]
    record, output = run_script(bed.ann, script, *SEALED, *options)
    uid = 700000 + record["id"] % 2
    user = f"{uid}(rota{uid})"
    assert output.splitlines()[:8] == [
        f"uid={user} gid={user} groups={user}", f"rota{uid} ann", "in", "data", "private", "0",
        "NoNewPrivs:\t1", "error"]
    assert (record["state"], record["sealed"], record["user"]) == ("completed", True, "ann")
    assert os.listdir(bed.ann.work / "out") == ["file"] and bed.ann.read("out/file") == "result\n"
    assert (bed.ann.work / "out/file").stat().st_uid == bed.ann.uid


def test_the_owner_follows_and_cancels_but_cannot_get_in(bed):
    job, _ = start(bed.ann, "echo running; sleep 100", "-w", "n1")
    assert bed.ann.rota("logs", job).stdout == "running\n"
    assert "another user" in bed.ann.refused("run", "--jobid", job, "true")
    assert "sealed" in bed.ann.refused("op", "who")
    assert "sealed" in bed.ann.refused("run", *SEALED, "true")
    assert "--stage-in" in bed.ann.refused("submit", *SEALED, "--bind", "/srv:srv", "--", "true")
    assert "another user" in bed.ann.refused("shell", job)
    bed.ann.rota("cancel", job)
    bed.ann.wait_for_state(job, "cancelled")


def test_a_sealed_job_gives_its_owner_no_login_but_has_ssh_among_its_nodes(bed):
    needed(SSHD)
    bed.ann.sh("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
    bed.ann.sh("cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys")
    job, line = start(bed.ann, "ssh n2 'echo $(hostname) $(id -nu)'; sleep 100", "-N2", "--ccm")
    assert line.startswith("n2 rota70000")
    with sshd_on(bed["n1"]):
        assert REFUSAL in bed.ann.run(*SSH, "n1", "true", check=False).stderr
    bed.ann.rota("cancel", job)


def test_output_returns_when_the_supervisor_dies_and_the_owner_has_no_account(bed):
    node = bed["n1"]
    accounts = node.read("/etc/passwd")
    node.sh("sed -i /^cyd:/d /etc/passwd")
    try:
        job, line = start(bed.cyd, "echo $PPID; sleep 100", "-w", "n1", "--no-requeue")
        node.sh(f"kill -9 {line}")
        bed.cyd.wait_for_state(job, "node_fail")
        wait_until(lambda: not node.sh("ls /var/lib/rota/agent/spool/outbox"), "the delivery")
    finally:
        node.write("/etc/passwd", accounts, 0o644)


@pytest.mark.parametrize("options", [SEALED, ["--root", "tiny"]])
def test_an_mpi_program_runs_in_a_root_of_its_own(bed, options):
    program = ring(bed.bob, "openmpi")
    output = run_script(bed.bob, f"rota run {program}", "-N2", "--stage-in", program, *options)[1]
    assert check_ring(output, 2) == ["n1", "n2"]


def test_steps_share_the_pseudo_user_which_can_do_nothing_outside_its_job(bed):
    other, _ = start(bed.ann, "echo running; sleep 100")
    script = f"""
        rota run sh -c 'echo $ROTA_NODE $(id -u) $(ls /home 2>&-)' | sort
        rota submit -- true; rota cancel {other}; rota run --jobid {other} true; true"""
    output = run_script(bed.ann, script, *SEALED, "-N2", "--shared")[1].splitlines()
    uid = output[0].split()[1]
    assert output[:2] == [f"n1 {uid}", f"n2 {uid}"]
    assert ["steps of its own" in line for line in output[2:]] == [True, True, False]
    assert "another user" in output[4]
    assert bed.ann.show(other)["state"] == "running"
    bed.ann.rota("cancel", other)


def test_no_two_jobs_share_a_uid_and_the_next_holder_finds_nothing(bed):
    add_key = "python3 -c 'import ctypes; print(ctypes.CDLL(None).syscall(250, 0, -4, 1))'"
    leave = "touch ~/left /tmp/left /var/tmp/left /dev/shm/left; ipcmk -M 9 >/dev/null"
    first, uid = start(bed.ann, f"{leave}; id -u; sleep 100", "-w", "n1")
    second, other = start(bed.bob, "id -u; sleep 100", "-w", "n2")
    assert uid != other
    bed.head.restart("controller")
    script = f"id -u; find ~ /tmp /var/tmp /dev/shm -name left; ipcs -m | grep ^0x; {add_key}"
    third = bed.cyd.submit(*SEALED, "-o", "third", "-w", "n1", "--shared", script=script)
    assert wait_until(lambda: bed.cyd.show(third)["promised"])
    assert bed.cyd.show(third)["state"] == "pending"
    bed.ann.rota("cancel", first)
    bed.cyd.wait(third)
    assert bed.cyd.read("third") == f"{uid}-1\n"
    bed.bob.rota("cancel", second)


def test_a_job_chooses_a_root_image(bed):
    script = "cat /etc/os-release; id -nG; echo kept > kept; ls /srv; echo > /etc/os-release"
    output = run_script(bed.bob, f"({script}) 2>&-; rota run cat kept", "--root", "tiny")[1]
    assert (output, bed.bob.read("kept")) == ("tiny\nbob physics\nkept\n", "kept\n")
    assert bed.bob.rota("run", "--root", "tiny", "-N2", "ls", "/home").stdout == "bob\nbob\n"
    script = "cat /etc/os-release /data/set; id -nu"
    assert run_script(bed.bob, script, *SEALED, "--root=tiny")[1].startswith("tiny\ndata\nrota7")
    assert "did you mean tiny" in bed.bob.refused("when", "--root", "tinny")
    record = run_script(bed.bob, "true", "--root", "absent")[0]
    assert record["state"] == "failed" and "lacks /srv/absent" in notes(record)
    assert bed["n1"].sh("cd /srv/tiny; echo * etc/*") == "bin etc lib lib64 etc/os-release\n"


@pytest.mark.parametrize("queue", ["main", "sealed"])
def test_a_build_that_succeeds_queues_the_run(bed, queue):
    bed.cyd.write(f"{queue}.c", HELLO)
    job = bed.cyd.json("build", "-p", queue, "-n2", "-o", "ran", f"{queue}.c", "--", "a b")["id"]
    assert bed.cyd.wait(job)["state"] == "completed"
    assert bed.cyd.read("ran") == "built a b\n" * 2
    build = bed.cyd.show(job - 1)
    assert (build["queue"], build["sealed"]) == ("build", True)


def test_a_build_takes_libraries_or_a_makefile(bed):
    needed("mpicc.mpich")
    bed.cyd.write("ring.c", (SOURCES / "ring.c").read_text())
    job = bed.cyd.json("build", "-Nmpich", "-N2", "-o", "ran", "ring.c")["id"]
    bed.cyd.wait(job)
    assert check_ring(bed.cyd.read("ran"), 2) == ["n1", "n2"]
    bed.cyd.write("hello.c", HELLO)
    bed.cyd.write("Makefile", "made: hello.c\n\tcc -o made hello.c\n")
    bed.cyd.wait(bed.cyd.json("build", "--program=made", "-o", "ran", "Makefile", "hello.c")["id"])
    assert bed.cyd.read("ran") == "built ./made\n"


def test_a_build_that_fails_shows_why_and_runs_nothing(bed):
    bed.cyd.write("broken.c", "int main() { return missing; }\n")
    bed.cyd.write("broken", "#!/bin/sh\n")
    before = len(bed.cyd.json("history"))
    complaint = bed.cyd.refused("build", "broken.c")
    assert "broken.c:1" in complaint and "no run was queued" in complaint
    assert "did not make" in bed.cyd.refused("build", "--command", "true", "broken.c", "broken")
    assert "can never run" in bed.cyd.refused("build", "-N9", "broken.c")
    assert len(bed.cyd.json("history")) == before + 2


@pytest.mark.skipif(os.geteuid() == 0, reason="is about the lack of root")
def test_without_root_such_jobs_are_refused(cluster):
    rota = cluster(config=CONFIG)
    assert "run as root" in rota.refused("submit", *SEALED, "--", "true")
    assert "without root" in rota.refused("submit", "--root", "tiny", "--", "true")
