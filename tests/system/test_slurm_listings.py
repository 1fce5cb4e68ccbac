"""What squeue and sinfo do beyond the lines that test_differential.py compares with Slurm."""

import getpass
import re
from datetime import datetime, timedelta, timezone

import pytest

SITE = """
[cluster]
name = "lab"
[licenses]
matlab = 2
[[nodes]]
names = "n1"
cpus = 2
features = ["fast", "ib"]
[[nodes]]
names = "n[2-3]"
gpus = 0
[queues.main]
default = true
[queues.a-long-queue-name]
nodes = "n[2-3]"
max_nodes = 2
max_time = "2d"
whole_nodes = true
"""


@pytest.fixture(scope="module")
def running_site(module_cluster):
    return module_cluster(nodes=3, cpus=4, gpus=2, memory="8G", config=SITE)


@pytest.fixture
def site(running_site):
    yield running_site
    running_site.run("scancel", "--me")
    running_site.wait_until(lambda: not lines(running_site, "squeue", "-h"), "an empty queue")


def lines(user, *command, **options):
    return user.run(*command, **options).stdout.splitlines()


def start(site, *options, command="sleep 300"):
    job = site.submit(*options, "--wrap", command)
    site.wait_for_state(job, "running")
    return job


def expected_starts(site, *options):
    rows = lines(site, "squeue", "--start", "-h", "-o", "%i %S", *options)
    return {job: datetime.fromisoformat(time) for job, time in map(str.split, rows)}


def test_each_job_behind_a_full_cluster_has_an_estimate_and_they_follow_one_another(site):
    whole = ("-N", 3, "--exclusive", "-t", "10m")
    start(site, *whole)
    waiting = [str(site.submit(*whole, "--wrap", "true")) for _ in range(3)]
    array = site.submit(*whole, "-a", "1-3", "--wrap", "true")
    assert list(expected_starts(site)) == [*waiting, f"{array}_[1-3]"]
    starts = expected_starts(site, "-r")
    assert list(starts) == waiting + [f"{array}_{index}" for index in (1, 2, 3)]
    times = list(starts.values())
    for earlier, later in zip(times, times[1:]):
        assert timedelta(minutes=10) <= later - earlier < timedelta(minutes=12)


def test_jobs_are_selected_by_what_they_hold_and_for_how_long(site):
    start(site, "-J", "licensed", "-L", "matlab", "--gpus-per-node", 1, "-A", "physics")
    site.run("sbatch", "-H", "-J", "urgent", "--qos=high", "--wckey=key", "--wrap", "true")
    for options, names in [("-L matlab,other", ["licensed"]), ("-q high", ["urgent"]),
                           ("-A physics", ["licensed"]), ("--notme", []),
                           ("--running-under=1-0", ["licensed"]), ("--running-over=1-0", []),
                           ("--running-over=0", ["licensed"])]:
        assert lines(site, "squeue", "-ho%j", *options.split()) == names, options
    assert lines(site, "squeue", "-ho", "%a %q %w %W %b") == [
        "(null) high key (null) N/A", "physics (null) (null) matlab:1 gres:gpu:1"]
    assert [row.split()[1:] for row in lines(site, "squeue", "--only-job-state")] == [
        ["ST"], ["PD"], ["R"]]


def test_a_job_with_no_qos_has_the_one_that_sacct_shows(site):
    plain, urgent = (site.run("sbatch", "--parsable", "-H", *options, "--wrap", "true").stdout
                     for options in ([], ["--qos=high"]))
    assert site.run("squeue", "-ho%i", "-q", "normal").stdout == plain
    assert site.run("squeue", "-ho%i", "-q", "high").stdout == urgent


