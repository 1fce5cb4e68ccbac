"""qstat, qselect, qdel, qhold, qrls, qsig, pbsnodes and pbspeek, in both dialects."""

import json
import re
import time
from xml.etree import ElementTree

import pytest
from clusters import PATIENCE, Cluster, wait_until
from noon import zone_at_noon

pytestmark = pytest.mark.xdist_group("qstat")

SITE = """
[cluster]
name = "head"
[[nodes]]
names = "n2"
features = ["ssd"]
[queues.24h]
max_time = "24h"
max_nodes = 1
max_running = 7
[compatibility]
pbs = "{}"
"""
AWKWARD = "a <b> & \"c\" 'd' \\ ]]> é,x=|"
UNKNOWN_JOB, NOT_ALLOWED, FINISHED = 153, 159, 35


class Site(Cluster):
    def out(self, *command):
        """The stdout of a command that succeeds without a word on stderr."""
        result = self.run(*command)
        assert result.stderr == ""
        return result.stdout

    def fails(self, status, *command):
        """The stderr of a command that exits with `status` and prints nothing else."""
        result = self.run(*command, check=False)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        return result.stderr

    def qsub(self, *options, script="true"):
        words = ["qsub", "-l", "walltime=600", *options]
        return self.run(*words, input=f"#!/bin/sh\n{script}\n").stdout.strip()

    def later(self, *options):
        return self.qsub("-a", time.strftime("%Y%m%d%H%M", time.localtime(time.time() + 86400)),
                         *options)

    def running(self, *options, script=""):
        mark = self.work / f"started-{time.monotonic_ns()}"
        job = self.qsub(*options, script=f"{script}\necho >{mark}\nwhile :; do sleep 0.1; done")
        self.wait_for_file(mark.name)
        return job

    def ended(self, *options, script="true"):
        job = self.qsub(*options, script=script)
        self.wait(number(job))
        return job

    def array(self, tasks, *options, script="true"):
        return self.qsub("-J" if self.pro else "-t", tasks, *options, script=script)

    def full(self, job):
        """A job's attributes, even if it has ended."""
        return records(self.out("qstat", "-fx" if self.pro else "-f", job))[job]

    def states(self, *words):
        """{id: state}, read as Parsl does."""
        rows = [line.split() for line in self.out("qstat", *words).splitlines()[2:]]
        return {row[0]: row[4] for row in rows}

    def select(self, *words):
        return self.out("qselect", *words).split()


def number(job):
    return re.match(r"\d+", job)[0]


def task(array, index):
    return array.replace("[]", f"[{index}]")


def records(text, heading="Job Id: ", indent=4):
    """{name: {attribute: value}} of `qstat -f` and its like, read as Open OnDemand does."""
    assert text.endswith("\n\n")
    found = {}
    for block in text.replace("\n\t", "").split("\n\n")[:-1]:
        first, *lines = block.split("\n")
        assert first.startswith(heading)
        pairs = [re.fullmatch(rf" {{{indent}}}(\S+) = (.+)", line).groups() for line in lines]
        assert len(dict(pairs)) == len(pairs)
        found[first.removeprefix(heading)] = dict(pairs)
    return found


def nodes(user, *words):
    return records(user.run("pbsnodes", *words).stdout, "", 5)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    made = {}

    def site(dialect):
        if dialect not in made:
            made[dialect] = Site(tmp_path_factory.mktemp(dialect))
            made[dialect].pro = dialect == "pro"
            made[dialect].up(nodes=2, cpus=4, memory="8G", config=SITE.format(dialect))
        return made[dialect]

    yield site
    for running in made.values():
        running.down()
        running.assert_nothing_is_left()


def lend(site):
    yield site
    site.run("qdel", "all")
    wait_until(lambda: not site.json("queue"), "the queue to empty")


@pytest.fixture
def torque(sites):
    yield from lend(sites("torque"))


@pytest.fixture
def pro(sites):
    yield from lend(sites("pro"))


@pytest.fixture(params=["torque", "pro"])
def pbs(sites, request):
    yield from lend(sites(request.param))


# Tables of jobs.


def test_the_table_has_torques_columns_and_no_heading_without_jobs(torque):
    assert torque.out("qstat", "-c") == ""
    job = torque.qsub("-h", "-N", "a-name-of-more-than-16-letters")
    user = torque.show(number(job))["user"]
    assert torque.out("qstat", "-c").splitlines() == [
        "Job ID                    Name             User            Time Use S Queue",
        "------------------------- ---------------- --------------- -------- - -----",
        f"{job:25} ...an-16-letters {user:15}        0 H main           "]


