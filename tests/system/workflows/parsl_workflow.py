"""Parsl, with the provider that the argument names, on a cluster that has room for one block."""

import json
import shlex
import sys
from pathlib import Path

import parsl
from parsl.launchers import SimpleLauncher, SrunLauncher
from parsl.providers import SlurmProvider, TorqueProvider


@parsl.python_app
def square(number):
    return number * number


@parsl.python_app
def total(*numbers):
    return sum(numbers)


@parsl.bash_app
def broken():
    return "exit 3"


@parsl.python_app
def meet(count):
    """Returns when as many workers run it at once, each with its node's name."""
    import os
    import time

    node = os.environ["ROTA_NODE"]
    os.makedirs(f"met/{node}")
    while len(os.listdir("met")) < count:
        time.sleep(0.1)
    return node


def provider(kind):
    shared = {"init_blocks": 2, "max_blocks": 2, "account": "lab", "cmd_timeout": 60}
    if kind == "SlurmProvider":
        return SlurmProvider("main", nodes_per_block=2, launcher=SrunLauncher(), **shared)
    # Torque starts a job in its owner's home, without the submitter's variables.
    programs = shlex.quote(str(Path(sys.executable).parent))
    setup = f'cd "$PBS_O_WORKDIR"; PATH={programs}:$PATH'
    return TorqueProvider(queue="main", launcher=SimpleLauncher(), worker_init=setup, **shared)


def main(kind):
    blocks = provider(kind)
    executor = parsl.HighThroughputExecutor(
        provider=blocks, address="127.0.0.1", max_workers_per_node=1
    )
    with parsl.load(parsl.Config(executors=[executor], strategy="none", strategy_period=0.2)):
        meetings = [meet(blocks.nodes_per_block) for _ in range(blocks.nodes_per_block)]
        seen = {"nodes": sorted(meeting.result() for meeting in meetings)}
        seen["sum"] = total(*map(square, range(10))).result()
        seen["exit_code"] = broken().exception().exitcode
        seen["blocks"] = [status.state.name for status in blocks.status(list(blocks.resources))]
    print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1])
