"""`rota usage`, `projinfo`, `rota project`, and the reports and archives of `rota history`."""

import csv
import getpass
import io
import json
import os
import sqlite3
import time
from datetime import datetime

import pytest
from clusters import BUILD, PROJECT, Cluster, seconds, wait_until
from conftest import finish
from mpis import compiled, needed

ME = getpass.getuser()
STOCKHOLM = '[cluster]\ntimezone = "Europe/Stockholm"\n'
HOUR = 3600


def project(name, members, more=""):
    return f"[projects.{name}]\nmembers = {json.dumps(members)}\n{more}\n"


def text_of(instant):
    return datetime.utcfromtimestamp(instant).isoformat() + "Z"


class Site(Cluster):
    """A cluster whose clock the test sets, and whose past it may write."""

    def store(self):
        return self.directory / "controller/rota.db"

    def set_clock(self, text):
        library = compiled("clock-ahead.so", [needed("cc"), "-shared", "-fPIC"],
                           PROJECT / "tests/programs/clock_ahead.c")
        file = self.root / "ahead"
        file.with_suffix(".new").write_text(str(round(seconds(text) - time.time())))
        file.with_suffix(".new").replace(file)
        self.env.update(LD_PRELOAD=str(library), CLOCK_AHEAD_FILE=str(file),
                        ASAN_OPTIONS="verify_asan_link_order=0:" + self.env.get("ASAN_OPTIONS", ""))

    def up_with_past(self, jobs, **options):
        """A job is (user, project, first node, nodes, CPUs each, wait, start, length, CPU time)."""
        self.up(**options)
        self.down()
        lines = "".join(
            f"{user} {5000 + len(user)} {name} main {first} {nodes} {cpus} "
            f"{int(seconds(start)) - wait} {int(seconds(start))} {int(seconds(start)) + length} "
            f"{used}\n" for user, name, first, nodes, cpus, wait, start, length, used in jobs)
        self.run(BUILD / "tests/seed-history", self.store(), input=lines)
        self.up(**options)

    def csv(self, *words):
        return list(csv.DictReader(io.StringIO(self.rota(*words, "--csv").stdout)))

    def charges(self, by, *options):
        """{row: CPU-milliseconds}, which must add up to the total."""
        report = self.json("usage", "--by", by, *options)
        rows = {row["name"]: round(1000 * row["charged_cpu_seconds"]) for row in report["rows"]}
        assert sum(rows.values()) == round(1000 * report["total"]["charged_cpu_seconds"])
        return rows

    def run_until(self, file, *options):
        """A job that runs until `file` is made."""
        job = self.submit("-t", "9h", *options, script=(
            f"echo >>started-$ROTA_JOB_ID; until [ -e {file} ]; do sleep 0.02; done"))
        self.wait_for_file(f"started-{job}")
        return job


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path / "site")
    made.env["TZ"] = "Europe/Stockholm"
    yield made
    finish(made)


def swf(text):
    """The header's lines, and the rows."""
    lines = text.splitlines()
    return ([line[2:] for line in lines if line[0] == ";"],
            [[int(word) for word in line.split()] for line in lines if line[0] != ";"])


# The paper's members add up to 807.35, and its total is 807.33: more than rounding can explain.
# Rota's total is the sum, so each case takes one of the two from the paper.
@pytest.mark.parametrize("donald, total", [("784.23", "807.35"), ("784.21", "807.33")])
def test_projinfo_gives_the_figure_of_the_nsc_paper(site, donald, total):
    site.set_clock("2027-02-20T12:00:00Z")
    config = '[cluster]\ntimezone = "UTC"\n[groups]\nlab = ["eric", "donald"]\n' + project(
        "p2001218", ["lab", "bill", ME], 'grant = { cpu_hours = 1500, per = "month" }'
    ) + project("other", ["bill"])
    site.up_with_past([
        ("bill", "p2001218", 0, 1, 4, 0, "2027-01-10T00:00:00Z", 90 * HOUR, 0),
        ("eric", "p2001218", 0, 1, 4, 0, "2027-01-31T22:00:00Z", 2 * HOUR + 2312 * 9, 0),
        ("donald", "p2001218", 1, 1, 4, 0, "2027-02-02T00:00:00Z", round(float(donald) * 900), 0),
        ("bill", "other", 0, 1, 4, 0, "2027-02-10T00:00:00Z", HOUR, 0),
    ], nodes=2, cpus=4, config=config)
    lines = [" ".join(line.split()) for line in site.run("projinfo").stdout.splitlines()]
    lines.remove(f"| {ME} 0.00")
    assert lines == ["Project/User Used[h] Granted[h] Priority", "-" * 43,
                     f"p2001218 {total} 1500.00 Normal",
                     "| bill 0.00", f"| donald {donald}", "| eric 23.12"]
    assert [(row["name"], round(row["used_hours"], 2)) for row in site.json("project")] == [
        ("other", 4), ("p2001218", float(total))]


