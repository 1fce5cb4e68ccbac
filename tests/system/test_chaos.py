"""Real jobs from three users, while daemons are killed and links are cut.

ROTA_SEED chooses the jobs and the faults; how they fall together is up to the machine.
"""

import os
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from clusters import ENDED, wait_until

SEED = int(os.environ.get("ROTA_SEED", 1))
SINGLE, WIDE, ARRAYS, TASKS = 850, 150, 20, 50  # 2,000 jobs.
JOBS = SINGLE + WIDE + ARRAYS * TASKS
CONFIG = '[cluster]\nnode_timeout = "2s"\n'
PATIENCE = 180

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


class Order:
    """One submission."""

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


def make_orders(chance):
    kinds = ["single"] * SINGLE + ["wide"] * WIDE + ["array"] * ARRAYS
    chance.shuffle(kinds)
    return [Order(f"j{number}", kind, chance) for number, kind in enumerate(kinds)]


def break_something(bed, chance):
    """One fault, which is mended again. Returns its kind."""
    kind = chance.choice(["controller", "agent", "agent", "gateway", "both", "cut", "cut", "split"])
    node, other = chance.sample(bed.nodes, 2)
    victims = {
        "controller": [(bed.head, "controller")],
        "agent": [(node, "agent")],
        "gateway": [(bed.login, "agent")],
        "both": [(node, "agent"), (bed.head, "controller")],
    }.get(kind, [])
    if kind == "cut":
        bed.cut(chance.choice([node.name, node.name, "login", "head"]))
    elif kind == "split":
        bed.cut(node.name, chance.choice([other.name, "head"]))
    for host, daemon in victims:
        host.kill(daemon)
    time.sleep(chance.choice([0, 0.1, 0.1, 0.3, 0.5, 2.5]))  # The last is past node_timeout.
    bed.heal()
    for host, daemon in victims:
        host.start_daemon(daemon)
    return kind


def attempts_by_name(user):
    attempts = defaultdict(list)
    for line in user.read("runs").splitlines():
        name, attempt = line.split()
        attempts[name].append(int(attempt))
    return attempts


def check_jobs(user, orders):
    assert user.read("overlaps") == ""
    attempts = attempts_by_name(user)
    refs = [f"{order.job}{run[len(order.name):]}" for order in orders for run in order.runs]
    records = {record["label"]: record for record in user.json("show", *refs)}
    expected = [(order, run) for order in orders for run in order.runs]
    for ref, (order, run) in zip(refs, expected):
        record, started = records[ref], attempts.pop(run, [])
        assert (record["user"], record["exit_code"]) == (user.name, order.status), record
        assert sum(change["state"] in ENDED for change in record["changes"]) == 1, record
        assert record["state"] == ("failed" if order.status else "completed"), record
        assert started and started == sorted(set(started)), record
        assert started[-1] == record["requeues"], record
        # Only a job that lost one of its several nodes may have to begin again.
        assert len(started) == 1 or order.kind == "wide", record
    assert not attempts, "these ran, but nobody submitted them"


def test_every_acknowledged_job_ends_exactly_once(testbed):
    print(f"ROTA_SEED={SEED}")
    chance = random.Random(SEED)
    bed = testbed(nodes=4, config=CONFIG)
    orders = make_orders(chance)
    shares = {user: orders[n::3] for n, user in enumerate([bed.ann, bed.bob, bed.cyd])}
    for user in shares:
        user.write("job.sh", SCRIPT)
        user.run("mkdir", "locks")

    def progress():
        return sum(user.read("runs").count("\n") for user in shares)

    def submit_all(user):
        for order in shares[user]:
            order.submit(user)

    def has_passed(mark):
        for submitter in submitters:
            assert not submitter.done() or not submitter.exception()
        return progress() > mark

    faults = Counter()
    with ThreadPoolExecutor() as pool:
        submitters = [pool.submit(submit_all, user) for user in shares]
        # Faults follow the jobs' progress, so that a slow machine gets no more of them.
        for mark in sorted(chance.sample(range(JOBS - 50), 30)):
            wait_until(lambda: has_passed(mark), f"job number {mark} to start", PATIENCE)
            faults[break_something(bed, chance)] += 1
        for submitter in submitters:
            submitter.result()
    wait_until(lambda: not bed.head.json("queue"), "the queue to empty", PATIENCE)
    print(f"faults: {dict(faults)}; {progress()} attempts at {JOBS} jobs")

    for user, own in shares.items():
        check_jobs(user, own)
    bed.assert_nothing_is_left()
    for node in bed.nodes:
        bed.wait_for_node(node.name, "idle")
