"""qsub, qalter and pbsdsh, in both of PBS's dialects."""

import re
from datetime import datetime

import pytest
from clusters import seconds
from pbs_jobs import held, qsub, refusal, start
from screens import Terminal

pytestmark = pytest.mark.xdist_group("qsub")


@pytest.fixture(scope="module")
def torque(tmp_path_factory):
    yield from start(tmp_path_factory, "torque")


@pytest.fixture(scope="module")
def pro(tmp_path_factory):
    yield from start(tmp_path_factory, "pro")


def output(c, script, *options, **more):
    """All that the job prints. It must complete."""
    job = qsub(c, "-j", "oe", "-N", "run", *options, script=script, **more)
    assert c.wait(job)["state"] == "completed", c.read(f"run.o{job}")
    return c.read(f"run.o{job}")


def variables(c, *options, **more):
    return dict(entry.split("=", 1) for entry in output(c, "env -0", *options, **more)
                .split("\0") if entry)


def test_a_job_starts_at_home_and_leaves_its_files_where_it_was_submitted(torque):
    torque.write("job.sh", "#!/bin/sh\npwd\necho oops >&2\nexit 3\n")
    job = qsub(torque, "job.sh")
    assert torque.wait(job)["exit_code"] == 3
    assert torque.read(f"job.sh.o{job}") == f"{torque.home}\n"
    assert torque.read(f"job.sh.e{job}") == "oops\n"
    job = qsub(torque, script="echo piped")
    assert torque.wait(job)["name"] == "STDIN" and torque.read(f"STDIN.o{job}") == "piped\n"


def test_a_torque_job_has_torques_variables(torque):
    found = variables(torque, "-l", "nodes=2:ppn=3,walltime=5:00", "-q", "short@head",
                      env={"PRIVATE": "1"})
    assert re.fullmatch(r"\d+\.head", found["PBS_JOBID"])
    expected = {"PBS_JOBNAME": "run", "PBS_QUEUE": "short", "PBS_O_WORKDIR": str(torque.work),
                "PBS_O_HOME": str(torque.home), "PBS_O_PATH": torque.env["PATH"], "PBS_NP": "6",
                "PBS_NUM_NODES": "2", "PBS_NUM_PPN": "3", "PBS_WALLTIME": "300",
                "PBS_ENVIRONMENT": "PBS_BATCH", "PBS_SERVER": "head", "PBS_NODENUM": "0",
                "HOME": str(torque.home), "PRIVATE": None, "NCPUS": None, "PBS_ARRAYID": None}
    assert {name: found.get(name) for name in expected} == expected
    files = output(torque, "cat $PBS_NODEFILE $PBS_GPUFILE", "-l", "nodes=2:ppn=2:gpus=1")
    assert files.split() == ["n1", "n1", "n2", "n2", "n1-gpu0", "n2-gpu0"]


def test_a_pro_job_has_pros_variables(pro):
    script = "echo $NCPUS $OMP_NUM_THREADS $PBS_JOBDIR ${PBS_NP-none} $(cat $PBS_NODEFILE)"
    assert output(pro, script, "-l", "select=2:ncpus=4:mpiprocs=2") == (
        f"2 2 {pro.home} none n1 n1 n2 n2\n")
    assert output(pro, script, "-l", "select=1:ncpus=4:ompthreads=3:host=n2") == (
        f"3 3 {pro.home} none n2\n")


def test_a_job_that_is_not_pbss_has_no_pbs_variables(torque):
    job = torque.submit(script="echo ${PBS_JOBID-none}", env={"PBS_JOBID": "1.elsewhere"})
    torque.wait(job)
    assert torque.read(f"rota-{job}.out") == "none\n"


def test_variables_are_passed_on_as_asked(torque):
    env = {"ONE": "1", "TWO": "2", "PBS_ARRAYID": "9", "PBS_O_WORKDIR": "/elsewhere"}
    found = variables(torque, "-v", "ONE,A=a b,B='x,y'", "-v", "C=$HOME;", env=env)
    assert [found.get(name) for name in ("ONE", "TWO", "A", "B", "C")] == [
        "1", None, "a b", "x,y", "$HOME;"]
    found = variables(torque, "-V", "-v", "ONE=other", env=env)
    assert [found.get(name) for name in env] == ["other", "2", None, str(torque.work)]


