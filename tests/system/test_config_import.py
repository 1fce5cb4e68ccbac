"""`rota config import` turns a slurm.conf into a configuration, and tells of all that it cannot."""

import json
import re
import socket

import pytest
from clusters import PROJECT

SITE = PROJECT / "tests" / "system" / "slurm_conf" / "slurm.conf"
SMALL = "ClusterName=c\nNodeName=n[1-4] CPUs=4\n"
HOUR = 3600


def imported(shell, text=None, file="slurm.conf"):
    """The settings as Rota then reads them, and the notes by key. The file has no warnings."""
    if text is not None:
        shell.write(file, text)
    answer = shell.json("config", "import", file)
    checked = shell.json("config", "check", "-", input=answer["configuration"])
    assert checked["findings"] == []
    return checked["settings"], {note["key"]: note for note in answer["notes"]}


def picked(table, *keys):
    return tuple(table[key] for key in keys)


def test_a_site_is_carried_over(shell):
    settings, _ = imported(shell, file=SITE)
    assert picked(settings["cluster"], "name", "node_timeout_seconds") == ("amazonia", 300)
    assert picked(settings["jobs"], "kill_grace_seconds", "default_memory_per_cpu_mib") == (2, 500)
    sizes = ("names", "cpus", "memory_mib", "gpus", "scratch_mib", "features")
    assert [picked(nodes, *sizes) for nodes in settings["nodes"]] == [
        ("n[1-2]", 8, 8000, None, 1024, ["avx512", "ssd"]),
        ("n3", 2, 7000, None, None, []),
        ("n4", 8, 8000, 2, None, ["nvlink", "a100"]),
    ]
    assert list(settings["queues"]) == ["batch", "gpu.q", "spare"]
    batch, gpu, spare = settings["queues"].values()
    limits = ("default", "nodes", "default_time_seconds", "max_time_seconds", "max_nodes")
    assert picked(batch, *limits, "max_memory_mib") == (True, "n[1-3]", 1800, 48 * HOUR, 2, 6000)
    assert picked(gpu, *limits) == (False, "n4", 48 * HOUR, 48 * HOUR, None)
    assert picked(gpu, "who", "whole_nodes") == (["root", "@ml", "@vision"], True)
    assert picked(spare, "nodes", "max_time_seconds", "default_memory_mib") == (None, None, 1024)
    assert (batch["urgent"], gpu["urgent"], spare["preemptible"]) == (True, True, True)
    terms = picked(settings["priority"], "age", "size", "fair_share", "half_life_seconds")
    assert terms == (100, -1000, 10000, 14 * 24 * HOUR)
    assert batch["priority"] == gpu["priority"] > spare["priority"] + 4800 + 1000 + 10000
    assert settings["licenses"] == {"ansys@server": 1, "matlab": 5}
    assert settings["access"]["public_jobs"] is False
    assert settings["notices"]["mail_domain"] == "example.org"


def test_what_is_left_out_is_told_with_its_line_on_stderr_and_in_the_file(shell):
    result = shell.rota("config", "import", SITE)
    comments = re.sub(r"\n#   ", " ", result.stdout)
    for line in result.stderr.splitlines():
        assert "# " + line.removeprefix("rota: ") in comments
    for expected in (
        "slurm.conf:4: left out: SlurmctldHost=head2(10.0.0.2): for a second head, see",
        "slurm.conf:19: left out: JobSubmitPlugins=lua: ",
        "slurm.conf:29: differs: PreemptType=preempt/partition_prio: only jobs that give",
        "slurm.conf:38: left out: QOS=normal: ",
        "slurm.conf:41: left out: PartitionName=retired: it has no nodes",
        "20-gpu.conf:1: left out: Gres=",
    ):
        assert expected in result.stderr
    assert re.search(r"10-plain.conf:2: left out: Weight=10: .* \(also on line 3\)", result.stderr)
    assert re.search(r"does not need AccountingStoragePass, AuthType, JobRequeue", result.stderr)
    assert "not-to-be-repeated" not in result.stdout + result.stderr


