"""A task starts with or without fork(), and must not be able to tell which."""

import getpass
import json
import os
import shutil

from clusters import wait_until

FORKED = "[containment]\nbind_cpus = true\n"
SURROUNDINGS = """umask; pwd; ulimit -n; ulimit -s; ls /proc/self/fd | xargs
grep -E 'SigBlk|SigIgn' /proc/self/status; grep -c 'locks *[0-9]' /proc/self/limits
echo $((SLURM_TASK_PID - $$)) $(($(cut -d' ' -f5 /proc/$$/stat) - $$)); env | cut -d= -f1 | sort"""


def outcomes(rota):
    rota.write("plain", 'echo no first line "$@"\n')
    rota.write("lost", "#!/no/such/shell\n")
    rota.write("closed", "").chmod(0o644)
    rota.write("surroundings", f"#!/bin/sh\n{SURROUNDINGS}\n")
    limited = ["sh", "-c", 'umask 027; ulimit -Sn 77; ulimit -Ss 4000; exec "$@"', "-", "rota"]
    path = {"PATH": f"/no/such:{rota.work}/plain::{rota.env['PATH']}"}
    found = {}
    for program in ("surroundings", "plain", "./lost", "lost", "closed", "missing", "/"):
        result = rota.run(*limited, "run", program, "a b", env=path, check=False)
        found[program] = f"{result.returncode} {result.stdout}{result.stderr}"
    for index, options in enumerate(("", "-i gone/file", "-e gone/file")):
        (rota.work / "gone").mkdir()
        rota.write("gone/file", "")
        job = rota.run(*limited, "submit", "--hold", "--json", "-o", f"out{index}",
                       *options.split(), "surroundings")
        shutil.rmtree(rota.work / "gone")
        job = json.loads(job.stdout)["id"]
        rota.rota("release", job)
        found[options] = f"{rota.wait(job)['exit_code']} {rota.read(f'out{index}')}"
    return {name: text.replace(str(rota.root), "") for name, text in found.items()}


def test_both_ways_give_the_same_surroundings_and_errors(cluster):
    quick, forked = outcomes(cluster()), outcomes(cluster(config=FORKED))
    assert quick == forked
    assert quick["surroundings"].startswith("0 0027\n/work\n77\n4000\n")
    assert "\n1\n0 0\n" in quick["surroundings"]
    assert quick["plain"] == "0 no first line a b\n"
    assert quick["./lost"].startswith("127 ") and "lacks the interpreter" in quick["./lost"]
    assert quick["closed"].startswith("126 ") and quick["missing"].startswith("127 ")
    assert "cannot open the error file /work/gone/file: No such" in quick["-e gone/file"]


def test_a_folder_that_is_named_after_the_job_is_made(cluster):
    rota = cluster()
    (rota.work / "logs").mkdir()
    script = "echo out; echo err >&2; srun -o logs/%j/steps/%s/out echo step"
    job = rota.submit("-o", "logs/%j/out", "-e", "logs/%u/%j/err", script=script)
    assert rota.wait(job)["state"] == "completed"
    names = (f"{job}/out", f"{getpass.getuser()}/{job}/err", f"{job}/steps/0/out")
    assert [rota.read(f"logs/{name}") for name in names] == ["out\n", "err\n", "step\n"]


def test_a_job_that_hangs_before_its_program_can_be_cancelled_or_go_on(cluster):
    rota = cluster()
    jobs = {}
    for name in ("never", "later"):
        os.mkfifo(rota.work / name)
        jobs[name] = rota.submit("-i", name, "-o", f"{name}.out", script="cat")
        wait_until((rota.work / f"{name}.out").exists, "the output to be opened")
    rota.rota("cancel", jobs["never"])
    rota.wait_for_state(jobs["never"], "cancelled")
    # Its supervisor starts other processes meanwhile, in the memory that they all share.
    assert rota.rota("run", "--jobid", jobs["later"], "echo", "step").stdout == "step\n"
    (rota.work / "later").write_text("input\n")
    rota.wait_for_state(jobs["later"], "completed")
    assert rota.read("later.out") == "input\n"