def test_the_table_has_pbs_pros_columns_narrow_and_wide(pro):
    assert pro.out("qstat") == ""
    job = pro.qsub("-h", "-N", "a-name-of-more-than-16-letters")
    user = pro.show(number(job))["user"]
    assert pro.out("qstat").splitlines() == [
        "Job id            Name             User              Time Use S Queue",
        "----------------  ---------------- ----------------  -------- - -----",
        f"{job:17} a-name-of-more-* {user:17}        0 H main            "]
    assert pro.out("qstat", "-w").splitlines()[2].startswith(f"{job:30} a-name-of-more* ")
    assert pro.out("qstat", "-aw").splitlines()[-1].startswith(f"{job:30} {user:15} main ")


def test_each_state_has_its_letter_and_options_select_by_it(pbs):
    running = pbs.running("-l", "nodes=2:ppn=4")
    jobs = {running: "R", pbs.qsub(): "Q", pbs.qsub("-h"): "H", pbs.later("-q", "24h"): "W",
            pbs.qsub("-W", f"depend=afterok:{running}"): "H"}
    _, queued, held, timed, dependent = jobs
    assert pbs.states("-c") == jobs
    assert list(pbs.states(number(held), running + "@head")) == [held, running]
    assert pbs.states("-c", "24h") == pbs.states("-c", "24h@head") == {timed: "W"}

    def listed(*words):
        return re.findall(r"^\d+\.head", pbs.out("qstat", "-c", *words), re.MULTILINE)

    assert listed("-r") == [running]
    assert listed("-i") == [queued, held, timed, dependent]
    assert listed("-u", "daemon," + pbs.show(number(held))["user"]) == listed("@head") == list(jobs)
    assert listed("-u", "daemon") == []
    assert listed("-T")[:3] == [running, queued, timed]
    assert "its owner holds it" in pbs.out("qstat", "-s", held)
    assert [pbs.full(job)["Hold_Types"] for job in (queued, held, dependent)] == ["n", "u", "s"]
    assert pbs.full(dependent)["depend"] == f"afterok:{running}"
    # Nextflow's way.
    text = pbs.out("qstat", "-f", "-1", "-c")
    assert dict(re.findall(r"^Job Id: (\S+)$.*?job_state = (\w)", text, re.M | re.S)) == jobs


def test_the_other_table_has_the_request_and_the_nodes(pbs):
    request = "select=2:ncpus=2:mem=1gb,place=scatter" if pbs.pro else "nodes=2:ppn=2,mem=2gb"
    job = pbs.running("-N", "wide", "-l", request)
    hosts = "n1/0*2+n2/0*2" if pbs.pro else "n1/0-1+n2/0-1"
    lines = pbs.out("qstat", "-an", job).splitlines()
    assert lines[:2] == ["", "head: "] and lines[6:] == ["   " + hosts]
    assert lines[3].split() == (
        "Job ID Username Queue Jobname SessID NDS TSK Memory Time S Time".split())
    cells = [lines[5][slice(*dashes.span())].strip() for dashes in re.finditer("-+", lines[4])]
    limit = "00:10" if pbs.pro else "00:10:00"
    assert [cells[0], *cells[2:10]] == [job, "main", "wide", "--", "2", "4", "2gb", limit, "R"]
    row = pbs.out("qstat", "-n1", job).splitlines()[-1].split()
    assert (row[0], row[-1]) == (job, hosts)


def test_torque_lists_a_job_that_has_ended_as_complete(torque):
    job = torque.ended(script="exit 3")
    assert torque.states()[job] == "C" and job not in torque.states("-c")
    assert torque.full(job)["exit_status"] == "3"
    assert job in torque.select("-s", "C")
    assert f"qdel: Request invalid for state of job {job}\n" in torque.fails(170, "qdel", job)
    assert torque.out("qdel", "-p", job) == ""


