"""LAM and PVM programs, whose daemons `rota run` starts and stops."""

import re
import signal

import pytest

import mpis
from clusters import wait_until
from mpis import SOURCES, check_ring, needed

pytestmark = pytest.mark.xdist_group("lam_pvm")
NODES = ["n1", "n2", "n3"]
# Without private folders, what a step left in /tmp would show.
CONFIG = "[containment]\nprivate_tmp = false\n"


@pytest.fixture(scope="module")
def shared(module_testbed):
    needed("lamboot"), needed("pvm")
    return module_testbed(nodes=3, config=CONFIG)


def step_folders(bed):
    return [folder for node in bed.nodes for folder in node.path("/tmp").glob("rota-step-*")]


@pytest.fixture
def bed(shared):
    yield shared
    shared.assert_nothing_is_left()
    assert not step_folders(shared)


def pvm_sum(user):
    program = mpis.compiled("pvm_sum", ["cc"], SOURCES / "pvm_sum.c", ["-lpvm3"])
    return mpis.install(user, program)


def test_lam_runs_across_hosts_with_no_flag(bed):
    ran = bed.ann.rota("run", "-N", 3, "-n", 6, "-m", "cyclic", "-l", mpis.ring(bed.ann, "lam"))
    assert check_ring(ran.stdout, 6) == NODES * 2
    assert all(re.match(r"(\d): rank \1 ", line) for line in ran.stdout.splitlines())
    assert ran.stderr == ""


def test_pvm_runs_across_hosts_with_no_flag(bed):
    ran = bed.ann.rota("run", "-N", 3, "-n", 6, pvm_sum(bed.ann))
    assert ran.stdout.count("3 hosts, sum 6\n") == 1
    assert sorted(re.findall(r"worker \d on (\S+)", ran.stdout)) == NODES
    assert ran.stderr == ""


def test_steps_of_one_job_have_daemons_of_their_own_which_end_with_them(bed):
    ring, pvm = mpis.ring(bed.ann, "lam"), pvm_sum(bed.ann)
    script = f"""
        rota run -N 3 -n 3 {ring} >first & rota run -N 2 -n 2 -w n2,n3 {ring} >second &
        rota run {pvm} 5 >third; echo $? >>third; wait
        rota run sh -c 'ls /tmp | grep rota-step; ps -e -o comm | grep -E "lamd|pvmd"; true' >left
    """
    bed.ann.wait_for_state(bed.ann.submit("-N", 3, script=script), "completed")
    assert check_ring(bed.ann.read("first"), 3) == NODES
    assert check_ring(bed.ann.read("second"), 2) == NODES[1:]
    assert "3 hosts, sum 6\n" in bed.ann.read("third") and bed.ann.read("third").endswith("5\n")
    assert bed.ann.read("left") == ""


def test_a_failed_lam_rank_is_named_with_its_node(bed):
    ran = bed.ann.rota("run", "-N", 3, mpis.ring(bed.ann, "lam"), "exit", 2, check=False)
    assert ran.returncode != 0
    assert re.search(r"2\b.*\bn3\b.*\b3\b|n3\b.*\b2\b.*\b3\b", ran.stderr), ran.stderr


def test_killing_the_client_leaves_no_daemon(bed):
    with bed.ann.start("rota", "run", "-N", 3, mpis.ring(bed.ann, "lam"), "wait", 1) as client:
        assert client.stdout.readline() == "waiting\n"
        assert [folder.stat().st_mode & 0o777 for folder in step_folders(bed)] == [0o700] * 3
        client.send_signal(signal.SIGKILL)
    wait_until(lambda: not step_folders(bed), "the folders to go")


@pytest.mark.parametrize("kind", ["lam", "pvm"])
def test_an_interrupt_ends_the_step(bed, kind):
    words = ["rota", "run", "-N", 3, f"--mpi={kind}", "sh", "-c", "echo begun; exec sleep 60"]
    with bed.ann.start(*words) as client:
        assert client.stdout.readline() == "begun\n"
        client.send_signal(signal.SIGINT)
        assert client.wait(30) == 128 + signal.SIGINT


def test_root_is_told_before_a_job_is_made(bed):
    root = bed.head.root
    assert "LAM refuses to run as root" in root.refused("run", mpis.ring(root, "lam"))
    assert "PVM_ALLOW_ROOT" in root.refused("run", pvm_sum(root))


def test_a_node_without_the_daemon_is_named(bed):
    bed["n2"].sh("chmod -x /usr/bin/lamd")
    try:
        complaint = bed.ann.refused("run", "-N", 3, mpis.ring(bed.ann, "lam"))
    finally:
        bed["n2"].sh("chmod +x /usr/bin/lamd")
    assert "lamd is not on the PATH of n2" in complaint


def test_their_own_launchers_work_inside_a_job(bed):
    script = f"""
        set -e
        uniq "$ROTA_NODEFILE" >hosts
        export LD_PRELOAD=/usr/local/lib/rota/librota-lam.so
        export LAM_MPI_SSI_boot=rsh
        lamboot -H hosts
        mpirun.lam N {mpis.ring(bed.ann, "lam")} >by-lam
        sed "s|\\$| ep=$PWD|" hosts >pvm-hosts
        echo quit | pvm pvm-hosts
        {pvm_sum(bed.ann)} >by-pvm
    """
    job = bed.ann.wait(bed.ann.submit("-N", 3, "-o", "log", script=script))
    assert job["state"] == "completed", bed.ann.read("log")
    assert check_ring(bed.ann.read("by-lam"), 3) == NODES
    assert bed.ann.read("by-pvm") == "3 hosts, sum 6\n"


def test_a_personal_cluster_shares_one_daemon(cluster):
    user = cluster(nodes=2)
    check_ring(user.rota("run", "-N", 2, "-n", 4, mpis.ring(user, "lam")).stdout, 4)
    assert "1 hosts, sum 1\n" in user.rota("run", "-N", 2, pvm_sum(user)).stdout
