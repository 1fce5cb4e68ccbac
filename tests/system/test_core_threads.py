"""--hint, --threads-per-core and --ntasks-per-core, on nodes whose topology hwloc makes up."""

import os

import pytest
from clusters import Cluster

CPUS = sorted(os.sched_getaffinity(0))[:2]
pytestmark = [pytest.mark.xdist_group("threads"),
              pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")]
ONE_THREAD = ["--hint=nomultithread", "--hint=compute_bound", "--threads-per-core=1",
              "--ntasks-per-core=1"]
ALLOWED = ["sed", "-n", "s/^Cpus_allowed_list:\t//p", "/proc/self/status"]


def cluster_with(folder, cores, threads):
    """One node of 8 CPUs."""
    running = Cluster(folder)
    running.env["HWLOC_SYNTHETIC"] = f"core:{cores} pu:{threads}(indexes={CPUS[0]},{CPUS[1]})"
    running.up(cpus=8)
    yield running
    running.down()
    running.assert_nothing_is_left()


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    yield from cluster_with(tmp_path_factory.mktemp("single"), cores=2, threads=1)


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    yield from cluster_with(tmp_path_factory.mktemp("double"), cores=1, threads=2)


def complaint(c, options):
    """Empty if sbatch takes the job."""
    result = c.run("sbatch", "-H", *options.split(), "--wrap", "true", check=False)
    assert (result.returncode == 0) == (result.stderr == ""), result
    return result.stderr


@pytest.mark.parametrize("option", ONE_THREAD)
def test_where_a_core_has_one_thread_they_are_accepted(single, option):
    script = f"#!/bin/sh\n#SBATCH -n2 {option}\necho $SLURM_CPUS_ON_NODE\n"
    single.run("sbatch", "-W", "-o", "out", input=script)
    assert single.read("out") == "2\n"
    single.run("salloc", option, "true")


def test_the_job_has_slurms_variables_for_them(single):
    names = ["SLURM_HINT", "SLURM_THREADS_PER_CORE", "SLURM_NTASKS_PER_CORE"]
    shown = single.run("salloc", "--hint=nomultithread", "--ntasks-per-core=1", "printenv", *names)
    assert shown.stdout.split() == ["nomultithread", "1", "1"]


@pytest.mark.parametrize("options, words", [
    ("--threads-per-core=2", "a core of n1 has 1 thread"),
    ("--threads-per-core=0", "--threads-per-core"),
    ("--hint=memory_bound", "--cpu-bind=sockets"),
    ("--hint=fast", "is not a hint"),
])
def test_what_no_node_can_give_is_refused(single, options, words):
    assert words in complaint(single, options)


@pytest.mark.parametrize("option", ONE_THREAD)
def test_where_a_core_has_two_threads_they_need_whole_nodes(double, option):
    assert f"{option}: a core of n1 has 2 threads" in complaint(double, option)
    assert "add --exclusive" in double.run("srun", option, "true", check=False).stderr
    assert complaint(double, f"{option} --exclusive -n4") == ""
    assert "write --ntasks-per-node=4" in complaint(double, f"{option} --exclusive -n5")


def test_what_asks_for_all_threads_of_a_core_needs_no_whole_node(double):
    for options in ("--threads-per-core=2", "--ntasks-per-core=2", "--ntasks-per-core=1 -c2",
                    "--hint=nomultithread --hint=multithread"):
        assert complaint(double, options) == ""
    assert "a multiple of 2" in complaint(double, "--ntasks-per-core=1 -c3")


@pytest.mark.root
def test_tasks_are_bound_to_one_thread_of_a_core(tmp_path):
    # Tasks are bound by what the kernel says, so this cluster sees two CPUs as one core there.
    c = Cluster(tmp_path)
    c.env["HWLOC_SYNTHETIC"] = f"core:1 pu:2(indexes={CPUS[0]},{CPUS[1]})"
    both = f"{CPUS[0]},{CPUS[1]}"
    mounts = "".join(f"mount --bind {c.write('siblings', both)} "
                     f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list; "
                     for cpu in CPUS)
    c.run("unshare", "--mount", "sh", "-ec",
          f"{mounts} taskset -c {both} rota up --dir {c.directory} --cpus 2")
    try:
        job = ["salloc", "--exclusive", "--hint=nomultithread", "srun"]
        assert c.run(*job, *ALLOWED).stdout == f"{CPUS[0]}\n"
        assert c.run(*job, "--hint=multithread", *ALLOWED).stdout.endswith(f"{CPUS[1]}\n")
        assert "needs 2 cores" in c.run(*job, "-n2", "true", check=False).stderr
    finally:
        c.down()