def test_pbs_pro_lists_a_job_that_has_ended_only_with_its_history(pro):
    job = pro.ended(script="exit 3")
    assert job not in pro.states() and pro.states("-x")[job] == "F"
    assert job in pro.out("qstat", "-H")
    assert job not in pro.select() and job in pro.select("-x") and job in pro.select("-H")
    assert pro.fails(FINISHED, "qstat", job) == (
        f"qstat: {job} Job has finished, use -x or -H to obtain historical job information\n")
    assert pro.full(job)["Exit_status"] == "3"
    for command in ("qdel", "qhold", "qrls", "qsig"):
        assert pro.fails(FINISHED, command, job) == f"{command}: Job has finished {job}\n"
    # Parsl parses this whatever the status.
    assert not json.loads(pro.run("qstat", "-f", "-F", "json", job, check=False).stdout)["Jobs"]


def test_an_array_is_one_row_and_its_tasks_follow_on_request(pbs):
    array = pbs.array("1-5:2", "-h", "-N", "sweep")
    tasks = [task(array, index) for index in (1, 3, 5)]
    assert pbs.states("-c") == {array: "H"}
    assert list(pbs.states("-c", "-t")) == [array] * pbs.pro + tasks
    assert list(pbs.states("-t", array)) == [array] * pbs.pro + tasks
    assert list(pbs.states("-cJt")) == tasks
    assert pbs.full(tasks[1])["Job_Name"] == ("sweep" if pbs.pro else "sweep-3")
    assert pbs.select("-s", "EHRT") == ([array] if pbs.pro else tasks)  # As batchtools asks.
    assert pbs.select("-T", "-s", "H") == tasks and pbs.select("-J", "-s", "H") == [array]
    pbs.fails(UNKNOWN_JOB, "qstat", task(array, 4))
    assert records(pbs.out("qstat", "-f", array, tasks[2]))[array] == pbs.full(array)

    pbs.out("qdel", *([tasks[0]] if pbs.pro else ["-t", "1", array]))
    assert pbs.select("-T", "-s", "H") == tasks[1:]
    pbs.out("qrls", array)
    pbs.wait(number(array))
    if pbs.pro:
        assert pbs.states("-xt", array) == {array: "F", **dict.fromkeys(tasks, "X")}
    else:
        assert pbs.states("-t", array) == dict.fromkeys(tasks, "C")


def test_an_arrays_paths_are_written_as_in_pbs(pbs):
    array = pbs.array("1-2", "-h", "-N", "5%a", "-l", "select=1")
    record = pbs.full(array)
    suffix = ".^array_index^" if pbs.pro else ""
    assert record["Output_Path"].endswith(f":{pbs.work}/5%a.o{number(array)}{suffix}")
    assert record["Error_Path"].endswith(f"/5%a.e{number(array)}{suffix}")
    assert record.get("Resource_List.place") == ("free" if pbs.pro else None)


def test_a_large_array_is_listed_whole_while_some_of_it_runs(pbs):
    array = pbs.array("1-2000%1", "-o", "/dev/null", "-j", "oe", script="exec sleep 600")
    wait_until(lambda: pbs.states(task(array, 1)) == {task(array, 1): "R"}, "the first task")
    assert pbs.states(array) == {array: "B" if pbs.pro else "R"}
    assert pbs.select("-T", "-s", "R") == [task(array, 1)]
    assert pbs.select("-T", "-s", "QW") == [task(array, index) for index in range(2, 2001)]


# Every attribute.


def test_the_full_listing_has_the_request_and_what_a_running_job_has_used(pbs):
    request = "select=1:ncpus=2" if pbs.pro else "nodes=1:ppn=2"
    job = pbs.running("-N", "full", "-l", request, "-o", "out.txt", "-r", "n")
    record = pbs.full(job)
    name, value = request.split("=", 1)
    assert record.items() >= {
        "Job_Name": "full", "job_state": "R", "queue": "main", "server": "head",
        "Rerunable": "False", "Resource_List.walltime": "00:10:00", "Resource_List.nodect": "1",
        f"Resource_List.{name}": value}.items()
    assert re.fullmatch(r"n[12]/0\*2" if pbs.pro else r"n[12]/0-1", record["exec_host"])
    assert record["Output_Path"].endswith(f":{pbs.work}/out.txt")
    assert f"PBS_O_WORKDIR={pbs.work}" in record["Variable_List"].split(",")
    start = record["stime" if pbs.pro else "start_time"]
    assert time.strptime(record["ctime"]) <= time.strptime(start)
    assert re.fullmatch(r"[1-9]\d*kb", record["resources_used.mem"])
    assert re.fullmatch(r"\d\d:\d\d:\d\d", record["resources_used.cput"])

    wrapped = pbs.out("qstat", "-f", job)
    assert "\n\t" in wrapped and max(map(len, wrapped.splitlines())) < 90
    for unwrapped in ("-1", "-w"):
        assert "\t" not in pbs.out("qstat", "-f", unwrapped, job)


