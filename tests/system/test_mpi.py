"""`rota run` starts MPI programs: on the test cluster's hosts, and on a personal cluster."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

import mpis
from clusters import processes_under, wait_until
from mpis import MPIS, check_ring, environment, ring

on_hosts = pytest.mark.xdist_group("mpi-hosts")
on_personal = pytest.mark.xdist_group("mpi-personal")
PROTOCOLS = ["openmpi", "mpich"]  # One MPI for PMIx and one for PMI.
MPI4PY = """#!/usr/bin/python3
from mpi4py import MPI
world = MPI.COMM_WORLD
hosts = world.allgather(MPI.Get_processor_name())
print(world.rank, world.size, world.allreduce(world.rank + 1), *hosts)
"""


@pytest.fixture(scope="module")
def shared_bed(module_testbed):
    return module_testbed(nodes=3)


@pytest.fixture(scope="module")
def shared_cluster(module_cluster):
    return module_cluster(nodes=3, cpus=4)


def wait_for_earlier_jobs(user):
    """`rota run` returns before its job has given back its CPUs and ended its services."""
    wait_until(lambda: not user.json("queue"), "the earlier tests' jobs to end")


@pytest.fixture
def bed(shared_bed):
    wait_for_earlier_jobs(shared_bed.ann)
    return shared_bed


@pytest.fixture
def user(shared_cluster):
    """A personal cluster of three nodes."""
    wait_for_earlier_jobs(shared_cluster)
    return shared_cluster


def run(shell, mpi, *options, arguments=(), env=None, check=True):
    words = ["run", *options, ring(shell, mpi), *arguments]
    variables = {**environment(mpi), **(env or {})}
    variables.pop("RING_PAUSE", None)  # `rota run` must cope without.
    return shell.rota(*words, env=variables, check=check)


def services(cluster):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "comm").read_text() != "rota-mpi\n":
                continue
            parent = int((entry / "stat").read_text().split()[3])
        except OSError:
            continue
        if parent in processes_under(cluster.root):
            found.append(int(entry.name))
    return found


@on_hosts
@pytest.mark.parametrize("mpi", MPIS)
def test_a_program_runs_across_three_hosts_with_no_flag(bed, mpi):
    result = run(bed.ann, mpi, "-N", 3, "--ntasks-per-node", 2)
    assert check_ring(result.stdout, 6) == ["n1", "n1", "n2", "n2", "n3", "n3"]
    assert result.stdout.count("2 here") == 6
    assert "rota:" not in result.stderr


@on_hosts
@pytest.mark.parametrize("mpi", ["openmpi5", "intelmpi"])
def test_cyclic_ranks_behind_a_script_find_their_neighbours(bed, mpi):
    script = bed.ann.write("wrapper", f'#!/bin/sh\n{ring(bed.ann, mpi)} "$@"\n')
    options = ["-N", 3, "--ntasks-per-node", 2, "-m", "cyclic", "--label"]
    output = bed.ann.rota("run", *options, script, env=environment(mpi)).stdout
    assert check_ring(output, 6) == ["n1", "n2", "n3"] * 2
    assert output.count("2 here") == 6
    assert all(re.match(r"(\d): rank \1 ", line) for line in output.splitlines())


@on_hosts
def test_open_mpi_may_fetch_addresses_only_as_it_needs_them(bed):
    direct = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
    assert check_ring(run(bed.ann, "openmpi", "-N", 3, env=direct).stdout, 3) == ["n1", "n2", "n3"]


@on_hosts
def test_hpcc_passes_its_own_checks(bed):
    hpcc = mpis.needed("hpcc")
    lines = ["HPL", "input", "HPL.out", 8, 1, 120, 1, 20, 0, 1, 1, 3, 16.0, 1, 2, 1, 4, 1, 2, 1, 1]
    lines += [1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "#", 0, 0, 0, 0]
    bed.ann.write("hpccinf.txt", "".join(f"{line}\n" for line in lines))
    # The hosts share this machine's few cores.
    bed.ann.rota("run", "-N", 3, hpcc, env={"OMPI_MCA_mpi_yield_when_idle": "1"})
    report = bed.ann.read("hpccoutf.txt")
    for line in ("Success=1", "CommWorldProcs=3", "MPIRandomAccess_Errors=0"):
        assert line in report.splitlines()
    assert "PASSED" in report and "FAILED" not in report


@on_hosts
def test_an_mpi4py_script_runs_across_hosts(bed):
    if subprocess.run(["/usr/bin/python3", "-c", "import mpi4py"]).returncode != 0:
        pytest.skip("needs python3-mpi4py")
    output = bed.ann.rota("run", "-N", 3, "python3", bed.ann.write("sum.py", MPI4PY)).stdout
    assert sorted(output.splitlines()) == [f"{rank} 3 6 n1 n2 n3" for rank in range(3)]


@on_hosts
def test_a_missing_program_or_library_is_named_with_its_node(bed):
    ann = bed.ann
    ann.write("part.c", "int part(void) { return 0; }\n")
    ann.write("main.c", "int part(void);\nint main(void) { return part(); }\n")
    ann.sh("cc -shared -fPIC -o libpart.so part.c && cc -o main main.c -L. -lpart -Wl,-rpath,/opt")
    for node in ("n1", "n3"):
        bed[node].sh("cp /home/ann/libpart.so /opt && cp /bin/true /opt/tool")
    complaint = ann.refused("run", "-N", 3, "./main")
    assert re.findall(r"(\w+) lacks the shared library (\S+);", complaint) == [("n2", "libpart.so")]
    refusal = ann.refused("run", "-N3", "/opt/tool")
    assert "task 1 on n2: cannot run the program /opt/tool" in refusal


@on_hosts
def test_a_node_without_the_service_is_named(bed):
    service = "/usr/local/bin/rota-mpi"
    bed["n2"].sh(f"mount --bind /dev/null {service}")
    try:
        result = run(bed.ann, "openmpi5", "-N", 3, check=False)
    finally:
        bed["n2"].sh(f"umount -l {service}")
    assert result.returncode == 1 and "rank" not in result.stdout
    assert f"cannot serve MPI on n2: cannot run the program {service}" in result.stderr


@on_personal
@pytest.mark.parametrize("mpi", MPIS)
def test_the_nodes_of_a_personal_cluster_are_one_machine(user, mpi):
    output = run(user, mpi, "-N", 2, "--ntasks-per-node", 2).stdout
    check_ring(output, 4)
    assert output.count("2 here" if mpi == "intelmpi" else "4 here") == 4  # It reads SLURM_*.


@on_personal
def test_open_mpi_5_is_never_four_silent_copies_of_rank_0(user):
    program = ring(user, "openmpi5")
    check_ring(user.run("srun", "-n", 4, program).stdout, 4)
    for command in ([program], ["sh", "-c", program]):
        result = user.run("srun", "-n", 4, "--mpi=pmi2", *command, check=False)
        assert result.returncode == 1 and "rank 0 of 1 on" not in result.stdout
        assert "--mpi=pmi2" in result.stderr and "leave --mpi out" in result.stderr


@on_personal
def test_mpich_is_told_of_a_protocol_that_it_does_not_speak(user):
    result = run(user, "mpich", "-n", 2, "--mpi=pmix", check=False)
    assert result.returncode == 1 and not result.stdout and "use --mpi=pmi2" in result.stderr
    result = run(user, "mpich", "-n", 2, "--mpi=none")
    assert result.stdout.count("rank 0 of 1") == 2 and "each task is rank 0 of 1" in result.stderr
    assert {"none", "pmi2", "pmix"} <= set(user.run("srun", "--mpi=list").stdout.split())
    assert "did you mean pmix?" in user.refused("run", "--mpi=pmxi", "true")


@on_personal
def test_slips_that_would_give_wrong_answers_or_destroy_the_program_are_caught(user):
    program = ring(user, "mpich")
    for library in ("-Nlam", "-Npvm"):
        assert f"which {library} cannot start" in user.refused("run", "-n", 2, library, program)
    assert "would overwrite" in user.refused("run", "--profile-json", program, "argument")
    assert "-w names some" in user.refused("run", "-np", 2, "-machinefile", "hosts", program)
    check_ring(user.rota("run", "-np2", program.removeprefix("./")).stdout, 2)
    twice = user.rota("run", "-n", 2, "mpirun.mpich", "--version", check=False)
    assert "its own copy of the whole program" in twice.stderr


@on_personal
def test_ranks_that_never_called_are_remarked_on(user):
    program = ring(user, "mpich")
    result = user.rota("run", "-n", 2, "-Nmpich", "env", "-i", program)
    assert result.stdout.count("rank 0 of 1") == 2 and "no task called" in result.stderr


@on_personal
def test_pmi2_serves_slurms_client(user):
    if not Path("/usr/include/slurm/pmi2.h").exists():
        pytest.skip("needs libpmi2-0-dev")
    client = mpis.compiled("pmi2", [mpis.needed("cc")], mpis.SOURCES / "pmi2_client.c", ["-lpmi2"])
    output = user.run("srun", "-N", 3, "--mpi=pmi2", mpis.install(user, client)).stdout
    assert sorted(output.splitlines()) == [
        f"{rank} of 3: next from={(rank + 1) % 3}, left from={(rank + 2) % 3}, "
        f"right from={(rank + 1) % 3}, node from=2, (vector,(0,1,3))"
        for rank in range(3)
    ]


@on_personal
@pytest.mark.parametrize("mpi", PROTOCOLS)
@pytest.mark.parametrize(
    "how, status, words",
    [
        ("abort", 7, "called MPI_Abort with code 7"),
        ("exit", 3, "exited with status 3"),
        ("crash", 139, "died of signal 11"),
        ("leave", 1, "ended without calling MPI_Finalize"),
    ],
)
def test_one_failed_rank_ends_the_step_and_is_named(user, mpi, how, status, words):
    result = run(user, mpi, "-N", 2, arguments=[how, 1], check=False)
    assert result.returncode == status and f"task 1 on n2 {words}" in result.stderr


@on_personal
@pytest.mark.parametrize("status, words", [(0, "ended without calling MPI_Init"), (4, "exited")])
def test_a_script_that_leaves_before_its_program_ends_the_step(user, status, words):
    script = f'[ $ROTA_RANK = 1 ] && exit {status}; {ring(user, "openmpi")}'
    assert f"task 1 on n2 {words}" in user.refused("run", "-N", 2, "sh", "-c", script)


@on_personal
def test_steps_of_different_mpis_share_a_job(user):
    script = f"""
        rota run -n 3 {ring(user, "openmpi")} >first &
        mpprun -np 2 -Nmpich sh -c {ring(user, "mpich")} >second &
        rota run -n 1 sh -c '{ring(user, "openmpi")} >alone; rota run {ring(user, "openmpi")} >all'
        wait"""
    assert user.wait(user.submit("-N", 2, "--ntasks-per-node", 2, script=script))["exit_code"] == 0
    for name, size in {"first": 3, "second": 2, "alone": 1, "all": 4}.items():
        check_ring(user.read(name), size)


@on_personal
def test_a_script_may_run_one_open_mpi_program_after_another(user):
    program = ring(user, "openmpi")
    user.rota("run", "-N", 2, "sh", "-c", f"{program} >>before && {program} >>after")
    check_ring(user.read("before"), 2)
    check_ring(user.read("after"), 2)


@on_personal
def test_a_lone_script_outlives_the_programs_that_fail_in_it(user):
    script = "; ".join(
        f"{ring(user, mpi)} {how} 0; echo status $?; {ring(user, mpi)}"
        for mpi, how in [("openmpi", "exit"), ("openmpi", "abort"), ("mpich", "abort")]
    )
    result = user.rota("run", "sh", "-c", script, timeout=20)
    assert re.findall(r"status (\d+)", result.stdout) == ["3", "7", "7"]
    assert result.stdout.count("rank 0 of 1") == 3 and "OPAL ERROR" not in result.stderr


@on_personal
def test_no_service_is_started_for_a_script_and_strangers_get_nothing(user):
    script = 'echo "${PMIX_SERVER_URI2##*:}"; read -r _'
    with user.start("rota", "run", "-n", 2, "sh", "-c", script) as step:
        port = int(step.stdout.readline())
        assert not services(user)
        with socket.create_connection(("127.0.0.1", port), timeout=60) as stranger:
            stranger.sendall(b"x" * 5000)
            assert stranger.recv(1) == b""
        assert step.communicate("\n")[1] == "" and step.returncode == 0


@on_personal
def test_a_killed_service_ends_the_step_and_a_killed_step_leaves_no_files(user):
    def leftovers():
        return set(Path("/dev/shm").glob("vader*")) | set(Path("/tmp").glob("rota-mpi-*"))

    for victim in ("ranks", "service"):
        with user.start("rota", "run", "-n", 2, ring(user, "openmpi"), "wait", 1) as step:
            assert step.stdout.readline() == "waiting\n"
            (service,) = services(user)
            maps = Path(f"/proc/{service}/maps").read_text()
            found = processes_under(user.root).items()
            ranks = [p for p, line in found if line.startswith("./ring")]
            maps += "".join(Path(f"/proc/{rank}/maps").read_text() for rank in ranks)
            files = {path for path in leftovers() if str(path) in maps}
            os.kill(ranks[0] if victim == "ranks" else service, signal.SIGKILL)
            errors = step.communicate()[1]
        if victim == "ranks":
            assert files
            wait_until(lambda: not files & leftovers(), "the ranks' files to go")
        else:
            assert "cannot serve MPI on n1: rota-mpi ended with status 137" in errors
            for path in files:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@on_personal
def test_tasks_are_bound_only_when_asked(user):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    show = ["-n", 2, "-l", "grep", "Cpus_allowed_list", "/proc/self/status"]

    def bound(*options):
        lines = sorted(user.rota("run", *options, *show).stdout.splitlines())
        return [line.split()[-1] for line in lines]

    assert len(set(bound())) == 1
    assert bound("--cpu-bind=threads") == [str(cpus[0]), str(cpus[1])]
    assert bound(f"--cpu-bind=map_cpu:{cpus[1]},{cpus[0]}") == [str(cpus[1]), str(cpus[0])]
    assert "not the job's" in user.refused("run", "--cpu-bind=map_cpu:8000", "true")
    said = user.rota("run", "--cpu-bind=verbose,threads", "true").stderr
    assert f"task 0 on n1 is bound to CPUs {cpus[0]}" in said


@on_personal
def test_a_cyclic_step_writes_each_ranks_file_under_its_node(user):
    options = ["-N", 2, "--ntasks-per-node", 2, "-m", "cyclic", "-o", "%N-%t.txt"]
    user.rota("run", *options, "sh", "-c", "echo $ROTA_NODE $SLURM_PROCID $SLURM_GTIDS")
    assert user.read("n1-2.txt") == "n1 2 0,2\n" and user.read("n2-1.txt") == "n2 1 1,3\n"
