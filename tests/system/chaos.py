"""Jobs that record each of their attempts, faults to run them through, and the count afterwards."""

import time
from collections import defaultdict

from clusters import ENDED

CONFIG = '[cluster]\nnode_timeout = "2s"\n'
PATIENCE = 180
TASKS = 50  # Of an array.
PAUSES = [0, 0.1, 0.1, 0.3, 0.5, 2.5]  # How long a fault lasts. The last is past node_timeout.

# The arguments are a name, an exit status and a command. The lock shows two attempts at once.
SCRIPT = """#!/bin/sh
name=$1${ROTA_ARRAY_TASK_ID:+_$ROTA_ARRAY_TASK_ID} status=$2
shift 2
exec 9>"locks/$name"
flock -n 9 || echo "$name" >>overlaps
echo "$name $ROTA_RESTART_COUNT" >>runs
"$@"
exit "$status"
"""
COMMANDS = [["true"]] * 8 + [["sleep", "0.2"], ["setsid", "--fork", "sleep", "600"]]


def prepare(user):
    user.write("job.sh", SCRIPT)
    user.run("mkdir", "locks")


class Order:
    """One submission, which must end by itself with its own exit status."""

    def __init__(self, name, kind, chance):
        self.name, self.kind, self.status = name, kind, chance.choice([0, 0, 0, 1, 42])
        self.options, self.command, self.runs = [], chance.choice(COMMANDS), [name]
        self.job = None
        if kind == "wide":
            self.options, self.command = ["-N", chance.randint(2, 4)], ["srun", "true"]
        elif kind == "array":
            self.options = ["-a", f"1-{TASKS}"]
            self.runs = [f"{name}_{task + 1}" for task in range(TASKS)]

    def submit(self, user):
        options = ["--parsable", "-J", self.name, "-t", "20m", "-o", "/dev/null", *self.options]
        words = ["submit", *options, "job.sh", self.name, self.status, *self.command]
        self.job = int(user.rota(*words, timeout=PATIENCE).stdout)


def kill_for_a_while(victims, chance):
    """`victims` are pairs of a host and a daemon."""
    for host, daemon in victims:
        host.kill(daemon)
    time.sleep(chance.choice(PAUSES))
    for host, daemon in victims:
        host.start_daemon(daemon)


def cut_for_a_while(bed, chance, host, other=None):
    bed.cut(host, other)
    time.sleep(chance.choice(PAUSES))
    bed.heal()


def attempts_by_name(user):
    attempts = defaultdict(list)
    for line in user.read("runs").splitlines():
        name, attempt = line.split()
        attempts[name].append(int(attempt))
    return attempts


def show_all(user, refs):
    parts = [refs[first:first + 1000] for first in range(0, len(refs), 1000)]
    shown = [user.json("show", *part) for part in parts]
    records = [record for part in shown for record in (part if isinstance(part, list) else [part])]
    return {record["label"]: record for record in records}


def check_jobs(user, orders, rebooted=False):
    """Each ran to its end once, and no two attempts overlapped."""
    assert user.read("overlaps") == ""
    attempts = attempts_by_name(user)
    refs = [f"{order.job}{run[len(order.name):]}" for order in orders for run in order.runs]
    records = show_all(user, refs)
    expected = [(order, run) for order in orders for run in order.runs]
    for ref, (order, run) in zip(refs, expected):
        record, started = records[ref], attempts.pop(run, [])
        assert (record["user"], record["exit_code"]) == (user.name, order.status), record
        assert sum(change["state"] in ENDED for change in record["changes"]) == 1, record
        assert record["state"] == ("failed" if order.status else "completed"), record
        assert started and started == sorted(set(started)), record
        assert started[-1] == record["requeues"], record
        # Only a job that lost a node may have to begin again.
        assert len(started) == 1 or order.kind == "wide" or rebooted, record
    assert not attempts, "these ran, but nobody submitted them"