def test_a_job_from_sbatch_is_described_in_the_dialects_words(pbs):
    words = ["sbatch", "--parsable", "-H", "-N2", "--ntasks-per-node=3", "--mem=1G", "--wrap=true"]
    record = pbs.full(pbs.run(*words).stdout.strip() + ".head")
    assert record["Resource_List.mem"] == "2gb"
    if pbs.pro:
        assert record["Resource_List.select"] == "2:ncpus=3:mem=1gb"
    else:
        assert record["Resource_List.nodes"] == "2:ppn=3"


def test_an_awkward_name_stays_text_in_every_format(pbs):
    job = f"{pbs.submit('-H', '-J', AWKWARD, '--', 'true')}.head"
    other = pbs.qsub("-h")
    assert pbs.states(job) == {job: "H"}
    assert len(pbs.out("qstat", "-a", job).splitlines()[-1].split()) == 11
    assert pbs.full(job)["Job_Name"] == AWKWARD
    assert pbs.select("-N", AWKWARD, "-s", "H") == [job]
    document = json.loads(pbs.out("qstat", "-f", "-F", "json", job, other))
    assert document["pbs_server"] == "head" and list(document["Jobs"]) == [job, other]
    assert document["Jobs"][job]["Job_Name"] == AWKWARD
    assert document["Jobs"][other]["Resource_List"]["nodect"] == 1
    assert document["Jobs"][other]["Variable_List"]["PBS_O_WORKDIR"] == str(pbs.work)
    fields = re.split(r"(?<!\\)\|", pbs.out("qstat", "-f", "-F", "dsv", job))
    assert fields[:2] == [f"Job Id: {job}", "Job_Name=" + AWKWARD.replace("|", "\\|")]
    if not pbs.pro:
        first, second = ElementTree.fromstring(pbs.out("qstat", "-x", job, other))
        assert (first.findtext("Job_Id"), first.findtext("Job_Name")) == (job, AWKWARD)
        assert second.findtext("Resource_List/walltime") == "00:10:00"
        assert second.findtext("ctime").isdigit()


def test_control_characters_and_broken_text_forge_no_line_and_spoil_no_document(torque):
    folder = torque.work / "a\n    job_state = C\x1b\udcff\uffff"
    folder.mkdir()
    job = f"{torque.submit('-H', '--', 'true', cwd=folder)}.head"
    assert torque.full(job)["job_state"] == "H" and "\x1b" not in torque.out("qstat", "-f", job)
    assert ElementTree.fromstring(torque.out("qstat", "-x", job)).findtext("Job/job_state") == "H"
    assert json.loads(torque.out("qstat", "-f", "-F", "json", job))["Jobs"][job]["job_state"] == "H"


def test_batchspawner_finds_the_host_in_torques_xml(torque):
    text = torque.out("qstat", "-x", torque.running())
    assert text.startswith("<Data><Job><Job_Id>") and "<job_state>R</job_state>" in text
    assert re.search(r"<exec_host>((?:[\w_-]+\.?)+)/\d+", text)[1] in ("n1", "n2")


# Queues and the server.


def test_queues_and_the_server_count_their_jobs(pbs):
    pbs.running("-q", "24h")
    pbs.qsub("-h", "-q", "24h")
    pbs.later()

    def row(*words):
        names, _, values = pbs.out("qstat", *words).splitlines()
        return dict(zip(names.split(), values.split(), strict=True))

    counts = {"Que": "0", "Run": "1", "Hld": "1"}
    assert row("-Q", "24h").items() >= {"Queue": "24h", "Max": "7", "Wat": "0", **counts}.items()
    assert row("-B").items() >= {"Server": "head", "Status": "Active", "Wat": "1", **counts}.items()
    limits = [line.split() for line in pbs.out("qstat", "-q").splitlines()]
    assert "24h -- -- 24:00:00 1 1 1 7 E R".split() in limits and limits[-1] == ["1", "2"]
    queues = records(pbs.out("qstat", "-Qf"), "Queue: ")
    assert set(queues) == {"main", "24h"} and queues["24h"]["resources_max.walltime"] == "24:00:00"
    server = json.loads(pbs.out("qstat", "-Bf", "-F", "json"))["Server"]["head"]
    assert server["default_queue"] == "main"
    assert "Held:1 Waiting:1 Running:1" in server["state_count"]
    assert server["pbs_version"] in pbs.out("qstat", "--version")


