"""Real jobs from three users, while daemons are killed and links are cut.

ROTA_SEED chooses the jobs and the faults; how they fall together is up to the machine.
"""

import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import chaos
from chaos import CONFIG, PATIENCE, TASKS, Order, check_jobs
from clusters import wait_until

SEED = int(os.environ.get("ROTA_SEED", 1))
SINGLE, WIDE, ARRAYS = 850, 150, 20  # 2,000 jobs.
JOBS = SINGLE + WIDE + ARRAYS * TASKS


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
    }
    if kind == "cut":
        chaos.cut_for_a_while(bed, chance, chance.choice([node.name, node.name, "login", "head"]))
    elif kind == "split":
        chaos.cut_for_a_while(bed, chance, node.name, chance.choice([other.name, "head"]))
    else:
        chaos.kill_for_a_while(victims[kind], chance)
    return kind


def test_every_acknowledged_job_ends_exactly_once(testbed):
    print(f"ROTA_SEED={SEED}")
    chance = random.Random(SEED)
    bed = testbed(nodes=4, config=CONFIG)
    orders = make_orders(chance)
    shares = {user: orders[n::3] for n, user in enumerate([bed.ann, bed.bob, bed.cyd])}
    for user in shares:
        chaos.prepare(user)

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