def test_reports_cut_runs_at_their_edges_and_at_days_of_23_and_25_hours(site):
    site.set_clock("2027-11-05T12:00:00Z")
    config = STOCKHOLM + project("a", [ME], 'grant = { cpu_hours = 10, per = "ever" }\n'
                                 "quota = { soft = 900, hard = 1000 }")
    site.up_with_past([
        ("ann", "a", 0, 2, 2, 60, "2027-03-27T11:00:00Z", 48 * HOUR, 96 * HOUR),
        ("bob", "a", 0, 1, 1, 180, "2027-10-30T10:00:00Z", 48 * HOUR, 48 * HOUR),
    ], nodes=2, cpus=2, config=config)
    spring = ["--since", "2027-03-27", "--until", "2027-03-31"]
    assert site.charges("day", *spring) == {
        f"2027-03-{day}": 4000 * HOUR * hours
        for day, hours in {27: 12, 28: 23, 29: 13, 30: 0}.items()}
    assert site.charges("month", "--since", "2027-10-31") == {
        "2027-10": 25_000 * HOUR, "2027-11": 11_000 * HOUR}
    assert site.charges("user") == {"bob": 11_000 * HOUR}

    day = site.json("usage", "--since", "2027-03-28", "--until", "2027-03-29")["total"]
    assert (day["jobs"], day["utilisation"], day["efficiency"]) == (1, 1, 0.5)
    assert (day["mean_wait_seconds"], day["mean_cpus"], day["mean_nodes"]) == (None, 4, 2)
    table = site.rota("history", "--summary", "--all").stdout.splitlines()
    assert table[-1].split()[:3] + table[-1].split()[4:] == [
        "(total)", "2", "240.00", "2m", "2.5", "1.5", "60.0%"]
    rows = site.csv("usage", "--by=node", *spring)
    assert {row["node"]: row["cpu_hours"] for row in rows} == {"n1": "96.0000", "n2": "96.0000"}

    shown = site.rota("project", "show", "a").stdout
    assert "240.00       10.00  Low" in shown and "overdrawn" in shown
    assert "hard quota of 1000.00 h, at which its jobs get XCPU, and end 5m later" in shown


def test_an_hour_that_happens_twice_loses_and_doubles_no_job(site):
    site.set_clock("2027-11-05T12:00:00Z")
    starts = ["00:10", "00:45", "01:10", "01:35"]  # 02:10 and 02:45 CEST, 02:10 and 02:35 CET.
    site.up_with_past([("ann", "a", 0, 1, 1, 0, f"2027-10-31T{start}:00Z", length, 0)
                       for start, length in zip(starts, [600, 1800, 600, 600])], config=STOCKHOLM)

    def since(when):
        return [job["id"] for job in site.json("history", "--all", "--since", when)]

    assert since("2027-10-31") == [1, 2, 3, 4]
    assert since("2027-10-31T02:30") == since("2027-10-31T02:30+02:00") == [2, 3, 4]
    assert since("2027-10-31T02:30+01:00") == [4]
    row = site.rota("history", 2).stdout.splitlines()[1]
    assert "2027-10-31 02:45:00" in row and " 30m " in row
    assert site.charges("day", "--since", "2027-10-31T02:30", "--until", "2027-11-01") == {
        "2027-10-31": 3000 * 1000}


