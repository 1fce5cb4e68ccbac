"""The command lines of clients that are too large to run here, with answers read as they do it."""

import getpass
import re
from datetime import datetime, timedelta

import pytest

pytestmark = pytest.mark.xdist_group("client lines")

USER = getpass.getuser()
SITE = f"""
[cluster]
name = "site"
[jobs]
kill_grace = "10s"  # Scripts trap TERM, and must get their turn on a busy machine.
[[nodes]]
names = "n2"
features = ["ib", "ssd"]
[queues.short]
max_time = "30m"
[projects.lab]
members = "{USER}"
"""
RECORD, UNIT = "\x1e", "\x1f"


@pytest.fixture(scope="module")
def site(module_cluster):
    return module_cluster(nodes=2, cpus=4, gpus=2, memory="8G", config=SITE)


@pytest.fixture
def rota(site):
    """The shared cluster, with no job left from another test."""
    site.run("scancel", "-u", USER)
    site.wait_until(lambda: not said(site, "squeue -h"), "an empty queue")
    return site


def said(rota, line, **options):
    """The output of a shell's line. Clients merge stderr into it, so that must be empty."""
    done = rota.run("bash", "-c", line, **options)
    assert done.stderr == "", line
    return done.stdout


def number(pbs_id):
    return int(re.match(r"\d+", pbs_id)[0])


def test_the_snakemake_plugin(rota):
    run = "0b5c2a0e-7f4d-4c1b-9a55-3d1e8f6b2c77"
    assert "lab" in said(rota, "sshare -U --format Account --noheader").split()
    assert "lab" in said(rota, f'sacctmgr -n -s list user "{USER}" format=account%256').split()
    submit = (
        f"sbatch --parsable --job-name {run} --output '%j.log' --export=ALL --comment 'rule_a'"
        " -A 'lab' -p main --requeue --clusters site -t 5 --mem 100 --ntasks=1 --cpus-per-task=1"
        f" -D '{rota.work}' --wrap="
    )
    answers = [said(rota, f'{submit}"{command}"') for command in ("true", "false", "sleep 600")]
    jobs = good, bad, endless = [answer.strip().split(";")[0] for answer in answers]
    other = rota.submit("--", "true")
    rota.wait_for_state(endless, "running")
    said(rota, f"scancel {endless} --clusters=all")
    for job in (*jobs, other):
        rota.wait(job)

    since = f"{datetime.now() - timedelta(days=2):%Y-%m-%dT%H:00}"
    for query in (
        "sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State"
        f" --starttime {since} --endtime now --name {run}",
        f"squeue '--format=%i|%T' --states=all --noheader --name {run}",
    ):
        rows = [line.split("|") for line in said(rota, query).splitlines()]
        states = {job: state.split()[0] for job, state in rows}
        assert states == {good: "COMPLETED", bad: "FAILED", endless: "CANCELLED"}, query
    age = re.search(r"^MinJobAge *= (\d+) sec$", said(rota, "scontrol show config"), re.M)
    assert int(age[1]) >= 120  # Below that it does not trust squeue.


def test_nextflow_on_slurm(rota):
    rota.write(
        "slurm.run",
        f"#!/bin/bash\n#SBATCH -J nf-align_(1)\n#SBATCH -o {rota.work}/slurm.log\n"
        "#SBATCH --no-requeue\n#SBATCH --signal B:USR2@30\n#SBATCH -c 4\n#SBATCH -t 00:10:00\n"
        "#SBATCH --mem 2048M\n#SBATCH -p short\n"
        "trap 'echo stopped; exit 143' TERM INT USR2\necho started\nsleep 600 & wait\n",
    )
    answers = [said(rota, "sbatch slurm.run") for _ in range(3)]
    first, second, third = (re.fullmatch(r"Submitted batch job (\d+)\n", a)[1] for a in answers)

    def states():
        listed = said(rota, f"squeue --noheader -o '%i %t' -t all -p short -u {USER}")
        known = dict(line.split(" ") for line in listed.splitlines())
        return [known[job] for job in (first, second, third)]

    rota.wait_until(lambda: states() == ["R", "R", "PD"])
    assert rota.show(first)["name"] == "nf-align_(1)"
    said(rota, f"scancel {third} {second} {first}")
    rota.wait_until(lambda: states() == ["CA"] * 3)


