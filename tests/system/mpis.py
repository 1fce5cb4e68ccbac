"""The MPIs that tests use, and tests/programs/ring.c compiled for each, once in a run."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from clusters import PROJECT

SOURCES = PROJECT / "tests" / "programs"
CONDA = Path(os.environ.get("ROTA_CONDA", "/var/cache/rota-tests"))  # See scripts/conda-programs.
MPIS = ["openmpi", "openmpi5", "mpich", "intelmpi"]
RING_LINE = re.compile(r"rank (\d+) of (\d+) on (\S+): token (\d+), sum (\d+), (\d+) here$", re.M)


def conda_folder(name):
    """Skips the test unless scripts/conda-programs has installed `name`."""
    if not (CONDA / name / ".complete").exists():
        pytest.skip(f"needs conda-forge's {name}; install micromamba, run scripts/conda-programs")
    return CONDA / name


def needed(program):
    """Skips the test unless `program` is installed."""
    return shutil.which(program) or pytest.skip(f"needs {program}")


def compiler(mpi):
    """The words before and after the source file."""
    if mpi == "openmpi5":
        folder = conda_folder(mpi)
        return [needed("cc"), f"-I{folder}/include"], link_from(folder)
    if mpi == "intelmpi":
        # conda-forge has only its run time, which keeps MPICH's binary interface.
        shown = subprocess.check_output([needed("mpicc.mpich"), "-compile-info"], text=True)
        includes = [word for word in shown.split() if word.startswith("-I")]
        return [needed("cc"), *includes], link_from(conda_folder(mpi))
    return [needed(f"mpicc.{mpi}")], []


def link_from(folder):
    return [f"-L{folder}/lib", f"-Wl,-rpath,{folder}/lib", "-lmpi"]


def environment(mpi):
    """What a user of that MPI has set, and what it needs on hosts that share one kernel."""
    if mpi == "intelmpi":
        folder = conda_folder(mpi)
        return {"I_MPI_ROOT": str(folder), "FI_PROVIDER_PATH": f"{folder}/lib"}
    # Over TCP, MPICH 4.0 hangs in MPI_Finalize under its own mpirun if one rank gets there early.
    return {"RING_PAUSE": "1"} if mpi == "mpich" else {}


def compiled(name, before, source, after=()):
    """The program `name`, made by the first test of this run that asks for it."""
    folder = Path(tempfile.gettempdir()) / f"rota-programs-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    program = folder / name
    with open(folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            subprocess.run([*before, "-o", program, source, *after], check=True)
    return program


def install(user, program):
    """Copies it to the working folder of a Shell or a User, and returns the word that runs it."""
    copy = user.work / program.name
    if not copy.exists():
        shutil.copy(program, copy)
        copy.chmod(0o755)
    return f"./{program.name}"


def ring(user, mpi):
    """Installs ring.c as compiled for one of MPIS, or "lam"."""
    before, after = compiler(mpi)
    return install(user, compiled(f"ring-{mpi}", before, SOURCES / "ring.c", after))


def check_ring(output, size):
    """Checks what ring.c printed, and returns each rank's host."""
    lines = sorted(RING_LINE.findall(output), key=lambda line: int(line[0]))
    found = [tuple(int(line[field]) for field in (0, 1, 3, 4)) for line in lines]
    assert found == [(rank, size, size, size * (size + 1) // 2) for rank in range(size)], output
    return [line[2] for line in lines]