# qselect.


def test_qselect_compares_amounts_and_times_by_their_value(pbs):
    name = f"pick-{time.monotonic_ns()}"
    small = pbs.qsub("-N", name, "-h", "-l", "mem=900mb", "-r", "n")
    large = pbs.later("-N", name, "-l", "mem=2gb,walltime=10:00:00", "-q", "24h")
    pbs.qsub("-h")
    now = time.strftime("%Y%m%d%H%M", time.localtime(time.time() + 3600))
    for line, expected in {
            "": [small, large], "-s QW": [large], "-q 24h": [large], "-q @head": [small, large],
            "-h u": [small], "-h n": [large], "-r n": [small], "-u daemon": [], "-p .gt.5": [],
            "-l mem.gt.1gb": [large], "-l mem.le.900mb": [small], "-l mem.eq.2048mb": [large],
            "-l walltime.ge.9:00:00,nodect.lt.10": [large], "-l walltime.ne.600": [large],
            "-l mem.lt.900mb": [], f"-a .gt.{now}": [large], f"-tc.lt.{now}": [small, large],
            f"-ts.lt.{now}": []}.items():
        assert pbs.select("-N", name, *line.split()) == expected, line
    this_year = pbs.out("env", f"TZ={zone_at_noon()}", "qselect", "-N", name, "-tc.ge.01010000")
    assert this_year.split() == [small, large]


# Acting on jobs.


def test_a_job_is_held_released_and_deleted_by_any_form_of_its_id(pbs):
    job = pbs.later()
    assert pbs.out("qhold", job) == "" and pbs.states(job) == {job: "H"}
    assert pbs.out("qrls", "-h", "u", job + ".example.org") == "" and pbs.states(job) == {job: "W"}
    assert "another server" in pbs.fails(UNKNOWN_JOB, "qdel", number(job) + ".elsewhere")
    assert pbs.states(job) == {job: "W"}
    errors = pbs.fails(UNKNOWN_JOB, "qdel", "99999", number(job))
    assert errors == "qdel: Unknown Job Id 99999.head\n"
    assert pbs.show(number(job))["state"] == "cancelled"


def test_a_running_job_takes_signals_and_ends_by_qdel(pbs):
    pbs.write("got", "")
    job = pbs.running(script=f"trap 'echo usr1 >>{pbs.work}/got' USR1")
    wrong_state = 168 if pbs.pro else 170
    pbs.out("qsig", "-s", "0", job)
    pbs.fails(wrong_state, "qsig", "-s", "0", pbs.later())
    pbs.out("qsig", "-s", "SIGUSR1", job)
    assert pbs.wait_for_file("got") == "usr1\n"
    assert "only a waiting job can be held" in pbs.fails(wrong_state, "qhold", job)
    pbs.out("qdel", "-W", "force", job)
    assert pbs.wait(number(job))["state"] == "cancelled"
    assert pbs.full(job)["Exit_status" if pbs.pro else "exit_status"] == "271"


def test_an_unknown_job_fails_the_listing_and_spares_the_others(pbs):
    job = pbs.qsub("-h")
    result = pbs.run("qstat", "99999", job, check=False)
    assert result.returncode == UNKNOWN_JOB and result.stdout.splitlines()[2].startswith(job)
    assert result.stderr == f"qstat: Unknown Job Id {'' if pbs.pro else 'Error '}99999.head\n"
    for command in ("qstat -x", "qstat -f", "qhold", "qrls", "qsig", "pbspeek"):
        assert "Unknown Job Id" in pbs.fails(UNKNOWN_JOB, *command.split(), "99999")


