"""Health checks: what they find, what becomes of the node, and who is told."""

import json
import os
import shutil
import signal

import pytest
from clusters import is_alive, wait_until
from mpis import SOURCES, compiled, needed


class Site:
    """A site's check, whose behaviour a test can change at any time."""

    def __init__(self, folder):
        self.folder = folder
        self.check = self.program("check", f"echo $$ >> {folder}/rounds; . {folder}/behaviour")
        self.program("rounds", "").write_text("")
        self.behave("")

    def program(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def behave(self, text):
        self.program("draft", text).rename(self.folder / "behaviour")

    def config(self, **keys):
        keys = {"interval": "1s", "scripts": [str(self.check)], **keys}
        return "[health]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def rounds(self):
        """The process id of each run of the check."""
        return self.read("rounds").split()

    def wait_for_rounds(self, count):
        wanted = len(self.rounds()) + count
        wait_until(lambda: len(self.rounds()) >= wanted, "more rounds of checks")


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def node(user, name="n1"):
    return next(entry for entry in user.json("nodes") if entry["name"] == name)


def wait_for(user, state):
    return wait_until(lambda: (n1 := node(user))["state"] == state and n1, f"n1 to be {state}")


def wait_for_illness(user, words):
    def shown():
        n1 = node(user)
        return n1["illness"] and words in n1["illness"]["reason"] and n1

    return wait_until(shown, f"n1 to say {words}")


def test_a_failing_node_is_suspect_takes_no_work_and_comes_back(cluster, site):
    c = cluster(config=site.config())
    site.behave(f"echo fan at $(wc -l < {site.folder}/rounds) rpm; echo more; exit 1")
    reason = wait_for(c, "suspect")["reason"]
    assert "fan at" in reason and "more" not in reason
    job = c.submit(script="true")
    site.wait_for_rounds(3)
    assert node(c)["reason"] == reason
    assert c.show(job)["state"] == "pending"
    site.behave("")
    assert c.wait(job)["state"] == "completed"


def test_admins_hear_by_script_and_mail_as_a_node_goes_down_and_returns(cluster, site, monkeypatch):
    site.program("sendmail", f'{{ echo "for $*"; cat; }} >> {site.folder}/mail')
    script = site.program("notify", f'echo "$1 $2: $3" >> {site.folder}/notes')
    monkeypatch.setenv("PATH", f"{site.folder}:{os.environ['PATH']}")
    keys = {"notify_script": str(script), "notify_mail": ["ops@example.org"]}
    c = cluster(config=site.config(suspect_time="1s", **keys))
    site.behave("echo no fabric; exit 1")
    assert "no fabric" in wait_for(c, "down")["reason"]
    wait_until(lambda: "n1 down" in site.read("notes"))
    site.behave("")
    wait_for(c, "idle")
    wait_until(lambda: "n1 up" in site.read("notes") and "n1 is up" in site.read("mail"))
    # Several mailers run at once, so an earlier one may be the last to write.
    wait_until(lambda: site.read("mail").count("To: ") >= 3, "three mails")
    notes = site.read("notes").splitlines()
    assert sorted(note.split(":")[0] for note in notes) == ["n1 down", "n1 suspect", "n1 up"]
    assert "no fabric" in notes[0]
    assert site.read("mail").count("To: ops@example.org") == 3


@pytest.mark.parametrize("fault, words", [("exit 7", "status 7"), ("sleep 600", "did not answer")])
def test_an_admins_drain_survives_a_check_that_fails_and_then_passes(cluster, site, fault, words):
    c = cluster(config=site.config(timeout="2s"))
    c.rota("node", "drain", "n1", "--reason", "new DIMM")
    site.behave(fault)
    assert "new DIMM" in wait_for_illness(c, words)["reason"]
    site.behave("")
    wait_until(lambda: node(c)["illness"] is None)
    assert node(c)["state"] == "drained" and node(c)["drain"]["reason"] == "new DIMM"
    c.rota("node", "resume", "n1")
    wait_for(c, "idle")


def test_a_failure_on_a_busy_and_planned_node_is_heeded(cluster, site):
    c = cluster(config=site.config())
    running = c.submit("-t", "10m", "--mem", "50M", script="until [ -e go ]; do sleep 0.05; done")
    c.wait_for_state(running, "running")
    planned = c.submit("-c", 2, script="true")
    assert c.show(planned)["promised"]
    site.behave("exit 1")
    wait_for_illness(c, "status 1")
    filler = c.submit("-t", "1m", "--mem", "50M", script="true")
    assert c.show(planned)["promised"] is None
    assert "node_failed" in json.dumps(c.show(planned))
    c.write("go", "")
    assert c.wait(running)["state"] == "completed"
    site.wait_for_rounds(2)
    assert [c.show(job)["state"] for job in (planned, filler)] == ["pending", "pending"]
    site.behave("")
    assert [c.wait(job)["state"] for job in (planned, filler)] == ["completed", "completed"]


def test_a_hung_check_is_killed_does_not_pile_up_and_blocks_nothing(cluster, site):
    c = cluster(config=site.config(timeout="1s"))
    site.behave(f"trap '' TERM; setsid sleep 600 & echo $! >> {site.folder}/children; wait")
    wait_for_illness(c, "did not answer in 1s")
    site.wait_for_rounds(2)
    assert not any(map(is_alive, site.rounds()[:-1] + site.read("children").split()[:2]))


def test_a_node_that_a_job_broke_does_not_get_the_next_job(cluster, site):
    c = cluster(cpus=1, config=site.config(interval="1h"))
    site.behave(f"sleep 0.2; [ ! -e {c.work}/broken ]")
    breaker = c.submit(script="until [ -e go ]; do sleep 0.05; done; touch broken")
    following = c.submit(script="true")
    c.write("go", "")
    assert c.wait(breaker)["state"] == "completed"
    assert node(c)["state"] == "suspect"
    assert c.show(following)["start"] is None


def test_jobs_that_end_together_share_a_round(cluster, site):
    c = cluster(cpus=20, config=site.config(interval="1h"))
    site.behave("sleep 0.5")
    c.rota("wait", c.submit("-a", "1-40", "--mem", "10M", script="true"))
    assert 2 <= len(site.rounds()) < 20


def test_a_restart_of_the_agent_does_not_put_an_ill_node_into_service(cluster, site):
    c = cluster(config=site.config())
    site.behave("exit 1")
    since = wait_for(c, "suspect")["illness"]["at"]
    job = c.submit(script="true")
    site.behave("sleep 600")
    c.restart("n1")
    wait_until(lambda: c.log("n1").count("connected to the controller") == 2)
    assert wait_for(c, "suspect")["illness"]["at"] == since
    assert c.show(job)["start"] is None


def test_mounts_disks_and_missing_scripts_are_each_named(cluster, tmp_path):
    config = f"""[health]
        mounts = ["/proc", "{tmp_path}", "/no/such"]
        min_free = {{"{tmp_path}" = "1000T", "{tmp_path}/.." = "1M"}}
        scripts = ["/no/check"]"""
    c = cluster(config=config)
    wait_until(lambda: (node(c)["reason"] or "").count("; ") == 3, "four failures")
    reason = node(c)["reason"]
    assert f"{tmp_path} is not mounted" in reason
    assert "cannot use the mount /no/such" in reason
    assert f"{tmp_path} has less than 1000T free" in reason
    assert "cannot run /no/check" in reason


QUICK = '[health]\ninterval = "1s"\ntimeout = "2s"\n'


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=1, config=QUICK)


