"""`rota cc`, a site's libraries, and the module files."""

import re
import shutil
from pathlib import Path

import pytest

import mpis
from clusters import BUILD
from mpis import SOURCES, check_ring, needed

RING = SOURCES / "ring.c"
SOLVE = """
#include <stdio.h>
void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);
double ddot_(int *, double *, int *, double *, int *);
int main(void) {
  int two = 2, one = 1, pivots[2], info;
  double matrix[] = {2, 0, 0, 4}, vector[] = {6, 16};
  dgesv_(&two, &one, matrix, &two, pivots, vector, &two, &info);
  printf("%g\\n", ddot_(&two, vector, &one, vector, &one));
}
"""


def labels(user, program):
    dump = user.run("readelf", "--string-dump=.note.rota", program).stdout
    return re.findall(r"\]  Rota\n.*\]  (\S+)", dump)


def libraries(user, program):
    return re.findall(r"NEEDED.*\[(.*)\]", user.run("readelf", "-d", program).stdout)


@pytest.mark.parametrize(
    "mpi, soname",
    [("openmpi", "libmpi.so.40"), ("mpich", "libmpich.so.12"), ("lam", "liblam.so.4")],
)
def test_each_mpi_is_found_and_named_in_the_label(shell, mpi, soname):
    needed(f"mpicc.{mpi}")
    shell.rota("cc", f"-N{mpi}", RING)
    assert soname in libraries(shell, "a.out")
    assert labels(shell, "a.out") == [mpi]
    assert not list(shell.temporary.iterdir())


def test_intel_mpi_is_found_by_its_root(cluster):
    """conda-forge has Intel's libraries but not its headers, whose interface is MPICH's."""
    user = cluster()
    folder = mpis.conda_folder("intelmpi")
    root = user.work / "intel"
    shutil.copytree(mpis.compiler("intelmpi")[0][1][2:], root / "include")
    with open(root / "include/mpi.h", "a") as header:
        header.write('#define I_MPI_VERSION "2021"\n')
    (root / "lib").symlink_to(folder / "lib")
    assert "set I_MPI_ROOT" in user.refused("cc", "-Nintelmpi", RING, env={"I_MPI_ROOT": ""})
    user.rota("cc", "-Nintelmpi", RING, env={"I_MPI_ROOT": str(root)})
    check_ring(user.rota("run", "-n", 2, "./a.out", env=mpis.environment("intelmpi")).stdout, 2)


def test_lapack_brings_blas(shell):
    shell.write("solve.c", SOLVE)
    shell.rota("cc", "-Nlapack", "solve.c")
    assert shell.run("./a.out").stdout == "25\n"
    assert labels(shell, "a.out") == ["lapack", "blas"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_label_survives_separate_linking_and_stripping(shell, compiler):
    options = ["cc", f"--compiler={needed(compiler)}", "-Nmpich", "-Werror", "-ffunction-sections"]
    assert shell.rota(*options, "-c", RING).stderr == ""
    assert shell.rota(*options, "-Wl,--gc-sections", "-o", "ring", "ring.o").stderr == ""
    shell.run("strip", "ring")
    assert labels(shell, "ring") == ["mpich"]
    assert re.search(r"GNU_STACK.* RW ", shell.run("readelf", "-lW", "ring").stdout)


def test_objects_tell_their_language(cluster):
    user = cluster()
    needed("gfortran")
    user.write("text.cpp", '#include <stdexcept>\nvoid fail() { throw std::logic_error(""); }')
    user.rota("cc", "-Nmpich", "-c", SOURCES / "exchange.f90")
    user.rota("cc", "-Nmpich", "-c", "text.cpp")
    assert user.rota("cc", "--show", "text.o").stdout.startswith("c++ ")
    user.rota("cc", "-Nmpich", "exchange.o", "text.o")
    assert user.rota("run", "-n", 2, "./a.out").stdout == "2 ranks, sum 3\n"


def test_source_on_standard_input(shell):
    shell.rota("cc", "-Nblas", "-x", "c", "-", input="int main(void) { return 0; }")
    assert labels(shell, "a.out") == ["blas"]


def test_it_is_cc_for_make_and_cmake(shell):
    shutil.copy(RING, shell.work)
    shell.run(needed("make"), "CC=rota cc -Nmpich", "ring")
    assert labels(shell, "ring") == ["mpich"]
    shell.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\n"
                "project(ring C)\nadd_executable(ring ring.c)\n")
    shell.run("cmake", "-B", "made", env={"CC": "rota cc -Nopenmpi"})
    shell.run("cmake", "--build", "made")
    assert labels(shell, "made/ring") == ["openmpi"]


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["-Nmpitch", "a.c"], "did you mean -Nmpich?"),
        (["-N", "mpich", "a.c"], "with no space: -Nmpich"),
        (["-Nmpich", "-Nlam", "a.c"], "choose -Nmpich or -Nlam"),
        (["--compiler=no-such-cc", "a.c"], "there is no compiler 'no-such-cc'"),
        (["--compiler=rota cc", "a.c"], "cannot be rota itself"),
        (["--lang=cobol", "a.c"], "not c, c++ or fortran"),
        (["-Nmpich"], "nothing to compile"),
        (["-Nblas", "absent.c"], "absent.c"),
    ],
)
def test_mistakes_are_named(shell, words, complaint):
    assert complaint in shell.refused("cc", *words)
    assert not list(shell.temporary.iterdir())