def test_a_wrong_request_does_not_read_as_an_absent_controller(site):
    result = site.run("squeue", "-j", "1_[0-99999]", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("squeue: error: at most 10000 tasks")


def test_sinfo_names_a_cluster_that_was_chosen(site):
    title, _, name = lines(site, "sinfo", "-M", "all", "-o%V")
    assert title == f"CLUSTER: {name}"


def test_patterns_are_expanded_on_request(site):
    job = site.submit("-H", "-J", "run", "-a", "4-6", "-o", "%x.%A.%a", "--wrap", "true")
    assert lines(site, "squeue", "-hO", "stdout:") == [f"{site.work}/%x.%A.%a"]
    assert lines(site, "squeue", "-hrO", "stdout:", "--expand-patterns") == [
        f"{site.work}/run.{job}.{index}" for index in (4, 5, 6)]


def test_relative_times_name_the_day(site):
    start(site, "-t", "1d")
    noon = f"UTC{datetime.now(timezone.utc).hour - 12:+}"
    shown = lines(site, "squeue", "-ho", "%S|%e", env={"SLURM_TIME_FORMAT": "relative", "TZ": noon})
    assert re.fullmatch(r"\d\d:\d\d:\d\d\|(Tomorr \d\d:\d\d|1 Jan \d{4})", shown[0])


@pytest.mark.parametrize("command", ["squeue", "sinfo"])
def test_every_field_that_the_help_lists_can_be_printed_and_sorted_by(site, command):
    start(site)
    site.submit("-H", "-a", "1-3", "--wrap", "true")
    for mode in [[], ["-s"]]:
        names = lines(site, command, *mode, "--helpFormat")
        letters = [row.split()[0] for row in lines(site, command, *mode, "--helpformat")]
        for option, fields in (("-O", [f"{name}:|," for name in names]),
                               ("-o", [f"{letter}|" for letter in letters])):
            result = site.run(command, option, "".join(fields), "-S", ",".join(names), *mode)
            rows = result.stdout.splitlines()
            assert len(rows) > 1 and len(fields) > 10 and result.stderr == ""
            assert {row.count("|") for row in rows} == {len(fields)}
    for state in lines(site, command, "--helpstate"):
        site.run(command, "-t", state)


@pytest.mark.parametrize("command", ["squeue", "sinfo"])
def test_iterating_repeats_until_the_reader_leaves(site, command):
    with site.start(command, "-i", 1, "-M", "lab", "-o", "%P", "-p", "none") as listing:
        rounds = [[listing.stdout.readline() for _ in range(4)] for _ in range(2)]
        listing.stdout.close()
        assert listing.wait(60) != 0
    for date, *rest in rounds:
        datetime.strptime(date.strip(), "%a %b %d %H:%M:%S %Y")
        assert rest == ["CLUSTER: lab\n", "PARTITION\n", "\n"]


@pytest.mark.parametrize("command", ["squeue", "sinfo"])
def test_mistakes_name_their_cause_and_cure(shell, command):
    for options, env, words in [(["-o", "%2000000000P"], {}, "past the limit of 10000"),
                                (["-O", "partition:" + "9" * 30], {}, "past the limit of 10000"),
                                (["--json"], {}, "--json` prints"),
                                (["--yaml=v0.0.40"], {}, "--yaml: Rota does not support"),
                                (["-S", "P,?"], {}, "Invalid sort specification: ?"),
                                (["--nodes=n[1-2000000000]"], {}, "--nodes: "),
                                (["-t", "asleep"], {}, "'asleep' is not a"),
                                ([], {"SLURM_CLUSTERS": "nowhere"}, "nowhere")]:
        result = shell.run(command, *options, env=env, check=False)
        assert (result.returncode, result.stdout) == (1, ""), options
        assert words in result.stderr, options


@pytest.mark.parametrize("command, opening", [("squeue", "slurm_load_jobs error:"),
                                              ("sinfo", "slurm_load_partitions:")])
def test_with_no_cluster_the_error_is_the_one_that_tools_retry_on(shell, command, opening):
    result = shell.run(command, env={"ROTA_DIR": str(shell.work), "ROTA_TIMEOUT": "0"}, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"{opening} Unable to contact slurm controller")


def test_sinfo_joins_nodes_of_unequal_size_unless_told_to_be_exact(site):
    start(site, "--gpus-per-node", 1)
    sizes = ("sinfo", "-h", "-p", "main", "-S", "N", "-o")
    assert lines(site, *sizes, "%N %c %z") == ["n[1-3] 2+ 2+:1:1"]
    assert lines(site, *sizes, "%N %c", "-e") == ["n1 2", "n[2-3] 4"]
    assert lines(site, *sizes, "%N %f %G") == ["n1 fast,ib gpu:2", "n[2-3] (null) (null)"]
    assert lines(site, "sinfo", "-hO", "nodehost:3,gresused:") == [
        "n1 gpu:1", "n2 (null)", "n3 (null)"]
    assert lines(site, "sinfo", "-ho", "%N", "-t", "~mix") == ["n[2-3]"]
    assert lines(site, "sinfo", "-l", "-n", "n2")[1:] == [
        "PARTITION         AVAIL  TIMELIMIT   JOB_SIZE ROOT OVERSUBS     GROUPS  NODES       STATE"
        " NODELIST",
        "main*                up   infinite 1-infinite   no       NO        all      1        idle"
        " n2",
        "a-long-queue-name    up 2-00:00:00        1-2   no EXCLUSIV        all      1        idle"
        " n2"]


def test_sinfo_shows_reservations_and_the_nodes_that_they_hold(site):
    site.rota("reserve", "--name", "course", "-w", "n2", "-t", "90m")
    said = site.rota("reserve", "--name", "new_switches", "--maintenance", "-w", "n3", "-t", "2d")
    assert "for maintenance. Only admins' jobs" in said.stdout
    site.rota("reserve", "--name", "later", "-w", "n1", "-b", "now+1d", "-t", "20m")
    states = ("sinfo", "-h", "-p", "main", "-o", "%N %t %T %i")
    site.wait_until(lambda: lines(site, *states) == [
        "n3 maint maint new_switches", "n2 resv reserved course", "n1 idle idle "])
    site.submit("-H", "-J", "pupil", "--reservation", "course", "--wrap", "true")
    assert lines(site, "squeue", "-h", "-R", "course", "-o", "%j %v") == ["pupil course"]
    heading, *rows = lines(site, "sinfo", "-T", env={"SLURM_TIME_FORMAT": "%%"})
    assert heading == (
        "RESV_NAME        STATE           START_TIME             END_TIME     DURATION  NODELIST")
    assert sorted(row.split() for row in rows) == [
        ["course", "ACTIVE", "%", "%", "01:30:00", "n2"],
        ["later", "INACTIVE", "%", "%", "00:20:00", "n1"],
        ["new_switches", "ACTIVE", "%", "%", "2-00:00:00", "n3"]]
    site.run("scancel", "--me")
    for name in ("course", "new_switches", "later"):
        site.rota("reserve", "--cancel", name)


def test_sinfo_marks_a_node_that_does_not_answer(site):
    site.rota("node", "drain", "n2", "--reason", "fan noise")
    with site.without("n3"):
        site.wait_until(lambda: lines(site, "sinfo", "-hdo", "%N") == ["n3"])
        assert lines(site, "sinfo", "-hn", "n3", "-o", "%t")[0].endswith("*")
        assert lines(site, "sinfo", "-hro", "%N") == ["n[1-2]"]
        assert lines(site, "sinfo", "-hRn", "n2", "-o", "%E|%u") == [
            f"fan noise|{getpass.getuser()}"]
    site.rota("node", "resume", "n2")
    site.wait_until(lambda: lines(site, "sinfo", "-ho", "%t") == ["idle"])


def test_a_user_sees_the_queues_and_steps_that_are_theirs_to_see(testbed):
    bed = testbed(nodes=1, config='[queues.main]\ndefault = true\n[queues.staff]\nwho = ["ann"]')
    assert lines(bed.ann, "sinfo", "-ho", "%P %g") == ["main* all", "staff ann"]
    assert lines(bed.bob, "sinfo", "-ho", "%P") == ["main*"]
    assert lines(bed.bob, "sinfo", "-aho", "%P") == ["main*", "staff"]
    job = bed.ann.submit("--wrap", "srun sleep 300")
    steps = ("squeue", "-hs", "-o", "%i")
    bed.ann.wait_until(lambda: lines(bed.ann, *steps) == [f"{job}.0", f"{job}.batch"])
    assert lines(bed.bob, *steps) == [f"{job}.batch"]
    assert lines(bed.bob, "squeue", "-h", "--notme", "-o", "%u %Z") == ["ann N/A"]
    bed.ann.run("scancel", job)
    bed.ann.wait(job)
