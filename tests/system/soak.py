"""What scripts/soak runs: mixed work and faults on the test cluster, while the daemons are weighed.

A daemon that is killed cannot show a leak. So every daemon is killed in the first and the last
twelfth of the time; in between, only n3 and n4 lose agents and power, and the rest are weighed.
"""

import os
import random
import statistics
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chaos
from clusters import wait_until
from soak_work import Worker, browse
from testbed import Testbed
from webs import Web

SEED = int(os.environ.get("ROTA_SEED", 1))
PARTS = 5  # The weighing is cut into so many. The first warms up; the second and last are compared.
MEMORY_SLACK = 0.10, 1024  # Growth within this share and this many KiB is not counted as a leak.
FILES_SLACK = 2
PAST_JOBS = 12000  # Their records are more than the store's caches hold.


def break_something(bed, chance, anything):
    """One fault, which is mended again. Returns its kind."""
    node = chance.choice(bed.nodes if anything else bed.nodes[2:])
    kinds = ["agent", "agent", "cut", "cut", "split", "power", "drain", "reload"]
    kind = chance.choice(kinds + ["controller", "controller", "gateway"] * 2 * anything)
    if kind == "agent":
        chaos.kill_for_a_while([(node, "agent")], chance)
    elif kind == "controller":
        chaos.kill_for_a_while([(bed.head, "controller")], chance)
    elif kind == "gateway":
        chaos.kill_for_a_while([(bed.login, "agent")], chance)
    elif kind == "cut":
        chaos.cut_for_a_while(bed, chance, chance.choice(list(bed.hosts)))
    elif kind == "split":
        chaos.cut_for_a_while(bed, chance, *chance.sample(list(bed.hosts), 2))
    elif kind == "power":
        bed.nodes[-1].reboot()
    elif kind == "drain":
        bed.ada.rota("node", "drain", node.name, "--reason", "soak")
        time.sleep(chance.choice(chaos.PAUSES))
        bed.ada.rota("node", "resume", node.name)
    else:
        bed.ada.rota("config", "reload")
    return kind


def make_past(bed):
    """Gives the store a history, so that its bounded caches fill early and not bit by bit."""
    bed.ada.rota("submit", "--wait", "-a", f"1-{PAST_JOBS}", "-o", "/dev/null", "--", "true",
                 timeout=600)


def weigh(folder):
    """The KiB of heap and stacks, and the open files, of the process with that folder in /proc."""
    lines = (folder / "smaps_rollup").read_text().splitlines()
    kibibytes = sum(int(line.split()[1]) for line in lines if line.startswith("Anonymous:"))
    return kibibytes, len(os.listdir(folder / "fd"))


def weighed_processes(bed, web):
    folders = {"controller": bed.head.path(f"/proc/{bed.head.pid('controller')}")}
    for host in (bed.head, bed.login, *bed.nodes[:2]):
        folders[f"agent on {host.name}"] = host.path(f"/proc/{host.pid()}")
    folders["rota web"] = Path(f"/proc/{web.process.pid}")
    return folders


def report_weights(samples):
    """Prints them, and returns the names of the processes that grew."""
    grown = []
    print(f"\n{'':16}{'MiB, the median of each fifth':>35}{'open files, the least':>28}")
    for name, series in samples.items():
        size = len(series) // PARTS
        parts = [series[n * size:(n + 1) * size] for n in range(PARTS)]
        memory = [statistics.median(sample[0] for sample in part) for part in parts]
        files = [min(sample[1] for sample in part) for part in parts]
        print(f"{name:16}" + "".join(f"{kib / 1024:7.1f}" for kib in memory) + "   "
              + "".join(f"{count:5}" for count in files))
        share, kibibytes = MEMORY_SLACK
        if memory[-1] > memory[1] * (1 + share) + kibibytes or files[-1] > files[1] + FILES_SLACK:
            grown.append(name)
    return grown


def soak(bed, web, seconds):
    chance = random.Random(SEED)
    done = threading.Event()
    workers = [Worker(user, web.client(user), random.Random(f"{SEED} {user.name}"))
               for user in (bed.ann, bed.bob, bed.cyd)]
    faults, samples = Counter(), defaultdict(list)

    def disturb(share, anything, between=lambda: None):
        end = time.monotonic() + seconds * share
        while time.monotonic() < end:
            for _ in range(3):
                time.sleep(1)
                between()
            faults[break_something(bed, chance, anything)] += 1
            for task in tasks:
                assert not task.done(), task.result()

    def sample():
        for name, folder in folders.items():
            samples[name].append(weigh(folder))

    with ThreadPoolExecutor(len(workers) + 1) as pool:
        tasks = [pool.submit(worker.work, done) for worker in workers]
        tasks.append(pool.submit(browse, web.client(bed.ann), random.Random(SEED), done))
        try:
            disturb(1 / 12, anything=True)
            folders = weighed_processes(bed, web)
            disturb(10 / 12, anything=False, between=sample)
            disturb(1 / 12, anything=True)
        finally:
            done.set()
        requests = [task.result() for task in tasks][-1]

    grown = report_weights(samples)
    print(f"\nfaults: {faults.total()} {dict(faults)}")
    work = sum((worker.jobs for worker in workers), Counter())
    print(f"jobs: {work.total()} {dict(work)}\nweb requests: {requests}")
    wait_until(lambda: not bed.head.json("queue"), "the queue to empty", chaos.PATIENCE)
    for worker in workers:
        worker.check()
    print("every job ended once, as it should")
    return grown


def main():
    minutes = float(sys.argv[1])
    print(f"ROTA_SEED={SEED}, {minutes:g} minutes")
    with Testbed(nodes=4, config=chaos.CONFIG) as bed:
        try:
            make_past(bed)
            with Web(bed.login.root) as web:
                grown = soak(bed, web, 60 * minutes)
            bed.assert_nothing_is_left()
        except BaseException:
            print(bed.logs())
            raise
    print("no process, mount or control group is left")
    sys.exit(f"these grew: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main()