def test_a_cluster_runs_on_the_result(shell):
    shell.rota("config", "import", SITE, "-o", "rota.toml")
    shell.rota("up", "--nodes", 4, "--config", "rota.toml")
    shown = "echo $SLURM_CLUSTER_NAME $SLURM_JOB_PARTITION $SLURM_JOB_NODELIST"
    shell.run("sbatch", "-W", "-o", "out", "-C", "ssd", "-N2", "-L", "matlab:5", "--wrap", shown)
    assert shell.read("out") == "amazonia batch n[1-2]\n"
    assert "max_nodes" in shell.refused("submit", "-N3", "--", "true")
    assert "who" in shell.refused("submit", "-p", "gpu.q", "--", "true")


def test_a_file_is_overwritten_only_by_force(shell):
    shell.write("slurm.conf", SMALL)
    shell.write("rota.toml", "# mine\n")
    assert "--force" in shell.refused("config", "import", "slurm.conf", "-o", "rota.toml")
    onto_itself = ["slurm.conf", "-o", "./slurm.conf", "--force"]
    assert "being imported" in shell.refused("config", "import", *onto_itself)
    shell.refused("config", "import", "missing.conf", "-o", "rota.toml", "--force")
    assert (shell.read("rota.toml"), shell.read("slurm.conf")) == ("# mine\n", SMALL)
    shell.rota("config", "import", "slurm.conf", "-o", "rota.toml", "--force")
    assert shell.read("rota.toml") == shell.rota("config", "import", "slurm.conf").stdout


def test_the_file_is_read_as_slurm_and_editors_leave_it(shell):
    plain, _ = imported(shell, SMALL + "PartitionName=p Nodes=n[1-2],n4 MaxTime=90\n")
    shell.write("c.part", 'partitionname="p" NODES="n[1-2] n4" \\  # Not "n3".\n maxtime=1:29:01')
    for text in (
        b"\xef\xbb\xbfClusterName=c\r\nNodeName=n[1-4] \\\r\n CPUs=4\r\nInclude c.part\r\n",
        b"# Jos\xe9's\n\tclustername\t=\tC \ninclude %c.part\n"
        b"NodeName=n[1-4] Boards=2 SocketsPerBoard=2",
    ):
        (shell.work / "slurm.conf").write_bytes(text)
        assert imported(shell)[0] == plain


def test_slurms_defaults_are_kept_where_jobs_would_notice(shell):
    settings, notes = imported(shell, SMALL + "SelectType=select/linear\nPartitionName=p Nodes=ALL")
    assert list(settings["queues"]) == ["p"]
    assert picked(settings["queues"]["p"], "default", "whole_nodes") == (True, True)
    assert settings["jobs"]["kill_grace_seconds"] == 30
    assert settings["access"]["public_jobs"] is True
    assert notes["PartitionName"]["kind"] == "differs"


def test_a_closed_partition_stays_closed(shell):
    closed = ["State=DOWN", "State=INACTIVE AllowGroups=a", "RootOnly=YES", "AllowGroups=a/b"]
    lines = [f"PartitionName=p{index} Nodes=ALL {text}\n" for index, text in enumerate(closed)]
    settings, _ = imported(shell, SMALL + "".join(lines))
    assert [queue["who"] for queue in settings["queues"].values()] == [["root"]] * 4


def test_programs_containment_and_the_files_beside(shell):
    shell.write("cgroup.conf", "ConstrainCores=yes\nAllowedRAMSpace=150\n")
    shell.write("gres.conf", "Name=gpu File=/dev/nvidia[0-3]\nName=gpu File=/dev/dri/renderD128\n")
    settings, notes = imported(
        shell,
        SMALL + "TaskPlugin=task/cgroup\nJobContainerType=job_container/tmpfs\nTmpFS=/local\n"
        "Prolog=/etc/a\\#b\nEpilog=/etc/epilog.d/*\nPrologEpilogTimeout=90\nFutureKey=1\n"
        "HealthCheckProgram=/usr/sbin/nhc\nHealthCheckInterval=300\nInclude none.d/*\n"
        "PartitionName=p Nodes=n[3-4] OverSubscribe=YES:3\n",
    )
    fences = picked(settings["containment"], "cgroups", "bind_cpus", "private_tmp")
    assert fences == (True, True, True)
    hooks = picked(settings["hooks"], "before_job", "after_job", "timeout_seconds")
    assert hooks == ("/etc/a#b", None, 90)
    assert picked(settings["health"], "scripts", "interval_seconds") == (["/usr/sbin/nhc"], 300)
    assert picked(settings["nodes"][-1], "names", "share") == ("n[3-4]", 3)
    assert picked(notes["AllowedRAMSpace"], "file", "line") == ("cgroup.conf", 2)
    assert picked(notes["File"], "file", "line") == ("gres.conf", 2)
    for key in ("Epilog", "FutureKey", "Include", "TmpFS"):
        assert notes[key]["kind"] == "left_out"
    assert "more than cgroup.conf" in notes["TaskPlugin"]["message"]


