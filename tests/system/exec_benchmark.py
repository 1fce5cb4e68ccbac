"""usage: exec_benchmark.py HOSTS ROUNDS SAMPLES

For `scripts/benchmark exec`. Prints {system: [milliseconds for each round]}.
"""

import json
import statistics
import sys

from root_logins import root_logins
from testbed import Testbed

# Timed on the head, so that entering its namespaces is not.
TIMER = 'began=$EPOCHREALTIME; "$@" && echo "$began $EPOCHREALTIME"'
SLOWEST = 600


def milliseconds(head, command):
    began, ended = head.run("bash", "-c", TIMER, "-", *command, timeout=SLOWEST).stdout.split()
    return 1000 * (float(ended) - float(began))


def check_reaches_each(bed, command):
    lines = bed.head.run(*command, "uname", "-n", timeout=SLOWEST).stdout.splitlines()
    assert sorted(lines) == sorted(f"{node.name}: {node.name}" for node in bed.nodes), lines


def measure(hosts, rounds, samples):
    rota = ["rota", "exec", "--no-ssh", "--"]
    # Its default, and all hosts at once. The better of the two counts.
    pdshs = [["pdsh", "-S", "-R", "ssh", "-t", str(SLOWEST), "-f", str(fan_out), "-w",
              f"n[1-{hosts}]"] for fan_out in {min(32, hosts), hosts}]
    figures = {"Rota": [], "pdsh": []}
    with Testbed(nodes=hosts, families=(4,)) as bed, root_logins(bed.head.root, bed.nodes):
        for command in (rota, *pdshs):
            check_reaches_each(bed, command)

        def median(command):
            return statistics.median(
                milliseconds(bed.head, [*command, "true"]) for _ in range(samples))

        for number in range(rounds):
            print(f"round {number + 1}", file=sys.stderr)
            figures["Rota"].append(median(rota))
            figures["pdsh"].append(min(map(median, pdshs)))
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:]))))
