"""sbatch and scancel, where the differential test cannot reach, and scripts as people type them."""

import os
import re

import pytest

pytestmark = pytest.mark.xdist_group("sbatch")
CONFIG = """
[queues.short]
max_time = "30m"
[queues.one]
nodes = "n1"
[licenses]
matlab = 4
[[nodes]]
names = "n2"
features = ["a100"]
"""


@pytest.fixture(scope="module")
def c(module_cluster):
    return module_cluster(nodes=2, cpus=8, gpus=2, memory="16G", config=CONFIG)


def sbatch(c, *options, **more):
    result = c.run("sbatch", *options, **more)
    found = re.fullmatch(r"Submitted batch job (\d+)\n", result.stdout)
    assert found and result.stderr == "", result
    return found[1]


def held(c, options, **more):
    return c.show(sbatch(c, "-H", *options.split(), "--wrap", "true", **more))


def output(c, options, command, **more):
    job = sbatch(c, "-W", *options.split(), "--wrap", command, **more)
    return c.read(f"slurm-{job}.out")


def refusal(c, *words, **more):
    result = c.run(*words, check=False, **more)
    assert result.returncode != 0 and result.stdout == "", result
    return result.stderr


@pytest.mark.parametrize("options, same", [
    ("--gres=gpu:2 --cpus-per-gpu=3", "--gres=gpu:2 -c6"),
    ("-N2 -n4 -G4 --cpus-per-gpu=3", "-N2 -n4 -G4 -c3"),
    ("-n2 --gpus-per-task=1 --cpus-per-gpu=4 --mem-per-gpu=2G",
     "-n2 --gpus-per-task=1 -c4 --mem-per-cpu=512"),
    ("--gpus-per-node=2 --mem-per-gpu=3G", "--gpus-per-node=2 --mem=6G"),
    ("-G3 --ntasks-per-gpu=1", "-n3 --gpus-per-task=1"),
    ("--tres-per-task=cpu=2,gres/gpu:a100=1", "-c2 --gpus-per-task=1 -C a100"),
    ("--gres=gpu:a100", "--gres=gpu:1 -C a100"),
    ("--ntasks-per-node=2 --mincpus=5", "--ntasks-per-node=2 -c3"),
    ("-c4 --mincpus=2", "-c4"),
    ("-N2,4,8", "-N2"),
])
def test_an_option_that_rota_lacks_is_worked_out(c, options, same):
    assert held(c, options)["request"] == held(c, same)["request"]


@pytest.mark.parametrize("options, words", [
    ("--cpus-per-gpu=2", "--cpus-per-gpu needs GPUs"),
    ("--mem-per-gpu=1G --mem=1G", "contradicts --mem-per-gpu"),
    ("-G2 -c2 --cpus-per-gpu=2", "contradicts --cpus-per-task"),
    ("-G2 -n3 --ntasks-per-gpu=1", "as many tasks as GPUs"),
    ("-G2 --ntasks-per-gpu=2", "--ntasks-per-gpu: Rota does not"),
    ("--gpus-per-node=9999999 --cpus-per-gpu=9999999", "past the limit"),
    ("--gres=gpu:h100:1", "h100"),
    ("--tres-per-task=gres/fpga=1", "does not support 'gres/fpga=1'"),
    ("--cpu-bind=map_cpu:0", "give it to srun"),
    ("--oom-kill-step=0", "ends as a whole"),
    ("-F /dev/null", "names no nodes"),
    ("-F /dev/zero", "past the limit"),
    ("--export-file=/dev/null", "has no variables"),
    ("-p short,one -t 1h -N2", "is more than"),
    ("-n1 : -n2", "heterogeneous"),
])
def test_what_cannot_be_worked_out_is_refused(c, options, words):
    assert words in refusal(c, "sbatch", *options.split(), "--wrap", "true")


def test_of_several_queues_a_job_takes_one_that_allows_it(c):
    assert held(c, "-p short,one -t 10")["queue"] == "short"
    assert held(c, "-p short,one -t 1h")["queue"] == "one"
    quote = c.run("sbatch", "--test-only", "-p", "one,short", "-N2", "-c3", "--wrap", "true")
    assert "using 6 processors on nodes (null) in partition short\n" in quote.stderr


def test_a_range_of_nodes_says_that_it_takes_the_fewest(c):
    assert "the fewest nodes" in held(c, "-N1-2")["warnings"][0]
    assert held(c, "-N1-2 --use-min-nodes")["warnings"] == []
    told = c.run("sbatch", "-v", "-H", "-N1-2", "--wrap", "true")
    assert "sbatch: warning: of -N 1-2" in told.stderr


def test_a_job_has_the_variables_of_newer_slurms_too(c):
    options = "-N2 --gpus-per-node=2 --cpus-per-gpu=2 --mem-per-gpu=1G -L matlab:2 --qos=high -t 5"
    found = dict(re.findall(r"^SLURM_(\w+)=(.*)$", output(c, options, "env"), re.M))
    assert found.items() >= {
        "GPUS": "4", "GPUS_PER_NODE": "2", "GPUS_ON_NODE": "2", "CPUS_PER_GPU": "2",
        "CPUS_ON_NODE": "4", "MEM_PER_GPU": "1024", "JOB_LICENSES": "matlab:2", "JOB_QOS": "high",
    }.items()
    assert int(found["JOB_END_TIME"]) - int(found["JOB_START_TIME"]) == 300


