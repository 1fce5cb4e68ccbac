"""Each MPI's own mpirun, with no flags, in an ordinary job."""

import pytest
from hosts import PATH
from mpis import MPIS, check_ring, conda_folder, environment, needed, ring

pytestmark = pytest.mark.xdist_group("own-launchers")
WITHOUT_LINKS = "/usr/local/bin:/usr/bin:/bin"  # Any srun here is not Rota's.
BY_SRUN = {
    "openmpi": ["--mca", "plm", "slurm"],
    "openmpi5": ["--prtemca", "plm", "slurm"],
    "mpich": ["-launcher", "slurm"],
    "intelmpi": ["-bootstrap", "slurm"],
}


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=3)


def mpirun(mpi):
    if mpi in ("openmpi", "mpich"):
        needed(f"mpirun.{mpi}")
        return f"mpirun.{mpi}"  # By its full path, Open MPI's would put /usr/bin first on PATH.
    return conda_folder(mpi) / "bin/mpirun"


def run_ring(bed, mpi, flags, path):
    # Intel's mpirun looks for its mpiexec.hydra there.
    variables = {"PATH": f"{conda_folder(mpi)}/bin:{path}" if mpi == "intelmpi" else path}
    command = [mpirun(mpi), *flags, ring(bed.ann, mpi)]
    words = ["-N", "3", "-n", "4", "-t", "30s", "-o", "out", "--", *command]
    job = bed.ann.json("submit", *words, env={**environment(mpi), **variables})["id"]
    assert bed.ann.wait(job)["state"] == "completed", bed.ann.read("out")
    assert check_ring(bed.ann.read("out"), 4) == ["n1", "n1", "n2", "n3"]
    assert "warning" not in bed.ann.read("out")
    bed.assert_nothing_is_left()


@pytest.mark.parametrize("mpi", MPIS)
def test_mpirun_takes_the_jobs_size_and_reaches_its_nodes(bed, mpi):
    run_ring(bed, mpi, [], WITHOUT_LINKS)


@pytest.mark.parametrize("mpi", MPIS)
def test_mpirun_can_start_its_helpers_by_srun(bed, mpi):
    run_ring(bed, mpi, BY_SRUN[mpi], PATH)


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_mpirun_works_among_pbss_variables(bed, mpi):
    script = f"cd $PBS_O_WORKDIR; {mpirun(mpi)} {ring(bed.ann, mpi)}"
    done = bed.ann.run("qsub", "-V", "-l", "nodes=2:ppn=2,walltime=60", "-j", "oe", "-o", "out",
                       "-W", "block=true", input=script, env=environment(mpi), check=False)
    assert done.returncode == 0, done.stderr + bed.ann.read("out")
    assert check_ring(bed.ann.read("out"), 4) == ["n1", "n1", "n2", "n2"]
    bed.assert_nothing_is_left()


@pytest.mark.parametrize("mpi", ["openmpi", "openmpi5", "mpich"])
def test_mpirun_works_on_a_personal_cluster_whose_nodes_are_no_hosts(cluster, mpi):
    c = cluster(nodes=3)
    done = c.rota("shell", "-N", "3", "-n", "6", mpirun(mpi), ring(c, mpi))
    check_ring(done.stdout, 6)