def test_a_mount_whose_server_stops_answering_fails_until_it_is_back(bed):
    n1 = bed["n1"]
    n1.sh("mkdir /tmp/export /tmp/data")
    server = n1.start("bindfs", "-f", "/tmp/export", "/tmp/data")
    wait_until(lambda: "/tmp/data" in n1.mounts())
    bed.configure(QUICK + 'mounts = ["/tmp/data"]')
    server.send_signal(signal.SIGSTOP)
    wait_for_illness(bed.head, "the mount /tmp/data did not answer")
    assert bed.ann.on("n1").json("queue") == []
    server.send_signal(signal.SIGCONT)
    wait_for(bed.head, "idle")
    n1.sh("umount -l /tmp/data")
    server.communicate()
    wait_for_illness(bed.head, "/tmp/data is not mounted")
    bed.configure(QUICK)
    wait_for(bed.head, "idle")


def test_a_check_that_will_not_die_is_not_started_again(bed):
    n1, ice = bed["n1"], "/sys/fs/cgroup/freezer/ice"
    if not n1.path(ice).parent.exists():
        pytest.skip("needs the freezer of cgroup v1, whose processes outlast SIGKILL")
    n1.sh(f"mkdir {ice}; echo FROZEN > {ice}/freezer.state")
    n1.write("/tmp/stuck", f"#!/bin/sh\necho >> /tmp/stuck.runs; echo $$ > {ice}/cgroup.procs\n")
    n1.write("/tmp/other", "#!/bin/sh\necho >> /tmp/other.runs\n")
    bed.configure(QUICK + 'scripts = ["/tmp/stuck", "/tmp/other"]')
    wait_until(lambda: len(n1.read("/tmp/other.runs")) >= 4, "more rounds of checks")
    wait_for_illness(bed.head, "/tmp/stuck did not answer")
    assert n1.read("/tmp/stuck.runs") == "\n"
    n1.sh(f"echo THAWED > {ice}/freezer.state")
    wait_for(bed.head, "idle")
    bed.configure(QUICK)
    wait_until(lambda: n1.run("rmdir", ice, check=False).returncode == 0)


