"""The load generator at a tiny size: simulated nodes against the real controller."""

import json


def test_no_job_is_lost_or_started_twice_across_a_kill_of_the_controller(shell):
    sizes = ["--nodes", 12, "--jobs", 400, "--users", 20, "--samples", 10]
    figures = json.loads(shell.run("rota-load", *sizes).stdout)
    assert (figures["nodes"], figures["cpus"]) == (12, 192)
    assert figures["pending_jobs"] >= 400
    assert figures["cpus_in_use_percent"] > 50
    assert figures["jobs_accepted"] > 500
    assert (figures["jobs_lost"], figures["jobs_started_twice"]) == (0, 0)
    assert {"wide_signal_ms", "restart_answer_seconds", "memory_after_mib"} <= set(figures)
    assert not list(shell.temporary.iterdir())


def test_a_queue_long_enough_to_be_packed_and_read_ahead_runs_whole(shell):
    sizes = ["--nodes", 100, "--jobs", 4000, "--skip", "wide,latency,restart,listing,array"]
    figures = json.loads(shell.run("rota-load", *sizes).stdout)
    assert figures["jobs_accepted"] > 4000
    assert (figures["jobs_lost"], figures["jobs_started_twice"]) == (0, 0)


def test_a_misspelt_phase_is_refused(shell):
    result = shell.run("rota-load", "--skip", "drian", check=False)
    assert result.returncode == 2
    assert "did you mean drain" in result.stderr