def test_a_backslash_keeps_a_comma_in_a_variables_value(pro):
    found = variables(pro, "-v", r"""A=x\,y\,z,B=say "a"\,b,C=c\d,D='p\,q'""")
    assert [found[name] for name in "ABCD"] == ["x,y,z", 'say "a",b', r"c\d", r"p\,q"]


def test_a_script_that_names_no_shell_runs_with_sh(torque):
    shell = torque.write("shell", '#!/bin/sh\nMINE=yes exec /bin/sh "$@"\n')
    script = "echo ${MINE-no}"
    assert output(torque, script, env={"SHELL": str(shell)}) == "no\n"
    assert output(torque, script, "-S", shell) == "yes\n"


def test_folders_arguments_shell_and_mask(torque):
    (torque.work / "été d").mkdir()
    script = 'echo "$PWD|$PBS_O_WORKDIR|$2|${BASH_VERSION:+bash}|$(umask)"'
    job = qsub(torque, "-d", "été d", "-F", "a 'b c'", "-S", "/bin/bash", "-W", "umask=027",
               script=script)
    torque.wait(job)
    folder = torque.work / "été d"
    assert torque.read(f"été d/STDIN.o{job}") == f"{folder}|{folder}|b c|bash|0027\n"
    job = qsub(torque, "-w", "été d", script=script)
    torque.wait(job)
    assert torque.read(f"été d/STDIN.o{job}").startswith(f"{torque.home}|{folder}|")


@pytest.mark.parametrize("dialect, options, files", [
    ("torque", "-j eo", {"work/f.e{}": "out\nerr\n"}),
    ("torque", "-o 5%j -e head:e", {"work/5%j": "out\n", "home/e": "err\n"}),
    ("torque", "-o . -e ./", {"work/f.o{}": "out\n", "work/f.e{}": "err\n"}),
    ("torque", "-j oe -o $PBS_JOBNAME.${PBS_JOBID}", {"work/f.{}.head": "out\nerr\n"}),
    ("torque", "-k o -o unused", {"home/f.o{}": "out\n", "work/f.e{}": "err\n"}),
    ("torque", "-t 4", {"work/f.o{}-4": "out\n", "work/f.e{}-4": "err\n"}),
    ("torque", "-t 4 -j oe -o log", {"work/log-4": "out\nerr\n"}),
    ("pro", "-o . -e ./", {"work/{}.head.OU": "out\n", "work/{}.head.ER": "err\n"}),
    ("pro", "-k oed -j oe -o direct", {"work/direct": "out\nerr\n"}),
    ("pro", "-J 4-4 -e e^array_index^", {"work/f.o{}.4": "out\n", "work/e4": "err\n"}),
])
def test_output_files_have_pbss_names(request, dialect, options, files):
    c = request.getfixturevalue(dialect)

    def listing():
        return {*c.work.iterdir(), *c.home.iterdir()}

    before = listing()
    job = qsub(c, "-N", "f", *options.split(), script="echo out; echo err >&2")
    c.wait(job)
    assert {str(path.relative_to(c.root)): path.read_text() for path in listing() - before} == {
        name.format(job): text for name, text in files.items()}


def test_arrays(torque, pro):
    torque.write("a.sh", "#PBS -t 1,3-4%2\necho $PBS_ARRAYID $PBS_JOBID $PBS_JOBNAME\n")
    job = re.fullmatch(r"(\d+)\[\]\.head\n", torque.run("qsub", "a.sh").stdout)[1]
    assert torque.wait(job)["array"]["max_running"] == 2
    for index in (1, 3, 4):
        assert torque.read(f"a.sh.o{job}-{index}") == f"{index} {job}[{index}].head a.sh-{index}\n"
    job = qsub(pro, "-J", "2-7:4", script="echo $PBS_ARRAY_INDEX $PBS_ARRAY_ID $PBS_JOBNAME")
    assert pro.wait(job)["array"]["count"] == 2
    assert pro.read(f"STDIN.o{job}.6") == f"6 {job}[].head STDIN\n"


def test_dependencies(torque):
    first = qsub(torque, "-h", script="false")
    array = qsub(torque, "-t", "1-2")
    after = {kind: qsub(torque, "-W", f"depend={kind}:{first}.head,afterokarray:{array}[].head")
             for kind in ("afterok", "afternotok", "afterany")}
    assert {torque.show(job)["state"] for job in after.values()} == {"pending"}
    torque.run("qalter", "-h", "n", first)
    assert {kind: torque.wait(job)["state"] for kind, job in after.items()} == {
        "afterok": "cancelled", "afternotok": "completed", "afterany": "completed"}


