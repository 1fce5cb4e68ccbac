"""Queues, rights, priority, reservations and quotas, on live clusters."""

import csv
import getpass
import io
import time
from datetime import datetime, timedelta, timezone

import pytest
from clusters import seconds, wait_until, with_short_grace
from noon import zone_at_noon

ME = getpass.getuser()
UTC = '[cluster]\ntimezone = "UTC"\n'

# The requests of table 1 in Netto and De Rose, "CRONO: a configurable management system for Linux
# clusters", in minutes.
CRONO_TABLE = """submit,time,nodes,mode
0,15,3,exclusive
3,10,8,exclusive
5,2,5,shared
5,5,4,shared
18,10,5,exclusive
20,5,7,exclusive
22,7,1,shared
22,10,2,exclusive
"""


def hours_from_now(first, last):
    now = datetime.now(timezone.utc)
    begin, end = now + timedelta(hours=first), now + timedelta(hours=last)
    return f"{begin:%H}:00-{end:%H}:00", begin.replace(minute=0, second=0, microsecond=0)


def line_of(config, text):
    return config[: config.index(text)].count("\n") + 1


@pytest.mark.xdist_group("crono")
def test_the_two_levels_of_cronos_example_rights_hold_in_normal_and_special_periods(testbed):
    """Its levels 1 and 10, with the special period moved to begin a few hours from now."""
    special, opens = hours_from_now(3, 11)
    config = UTC + f"""
[groups]
master = ["ann", "@operators"]
[periods]
special = ["{special}"]
[[rights]]
who = "master"
max_nodes = 8
max_time = "30m"
[[rights]]
who = "master"
during = "special"
max_nodes = 16
max_time = "60m"
reserve = {{ max_nodes = 8, max_time = "180m" }}
[[rights]]
who = "*"
max_nodes = 4
max_time = "15m"
[[rights]]
who = "*"
during = "special"
max_nodes = 8
max_time = "30m"
[[nodes]]
names = "m[1-20]"
cpus = 1
"""
    bed = testbed(nodes=0, config=config.replace("[cluster]", "[cluster]\ntest_mode = true"))
    ann, bob, ada = (bed.head.user(name) for name in ("ann", "bob", "ada"))

    def start(user, nodes, minutes):
        quote = user.json("when", "-N", nodes, "-t", minutes)
        return "now" if quote["starts_now"] else seconds(quote["expected"])

    for user, normal, special in [(ann, (8, 30), (16, 60)), (ada, (8, 30), (16, 60)),
                                  (bob, (4, 15), (8, 30))]:
        assert start(user, *normal) == "now"
        assert start(user, normal[0] + 1, normal[1]) == opens.timestamp()
        assert start(user, normal[0], normal[1] + 1) == opens.timestamp()
        assert start(user, *special) == opens.timestamp()
        assert f"-N {special[0]}" in user.refused("when", "-N", special[0] + 1, "-t", 1)
        assert "of the configuration" in user.refused("when", "-t", special[1] + 1)

    told = bob.rota("submit", "-N", 8, "-t", 30, "--", "true")
    assert "so it is planned for then" in told.stderr
    assert "the rights of bob allow a job of this size only on" in bob.rota("why", 1).stdout

    at = ("--begin", (opens + timedelta(hours=1)).isoformat())
    assert "Use -N 8" in ann.refused("reserve", "-N", 9, "-t", 180, *at)
    assert "Use -t 3h" in ann.refused("reserve", "-N", 8, "-t", 181, *at)
    assert "the nearest free time is" in ann.refused("reserve", "-t", 5, "--begin", "now+10m")
    assert "Ask an admin" in bob.refused("reserve", "-t", 5, *at)
    booked = ann.json("reserve", "-N", 8, "-t", 180, *at)
    assert len(booked["nodes"]) == 8
    inside = ann.json("when", "-N", 8, "-t", 170, "--reservation", booked["name"])
    assert inside["expected"] == booked["begin"]
    assert "is not for bob" in bob.refused("when", "--reservation", booked["name"])
    assert "belongs to ann" in bob.refused("reserve", "--cancel", booked["name"])
    assert "only an admin" in ann.refused("reserve", "--maintenance", "-t", 5, *at)

    rights = ann.json("rights")
    assert rights["groups"] == ["master"]
    assert [(r["during"], r["jobs"]["max_nodes"], r["reserve"]) for r in rights["rights"]] == [
        ("special", 16, {"max_nodes": 8, "max_seconds": 10800}), (None, 8, None)]
    assert "4 nodes, 15m" in bob.rota("rights").stdout
    assert "only an admin" in bob.refused("rights", "--user", "ann")
    assert bed.head.json("rights", "--user", "ada")["groups"] == ["master"]


