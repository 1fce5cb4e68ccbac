"""scripts/benchmark, at sizes that show that it works and say nothing of speed."""

import json
import shutil

import pytest
from clusters import BUILD, PROJECT, processes_under, wait_until
from root_logins import SSHD

BENCHMARK = PROJECT / "scripts" / "benchmark"


def benchmark(shell, *words, build=BUILD, **options):
    return shell.run("/usr/bin/python3", BENCHMARK, *words, env={"ROTA_BUILD": str(build)},
                     **options)


def results(shell, mode, *words):
    report = json.loads(benchmark(shell, mode, "--json", *words).stdout)
    assert report["machine"]["cores"] > 0 and report["machine"]["sync_ms"] > 0
    return report["results"]


def test_every_workload_gives_a_figure(shell):
    sizes = "floor=9 array=40 single=5 srun=1 start=1 wide=1 chain=2 deep=3".split()
    found = results(shell, "dispatch", "--no-slurm", "--rounds", "1", *sizes)
    assert list(found) == ["floor", "array", "single", "srun", "start", "wide", "chain",
                           "deep sbatch", "deep squeue"]
    assert all(figure["median"] > 0 for row in found.values() for figure in row["figures"].values())


def test_every_report_gives_a_figure(shell):
    found = results(shell, "history", "--rounds", "1", "--jobs", "500")
    assert len(found) == 7 and all(row["figures"]["Rota"]["median"] > 0 for row in found.values())


@pytest.mark.root
@pytest.mark.skipif(not shutil.which("slurmctld"), reason="needs slurmctld")
def test_a_ratio_is_of_one_rounds_figures(shell):
    found = results(shell, "dispatch", "--contained", "--rounds", "2", "srun=1")["srun"]
    wait_until(lambda: not processes_under(shell.root), "scripts/isolate to finish clearing up")
    for system in ("Rota", "Rota, contained"):
        pairs = zip(found["figures"]["Slurm"]["rounds"], found["figures"][system]["rounds"])
        ratios = [slurm / rota for slurm, rota in pairs]
        assert len(ratios) == 2 and found["ratios"][system]["rounds"] == ratios
        assert found["ratios"][system]["least"] == min(ratios)


def test_a_scheduler_that_runs_jobs_twice_gets_no_figure(shell):
    compat = shell.work / "libexec/rota/compat"
    compat.mkdir(parents=True)
    (shell.work / "bin").symlink_to(BUILD / "bin")
    (compat / "squeue").symlink_to(BUILD / "bin/rota")
    real = BUILD / "libexec/rota/compat/sbatch"
    shell.write(compat / "sbatch", f'#!/bin/sh\n{real} "$@" && {real} "$@"\n')
    result = benchmark(shell, "--no-slurm", "array=3", build=shell.work, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "3 ran that should not have" in result.stderr


@pytest.mark.parametrize("word, cure", [("arary", "array, single"), ("array=0", "above 0")])
def test_a_bad_workload_is_refused(shell, word, cure):
    result = benchmark(shell, word, check=False)
    assert result.returncode == 2 and cure in result.stderr


@pytest.mark.skipif(not shutil.which("mpicc.mpich"), reason="needs MPICH")
def test_the_mpi_mode_compares_with_mpirun(shell):
    found = results(shell, "mpi", "--ranks", "2", "--rounds", "1", "--samples", "1")
    assert found["MPICH"]["ratios"]["Rota"]["median"] > 0


def test_the_scale_mode_runs_at_two_sizes(shell):
    small = "--samples=5 --users=5 --skip=wide,restart,starts,listing,array,drain".split()
    found = results(shell, "scale", "--nodes", "200", "--jobs", "200", "--", *small)
    nodes = {size: figure["median"] for size, figure in found["nodes"]["figures"].items()}
    assert nodes == {"a tenth": 20, "full size": 200}


@pytest.mark.root
@pytest.mark.skipif(not (shutil.which("pdsh") and SSHD.exists()), reason="needs pdsh and sshd")
def test_the_exec_mode_compares_with_pdsh(shell):
    found = results(shell, "exec", "--hosts", "2", "--rounds", "1", "--samples", "1")
    wait_until(lambda: not processes_under(shell.root), "scripts/isolate to finish clearing up")
    assert found["true on 2 hosts"]["ratios"]["Rota"]["median"] > 0


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_the_web_mode_draws_every_job(shell):
    pytest.importorskip("selenium")
    sizes = "--nodes 8 --jobs 40 --readers 2 --rounds 1 --samples 2".split()
    found = {name: row["figures"]["Rota"]["median"]
             for name, row in results(shell, "web", *sizes).items()}
    assert found["jobs in the diagram"] >= 40
    parts = [value for name, value in found.items() if name.startswith("of that")]
    assert min(parts) > 0 and sum(parts) == pytest.approx(found["first paint"])
