"""A cluster in one of PBS's dialects, and jobs submitted to it with qsub."""

import re

from clusters import Cluster

CONFIG = """
[cluster]
name = "head"
[compatibility]
pbs = "{}"
[queues.short]
max_time = "2h"
[licenses]
matlab = 4
[projects.lab]
members = ["{}"]
[[nodes]]
names = "n2"
features = ["bigmem"]
"""


def start(tmp_path_factory, dialect):
    running = Cluster(tmp_path_factory.mktemp(dialect))
    running.user = running.run("id", "-un").stdout.strip()
    running.up(nodes=2, cpus=4, gpus=2, memory="16G", config=CONFIG.format(dialect, running.user))
    yield running
    running.down()
    running.assert_nothing_is_left()


def qsub(c, *options, script="true\n", **more):
    """Submits `script` on stdin, and gives the job's number."""
    result = c.run("qsub", *options, input=script, **more)
    found = re.fullmatch(r"(\d+)(\[\])?\.head\n", result.stdout)
    assert found and result.stderr == "", result
    return found[1]


def held(c, *options, **more):
    return c.show(qsub(c, "-h", *options, **more))


def refusal(c, *words, **more):
    result = c.run(*words, check=False, **more)
    assert result.returncode != 0 and result.stdout == "", result
    return result.stderr