def test_nextflow_on_pbs(rota):
    rota.write(
        "pbs.run",
        f"#!/bin/bash\n#PBS -N nf-align_1\n#PBS -o {rota.work}/pbs.log\n#PBS -j oe\n#PBS -q short\n"
        "#PBS -l nodes=1:ppn=4\n#PBS -l walltime=00:10:00\n#PBS -l mem=2gb\n"
        "echo started >&2; sleep 600\n",
    )
    jobs = [said(rota, "qsub -N nf-align_1 pbs.run").strip() for _ in range(3)]

    def states():
        known = dict(re.findall(
            r"^Job Id: (\S+)$.*?^ *job_state = (\w)$", said(rota, "qstat -f -1 short"), re.M | re.S
        ))
        return [known.get(job, "C") for job in jobs]

    rota.wait_until(lambda: states() == ["R", "R", "Q"])
    rota.wait_until(lambda: "started" in rota.read("pbs.log"))
    said(rota, f"qdel {' '.join(reversed(jobs))}")
    rota.wait_until(lambda: states() == ["C"] * 3)
    assert [rota.wait(number(job))["state"] for job in jobs] == ["cancelled"] * 3


@pytest.mark.parametrize("folder_option", ["--chdir", "--workdir"])
def test_batchspawner_on_slurm(rota, folder_option):
    script = (
        f"#!/bin/bash\n#SBATCH --output={rota.work}/hub_%j.log\n#SBATCH --job-name=spawner\n"
        f"#SBATCH {folder_option}={rota.home}\n#SBATCH --export=PATH,HUB_TOKEN\n"
        "#SBATCH --get-user-env=L\n#SBATCH --gres=gpu:1\n#SBATCH --time=10:00\n"
        "trap 'echo SIGTERM received' TERM\n"
        "srun sh -c 'echo $PWD $HUB_TOKEN ${HUB_SECRET-unset}; exec sleep 600'\n"
    )
    given = {"HUB_TOKEN": "token", "HUB_SECRET": "secret"}
    job = said(rota, "sbatch --parsable", input=script, env=given).strip()
    assert rota.wait_for_file(f"hub_{job}.log") == f"{rota.home} token unset\n"
    query = f"squeue -h -j {job} -o '%T %B'"
    assert said(rota, query).split() == ["RUNNING", *rota.show(job)["nodes"]]
    said(rota, f"scancel {job}")
    rota.wait(job)
    assert said(rota, query) == ""
    assert "SIGTERM received" in rota.read(f"hub_{job}.log")


def test_batchspawner_on_torque(rota):
    script = (
        "#!/bin/sh\n#PBS -q short@site\n#PBS -l walltime=00:10:00\n#PBS -l nodes=1:ppn=2\n"
        "#PBS -l mem=1gb\n#PBS -N jupyterhub-singleuser\n#PBS -v PATH,HUB_TOKEN\n#PBS \n\n"
        'echo $HUB_TOKEN >"$PBS_O_WORKDIR/token"; sleep 600\n'
    )
    job = said(rota, "qsub", input=script, env={"HUB_TOKEN": "token"}).strip()
    assert rota.wait_for_file("token") == "token\n"
    status = said(rota, f"qstat -x {job}")
    assert "<job_state>R</job_state>" in status
    assert re.findall(r"<exec_host>([\w.-]+)/\d+", status) == rota.show(number(job))["nodes"]
    said(rota, f"qdel {job}")
    rota.wait(number(job))
    assert "<job_state>C</job_state>" in said(rota, f"qstat -x {job}")


def on_demand(rota, program, *arguments, **options):
    """It names the cluster last, and takes SLURM_CONF from its own configuration."""
    cluster = [] if program == "sacctmgr" else ["-M", "site"]
    conf = {"SLURM_CONF": "/etc/slurm/site.conf"}
    return rota.run(program, *arguments, *cluster, env=conf, **options)


