"""`rota run --debug` and `--profile`."""

import json
import re
import signal
import sys

import pytest

import mpis
from mpis import SOURCES, needed

FAULTS = """
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static sigjmp_buf back;
static void survive(int signal) { siglongjmp(back, 1); }
static void leave(int signal) { _exit(9); }
static void stumble(void) { *(volatile int *)0 = 1; }
int main(int argc, char **argv) {
  signal(SIGSEGV, strcmp(argv[1], "survive") == 0 ? survive : leave);
  if (sigsetjmp(back, 1) == 0) stumble();
  puts("survived");
}
"""


def traceable_ring(user, mpi):
    before, after = mpis.compiler(mpi)
    program = mpis.compiled(f"ring-g-{mpi}", [*before, "-g"], SOURCES / "ring.c", after)
    return mpis.install(user, program)


def traces(text):
    """{heading: the names of its functions, innermost first}."""
    groups = re.findall(r"^(ranks? \S+ on .*):\n((?:  #.*\n)*)", text, re.M)
    return {heading: re.findall(r"#\d+ +(\S+)", frames) for heading, frames in groups}


@pytest.mark.parametrize("mpi", ["openmpi", "mpich", "lam"])
def test_a_crash_gives_every_ranks_trace(cluster, mpi):
    user = cluster(nodes=2)
    ran = user.rota("run", "--debug", "-n", 3, traceable_ring(user, mpi), "crash", 2, check=False)
    assert ran.returncode == 128 + signal.SIGSEGV, ran.stderr
    assert "rota: stack traces of 3 ranks" in ran.stderr
    heading, functions = next(iter(traces(ran.stderr).items()))
    assert heading == "rank 2 on n2 crashed with SEGV"
    assert functions[-3:] == ["raise", "misbehave", "main"]
    assert re.search(r"misbehave \(ring\.c:\d+\)", ran.stderr)


def test_traces_on_demand_are_merged_and_the_program_goes_on(cluster):
    user = cluster(nodes=2)
    script = user.write("wrap", f'#!/bin/sh\n{traceable_ring(user, "mpich")} wait 0\nexit $?\n')

    def next_round():
        """It ends with the largest group's main()."""
        text, ranks = "", 0
        while ranks < 4 or " main (" not in text.splitlines()[-1]:
            text += (line := client.stderr.readline())
            assert line, text
            for first, last in re.findall(r"(\d+)(?:-(\d+))?", "".join(
                    re.findall(r"^ranks? (\S+)", line))):
                ranks += int(last or first) - int(first) + 1
        return traces(text)

    with user.start("rota", "run", "-Q", "--debug", "-n", 4, script) as client:
        assert client.stdout.readline() == "waiting\n"

        def all_wait():
            client.send_signal(signal.SIGQUIT)
            return next_round().get("ranks 1-3 on n[1-2]") == ["MPI_Recv", "pass_token", "main"]

        try:
            user.wait_until(all_wait, "the ranks to wait in MPI_Recv", 20)
            user.rota("signal", 1, "URG")
            assert next_round()["rank 0 on n1"] == ["pause", "misbehave", "main"]
        finally:
            client.terminate()


def test_only_a_fault_that_ends_the_program_is_a_crash(cluster):
    user = cluster()
    user.run("cc", "-g", "-o", "faults", user.write("faults.c", FAULTS))
    ran = user.rota("run", "-Q", "--debug", "./faults", "survive")
    assert (ran.stdout, ran.stderr) == ("survived\n", "")
    ran = user.rota("run", "--debug", "./faults", "leave", check=False)
    assert ran.returncode == 9
    assert traces(ran.stderr) == {"rank 0 on n1 crashed with SEGV": ["stumble", "main"]}
    assert "cannot run the program ./absent" in user.refused("run", "--debug", "./absent")


@pytest.mark.parametrize("mpi", ["openmpi", "mpich", "intelmpi", "lam"])
def test_a_profile_counts_each_ranks_traffic(cluster, mpi):
    user = cluster(nodes=2, cpus=1)
    options = ["--profile", "--profile-json", "ranks.json", "-n", 2]
    variables = mpis.environment(mpi)
    variables.pop("RING_PAUSE", None)
    ran = user.rota("run", *options, mpis.ring(user, mpi), env=variables)
    mpis.check_ring(ran.stdout, 2)
    ranks = json.loads(user.read("ranks.json"))
    assert [(rank["rank"], rank["node"]) for rank in ranks] == [(0, "n1"), (1, "n2")]
    for rank in ranks:
        counts = {"messages": 1, "message_bytes": 4, "collectives": 2, "collective_bytes": 8}
        assert counts.items() <= rank["mpi"].items()
        assert 0 < rank["mpi"]["seconds"] <= rank["elapsed_seconds"] + 0.001
    assert re.search(r"^ +1 +n2( +[\d.]+){3} +[\d.]+M +[\d.]+ +1 +4 +2 +8$", ran.stderr, re.M)


def test_fortran_is_counted_once(cluster):
    user = cluster()
    user.rota("cc", "-Nopenmpi", f"--compiler={needed('gfortran')}", SOURCES / "exchange.f90")
    user.rota("run", "--profile-json", "ranks.json", "-n", 2, "./a.out")
    traffic = [rank["mpi"] for rank in json.loads(user.read("ranks.json"))]
    assert [(rank["messages"], rank["message_bytes"]) for rank in traffic] == [(3, 2400), (0, 0)]


def test_an_interpreters_mpi_is_counted(cluster):
    pytest.importorskip("mpi4py")
    user = cluster()
    script = """from mpi4py import MPI
MPI.COMM_WORLD.Alltoall(MPI.IN_PLACE, bytearray(200))
MPI.COMM_WORLD.Send(bytearray(9), MPI.PROC_NULL)"""
    user.rota("run", "--profile-json", "ranks.json", "-n", 2, sys.executable, "-c", script)
    for rank in json.loads(user.read("ranks.json")):
        assert (rank["mpi"]["collective_bytes"], rank["mpi"]["messages"]) == (200, 0)


def test_a_profile_has_the_time_and_memory_of_any_program(cluster):
    user = cluster()
    script = "import time\nheld = b'x' * (80 << 20)\nwhile time.process_time() < 0.2: pass\nexit(4)"
    options = ["--profile-json", "ranks.json"]
    assert user.rota("run", *options, sys.executable, "-c", script, check=False).returncode == 4
    (rank,) = json.loads(user.read("ranks.json"))
    assert rank["user_seconds"] + rank["system_seconds"] > 0.19
    assert 80 << 20 < rank["peak_memory_bytes"] < 160 << 20
    assert rank["mpi"] is None
    assert "absent/x" in user.refused("run", "--profile-json", "absent/x", "true")