def test_a_jobs_distribution_is_the_default_of_its_steps(c):
    ranks = "srun sh -c 'echo $SLURM_PROCID$SLURMD_NODENAME' | sort | xargs"
    assert output(c, "-N2 --ntasks-per-node=2 -m cyclic", ranks) == "0n1 1n2 2n1 3n2\n"


def test_file_names_have_the_last_digit_and_the_restart_count(c):
    sbatch(c, "-W", "-a", "27", "-o", "named-%b-%r", "--wrap", "echo ok")
    assert c.read("named-7-0") == "ok\n"


def test_missing_output_folders_are_made_when_the_job_starts(c):
    job = sbatch(c, "-H", "-o", "logs/deep/%j.out", "-e", "errs/e", "--wrap", "echo a; echo b >&2")
    assert not (c.work / "logs").exists()
    c.rota("release", job)
    c.wait(job)
    assert (c.read(f"logs/deep/{job}.out"), c.read("errs/e")) == ("a\n", "b\n")
    sbatch(c, "--no-shared-files", "-o", "carried/out", "--wrap", "echo c")
    assert c.wait_for_file("carried/out") == "c\n"


def test_an_output_folder_that_cannot_be_made_is_refused(c):
    (c.work / "locked").mkdir(0o555)
    c.write("plain", "")
    for path, words in [("locked/a/out", "cannot write to"), ("plain/a/out", "is a file"),
                        ("~/out", "not expanded"), ("$HOME/out", "not expanded")]:
        assert words in refusal(c, "sbatch", "-o", path, "--wrap", "true")


def test_a_preferred_feature_is_taken_unless_it_delays_the_job(c):
    node = "echo $SLURMD_NODENAME"
    assert output(c, "--prefer=a100", node) == "n2\n"
    blocker = sbatch(c, "-w", "n2", "--exclusive", "--wrap", "sleep 600")
    c.wait_for_state(blocker, "running")
    assert output(c, "--prefer=a100", node) == output(c, "--prefer=unknown", node) == "n1\n"
    c.run("scancel", blocker)
    c.wait(blocker)


def test_a_job_reaches_its_own_cluster_by_the_name_in_its_variable(c):
    again = "sbatch -M $SLURM_CLUSTER_NAME -Q -W -o inner --wrap 'echo in'; cat inner"
    step = "srun -M $SLURM_CLUSTER_NAME printenv SLURM_STEP_ID"
    assert output(c, "", f"{again}; {step}") == "in\n0\n"


def test_variables_may_come_from_a_descriptor(c):
    source, sink = os.pipe()
    os.write(sink, b"PIPED=yes\0")
    os.close(sink)
    assert output(c, f"--export-file={source}", "echo $PIPED", pass_fds=[source]) == "yes\n"
    os.close(source)


def test_input_variables_work_or_are_refused_by_name(c):
    for value, sharing in [("", "exclusive"), ("1", "exclusive"), ("user", "exclusive"),
                           ("0", held(c, "")["request"]["sharing"])]:
        assert held(c, "", env={"SBATCH_EXCLUSIVE": value})["request"]["sharing"] == sharing
    assert held(c, "", env={"SBATCH_TRES_PER_TASK": "cpu:3"})["request"]["cpus_per_task"] == 3
    waited = c.run("sbatch", "--wrap", "exit 4", env={"SBATCH_WAIT": "1"}, check=False)
    assert waited.returncode == 4
    for name in ("SBATCH_REQ_SWITCH", "SBATCH_GPU_FREQ", "SLURM_HINT", "SLURM_UMASK"):
        assert f"the variable {name}: " in refusal(c, "sbatch", "--wrap", "true", env={name: "x"})
    for name in ("SLURM_CLUSTERS", "SBATCH_CLUSTERS"):
        assert "no cluster 'far'" in refusal(c, "sbatch", "--wrap", "true", env={name: "far"})
        c.rota("submit", "-H", "--", "true", env={name: "far"})


def test_scancel_filters_arrays_by_what_was_only_noted(c):
    kept, array = held(c, "--qos=low")["id"], held(c, "--qos=HIGH -a 1-4")["id"]
    c.run("scancel", "--qos=high", f"{array}_2", kept)
    assert c.show(array)["array"]["waiting"] == 3
    c.run("scancel", env={"SCANCEL_QOS": "high"})
    assert [c.show(job)["state"] for job in (kept, array)] == ["pending", "cancelled"]


@pytest.mark.parametrize("option", ["-n", "-u", "-p", "-A", "-q", "-R", "-w", "-t", "--wckey"])
def test_an_empty_filter_cancels_nothing(c, option):
    job = held(c, "")["id"]
    assert refusal(c, "scancel", "--me", option, "")
    assert c.show(job)["state"] == "pending"