def test_block_gives_the_jobs_status_and_a_command_needs_no_script(pro):
    result = pro.run("qsub", "-W", "block=true", "--", "sh", "-c", "exit 5", check=False)
    assert result.returncode == 5 and re.fullmatch(r"\d+\.head\n", result.stdout)
    assert pro.run("qsub", "-z", "-h", input="true").stdout == ""


@pytest.mark.parametrize("resources, options", [
    ("nodes=2:ppn=4,mem=4gb", "-N 2 --ntasks-per-node=4 --mem=2G"),
    ("nodes=1:ppn=4:gpus=2:bigmem,pmem=500mb",
     "-N 1 --ntasks-per-node=4 --mem=2000M --gpus-per-node=2 -C bigmem"),
    ("nodes=n2:ppn=2+n1:ppn=2", "-N 2 --ntasks-per-node=2 -w n1,n2"),
    ("nodes=1,naccesspolicy=singlejob", "-N 1 --ntasks-per-node=1 --exclusive"),
    ("procs=6,pmem=1gb", "-n 6 --mem-per-cpu=1G"),
    ("ncpus=3,mem=1073741824", "-N 1 --ntasks-per-node=1 -c 3 --mem=1G"),
    ("select=1:ncpus=2:mem=14GB", "-N 1 --ntasks-per-node=1 -c 2 --mem=14G"),
    ("select=4:ncpus=2:mem=1gb", "-n 4 -c 2 --mem-per-cpu=512M"),
    ("select=2:ncpus=2:ngpus=1,place=scatter:excl",
     "-N 2 --ntasks-per-node=1 -c 2 --gpus-per-node=1 --exclusive"),
    ("select=2:ncpus=2:mpiprocs=2:bigmem=true,place=pack", "-N 1 --ntasks-per-node=4 -C bigmem"),
    ("select=2:ncpus=2:mpiprocs=2", "-N 2 --ntasks-per-node=2"),
    ("select=4:ncpus=2:mpiprocs=2:mem=1gb:ngpus=1",
     "-N 2 --ntasks-per-node=4 --mem=2G --gpus-per-node=2"),
    ("select=2:ncpus=2:mpiprocs=2:bigmem=true", "-N 1 --ntasks-per-node=4 -C bigmem"),
    ("software=matlab+2,file=1mb", "-L matlab:2 --tmp=1M"),
])
def test_resources_mean_the_same_as_rotas_options(pro, resources, options):
    own = pro.show(pro.submit("-H", *options.split(), "--", "true"))
    assert held(pro, "-l", resources)["request"] == own["request"]


def test_the_other_options_reach_the_job(torque, pro):
    job = held(torque, "-a", "203601020304.05", "-A", "lab", "-p", "-7", "-m", "be", "-r", "n",
               "-u", torque.user, "-l", "walltime=1:02:03:04")
    assert seconds(job["begin"]) == datetime(2036, 1, 2, 3, 4, 5).timestamp()
    assert (job["project"], job["priority"], job["limit_seconds"]) == ("lab", -7, 93784)
    assert job["notify"] == torque.show(torque.submit("-H", "--mail-type=BEGIN,END", "--", "true"))[
        "notify"]
    assert "Rerunable = False" in torque.run("qstat", "-f", job["id"]).stdout
    assert job["warnings"] == []
    assert held(pro, "-P", "lab")["project"] == "lab"
    job = held(torque, "-q", "short@login.example.org")
    assert job["queue"] == "short" and "so the job goes to head" in job["warnings"][0]


