"""`rota queue --chart`, `rota simulate --html`, and what else the web pages ask the controller."""

import json
import os
import pty
import re
import subprocess

import pytest
from clusters import seconds, wait_until

pytestmark = pytest.mark.xdist_group("chart")

HOSTILE = '</script><b>\x1b[31m"é'
ASCII = {"LC_ALL": "C", "COLUMNS": "90"}
UTF8 = {"LC_ALL": "C.UTF-8", "COLUMNS": "90"}


@pytest.fixture(scope="module")
def site(module_cluster):
    """Two jobs share n1, one has n2, n3 is drained, and behind them wait a job and an array."""
    site = module_cluster(nodes=3, cpus=4, config="")
    site.rota("node", "drain", "n3", "--reason", "bad disk")
    site.wait(site.submit("-J", "past", "-w", "n2", script="exit 3"))
    for name, options in [("one", "-w n1 -c 1"), ("two", "-w n1 -c 2"), (HOSTILE, "-w n2 -c 4")]:
        job = site.submit("-J", name, "-t", "1h", *options.split(), script="exec sleep 3000")
        site.wait_for_state(job, "running")
    site.submit("-J", "wide", "-N", "2", "--exclusive", "-t", "1h", script="true")
    site.submit("-J", "tasks", "-a", "1-3", "-c", "2", "-t", "90m", script="true")
    site.submit("-J", "held", "--hold", script="true")
    site.rota("reserve", "-J", "class", "-w", "n1", "-b", "now+10h", "-t", "1h")
    return site


def plan(user, *options):
    return user.json("queue", "--chart", *options)


def named(picture, name):
    return [job for job in picture["jobs"] if job["name"] == name]


def chart(site, *options, env=ASCII):
    return site.rota("queue", "--chart", *options, env=env).stdout


def test_the_plan_holds_past_running_and_planned_jobs_where_they_are(site):
    picture = plan(site)
    assert [(node["name"], node["cpus"]) for node in picture["nodes"]] == [
        ("n1", 4), ("n2", 4), ("n3", 4)]
    places = {job["name"]: (job["state"], job["places"]) for job in picture["jobs"]}
    assert places["past"] == ("failed", [[1, 1, 0, 1]])
    assert places["one"] == ("running", [[0, 1, 0, 1]])
    assert places["two"] == ("running", [[0, 1, 1, 2]])
    assert places[HOSTILE] == ("running", [[1, 1, 0, 4]])
    assert places["wide"] == ("pending", [[0, 2, 0, 4]])
    assert [job["label"][-2:] for job in named(picture, "tasks")] == ["_1", "_2", "_3"]
    assert (picture["unplanned"], picture["later"], picture["truncated"]) == (1, 0, False)
    for name in ("past", "wide"):
        [job] = named(picture, name)
        assert job["mine"] and job["promised"] == site.show(job["id"])["promised"]
    assert seconds(job["end"]) - seconds(job["start"]) == pytest.approx(3600)
    [booking] = picture["reservations"]
    assert (booking["name"], booking["kind"], booking["nodes"]) == ("class", "booking", [[0, 1]])
    [outage] = picture["outages"]
    assert (outage["nodes"], outage["state"], outage["reason"], outage["end"]) == (
        [[2, 1]], "drained", "bad disk", None)


def test_a_range_and_filters_select(site):
    soon = plan(site, "--from", "now", "--until", "now+10m")
    assert {job["state"] for job in soon["jobs"]} == {"running"}
    assert (soon["later"], soon["reservations"]) == (4, [])
    assert plan(site, "--until", "now-2h")["jobs"] == []
    assert [job["name"] for job in plan(site, "-n", "wide,past")["jobs"]] == ["past", "wide"]
    task = named(plan(site), "tasks")[1]["label"]
    assert [job["label"] for job in plan(site, task)["jobs"]] == [task]


def test_the_anonymous_plan_is_only_booked_time(site):
    picture = plan(site, "--anonymous")
    assert len(picture["jobs"]) == len(plan(site)["jobs"])
    for job in picture["jobs"]:
        told = {key for key, value in job.items() if value}
        assert told == {"state", "start", "end", "cpus", "places"}
    assert not re.search("class|bad disk|failed", json.dumps(picture))


def test_the_terminal_chart_fits_and_explains_itself(site):
    text = chart(site, "--until", "now+12h")
    assert text.isascii() and "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 90
    letter = re.search(r"^(\w) .* pending .* wide$", text, re.MULTILINE)[1]
    assert re.search(rf"^n2 .*\|.*#{letter}=", text, re.MULTILINE)
    assert re.search(rf"^promised .*{letter}", text, re.MULTILINE)
    assert re.search(r"^n1 .*///", text, re.MULTILINE)
    assert re.search(r"^n3 .*\|x+\|$", text, re.MULTILINE)
    for note in ["now", "n1: reserved as class", "n3: drained (bad disk)", "plan: 1 job"]:
        assert note in text
    assert "█" in chart(site, env=UTF8)
    assert " two" not in chart(site, "-n", "wide")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colours_unless_they_are_unwanted(site, no_colour):
    reader, writer = pty.openpty()
    env = {**UTF8, "TERM": "xterm", "NO_COLOR": no_colour}
    process = site.start("rota", "queue", "--chart", env=env, stdout=writer)
    os.close(writer)
    shown = subprocess.run(["cat"], stdin=reader, capture_output=True).stdout
    os.close(reader)
    assert process.wait() == 0 and b"now" in shown
    assert (b"\x1b[" in shown) == (not no_colour)