def test_scancel_takes_silence_for_no(c):
    job = held(c, "")["id"]
    assert c.run("scancel", "-i", job).stdout.startswith(f"Cancel job_id={job} name=wrap ")
    assert c.show(job)["state"] == "pending"
    assert "only a running job" in refusal(c, "scancel", "-s", "USR1", job)


SUBMITTERS = pytest.mark.parametrize("submit", [("sbatch",), ("rota", "submit")], ids="-".join)
CLEAN = ("#!/bin/sh\n#SBATCH -J typed --ntasks-per-node=2\n#SBATCH --mem=4G\n"
         "#SBATCH --time=90\necho ok\n")


def typed(c, submit, text, *options):
    """The job that `text` makes."""
    (c.work / "job.sh").write_bytes(text.encode())
    result = c.run(*submit, *options, "job.sh")
    assert submit != ("sbatch",) or result.stderr == ""
    return c.show(re.search(r"\d+", result.stdout)[0])


def meaning(job):
    return [job[key] for key in ("name", "request", "limit_seconds", "warnings")]


@SUBMITTERS
def test_how_a_script_was_typed_changes_nothing(c, submit):
    clean = meaning(typed(c, submit, CLEAN, "-H"))
    assert (clean[0], clean[2], clean[3]) == ("typed", 5400, [])
    for old, new in [
        ("\n#SBATCH --m", "\n\n# A comment.\n#SBATCH --m"), (" -", "\t-"), ("4G", "4G  "),
        ("4G", "4G # Enough."), ("\n#SBATCH --", " --"), ("typed", '"typed"'), ("-node", "-n"),
        ("echo", "##SBATCH -t 5\necho"), ("-J", "-J first -t 9h -J"), ("#SBATCH -J", "#ROTA -J"),
        ("-J", "--workdir=. --cpu_bind=cores --get-user-env=L -J"),
        *(("4G", size) for size in ("4g", "4GB", "4gb", "4096", "4096M")),
        *(("--time=90", time) for time in ("--time 90", "-t 90", "-t90", "-t 90m", "-t 90:00",
                                           "-t 1:30:00", "-t 0-1:30", "-t 0-1:30:00")),
    ]:
        assert meaning(typed(c, submit, CLEAN.replace(old, new), "-H")) == clean, new
    saved = "\ufeff" + CLEAN.replace("#!/bin/sh\n", "").replace("\n", "\r\n").rstrip()
    job = c.wait(typed(c, submit, saved, "-o", f"é {submit[0]}.out")["id"])
    assert meaning(job) == clean and c.read(f"é {submit[0]}.out") == "ok\n"


@SUBMITTERS
def test_a_doubtful_line_leaves_a_warning_on_the_job(c, submit):
    for lines, words in [
        ("module load gcc\n#SBATCH -p none", "line 3 (#SBATCH -p none)"),
        *((f"{prefix} -p none", "start the line with: #SBATCH -p none")
          for prefix in ("# SBATCH", "#sbatch", "#SBATH", "#!SBATCH", "  #SBATCH")),
        ("#SBATCH -J $USER", "not expanded"),
        ("#SBATCH -o ~/out", "not expanded"),
        ("#SBATCH -J \u201cmy job\u201d", "curly quotes"),
        ("#SBATCH --mem=4", "write --mem=4G"),
        ("#SBATCH --time=2", "write --time=2h"),
        ("#SBATCH -J a\n#PBS -N b", "the #SBATCH lines were used"),
    ]:
        warning = typed(c, submit, f"#!/bin/sh\n{lines}\ntrue\n", "-H")["warnings"][0]
        assert words in warning and re.match(r"job\.sh:[23]: ", warning)


@SUBMITTERS
def test_a_mistyped_line_is_refused_with_the_corrected_one(c, submit):
    for line, cure in [
        *((slip, "write: #SBATCH --time=10")
          for slip in ("\u2013time=10", "\u2014time=10", "--time = 10", "--tiem=10")),
        ("-t\u00a010", "write: #SBATCH -t 10"),
        ("-p=short", "write: #SBATCH -p short"),
        ("--mem=4 G", "write: #SBATCH --mem=4G"),
        ("--mem=1G --mem-per-cpu=1G", "keep one of the two"),
        ("-N 0", "write -N 1"),
        ("-N 4-2", "write -N 2-4"),
        ("-a 9-1", "1-9"),
        ("hetjob", "heterogeneous"),
    ]:
        message = refusal(c, *submit, input=f"#!/bin/sh\n#SBATCH {line}\ntrue\n")
        assert "stdin:2: " in message and cure in message


@SUBMITTERS
def test_what_is_no_script_is_refused(c, submit):
    (c.work / "wide.sh").write_text(CLEAN, encoding="utf-16")
    assert "UTF-16" in refusal(c, *submit, "wide.sh")
    assert "--wrap=/bin/true" in refusal(c, *submit, "/bin/true")
    assert "is empty" in refusal(c, *submit, input="")