def test_a_mistake_is_named(torque):
    for line, status, words in [
            ("qstat 7x[", 1, "illegally formed job identifier"),
            ("qstat mian", 172, "Unknown queue 'mian'; did you mean main?"),
            ("qstat @elsewhere", 1, "cannot connect to server elsewhere"),
            ("qstat -a -r", 2, "keep one of -a, -r"),
            ("qstat -F json", 2, "-F is a format for -f"),
            ("qstat -f -F yaml", 2, "write json or dsv"),
            ("qstat -R", 2, "use -a"),
            ("qselect -s running", 2, "not a list of states"),
            ("qselect -l mem=1gb", 2, "NAME.OP.VALUE"),
            ("qselect -l mem.xx.1gb", 2, ".eq., .ne."),
            ("qselect -l mem.gt.", 2, ".eq., .ne."),
            ("qselect -l walltime.gt.soon", 2, "HH:MM:SS"),
            ("qselect -tz1200", 2, "names no time"),
            ("qselect -q mian", 172, "Unknown queue"),
            ("qselect 7", 2, "7"),
            ("qdel", 2, "name the jobs"),
            ("qdel -t 1 all", 2, "-t needs an array"),
            ("qhold -h x 1", 2, "not a list of holds"),
            ("qsig -s suspend 1", 2, "STOP and CONT"),
            ("pbsnodes n9", 1, "Unknown node n9"),
            ("pbsnodes -o", 1, "name the nodes"),
            ("pbspeek", 2, "name one job")]:
        assert words in torque.fails(status, *line.split()), line


def test_without_a_controller_nothing_passes_for_an_empty_list(torque):
    job = torque.qsub("-h")
    lines = ("qstat", f"qstat -x {job}", "qstat -Q", "qselect", "pbsnodes", f"qdel {job}")
    with torque.without("controller"):
        for process in [torque.start(*line.split(), env={"ROTA_TIMEOUT": "0"}) for line in lines]:
            output, errors = process.communicate(timeout=PATIENCE)
            assert (process.returncode, output) == (1, "")
            assert "cannot connect to server" in errors and "Unknown Job Id" not in errors
    assert torque.states(job) == {job: "H"}


def test_an_id_or_a_destination_leads_to_its_cluster(shell):
    for name in ("head", "head2"):
        config = shell.write("rota.toml", f'[cluster]\nname = "{name}"\n')
        shell.rota("up", "--dir", shell.root / name, "-c", len(name), "--config", config)
    shell.rota("up", "--dir", shell.root / "unnamed", "-c", 3)
    shell.env["ROTA_CLUSTER"] = "head2"

    def out(*words):
        return shell.run(*words, input="true").stdout

    assert (out("qsub", "-h"), out("qsub", "-h", "-q", "@head")) == ("1.head2\n", "1.head\n")
    out("qalter", "-N", "far", "1.head")
    assert "1.head far" in " ".join(out("qstat", "@head").split())
    assert out("qselect", "-q", "main@head") == "1.head\n"
    assert "np = 4" in out("pbsnodes", "-s", "head")
    assert "np = 3" in out("pbsnodes", "-s", "unnamed")
    for words in ("qsub -W depend=afterok:1.head", "qhold 1 1.head"):
        assert "another server" in shell.run(*words.split(), input="true", check=False).stderr
    out("qdel", "1.head")
    assert [shell.json("show", "-M", name, 1)["state"] for name in ("head", "head2")] == [
        "cancelled", "pending"]


# Nodes.


def test_pbsnodes_shows_who_has_which_cpus_in_torques_words(torque):
    first = torque.running("-l", "nodes=n2:ppn=3")
    assert nodes(torque, "-a")["n2"].items() >= {
        "state": "free", "np": "4", "properties": "ssd", "ntype": "cluster",
        "jobs": f"0-2/{first}"}.items()
    second = torque.running("-l", "nodes=1:ssd")
    (node,) = ElementTree.fromstring(torque.out("pbsnodes", "-x", ":ssd"))
    assert [node.findtext(name) for name in ("name", "state", "jobs")] == [
        "n2", "job-exclusive", f"0-2/{first},3/{second}"]
    assert torque.out("pbsnodes", "-l", "free").split() == ["n1", "free"]


def test_pbsnodes_shows_who_has_which_cpus_in_pbs_pros_words(pro):
    job = pro.running("-l", "select=1:ncpus=2:mem=1gb:host=n2")
    assert nodes(pro, "-av")["n2"].items() >= {
        "state": "free", "jobs": f"{job}/0, {job}/1", "resources_available.ncpus": "4",
        "resources_assigned.mem": "1048576kb"}.items()
    node = json.loads(pro.out("pbsnodes", "-a", "-F", "json"))["nodes"]["n2"]
    assert (node["jobs"], node["resources_assigned"]["ncpus"]) == ([job], 2)
    assert pro.out("pbsnodes", "-aSj").splitlines()[-1].split() == (
        f"n2 free 1 1 0 7gb/8gb 2/4 0/0 0/0 {number(job)}".split())
    assert json.loads(pro.out("pbsnodes", "-aS", "-F", "json"))["nodes"]["n1"]["Memory"] == "8gb"