def on_demand_job(rota, job):
    letters = "aABcCdDeEfFgGhHiIjJkKlLmMnNoOqPQrStTuUvVwWxXyYzZb"
    fields = RECORD + UNIT.join(f"%{letter}" for letter in letters)
    listed = on_demand(rota, "squeue", "--all", "--states=all", "--noconvert", "-o", fields,
                       "-u", USER, "-j", job)
    _, _, row = listed.stdout.split(RECORD)
    return dict(zip(letters, row.removesuffix("\n").split(UNIT), strict=True))


def test_open_ondemand_follows_a_job(rota):
    earlier = rota.submit("--", "true")
    rota.write("in.txt", "from the form\n")
    options = (
        f"-H --no-requeue -D {rota.work} --mail-user ann@example.org --mail-type NONE -J ood/app"
        " --qos normal --priority 0"
        " -i in.txt -o ood.out -e ood.err -p short -A lab -t 00:10:00 -n 2 --gpus-per-node 1"
        f" --begin {datetime.now():%Y-%m-%dT%H:%M:%S} -d afterok:{earlier} --export NONE --parsable"
    )
    script = "#!/bin/bash\ncat; sleep 600\n"
    job = on_demand(rota, "sbatch", *options.split(), input=script).stdout.strip().split(";")[0]
    held = on_demand_job(rota, job)
    assert [held[letter] for letter in "AtrjaPlu"] == [
        job, "PD", "JobHeldUser", "ood/app", "lab", "short", "10:00", USER
    ]
    on_demand(rota, "scontrol", "hold", job)
    on_demand(rota, "scontrol", "release", job)
    assert rota.wait_for_file("ood.out") == "from the form\n"
    running = on_demand_job(rota, job)
    assert [running[letter] for letter in "tCNZ"] == [
        "R", "2", *rota.show(job)["nodes"], str(rota.work)
    ]
    assert datetime.fromisoformat(running["V"]) <= datetime.fromisoformat(running["S"])

    on_demand(rota, "scancel", job)
    rota.wait(job)
    assert on_demand_job(rota, job)["t"] == "CA"
    fields = (
        "User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,"
        "Partition,Submit,Start,End,ReqTRES"
    )
    today = datetime.now()
    (row,) = on_demand(
        rota, "sacct", "-P", "--delimiter", UNIT, "-n", "--units", "G", "--allocations",
        "-o", fields, "--state", "CA,CD", "-j", job,
        "-S", f"{today - timedelta(days=1):%F}", "-E", f"{today + timedelta(days=1):%F}",
    ).stdout.split("\n")[:-1]
    record = dict(zip(fields.split(","), row.split(UNIT), strict=True))
    assert [record[key] for key in ("JobId", "ReqMem", "Timelimit")] == [job, "4G", "00:10:00"]
    assert record["State"].startswith("CANCELLED") and "gres/gpu=1" in record["ReqTRES"]
    gone = on_demand(rota, "squeue", "--all", "--states=all", "-j", 99999, check=False)
    assert gone.returncode == 1 and "Invalid job id specified" in gone.stderr