def test_cronos_table_runs_live_in_its_order_with_seconds_for_minutes(cluster):
    lab = cluster(nodes=8, cpus=1, config="""
[jobs]
kill_grace = "0s"
cleanup_time = "0s"
[[nodes]]
names = "n[1-8]"
share = 2
""")
    rows = list(csv.DictReader(io.StringIO(CRONO_TABLE)))
    lab.wait(lab.submit("-N", 8, "--", "true"))
    began = time.monotonic()
    jobs = []
    for row in rows:
        time.sleep(max(0, began + int(row["submit"]) - time.monotonic()))
        # A job needs a moment to start and to end, which its limit must cover.
        jobs.append(lab.submit("-N", row["nodes"], f"--{row['mode']}", "-t", f"{row['time']}s",
                               "--", "sleep", int(row["time"]) - 0.6))
    records = [lab.wait(job) for job in jobs]
    starts = [seconds(record["start"]) for record in records]
    ends = [seconds(record["end"]) for record in records]
    order = sorted(range(8), key=starts.__getitem__)
    assert [set(order[a:b]) for a, b in [(0, 1), (1, 3), (3, 4), (4, 7), (7, 8)]] == [
        {0}, {2, 3}, {1}, {4, 6, 7}, {5}]
    assert all(seconds(record["start"]) <= seconds(record["promised"]) for record in records)
    # U3 and U4 shared nodes at the same time, beside U1's own.
    assert set(records[2]["nodes"]) >= set(records[3]["nodes"])
    came_too_late = seconds(records[3]["submit"]) >= ends[2]  # U3 runs for only 1.4 s.
    assert starts[3] < ends[2] or came_too_late
    assert not set(records[2]["nodes"]) & set(records[0]["nodes"])


def test_a_queue_keeps_jobs_to_its_nodes_and_people_and_refusals_cite_its_lines(cluster):
    config = f"""[jobs]
kill_grace = "1s"
[queues.main]
max_time = "1h"
[queues.big]
nodes = "n[2-3]"
who = ["{ME}"]
whole_nodes = true
default_nodes = 2
max_running = 1
max_queued = 1
[queues.staff]
who = ["somebody"]
"""
    lab = cluster(nodes=3, config=config)
    first = lab.wait_for_state(lab.submit("-p", "big", "--", "sleep", 60), "running")
    assert (first["nodes"], first["cpu_count"]) == (["n2", "n3"], 4)
    assert lab.show(lab.submit("-p", "big", "--", "true"))["reason"] == "queue_limit"
    for options, key, cure in [(["-t", "2h"], "max_time", "use -t 1h"),
                               (["-p", "big", "-N", 3], "nodes", "n[2-3]"),
                               (["-p", "big", "--shared"], "whole_nodes", "leave --shared out"),
                               (["-p", "big"], "max_queued", "when some have started"),
                               (["-p", "staff"], 'who = ["some', "use -p main or -p big")]:
        refusal = lab.refused("submit", *options, "--", "true")
        assert f"(line {line_of(config, key)} of the configuration)" in refusal
        assert cure in refusal
    assert [queue["name"] for queue in lab.json("rights")["queues"]] == ["main", "big"]


def test_why_shows_the_terms_of_the_priority_that_decides_the_order(cluster):
    lab = cluster(cpus=1, config=f"""
[planner]
policy = "priority"
[priority]
users = {{ {ME} = 5 }}
applications = {{ solver = 30 }}
[queues.main]
[queues.fast]
priority = 100
""")
    blocker = lab.submit("--", "sleep", 60)
    script = "echo $ROTA_JOB_ID >>order"
    jobs = [lab.submit(*options, script=script)
            for options in [[], ["--app", "solver"], ["-p", "fast"]]]
    why = lab.rota("why", jobs[1]).stdout
    assert f"Its priority is 35: +5 user {ME}, +30 application solver." in why
    waiting = lab.show(jobs[0])
    assert waiting["promised"] is None and waiting["expected"] is not None
    lab.rota("cancel", blocker)
    lab.wait(jobs[0])
    assert lab.read("order").split() == [str(job) for job in reversed(jobs)]