@pytest.mark.parametrize("turn, new_period", [
    ("2027-03-28T01:00:00Z", False), ("2027-10-31T01:00:00Z", False),
    ("2027-10-31T23:00:00Z", True),
], ids=["summer time begins", "summer time ends", "the month ends"])
def test_jobs_projects_users_and_nodes_add_up_through_requeues_and_restarts(site, turn, new_period):
    site.set_clock(text_of(seconds(turn) - HOUR))
    grant = 'grant = { cpu_hours = 1000, per = "month" }'
    config = STOCKHOLM + project("a", [ME], grant) + project("b", [ME], grant)
    site.up(nodes=3, cpus=4, config=config + '[[nodes]]\nnames = "n[1-3]"\nshare = 3\n')
    wide = site.run_until("end", "-A", "a", "-N", 2, "-n", 3)
    shared = site.run_until("end", "-A", "b", "--shared")
    site.rota("wait", site.submit("-A", "b", "-a", "1-3", script="true"))
    site.set_clock(text_of(seconds(turn) - HOUR / 2))
    site.rota("requeue", wide)
    wait_until(lambda: site.read(f"started-{wide}") == "\n\n", "the second run")
    site.set_clock(text_of(seconds(turn) + HOUR))
    site.restart("controller")

    early = ["--since", text_of(seconds(turn) - 2 * HOUR)]
    to_the_turn = site.charges("project", *early, "--until", turn)
    assert to_the_turn == {"a": pytest.approx(3000 * HOUR, rel=0.02),
                           "b": pytest.approx(4000 * HOUR / 3, rel=0.02)}
    site.write("end", "")
    site.rota("wait", wide, shared)
    assert site.charges("project", *early, "--until", turn) == to_the_turn
    site.restart("controller")

    jobs = site.json("history")
    total = sum(round(1000 * job["charged_cpu_seconds"]) for job in jobs)
    for by in ("project", "user", "queue", "node", "day", "month"):
        assert sum(site.charges(by, *early).values()) == total, by
    # The nodes' busy time, from the jobs' own changes of state. The requeued run ended at some time
    # while it was completing, and those do not say when.
    least = doubt = 0
    for job in jobs:
        cpus = 1.333 if job["id"] == shared else job["cpu_count"]
        changes = [(change["state"], seconds(change["at"])) for change in job["changes"]]
        for (state, begin), (following, end) in zip(changes, changes[1:]):
            if state == "running" and begin == seconds(job["start"]):
                least += cpus * (seconds(job["end"]) - begin)
            elif state == "running":
                least += cpus * (end - begin)
            elif (state, following) == ("completing", "pending"):
                doubt += cpus * (end - begin)
    assert least - 0.01 <= total / 1000 <= least + doubt + 0.01
    assert total == pytest.approx((3 + 4 / 3) * 2000 * HOUR, rel=0.02)

    period = site.charges("project", *(["--since", turn] if new_period else early))
    for row in site.json("usage"):
        used = [round(1000 * each["charged_cpu_seconds"]) for each in (row, *row["users"])]
        assert used == [period[row["name"]]] * 2
    assert len(swf(site.rota("history", "--swf").stdout)[1]) == len(jobs) + 1 == 6


def test_no_run_is_counted_twice_or_missed_as_it_ends(site):
    site.up(cpus=8)
    array = site.submit("-a", "1-300", script="true")
    waiter = site.start("rota", "wait", array)
    seen = []
    while waiter.poll() is None:
        seen.append(site.json("usage", "--since", "1h"))
    waiter.communicate()
    starts = [seconds(job["start"]) for job in site.json("history")]
    assert len(starts) == 300 and seen
    for report in seen:
        began = sum(start < seconds(report["until"]) for start in starts)
        assert report["total"]["runs"] == report["total"]["jobs"] == began