def test_a_node_that_lost_cpus_is_out_until_an_admin_accepts_its_size(bed):
    n1, cpus = bed["n1"], node(bed.head)["cpus"]
    if cpus < 2:
        pytest.skip("needs two CPUs")
    n1.kill()
    n1.run("taskset", "-c", min(os.sched_getaffinity(0)), "rotad", "agent", "--daemon")
    reason = wait_for_illness(bed.head, f"only 1 of its {cpus} CPUs")["reason"]
    assert "remove /var/lib/rota/agent/size" in reason
    n1.sh("rm /var/lib/rota/agent/size")
    assert wait_for(bed.head, "idle")["cpus"] == 1
    n1.restart()
    wait_until(lambda: node(bed.head)["cpus"] == cpus)


def test_a_leftover_that_cannot_be_removed_is_named(bed):
    draft, stray = "/var/lib/rota/agent/scratch/draft", "/var/lib/rota/agent/scratch/999.0"
    bed["n1"].sh(f"mkdir -p {draft}/busy; mount -t tmpfs none {draft}/busy; mv {draft} {stray}")
    wait_for_illness(bed.head, "999.0")
    bed["n1"].sh(f"umount {stray}/busy")
    wait_for(bed.head, "idle")
    assert not bed["n1"].path(stray).exists()


def test_a_clock_that_is_off_is_found(bed):
    n1 = bed["n1"]
    n1.kill()
    library = compiled("clock-ahead.so", [needed("cc"), "-shared", "-fPIC"],
                       SOURCES / "clock_ahead.c")
    shutil.copy(library, n1.path("/tmp"))
    n1.run("rotad", "agent", "--daemon", env={"LD_PRELOAD": f"/tmp/{library.name}"})
    wait_for_illness(bed.head, "more than 10s ahead of the controller's")
    n1.restart()
    wait_for(bed.head, "idle")


def test_a_link_that_is_cut_in_silence_is_noticed_at_both_ends_and_heals(bed):
    def losses():
        return bed["n1"].log().count("cannot reach the controller")

    before = losses()
    bed.cut("n1")
    wait_until(lambda: losses() > before, "the agent to notice")
    wait_for(bed.head, "unresponsive")
    bed.heal()
    wait_for(bed.head, "idle")


def test_the_admins_and_the_networks_follow_a_reload(bed):
    n1 = bed["n1"]
    assert n1.read("/var/lib/rota/agent/admins") == "@operators\n"
    four, six = n1.address("message", 4), n1.address("message", 6)
    networks = f'[networks.four]\nsubnet = "{four}/32"\n[networks.six]\nsubnet = "{six}/128"\n'
    networks += '[networks.absent]\nsubnet = "192.0.2.0/24"\n'
    bed.configure(f'{QUICK}{networks}[access]\nadmins = ["cyd", "@operators"]\n')
    wait_until(lambda: node(bed.head)["networks"] == {"four": four, "six": six})
    assert n1.read("/var/lib/rota/agent/admins") == "cyd\n@operators\n"