def test_a_site_adds_libraries_and_says_how_they_start(cluster, shell):
    before, _ = mpis.compiler("intelmpi")  # For MPICH's -I.
    config = f"""
        [libraries.cousin]
        pkg_config = "mpich"
        launch = "pmi"
        [libraries.scampi]
        description = "Scali's MPI"
        compile = "{before[1]}"
        link = ["-lmpich"]
        launcher = ["/bin/sh", "-c", "echo %n ranks, 100%%: $0 $1; cat %f"]
    """
    user = cluster(config=config)
    assert re.search(r"-Nscampi +yes +Scali's MPI", user.rota("cc", "--list").stdout)
    user.rota("cc", "-Ncousin", "-o", "cousin", RING)
    check_ring(user.rota("run", "-n", 2, "./cousin").stdout, 2)
    user.rota("cc", "-Nscampi", "-o", "scali", RING)
    said = user.rota("run", "-n", 2, "./scali", "one word").stdout
    assert said == "2 ranks, 100%: ./scali one word\nlocalhost\nlocalhost\n"

    assert "names no library" in shell.refused("cc", "-Nscampi", RING)
    file = shell.write("site.toml", config)
    shell.rota("cc", "-Nscampi", RING, env={"ROTA_CC_CONFIG": str(file)})
    assert labels(shell, "a.out") == ["scampi"]


@pytest.mark.parametrize(
    "keys, complaint",
    [
        ('launch = "pmx"', ":2: launch: 'pmx' is not a way to launch"),
        ('launch = "pmi"\nlauncher = "/bin/mpirun"', ":3: launcher: a library has either"),
        ('link = "-L$ROOT/lib"', ":2: link: no shell reads it"),
    ],
)
def test_a_mistake_in_a_library_names_its_line(shell, keys, complaint):
    file = shell.write("site.toml", f"[libraries.own]\n{keys}\n")
    assert complaint in shell.refused("cc", "--list", env={"ROTA_CC_CONFIG": str(file)})


def module_system(name):
    if name == "lmod":
        return mpis.conda_folder("lmod") / "lmod/lmod/init"
    folder = Path("/usr/share/modules/init")
    return folder if folder.exists() else pytest.skip("needs environment-modules")


@pytest.mark.parametrize("system", ["modules", "lmod"])
def test_modules_work_inside_jobs(cluster, system):
    user = cluster()
    profile = BUILD / "share/rota/profile.d/rota"
    body = "module load rota-compat\nwhich mpprun\n"
    body += "module unload rota-compat\nwhich mpprun || echo gone\n"
    user.write("bash.job", f"#!/bin/bash\n{body}")
    user.write("sh.job", f"#!/bin/sh\n. {profile}.sh\n{body}")
    user.write("tcsh.job", f"#!{needed('tcsh')} -f\nsource {profile}.csh\n{body}")
    login = f". {module_system(system)}/bash; . {profile}.sh\n"
    login += "for shell in bash sh tcsh; do rota submit --json -o $shell.out $shell.job; done"
    said = user.run("bash", "-c", login, env={"ROTA_PREFIX": str(BUILD), "PATH": "/usr/bin:/bin"})
    for job in re.findall(r'^\{"id":(\d+)', said.stdout, re.M):
        user.wait_for_state(job, "completed")
    for shell in ("bash", "sh", "tcsh"):
        lines = user.read(f"{shell}.out").splitlines()
        assert (lines[0], lines[-1]) == (f"{BUILD}/libexec/rota/compat/mpprun", "gone"), shell