def test_a_reservation_outlives_a_restart_and_runs_only_its_own_jobs(cluster):
    lab = cluster(nodes=2, cpus=1)
    booked = lab.json("reserve", "-w", "n1", "--begin", "now+2s", "-t", "10m", "--name", "demo")
    outside = lab.submit("-w", "n1", "-t", "1m", "--", "true")
    inside = lab.submit("--reservation", "demo", "--", "true")
    lab.restart("controller")
    record = lab.wait(inside)
    assert record["nodes"] == ["n1"] and seconds(record["start"]) >= seconds(booked["begin"])
    assert lab.show(outside)["expected"] >= booked["end"][:19]
    assert [node["reservations"] for node in lab.json("nodes")] == [["demo"], []]
    assert "demo" in lab.rota("reserve").stdout
    assert "there is no reservation" in lab.refused("submit", "--reservation=x", "--", "true")

    offer = lab.refused("reserve", "-N", 2, "--begin", "now+5m", "-t", "1h").split()[-1]
    booked = lab.json("reserve", "-N", 2, "--begin", offer, "-t", "1h")
    assert seconds(booked["begin"]) == seconds(offer)
    lab.rota("reserve", "--cancel", "demo")
    assert lab.wait(outside)["state"] == "completed"


def test_maintenance_and_more_time_list_the_promises_they_break_and_need_force(cluster):
    lab = cluster(cpus=1)
    running = lab.submit("-t", "1h", "--", "sleep", 600)
    waiting = lab.submit("-t", "1h", "--", "true")
    promised = lab.show(waiting)["promised"]
    for command in [("update", running, "-t", "2h"),
                    ("reserve", "--maintenance", "--begin", "now+130m", "-t", "5h")]:
        assert f"would break 1 promise:\n  job {waiting} of {ME}" in lab.refused(*command)
        assert lab.show(waiting)["promised"] == promised
        assert f"job {waiting} of {ME}, promised for" in lab.rota(*command, "--force").stderr
        record = lab.show(waiting)
        assert record["withdrawn_promises"][-1]["cause"] == "admin_change"
        assert record["promised"] > promised
        promised = record["promised"]


def test_quotas_signal_a_running_job_and_the_hard_one_ends_it(cluster):
    config = f"""
[cluster]
timezone = "{zone_at_noon()}"
[accounting]
hard_interval = "3s"
[projects.p]
members = ["{ME}"]
grant = {{ cpu_hours = 0.0001, per = "year" }}
"""
    lab = cluster(cpus=2, config=config)
    job = lab.submit("-c", 2, script="""
trap 'echo soft >>heard' URG
trap 'echo hard >>heard' XCPU
echo >trapped
while :; do sleep 0.1; done""")
    lab.wait_for_file("trapped")
    began = seconds(lab.show(job)["start"])

    def used_soon():
        """The CPU-hours that the job will have had in half a second."""
        return round(2 * (time.time() + 0.5 - began) / 3600, 6)

    def set_quota(terms):
        quota = f"quota = {{ {terms} }}\n"
        (lab.directory / "running.toml").write_text(with_short_grace(config + quota))
        lab.rota("config", "reload")

    # Each is set only once the job is ready for it.
    soft = used_soon()
    set_quota(f"soft = {soft}, hard = 100")
    assert lab.wait_for_file("heard") == "soft\n"
    set_quota(f"soft = {soft}, hard = {used_soon()}")
    record = lab.wait(job)
    assert lab.read("heard").split() == ["soft", "hard"]
    assert record["state"] == "cancelled" and "hard quota" in record["why"]
    assert "is stopped on n1: the project p reached its hard quota" in lab.read(f"rota-{job}.out")
    later = lab.rota("submit", "--", "true")
    assert "its jobs wait for its next period" in later.stderr
    wait_until(lambda: lab.show(job + 1)["reason"] == "quota")
