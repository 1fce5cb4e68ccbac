"""A cluster is upgraded host by host, under running, waiting and interactive jobs.

The old release is the folder $ROTA_OLD_RELEASE, which scripts/check-upgrade sets. Without it this
build replaces itself, which tests all but the formats; test_released_formats.py has those.
"""

import os
import shutil
from pathlib import Path

import pytest

from clusters import PATIENCE, wait_until
from noon import zone_at_noon

OLD_RELEASE = os.environ.get("ROTA_OLD_RELEASE")
FOLDERS = ("bin", "lib", "libexec", "share")
CONFIG = '[[nodes]]\nnames = "n[1-2]"\ncpus = 1\nshare = 8\n[projects.apollo]\nmembers = ["ann"]\n'
SMALL = ("--shared", "--mem", "100M", "-t", "30m")
# It starts a step on both nodes for each file `step-N`, and so before, during and after.
STEPPER = """#!/bin/sh
echo began >>starts
for n in 1 2 3 4; do
    until [ -e step-$n ]; do sleep 0.05; done
    rota run --mpi=pmix hostname | sort | xargs >hosts-$n
done
"""


def link_over(source, target):
    """As dpkg does it: each file is replaced in one step, and who runs the old one keeps it."""
    for folder in FOLDERS:
        for path in sorted((source / folder).rglob("*")):
            place = target / path.relative_to(source)
            if not path.is_dir():
                place.parent.mkdir(parents=True, exist_ok=True)
                os.link(path, f"{place}.new", follow_symlinks=False)
                os.rename(f"{place}.new", place)


class Site:
    """A test cluster whose hosts each have a /usr/local of their own, at first the old release."""

    def __init__(self, bed):
        self.bed = bed
        self.new, old = bed.common_folders["/usr/local"], bed.disk / "old"
        for folder in FOLDERS:
            shutil.copytree(Path(OLD_RELEASE or self.new) / folder, old / folder, symlinks=True)
        for host in bed.hosts.values():
            link_over(old, self.prefix_of(host))
            host.sh("mount --bind /var/lib/local /usr/local")
            host.mounts_at_boot = host.mounts()
        bed.install(CONFIG)

    @staticmethod
    def prefix_of(host):
        return host.disk / "var/lib/local"

    def replace_programs(self, host):
        link_over(self.new, self.prefix_of(host))

    def old_daemons(self, host):
        return [daemon for daemon in host.daemons()
                if os.readlink(host.path(f"/proc/{host.pid(daemon)}/exe")).endswith(" (deleted)")]

    def restart(self, host):
        assert self.old_daemons(host) == host.daemons()
        host.run("/usr/local/libexec/rota/daemons", "restart")
        assert not self.old_daemons(host)

    def upgrade(self, *hosts):
        for host in hosts:
            self.replace_programs(host)
            self.restart(host)


def do_a_days_work(user):
    """With whatever release the user's host has."""
    job = user.submit(*SMALL, "-N", "2", "-o", "day.out", script="srun hostname | sort")
    assert user.wait(job)["state"] == "completed" and user.read("day.out") == "n1\nn2\n"
    assert user.rota("run", *SMALL, "-w", "n2", "cat", input="text").stdout == "text"
    held = user.submit("--hold", "--", "true")
    for change in (("update", held, "-t", "5m"), ("why", held), ("cancel", held)):
        user.rota(*change)
    for listing in ("queue", "history", "nodes", "usage", "rights", "reserve", "when", "message"):
        user.json(listing)
    for foreign in ("squeue", "sinfo", "sacct", "qstat"):
        assert user.run(foreign).stdout


def upgrade_under_jobs(site, stages):
    bed, ann = site.bed, site.bed.ann
    ann.env["TZ"] = zone_at_noon()  # The record of an ended job says "today".
    past = ann.wait(ann.submit(*SMALL, "--", "false"))
    stepper = ann.submit(*SMALL, "-N", "2", script=STEPPER)
    ann.wait_for_file("starts")
    waiting = [ann.submit("-t", "1m", "--", "true"),
               ann.submit("--dependency", f"afterok:{stepper}", "--array", "1-3", "--", "true")]
    bed.ada.rota("reserve", "-N", "1", "-t", "1h", "-b", "now+2d", "-J", "course")
    promised = ann.show(waiting[0])["promised"]
    reservations = bed.ada.json("reserve")

    with ann.start("rota", "run", *SMALL, "-w", "n1", "cat") as talk:
        for number, stage in enumerate([lambda: None, *stages], 1):
            stage()
            # A node that is sent a new job has only two seconds more to return.
            wait_until(lambda: all(node["state"] != "unresponsive" for node in ann.json("nodes")),
                       "the agents to return")
            talk.stdin.write(f"line {number}\n")
            talk.stdin.flush()
            assert talk.stdout.readline() == f"line {number}\n"
            do_a_days_work(ann)
            assert ann.show(waiting[0])["promised"] == promised
            ann.write(f"step-{number}", "")
            assert ann.wait_for_file(f"hosts-{number}") == "n1 n2\n"
        talk.communicate(timeout=PATIENCE)
        assert talk.returncode == 0

    for job in (stepper, *waiting):
        assert ann.wait_for_state(job, "completed")["requeues"] == 0
    assert ann.read("starts") == "began\n"
    assert past.items() <= ann.show(past["id"]).items()
    assert reservations[0].items() <= bed.ada.json("reserve")[0].items()
    bed.head.rota("backup", "/root/backup")
    bed.head.rota("backup", "--check", "/root/backup")
    wait_until(lambda: {node["state"] for node in bed.head.json("nodes")} == {"idle"})
    bed.assert_nothing_is_left()


def test_the_head_first_and_then_the_other_hosts(testbed):
    site = Site(testbed(nodes=2, install=False))
    bed = site.bed

    def replace_the_nodes_programs():
        """Until their restart, old agents start new supervisors, beside the old ones."""
        for node in bed.nodes:
            site.replace_programs(node)

    def finish():
        for node in bed.nodes:
            site.restart(node)
        site.upgrade(bed.login)

    upgrade_under_jobs(site, [lambda: site.upgrade(bed.head), replace_the_nodes_programs, finish])


@pytest.mark.skipif(not OLD_RELEASE, reason="for scripts/check-upgrade")
def test_the_head_last(testbed):
    site = Site(testbed(nodes=2, install=False))
    bed = site.bed
    upgrade_under_jobs(site, [lambda: site.upgrade(bed["n1"]),
                              lambda: site.upgrade(bed["n2"], bed.login),
                              lambda: site.upgrade(bed.head)])