def test_a_fresh_cluster_answers_by_name_for_waiting_running_and_ended_jobs(site):
    site.set_clock("2027-02-20T12:00:00Z")  # projinfo counts from the start of the month.
    site.up()
    ended = site.submit("-J", "step", script="exit 3")
    site.wait(ended)
    running = site.run_until("end", "-J", "step")
    waiting = site.submit("-J", "step", "--hold", script="true")
    site.submit("-J", "another", "--hold", script="true")
    found = site.json("history", "--name", "step", "--state", "pending,running,completed,failed")
    assert [(job["id"], job["state"]) for job in found] == [
        (ended, "failed"), (running, "running"), (waiting, "pending")]
    result = site.run("projinfo")
    assert "no projects" in result.stderr and result.stdout.splitlines()[1].split()[:2] == [ME, "2"]
    assert site.json("usage") == site.json("project") == []
    for words, cure in {"usage --by usr": "did you mean user", "usage -S tomorrow": "in the future",
                        "usage -A p": "no project 'p'", "usage --csv --json": "only one",
                        "history --summary --limit 3": "--since", "project add p": "configuration",
                        "history --archive f": "--until"}.items():
        assert cure in site.refused(*words.split())


def test_csv_keeps_names_text_and_swf_feeds_the_simulator(site):
    site.up(nodes=2, config=project("p1", [ME]))
    names = ['=HYPERLINK("x","y")', "+1", "-2", "@SUM(A1)", 'a,"b"', " =1"]
    for name in names:
        site.rota("wait", site.submit(f"--job-name={name}", "-n", 3, "-t", "2m", "--app", "my;app",
                                      "-o", "out", script="true"))
    site.rota("requeue", 1)
    site.rota("wait", 1)
    rows = site.csv("history", "-A", "p1")
    assert [row["name"] for row in rows] == [
        name if name[0] == "a" else "'" + name for name in names]
    assert [rows[0][key] for key in ("project", "requeues", "limit_seconds")] == [
        "p1", "1", "120.000"]
    assert rows[1]["eligible"] and float(rows[1]["charged_cpu_seconds"]) == pytest.approx(
        3 * float(rows[1]["elapsed_seconds"]))
    assert "EFFICIENCY" in site.rota("history", "--long").stdout

    trace = site.write("trace.swf", site.rota("history", "--swf").stdout)
    header, runs = swf(trace.read_text())
    assert {"MaxNodes: 2", "MaxProcs: 4", f"RotaUser: 1 {ME}", "RotaQueue: 1 main",
            "RotaProject: 1 p1", "RotaApplication: 1 my_app"} <= set(header)
    assert f"UnixStartTime: {int(seconds(rows[0]['submit']))}" in header
    assert [run[:1] + run[7:9] + run[10:15] for run in runs] == [
        [n, 3, 120, 1, 1, 1, 1, 1] for n in range(1, 8)]
    summary = site.json("simulate", trace)["summary"]
    assert (summary["jobs"], summary["skipped"]) == (7, 0)


def test_an_archive_takes_old_jobs_and_harms_nothing(site):
    site.up()
    site.rota("wait", named := site.submit(script="true"))
    dependent = site.submit("--hold", "-d", f"afterok:{named}", script="true")
    live = site.submit("-a", "1-2", script=(
        "[ $ROTA_ARRAY_TASK_ID = 1 ] || until [ -e end ]; do sleep 0.02; done"))
    site.rota("wait", f"{live}_1")
    site.rota("wait", site.submit("-a", "1-3", "-J", "old", script="true"))
    site.rota("wait", last := site.submit("-J", "old", script="true"))
    until = site.json("usage", "--by", "user")["until"]
    formats = [[], ["--json"], ["--csv"], ["--long", "--limit", 2], ["--swf"]]
    before = [site.rota("history", "-n", "old", *words).stdout for words in formats]
    since = text_of(seconds(until) - HOUR)  # The default is the month, which may just have begun.
    usage = ["usage", "--by", "node", "--since", since, "--until", until, "--me", "-n", "old"]
    report = site.json(*usage)

    moved = site.json("history", "--archive", "old.rota", "--until", until)
    assert (moved["jobs"], moved["removed"], moved["kept"]) == (5, 5, 2)
    content = (site.work / "old.rota").read_bytes()
    assert site.json("history", "--archive", "old.rota", "--until", until)["removed"] == 0
    assert "never overwritten" in site.refused("history", "--archive", "old.rota", "--until", "now")
    site.write("notes", "mine")
    assert "not an archive" in site.refused("history", "--archive", "notes", "--until", until)
    assert site.read("notes") == "mine"
    assert (site.work / "old.rota").read_bytes() == content
    assert [entry["action"].split()[0] for entry in site.json("history", "--admin")] == ["archive"]
    listing = site.rota("history", "--json", "-n", "old")
    assert listing.stdout == "[]\n" and "have been archived" in listing.stderr

    site.restart("controller")
    assert site.json(*usage) == report
    assert site.submit("--hold", script="true") == last + 1
    site.write("end", "")
    site.rota("release", dependent)
    site.rota("wait", dependent, live)
    site.down()
    assert [site.rota("history", "--from", "old.rota", "-n", "old", *words).stdout
            for words in formats] == before
    summary = site.json("history", "--from", "old.rota", "--summary")["total"]
    assert summary["charged_cpu_seconds"] == report["total"]["charged_cpu_seconds"]
    for damaged in (content[:-3], content[:200] + bytes([content[200] ^ 1]) + content[201:]):
        (site.work / "bad.rota").write_bytes(damaged)
        assert "is damaged" in site.refused("history", "--from", "bad.rota")