@pytest.mark.parametrize("options, words", [
    ("-l nodes=0", "at least one node"),
    ("-l nodes=0:ppn=2", "at least one node"),
    ("-l select=0:ncpus=1", "at least one node"),
    ("-l nodes=1:ppn=0", "ppn=0"),
    ("-l nodes=3", "-l nodes=2"),
    ("-l select=1:ncpus=9", "ncpus=4"),
    ("-l select=4:ncpus=2:mpiprocs=2,place=scatter", "can never run"),
    ("-l select=6:ncpus=2:mpiprocs=2", "can never run"),
    ("-l nodes=99999999999999999999", "-l nodes"),
    ("-l nodes=1,ppn=2", "write: -l nodes=1:ppn=2"),
    ("-l nodes=1:mem=1gb", "put a comma before it"),
    ("-l nodes=1:ppn=1+1:ppn=2", "differs from the first"),
    ("-l nodes=1,select=1", "contradicts"),
    ("-l select=1:ncpu=2", "ncpus"),
    ("-l place=group=rack", "does not support"),
    ("-l waltime=10", "write: -l walltime=10"),
    ("-l walltime=0", "HH:MM:SS"),
    ("-l mem=lots", "500mb or 4gb"),
    ("-q short -l walltime=3:00:00", "-l walltime="),
    ("-q nosuch", "Unknown queue"),
    ("-t 9-1", "1-9"),
    ("-t 0-2000000000", "more than 4000000 tasks"),
    ("-W depend=afterok:", "names no job"),
    ("-W depend=afterok:1.other", "another server"),
    ("-W depend=before:1", "does not support 'before'"),
    ("-W stagein=a@b:c", "--stage-in"),
    ("-u somebody-else", "whoever submits it"),
    ("-P lab", "name a project with -A"),
    ("-D /", "-D"),
    ("-S bash", "/bin/bash"),
    ("-j yes", "oe, eo or n"),
    ("-o nosuch/", "mkdir -p"),
    ("-a 2500", "-a"),
    ("-v A=1, B=2", "write: -v A=1,B=2"),
    ("-v SIZES=1,2,3", "a value with a comma"),
    ("-I -t 1-2", "cannot be an array"),
])
def test_a_bad_request_is_refused_and_nothing_is_queued(torque, options, words):
    before = int(qsub(torque, "-h"))
    assert words in refusal(torque, "qsub", *options.split(), input="true\n")
    assert int(qsub(torque, "-h")) == before + 1


def test_an_interactive_job_has_the_terminal(torque):
    with Terminal(torque, "qsub", "-I", "-l", "nodes=2:ppn=2") as screen:
        job = screen.expect(r"qsub: waiting for job (\d+)\.head to start")[1]
        screen.expect(rf"qsub: job {job}\.head ready")
        assert screen.ask("echo $PBS_ENVIRONMENT $PBS_JOBID $PWD $TERM") == (
            f"PBS_INTERACTIVE {job}.head {torque.home} xterm")
        assert screen.ask("stty size") == "24 80"
        assert screen.ask("pbsdsh printenv ROTA_NODE | sort | xargs") == "n1 n1 n2 n2"
        screen.type("exit\n")
        screen.expect(rf"qsub: job {job}\.head completed")
        assert screen.status() == 0
    assert torque.wait(job)["state"] == "completed"


def test_an_interactive_job_that_waits_ends_with_ctrl_c(pro):
    with Terminal(pro, "qsub", "-I", "-h") as screen:
        job = screen.expect(r"waiting for job (\d+)\.head")[1]
        screen.type("\x03")
        assert screen.status() != 0
    assert pro.wait(job)["state"] == "cancelled"


def test_an_interactive_job_runs_a_command(torque):
    torque.write("x.sh", "#!/bin/sh\n#PBS -N named\necho $PBS_JOBNAME $1\n")
    assert "\nnamed a\n" in torque.run("qsub", "-I", "-x", "x.sh", "-F", "a").stdout
    assert "\nSTDIN\n" in torque.run("qsub", "-I", "-x", "echo $PBS_JOBNAME").stdout


def test_pbsdsh_runs_on_the_chosen_slots(torque):
    cases = {"": "0n10 1n10 2n21 3n21", "-u": "0n10 2n21", "-c 3": "0n10 1n10 2n21",
             "-n 3": "3n21", "-h n2": "2n21", "-s -u": "0n10 2n21"}
    task = "sh -c 'echo $PBS_VNODENUM$ROTA_NODE$PBS_NODENUM'"
    script = "\n".join(f"pbsdsh {options} {task} | sort | xargs" for options in cases)
    assert output(torque, script, "-l", "nodes=2:ppn=2").splitlines() == list(cases.values())