def test_a_type_of_gpu_keeps_the_spelling_that_scripts_use(shell):
    settings, _ = imported(shell, "NodeName=g CPUs=1 Gres=GPU:A100-80GB:2\n")
    assert picked(settings["nodes"][0], "gpus", "features") == (2, ["A100-80GB", "a100-80gb"])


def test_a_key_that_matters_on_one_line_is_not_called_needless(shell):
    shell.write("slurm.conf", "NodeName=a Weight=1 Port=1\nNodeName=b Weight=9\n")
    answer = shell.json("config", "import", "slurm.conf")
    assert [note["line"] for note in answer["notes"] if note["key"] == "Weight"] == [2]
    assert answer["not_needed"] == ["Port"]


def test_large_weights_keep_their_proportions(shell):
    weights = "PriorityWeightFairshare=4000000000\nPriorityWeightJobSize=1000000000\n"
    settings, _ = imported(shell, SMALL + weights)
    assert picked(settings["priority"], "fair_share", "size") == (1_000_000, 250_000)


@pytest.mark.parametrize(
    "line, cure",
    [
        ("Include slurm.conf", "includes itself"),
        ("Include ./*.conf", "includes itself"),
        ("Include absent.conf", "put the file there"),
        ("NodeName=n4", "an earlier line has n4"),
        ("NodeName=m[1-999999999]", "check its ranges"),
        ("NodeName=m RealMemory=64G", "megabytes"),
        ("NodeName=m Features=a, b", "remove the spaces"),
        ("NodeName=m\u00a0CPUs=2", "invisible"),
        ("CPUs=4 RealMemory=100", "end the line before with \\"),
        ('PartitionName=p Nodes="n1', "not closed"),
        ("PartitionName=p Nodes=n[1-5]", "no NodeName or NodeSet line has n5"),
        ("PartitionName=p Nodes=ALL MaxTime=soon", "DAYS-HH:MM:SS"),
        ("PartitionName=p Nodes=ALL Default=maybe", "YES or NO"),
        ("PrivateData=jbos", "did you mean jobs?"),
        ("[cluster]", "not KEY=VALUE"),
    ],
)
def test_what_slurm_would_not_start_with_is_refused_with_its_line(shell, line, cure):
    shell.write("slurm.conf", f"{SMALL}{line}\n")
    result = shell.rota("config", "import", "--json", "slurm.conf", "-o", "out", check=False)
    assert result.returncode == 1 and not (shell.work / "out").exists()
    assert "slurm.conf:3: " in result.stderr and cure in result.stderr
    assert json.loads(result.stdout)["ok"] is False


def test_the_pbs_dialect_is_torque_or_pro(shell):
    checked = shell.json("config", "check", "-", input='[compatibility]\npbs = "pro"\n')
    assert checked["settings"]["compatibility"] == {"pbs": "pro"}
    complaint = shell.refused("config", "check", "-", input='compatibility.pbs = "sge"')
    assert '"torque" or "pro"' in complaint


@pytest.mark.parametrize("command, text, answer", [
    ("rota config check -", '[cluster]\nname = "lab"\n', "is valid"),
    ("rota config import -", "ClusterName=lab\nNodeName=n1 CPUs=2\n", 'name = "lab"'),
    ("scontrol show hostlist -", "n1\nn2\n", "n[1-2]"),
])
def test_stdin_is_read_even_if_it_cannot_be_opened_by_name(shell, command, text, answer):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(text.encode())
        ours.shutdown(socket.SHUT_WR)
        assert answer in shell.run(*command.split(), stdin=theirs).stdout