def test_offline_is_a_drain_and_the_note_its_reason(pbs):
    assert pbs.out("pbsnodes", "-l") == ""
    pbs.out("pbsnodes", "-o", "-C" if pbs.pro else "-N", "bad <fan>", "n1")
    try:
        assert pbs.json("nodes")[0]["state"] == "drained"
        assert re.fullmatch(r"n1 +offline +bad <fan>.*\n", pbs.out("pbsnodes", "-ln"))
        assert nodes(pbs, "n1")["n1"]["state"] == "offline"
        document = ElementTree.fromstring(pbs.out("pbsnodes", "-x"))
        assert "bad <fan>" in document.findtext("Node/note")
    finally:
        pbs.out("pbsnodes", "-r" if pbs.pro else "-c", "n1")
    assert pbs.out("pbsnodes", "-l") == ""


# pbspeek.


def test_pbspeek_prints_a_running_jobs_output_or_an_end_of_it(torque):
    def lines(*words):
        return [int(line) for line in torque.out("pbspeek", *words).split()]

    job = torque.running(script="seq 30000; echo 0 >&2")
    assert lines(job) == list(range(1, 30001))
    assert lines("-h", job) == list(range(1, 11))
    assert lines("-t", job) == list(range(29991, 30001))
    assert lines("-20000", job) == list(range(10001, 30001))
    assert lines("-e", job) == [0]
    assert "It has no output" in torque.fails(1, "pbspeek", torque.qsub("-h"))
    assert "name one task" in torque.fails(1, "pbspeek", torque.array("1-2", "-h"))


def test_pbspeek_follows_a_job_to_its_end(torque):
    go = torque.work / "go"
    job = torque.qsub(script=f"echo first; until [ -e {go} ]; do sleep 0.05; done; echo last")
    with torque.start("pbspeek", "-f", job) as peek:
        assert peek.stdout.readline() == "first\n"
        go.touch()
        assert (peek.stdout.read(), peek.wait()) == ("last\n", 0)


# Other users.


def test_another_user_sees_no_more_than_rota_show_gives_and_changes_nothing(testbed):
    bed = testbed(nodes=1)

    def qsub(*options, script):
        words = ["qsub", "-l", "mem=77mb,walltime=777:00:00", "-o", "secret", "-M", "secret@site"]
        return bed.ann.run(*words, *options, input=f"#!/bin/sh\n{script}\n").stdout.strip()

    ended, running = qsub(script="true"), qsub(script="exec sleep 600")
    held = qsub("-h", script="true")
    bed.ann.wait(number(ended))
    bed.ann.wait_for_state(number(running), "running")
    private = re.compile("secret|77mb|78848kb|777:00|cput|used.mem|<mem>|/home")
    for dialect in ("torque", "pro"):
        bed.configure(f'[compatibility]\npbs = "{dialect}"')
        for line in ("qstat -fx", "qstat -fx -F json", "qstat -xans", f"qstat -f {running}"):
            assert private.search(bed.ann.run(*line.split()).stdout), line
            text = bed.bob.run(*line.split()).stdout
            assert running in text and "ann" in text, line
            assert not private.search(text), line
        assert held in bed.ann.run("qselect", "-l", "mem.eq.77mb").stdout
        assert bed.bob.run("qselect", "-l", "mem.eq.77mb").stdout == ""
        assert held in bed.bob.run("qselect", "-u", "ann").stdout
    for line in (f"qdel {held}", f"qrls {held}", f"qhold {held}", f"qsig {running}"):
        result = bed.bob.run(*line.split(), check=False)
        assert result.returncode == NOT_ALLOWED and "Unauthorized Request" in result.stderr, line
    assert "belongs to ann" in bed.bob.run("pbspeek", running, check=False).stderr
    assert bed.bob.run("pbsnodes", "-o", "n1", check=False).returncode != 0
    assert bed.ann.run("qhold", "-h", "o", held, check=False).returncode == NOT_ALLOWED
    for user in (bed.bob, bed.ada):
        user.run("qdel", "all")
    assert len(bed.ann.json("queue")) == 2 and bed.node("n1")["reason"] is None
    bed.ann.run("qdel", "all")