def test_pbsdsh_fails_only_if_it_cannot_start_its_tasks(pro):
    lines = ["-n 1 -- sh -c 'exit 4'", "nosuch", "-n 1 nosuch", "-n 2 true", "-h n9 true"]
    script = "\n".join(f"pbsdsh {line}; echo status $?" for line in lines)
    text = output(pro, script, "-l", "select=2,place=scatter")
    assert [status != "0" for status in re.findall(r"(?m)^status (\d+)", text)] == [
        False, True, True, True, True]
    assert "exit status 4" in text and "only 2 slots" in text and "'n9' is not one of" in text
    assert "not inside a job" in refusal(pro, "pbsdsh", "true")


def test_qalter_changes_only_what_is_named(torque):
    first = qsub(torque, "-h")
    job = qsub(torque, "-h", "-l", "nodes=1:ppn=2,mem=4gb,walltime=10:00", "-N", "old",
               "-W", f"depend=afterok:{first}", script="echo $PBS_JOBNAME $PBS_NP")
    torque.run("qalter", "-l", "nodes=2:ppn=3", "-N", "new", f"{job}.head")
    record = torque.show(job)
    assert (record["request"]["memory_per_node_mib"], record["limit_seconds"]) == (2048, 600)
    torque.run("qalter", "-l", "walltime=20:00", "-o", "altered", "-W", "depend=", "-h", "n", job)
    assert torque.wait(job)["limit_seconds"] == 1200 and torque.read("altered") == "new 6\n"
    assert "invalid for state" in refusal(torque, "qalter", "-N", "late", job)
    assert "at least one node" in refusal(torque, "qalter", "-l", "nodes=0", first)
    assert "fixed at submission" in refusal(torque, "qalter", "-v", "A=1", first)
    unknown = torque.run("qalter", "-N", "x", "99999", first, check=False)
    assert (unknown.returncode, unknown.stderr) == (153, "qalter: Unknown Job Id 99999.head\n")
    assert torque.show(first)["name"] == "x"


@pytest.mark.parametrize("submit, resources, options", [
    ("sbatch -H -c 2 -C bigmem --gpus-per-node=1", "ncpus=3",
     "-N 1 --ntasks-per-node=1 -c 3 -C bigmem --gpus-per-node=1"),
    ("sbatch -H -N 2 -c 2", "ngpus=2", "-N 2 -c 2 --gpus-per-node=2"),
    ("qsub -h -l ncpus=2,ngpus=1", "ngpus=0", "-N 1 --ntasks-per-node=1 -c 2"),
    ("qsub -h -l select=1:ngpus=1:bigmem=true", "select=1", "-N 1 --ntasks-per-node=1"),
    ("qsub -h -l select=2,place=scatter:excl", "place=scatter", "-N 2 --ntasks-per-node=1"),
    ("qsub -h -l select=1", "select=4:ncpus=2:mpiprocs=2", "-N 2 --ntasks-per-node=4"),
    ("qsub -h -l select=4:ncpus=2:mpiprocs=2", "mem=4gb", "-N 2 --ntasks-per-node=4 --mem=2G"),
])
def test_qalter_replaces_only_the_resources_that_it_describes(pro, submit, resources, options):
    job = re.search(r"\d+", pro.run(*submit.split(), input="#!/bin/sh\ntrue\n").stdout)[0]
    pro.run("qalter", "-l", resources, job)
    own = pro.show(pro.submit("-H", *options.split(), "--", "true"))
    assert pro.show(job)["request"] == own["request"]


def test_qalter_on_a_running_job_and_on_an_array(torque):
    job = qsub(torque, "-l", "nodes=1,walltime=10:00", script="sleep 1000")
    torque.wait_for_state(job, "running")
    torque.run("qalter", "-l", "walltime=5:00", "-N", "renamed", "-m", "e", job)
    assert [torque.show(job)[key] for key in ("name", "limit_seconds")] == ["renamed", 300]
    assert "is running" in refusal(torque, "qalter", "-l", "nodes=2", job)
    torque.rota("cancel", job)
    torque.wait(job)
    array = qsub(torque, "-h", "-t", "1-9%4")
    torque.run("qalter", "-l", "walltime=7:00", f"{array}[]")
    assert torque.show(array)["limit_seconds"] == 420
    assert "fixed at submission" in refusal(torque, "qalter", "-t", "%2", f"{array}[]")
    torque.run("qalter", "-h", "n", "-t", "2-3", f"{array}[]")
    torque.wait_until(lambda: torque.show(array)["array"]["completed"] == 2)
    assert torque.show(array)["array"]["waiting_indices"] == "1,4-9"