@pytest.mark.parametrize("options, cure", [
    ("--from now-1h", "add --chart"),
    ("--chart --from soon", "--from: 'soon' is not a valid time"),
    ("--chart --from now --until now-1h", "give a later --until"),
    ("--chart --until 9999-01-01", "name a nearer time"),
])
def test_a_bad_range_is_refused(site, options, cure):
    assert cure in site.refused("queue", *options.split())


def test_a_reservation_can_be_tried_without_making_it(site):
    refused = site.json("reserve", "--test", "-N", "2", "-b", "now+5m", "-t", "1h")
    assert not refused["granted"] and "no room" in refused["reason"]
    assert "nearest free time" in site.refused("reserve", "--test", "-N2", "-b", "now+5m", "-t1h")
    order = ("-N", "2", "-b", refused["earliest"], "-t", "1h")
    granted = site.json("reserve", "--test", *order)
    assert granted["granted"] and granted["reservation"]["nodes"] == ["n1", "n2"]
    assert site.rota("reserve", "--test", *order).stdout.startswith("It would reserve n[1-2] from")
    upkeep = ("--test", "--maintenance", "-t", "1h")
    assert not site.json("reserve", *upkeep)["granted"]
    assert site.json("reserve", *upkeep, "--force")["remarks"]
    assert [booking["name"] for booking in site.json("reserve")] == ["class"]


def test_a_standing_reservation_is_drawn_in_each_of_its_windows(site):
    site.rota("reserve", "-J", "daily", "-w", "n3", "--every", "Mon-Sun 09:00-10:00")
    try:
        picture = plan(site, "--from", "now+2d", "--until", "now+5d")
        assert len(picture["reservations"]) in (3, 4)
        assert {booking["kind"] for booking in picture["reservations"]} == {"standing"}
    finally:
        site.rota("reserve", "--cancel", "daily")


def test_nodes_tell_their_real_load(site):
    wait_until(lambda: site.json("nodes")[0]["load"] is not None, "the first reading")
    node = site.json("nodes")[0]
    assert node["load"] >= 0 and node["free_memory_mib"] > 0 and node["load_at"]
    assert re.fullmatch(r"\d+\.\d\d \d+\n", site.run("sinfo", "-ho", "%O %e", "-n", "n1").stdout)


def test_another_users_waiting_job_is_only_booked_time(testbed):
    bed = testbed(nodes=1)
    running = bed.ann.submit("-J", "first", "--exclusive", script="exec sleep 600")
    bed.ann.wait_for_state(running, "running")
    waiting = bed.ann.submit("-J", "secret", script="true")

    def seen_by(user):
        return [(job["id"], job["name"], job["mine"]) for job in plan(user)["jobs"]]

    assert seen_by(bed.ann) == [(int(running), "first", True), (int(waiting), "secret", True)]
    assert seen_by(bed.bob) == [(int(running), "first", False), (None, None, False)]
    assert plan(bed.bob, "-n", "secret")["jobs"] == []
    bed.ann.rota("cancel", waiting, running)
    wait_until(lambda: not bed.ann.json("queue"), "the queue to empty")


TRACE = """\
id,user,submit,runtime,nodes,mode
a,</script><!--,0,100,2,exclusive
b,bob,10,50,1,shared
c,bob,10,50,1,shared
d,bob,5000,10,1,exclusive
"""


def report(shell, *options, trace=TRACE):
    done = shell.rota("simulate", "-", "--html", "report.html", *options, input=trace)
    page = shell.read("report.html")
    assert page.count("</script>") == page.count("<script") and "<!--," not in page
    return done, json.loads(re.search(r'id="report">(.*?)</script>', page, re.DOTALL)[1])


def test_a_report_holds_the_replay_and_its_figures(shell):
    machine = ("--nodes", "2", "--share", "2")
    done, data = report(shell, *machine)
    assert "mean wait" in done.stdout
    summary = shell.json("simulate", "-", *machine, input=TRACE)["summary"]
    assert data["summary"].items() >= summary.items()
    assert [other["policy"] for other in data["others"]] == ["fifo", "easy"]
    jobs = data["plan"]["jobs"]
    assert jobs[0]["user"] == "</script><!--"
    assert [(job["label"], job["start"], job["end"], job["places"]) for job in jobs] == [
        ("a", 0, 100, [[0, 2, 0, 1]]), ("b", 100, 150, [[0, 1, 0, 0.5]]),
        ("c", 100, 150, [[0, 1, 0.5, 0.5]]), ("d", 5000, 5010, [[0, 1, 0, 1]])]
    assert jobs[1]["promised"] >= 100
    later = report(shell, *machine, "--skip", "1h")[1]
    assert [job["label"] for job in later["plan"]["jobs"]] == ["d"]


def test_a_huge_machine_is_folded_into_rows(shell):
    picture = report(shell, "--nodes", "10002", "--policy", "fifo")[1]["plan"]
    assert len(picture["nodes"]) == 5001 and picture["nodes"][0]["name"] == "n1..n2"
    assert picture["jobs"][0]["places"] == [[0, 1, 0, 2]]


def test_a_report_never_replaces_its_trace(shell):
    shell.write("jobs.csv", TRACE)
    assert "overwrite" in shell.refused("simulate", "jobs.csv", "--html", "./jobs.csv")
    assert "cannot write" in shell.refused("simulate", "jobs.csv", "--html", "none/report.html")
    assert shell.read("jobs.csv") == TRACE
