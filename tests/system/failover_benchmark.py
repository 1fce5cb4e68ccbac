"""What etcd costs: one test cluster's rates on SQLite, and then on etcd with a standby.

sudo scripts/isolate --root /usr/bin/python3 -B tests/system/failover_benchmark.py
"""

import statistics
import time

import etcd
from testbed import Testbed

TASKS = 1000
JOBS = 200
ROUNDS = 3
WORKLOADS = {
    "array, tasks/s": (TASKS, f"rota wait $(sbatch --parsable -o /dev/null -a 1-{TASKS} job)"),
    "held jobs one by one, jobs/s": (JOBS, f"for n in $(seq {JOBS}); do sbatch -H job; done"),
}


def measure(bed, store):
    for name, (count, script) in WORKLOADS.items():
        rates = []
        for _ in range(ROUNDS):
            began = time.monotonic()
            bed.ann.sh(script)
            rates.append(count / (time.monotonic() - began))
        spread = f"{min(rates):.0f} to {max(rates):.0f}"
        print(f"{store}: {name}: {statistics.median(rates):.0f} ({spread})", flush=True)


def main():
    with Testbed(nodes=4, spare=["head2", *etcd.MEMBERS]) as bed:
        bed.ann.write("job", "#!/bin/sh\n")
        measure(bed, "SQLite")
        etcd.Etcd(bed)
        bed.head.rota("failover", "enable", *etcd.access())
        bed.add("head2", "--admin")
        bed["head2"].rota("failover", "join", *etcd.access())
        measure(bed, "etcd")


if __name__ == "__main__":
    main()
