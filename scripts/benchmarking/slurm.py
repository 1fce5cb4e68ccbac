"""A private Slurm cluster, tuned for throughput. It needs `scripts/isolate --root`."""

import contextlib
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .commands import BenchmarkError, Shell, wait_until

PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch")

TUNING = {
    # Nothing is accounted, logged, bound or confined.
    "AccountingStorageType": "accounting_storage/none",
    "JobAcctGatherType": "jobacct_gather/none",
    "JobCompType": "jobcomp/none",
    "SlurmctldDebug": "error",
    "SlurmdDebug": "error",
    "ProctrackType": "proctrack/pgid",
    "TaskPlugin": "task/none",
    "MpiDefault": "none",
    "PriorityType": "priority/basic",
    "MinJobAge": "10",
    # Without an epilog, the CPUs that a job frees stay idle until a pass that comes once a second.
    "Epilog": "/bin/true",
    "EpilogMsgTime": "0",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,bf_continue,"
                           "bf_max_job_test=20000,bf_max_time=300,bf_window=10080",
    "MaxArraySize": "1000001",
    "MaxJobCount": "1000000",
    "MessageTimeout": "60",
}


def why_no_slurm() -> str | None:
    if not all(map(shutil.which, PROGRAMS)):
        return "it is not installed (Debian's slurmctld, slurmd, slurm-client and munge)"
    return None if os.geteuid() == 0 else "its daemons need root"


def configuration(folder: Path, host: str, nodes: Sequence[str], changes: Mapping[str, str]) -> str:
    settings = TUNING | {
        "ClusterName": "benchmark",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SlurmdParameters": "config_overrides",
        "SlurmdTimeout": "0",
        "MailProg": "/bin/true",
        "StateSaveLocation": f"{folder}/state",
        "SlurmdSpoolDir": f"{folder}/%n",
        "SlurmctldPidFile": f"{folder}/slurmctld.pid",
        "SlurmdPidFile": f"{folder}/%n.pid",
        "PartitionName": "all Nodes=ALL Default=YES MaxTime=INFINITE",
        **changes,
    }
    lines = [f"NodeName=n{number} NodeHostname={host} NodeAddr=127.0.0.1 Port={7000 + number} "
             + size for number, size in enumerate(nodes, start=1)]
    lines += [f"{key}={value}" for key, value in settings.items()]
    return "\n".join(lines) + "\n"


def prepare_network(shell: Shell, host: str) -> None:
    """Lets Slurm resolve this host at once. Both changes end with the namespaces."""
    if os.environ.get("ROTA_ISOLATED") != "yes":
        raise BenchmarkError("Slurm is started only under scripts/isolate --root")
    # The C library answers no lookup of an IPv4 address while 127.0.0.1 is the only one.
    shell.run("ip", "address", "replace", "127.0.0.2/8", "dev", "lo")
    (shell.folder / "hosts").write_text(f"127.0.0.1 localhost {host}\n")
    shell.run("mount", "--bind", "hosts", "/etc/hosts")


@contextlib.contextmanager
def daemon(shell: Shell, *command: str) -> Iterator["subprocess.Popen[bytes]"]:
    # Each slurmstepd would load hwloc's plugins for nothing.
    environment = {**shell.environment, "HWLOC_PLUGINS_PATH": "/nonexistent"}
    with open(shell.folder / "log", "ab") as log, subprocess.Popen(
            command, cwd=shell.folder, env=environment, stdin=subprocess.DEVNULL, stdout=log,
            stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def idle_nodes(shell: Shell) -> int:
    try:
        lines = shell.run("sinfo", "--noheader", "--Node", "--format=%N %T").splitlines()
        return len({line for line in lines if line.endswith(" idle")})  # One for each partition.
    except BenchmarkError:
        return 0


@contextlib.contextmanager
def slurm_cluster(folder: Path, nodes: Sequence[str],
                  changes: Mapping[str, str] | None = None) -> Iterator[Shell]:
    """Gives a shell whose Slurm commands reach the cluster. Its ports are fixed: one at a time.

    `nodes` describe n1, n2... as in "CPUs=8 RealMemory=4096". `changes` replace or add keys of
    slurm.conf, which is written to `folder`, beside any gres.conf that is there.
    """
    folder.mkdir(exist_ok=True)
    host = socket.gethostname().partition(".")[0]
    shell = Shell(folder, {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")})
    (folder / "slurm.conf").write_text(configuration(folder, host, nodes, changes or {}))
    prepare_network(shell, host)
    shell.run("mungekey", "--create", f"--keyfile={folder}/munge.key")
    with contextlib.ExitStack() as stack:
        daemons = []

        def start(*command: str) -> None:
            daemons.append(stack.enter_context(daemon(shell, *command)))

        def all_alive() -> bool:
            if any(process.poll() is not None for process in daemons):
                raise BenchmarkError(f"Slurm did not start: {(folder / 'log').read_text()[-800:]}")
            return True

        start("munged", "--foreground", "--force", "--num-threads=10",
              *(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")),
              f"--socket={folder}/munge.socket")
        wait_until(lambda: all_alive() and (folder / "munge.socket").exists())
        start("slurmctld", "-D", "-c")
        for number in range(1, len(nodes) + 1):
            (folder / f"n{number}").mkdir()
            start("slurmd", "-D", "-N", f"n{number}")
        wait_until(lambda: all_alive() and idle_nodes(shell) == len(nodes), pause=0.1)
        yield shell