def test_open_ondemand_describes_the_cluster(rota):
    def output(*command):
        return on_demand(rota, *command).stdout

    rota.wait_for_state(rota.submit("-w", "n1", "-c3", "--gpus=1", "--", "sleep", 600), "running")
    counts = output("sinfo", "-aho %A/%D/%C").strip().split("/")
    assert [counts[index] for index in (0, 2, 3, 6)] == ["1", "2", "3", "8"]
    width = max(len(line.strip()) for line in output("sinfo", "-o %G").splitlines()) + 2
    gres = output("sinfo", f"-ahNO ,nodehost,gres:{width},gresused:{width}")
    rows = sorted({tuple(line.split()) for line in gres.splitlines()})
    assert rows == [("n1", "gpu:2", "gpu:1"), ("n2", "gpu:2", "gpu:0")]
    nodes = output("sinfo", "-ho", RECORD + UNIT.join(["%c", "%n", "%f"])).split(RECORD)[1:]
    assert [node.strip().split(UNIT) for node in nodes] == [
        ["4", "n1", "(null)"], ["4", "n2", "ib,ssd"]
    ]
    queues = [
        dict(re.fullmatch(r"(\w+)=(.+)", word).groups() for word in line.split())
        for line in output("scontrol", "show", "part", "-o").splitlines()
    ]
    assert [(queue["PartitionName"], queue["MaxTime"]) for queue in queues] == [
        ("main", "UNLIMITED"), ("short", "00:30:00")
    ]
    accounts = output("sacctmgr", "-nP", "show", "users", "withassoc",
                      "format=account,cluster,partition,qos", "where", f"user={USER}")
    assert ["lab", "site", ""] in [line.split("|")[:3] for line in accounts.splitlines()]


def test_lightning_finds_its_ranks_and_requeues_itself(rota):
    rota.write(
        "train",
        "#!/bin/bash\n"
        '[[ $SLURM_PROCID == 0 ]] && trap "scontrol requeue $SLURM_JOB_ID" USR1 || trap "" USR1\n'
        "echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $SLURM_NTASKS_PER_NODE"
        " $SLURM_JOB_NAME $SLURM_NODELIST >>ranks.${SLURM_RESTART_COUNT:-0}\n"
        "[[ $SLURM_RESTART_COUNT ]] || while :; do sleep 0.1; done\n",
    )
    job = said(
        rota, "sbatch --parsable -J fit --nodes=2 --ntasks-per-node=2 --signal=SIGUSR1@90",
        input="#!/bin/bash\nsrun ./train\n",
    ).strip()
    rota.wait_until(lambda: rota.read("ranks.0").count("\n") == 4)
    said(rota, f"scancel --signal=USR1 {job}")
    assert rota.wait(job)["state"] == "completed"
    ranks = [f"{rank} {rank % 2} {rank // 2} 4 2 fit n[1-2]" for rank in range(4)]
    assert [sorted(rota.read(f"ranks.{run}").splitlines()) for run in (0, 1)] == [ranks] * 2


def test_batchtools_on_slurm(rota):
    rota.write(
        "slurm.job",
        "#!/bin/bash\n#SBATCH --cpus-per-task=4\n#SBATCH --array=1-4\n"
        "echo $SLURM_ARRAY_TASK_ID >>slurm.tasks; sleep 600\n",
    )
    job = said(rota, "sbatch slurm.job").split()[3]
    tasks = [f"{job}_{index}" for index in (1, 2, 3, 4)]

    def listed(states):
        line = f"squeue --user={USER} --states={states} --noheader --format=%i -r"
        return sorted(said(rota, line).splitlines())

    rota.wait_until(lambda: sorted(rota.read("slurm.tasks").split()) == ["1", "2"])
    assert (listed("R,S,CG"), listed("PD")) == (tasks[:2], tasks[2:])
    said(rota, f"scancel {tasks[2]}")
    assert listed("PD") == tasks[3:]


def test_batchtools_on_torque(rota):
    rota.write(
        "pbs.job",
        "#!/bin/bash\n#PBS -l nodes=1:ppn=4\n#PBS -t 1-4\n#PBS -V\n#PBS -j oe\n"
        'echo $PBS_ARRAYID >>"$PBS_O_WORKDIR/pbs.tasks"; sleep 600\n',
    )
    job = said(rota, "qsub pbs.job").strip()
    tasks = [job.replace("[]", f"[{index}]") for index in (1, 2, 3, 4)]

    def listed(states):
        return sorted(said(rota, f"qselect -u {USER} -s {states}").splitlines())

    rota.wait_until(lambda: sorted(rota.read("pbs.tasks").split()) == ["1", "2"])
    assert (listed("EHRT"), listed("QW")) == (tasks[:2], tasks[2:])
    said(rota, f"qdel '{tasks[2]}'")
    assert listed("QW") == tasks[3:]