def test_an_archive_that_fails_or_is_interrupted_loses_no_job(site):
    count = 30_000
    site.up_with_past([("ann", "a", 0, 1, 1, 0, "2020-01-01T00:00:00Z", 60, 0)] * count)
    words = ["history", "--archive", "old.rota", "--until", "2021-01-01"]
    store = sqlite3.connect(f"file:{site.store()}?mode=ro", uri=True)

    def stored():
        return store.execute("SELECT count(*) FROM jobs").fetchone()[0]

    full = site.run("sh", "-c", 'trap "" XFSZ; ulimit -f 200; exec rota "$@"', "sh", *words,
                    check=False)
    assert "cannot write" in full.stderr and stored() == count and os.listdir(site.work) == []
    with site.start("rota", *words) as archiver:
        wait_until(lambda: stored() < count, "the removal to begin")
        archiver.kill()
    site.restart("controller")
    assert site.json(*words)["jobs"] == count and stored() == 0
    store.close()
    assert site.rota("history", "--from", "old.rota", "--csv").stdout.count("\n") == count + 1
    assert len(swf(site.rota("history", "--swf", "--all").stdout)[1]) == count
    assert site.submit("--hold", script="true") == count + 1


def test_users_see_their_own_their_projects_and_the_totals(testbed):
    config = project("physics", ["@physics"]) + project("art", ["cyd"])
    bed = testbed(nodes=1, config=config)
    for user in (bed.bob, bed.cyd):
        user.rota("wait", user.submit("--", "true"))
    ann = bed.ann

    def seen(viewer, *words):
        report = viewer.json("usage", "--since", "1h", *words)
        return ([row["name"] for row in report["rows"]],
                report["others"] and report["others"]["jobs"], report["total"]["jobs"])

    assert seen(ann, "--by", "user") == (["bob"], 1, 2)
    assert seen(ann, "--by", "project") == (["physics"], 1, 2)
    assert seen(ann, "--by", "node") == (["n1"], None, 2)
    assert seen(ann, "--by", "node", "--user", "cyd") == (["n1"], None, 0)
    assert seen(bed.head, "--by", "user") == (["bob", "cyd"], None, 2)
    result = ann.rota("history", "--all", "--swf")
    assert "bob" in result.stdout and "cyd" not in result.stdout and "admin" in result.stderr
    assert [[user["name"] for user in row["users"]] for row in ann.json("usage")] == [
        ["ann", "bob"]]
    assert [(row["name"], row["members"]) for row in ann.json("project")] == [
        ("art", None), ("physics", ["@physics"])]
    assert "only the members" in ann.refused("usage", "-A", "art")
    assert "only an admin" in ann.refused("history", "--archive", "old.rota", "--until", "now")
    bed.configure(config + "[access]\npublic_jobs = true\n")
    assert seen(ann, "--by", "user") == (["bob", "cyd"], None, 2)
