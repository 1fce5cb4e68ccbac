"""The user commands and `rota cp` on a machine that has no agent."""

import contextlib
import fcntl
import hashlib
import json
import os
import resource
import signal
import ssl
import stat
import struct
import termios
import urllib.parse
from datetime import date
from pathlib import Path

import pytest

from clusters import PATIENCE, Shell, processes_under, wait_until
from laptops import impostor, lossy_relay, make_certificate
from webs import Web

pytestmark = pytest.mark.xdist_group("remote")


@pytest.fixture(scope="module")
def web(module_cluster):
    with Web(module_cluster(nodes=2), "--max-upload", "4M") as running:
        yield running


@pytest.fixture(scope="module")
def site(web):
    return web.shell


@pytest.fixture(scope="module")
def laptop(web, tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("laptop"))
    shell.rota("web", "connect", web.link())
    return shell


class Window:
    """A command in a terminal of its own."""

    def __init__(self, shell, *command, columns=80):
        self.master, inner = os.openpty()
        self.resize(columns)
        os.set_blocking(self.master, False)
        self.process = shell.start(
            "setsid", "--ctty", *command, stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)
        self.shown = b""

    def resize(self, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 30, columns, 0, 0))

    def screen(self):
        with contextlib.suppress(OSError):
            while piece := os.read(self.master, 65536):
                self.shown += piece
        return self.shown.decode(errors="replace")

    def expect(self, text):
        wait_until(lambda: text in self.screen(), repr(text))

    def type(self, text):
        os.write(self.master, text.encode())

    def finish(self):
        wait_until(lambda: self.screen() is None or self.process.poll() is not None, "its end")
        self.screen()
        self.modes = termios.tcgetattr(self.master)
        os.close(self.master)
        return self.process.returncode


def files_below(folder):
    return {
        path.relative_to(folder): (path.is_dir() or path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
    }


def test_a_local_script_runs_in_the_home_with_a_login_environment(laptop, site):
    (site.home / ".profile").write_text("export FROM_PROFILE=yes\n")
    laptop.write("job.sh", '#!/bin/sh\r\necho "$PWD $1 $FROM_PROFILE $ASKED/$UNASKED/$COLUMNS"\r\n')
    (site.home / "job.sh").write_text("echo of the cluster\n")
    env = {"ASKED": "a", "UNASKED": "u", "COLUMNS": "50"}
    job = laptop.submit("--export=ALL,ASKED", "job.sh", "two words", env=env)
    assert laptop.rota("logs", "-f", job).stdout == f"{site.home} two words yes a//\n"
    assert laptop.show(job) == site.show(job) and site.show(job)["name"] == "job.sh"
    assert laptop.rota("logs", "-f", laptop.submit(":job.sh")).stdout == "of the cluster\n"
    assert "write :gone.sh" in laptop.refused("submit", "gone.sh")


def test_stdin_wrap_and_commands_are_submitted_and_give_their_status(laptop):
    assert laptop.rota("submit", "-W", input="exit 3", check=False).returncode == 3
    job = laptop.submit("--wrap", "exit 4")
    assert laptop.rota("wait", job, check=False).returncode == 4
    job = laptop.submit("--", "printf", os.fsdecode(b"\xff%s"), "--help")
    assert laptop.rota("logs", "-f", job, text=False).stdout == b"\xff--help"


def test_staged_files_and_node_lists_come_from_the_laptop(laptop, site):
    (laptop.work / "inputs").mkdir()
    laptop.write("inputs/tool", "#!/bin/sh\ncat *.dat\n")
    laptop.write("a.dat", "near\n")
    laptop.write("hosts", "n2\n")
    (site.home / "b.dat").write_text("far\n")
    script = "#!/bin/sh\n#ROTA --stage-in inputs\ninputs/tool; echo $ROTA_NODELIST\n"
    job = laptop.submit("--stage-in", "a.*,:b.dat", "-w", "./hosts", script=script)
    assert laptop.rota("logs", "-f", job).stdout == "near\nfar\nn2\n"
    assert str(laptop.work) in laptop.refused("submit", "--stage-in", "b.dat", "--wrap", "true")


def test_jobs_are_changed_and_reported_as_on_the_cluster(laptop, site):
    begin = f"{date.today().year + 2}-01-01T12:00"
    job = laptop.submit("--hold", "--begin", begin, "--wrap", "true", env={"TZ": "XXX-3"})
    assert "-01-01T09:00:00Z" in json.dumps(site.show(job))
    for words in (("update", job, "-J", "renamed"), ("release", job), ("hold", job)):
        laptop.rota(*words)
    assert laptop.run("squeue", "-h", "-j", job, env={"SQUEUE_FORMAT": "%j"}).stdout == "renamed\n"
    for words in (("why", job), ("rights",), ("op",), ("device",), ("reserve",), ("project",),
                  ("signal", "USR1", job), ("preempt", 999), ("requeue", "x"), ("nodes", "--no"),
                  ("when", job)):
        here, there = laptop.rota(*words, check=False), site.rota(*words, check=False)
        assert (here.returncode, here.stdout, here.stderr) == (
            there.returncode, there.stdout, there.stderr)
    laptop.run("sh", "-c", "while read id; do rota cancel $id; done", input=f"999\n{job}\n")
    assert job in [record["id"] for record in laptop.json("history")]
    assert laptop.json("when", "-N", 2)["promised"]
    assert laptop.run("sbatch", "--parsable", input="#!/bin/sh\ntrue\n").stdout.strip().isdigit()
    laptop.rota("message", "-", input="from afar\n")
    assert "from afar" in site.rota("message").stdout


def test_what_needs_the_cluster_is_refused_with_the_cure(laptop):
    assert "log in" in laptop.refused("exec", "true")
    assert "log in" in laptop.refused("history", "--from", "old.rota")
    assert "ssh -X" in laptop.refused("run", "--x11", "xterm")
    assert "log in" in laptop.refused("node", "import", "machines.csv")
    assert "rota shell" in laptop.run("qsub", "-I", check=False).stderr


def test_qsub_sends_its_script_and_the_variables_that_it_names(laptop):
    laptop.write("pbs.sh", '#PBS -N named -v FIRST\necho "$FIRST $SECOND $THIRD/$UNASKED"\n')
    env = {"FIRST": "1", "SECOND": "2", "UNASKED": "u"}
    job = laptop.run("qsub", "-v", "SECOND,THIRD=3", "pbs.sh", env=env).stdout.partition(".")[0]
    laptop.wait(job)
    assert laptop.show(job)["name"] == "named"
    assert laptop.rota("logs", job).stdout == "1 2 3/\n"
    assert laptop.run("qsub", input="true\n").stdout[0].isdigit()


def test_an_admin_drains_and_resumes_nodes(laptop, site):
    laptop.rota("node", "drain", "--reason", "bad disk", "n2")
    assert site.json("nodes", "n2")[0]["drain"]["reason"] == "bad disk"
    laptop.rota("node", "resume", "n2")
    assert site.json("nodes", "n2")[0]["drain"] is None
    assert laptop.refused("power", "status", "n2") == site.refused("power", "status", "n2")


def test_a_job_does_not_get_the_servers_limits(laptop, web):
    before = resource.prlimit(web.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(web.process.pid, resource.RLIMIT_NOFILE, (777, before[1]))
    try:
        assert laptop.rota("run", "sh", "-c", "ulimit -n").stdout.strip() != "777"
    finally:
        resource.prlimit(web.process.pid, resource.RLIMIT_NOFILE, before)


def test_run_carries_input_both_outputs_and_the_status(laptop):
    data = os.urandom(3 << 20)
    script = "cat; echo remark >&2; exit 7"
    done = laptop.rota("run", "-u", "sh", "-c", script, input=data, text=False, check=False)
    assert done.returncode == 7 and done.stdout == data and done.stderr.startswith(b"remark\n")
    assert laptop.run("sh", "-c", "rota run yes | head -1").stdout == "y\n"


def test_ctrl_c_reaches_tasks_that_read_none_of_their_input(laptop):
    script = "trap 'echo caught; exit 5' INT; echo ready; while :; do sleep 0.1; done"
    with open("/dev/zero") as endless, laptop.start(
            "rota", "run", "sh", "-c", script, stdin=endless) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[0] == "caught\n" and process.returncode == 5


def test_a_laptop_that_vanishes_ends_its_command(laptop, site):
    words = ["rota", "run", "sh", "-c", "echo $ROTA_JOB_ID; exec sleep 600"]
    # On a busy machine the shortest may run out before the job has begun.
    for patience in ("5", "30"):
        with laptop.start(*words, env={"ROTA_TIMEOUT": patience}) as process:
            job = process.stdout.readline().strip()
            process.kill()
        if job:
            break
    site.wait(job)


def test_lost_answers_double_no_job_and_no_byte(laptop, web, site):
    with lossy_relay(web.port) as relay:
        env = {"ROTA_URL": f"127.0.0.1:{relay.server_address[1]}", "ROTA_TOKEN": web.token()}
        assert "broke" in laptop.refused("queue", env=env)  # Nothing has begun yet.
        job = laptop.submit("-J", "once", "--hold", "--wrap", "true", env=env)
        assert laptop.rota("run", "cat", input="a\nb\n", env=env).stdout == "a\nb\n"
        assert len(relay.lost) > 6
    assert [each["id"] for each in site.json("queue") if each["name"] == "once"] == [job]
    site.rota("cancel", job)


def test_the_shell_and_the_chart_have_the_laptops_terminal(laptop):
    window = Window(laptop, "rota", "shell", "--", "sh", columns=61)
    window.type("stty size; echo job$((1+1))\n")
    window.expect("job2")
    assert "30 61" in window.screen()
    chart = Window(laptop, "rota", "queue", "--chart", columns=50)
    assert chart.finish() == 0 and "\x1b[" in chart.screen() and "\r\r" not in chart.screen()
    plain = Window(laptop, "env", "NO_COLOR=1", "rota", "queue", "--chart", columns=150)
    assert plain.finish() == 0 and 120 < max(map(len, plain.screen().splitlines())) <= 150
    waiting = Window(laptop, "rota", "shell", "-J", "late", "--begin", "now+1h")
    waiting.expect("\r\n")
    waiting.type("\x03")
    assert waiting.finish() == 128 + signal.SIGINT
    assert laptop.json("history", "--name", "late")[0]["state"] == "cancelled"
    window.resize(99)
    window.type("until stty size | grep 99; do sleep 0.1; done; exit 6\n")
    assert window.finish() == 6 and window.modes[3] & termios.ICANON


def test_cp_takes_a_tree_there_and_back(laptop, site):
    tree = laptop.work / "tree"
    (tree / "sub/empty").mkdir(parents=True)
    (tree / "sub" / os.fsdecode(b'-odd "\n\xe9')).write_bytes(os.urandom(3 << 20))
    (tree / "nothing").touch()
    laptop.write("tree/tool", "#!/bin/sh\n")
    copied = laptop.json("cp", "-r", "tree", ":")
    assert copied[0] == {"from": "tree/nothing", "to": ":tree/nothing", "bytes": 0}
    assert files_below(site.home / "tree") == files_below(tree)
    laptop.rota("cp", "-r", "cluster:~/tree", "back")
    assert files_below(laptop.work / "back") == files_below(tree)
    laptop.rota("cp", "tree/tool", "tree/nothing", ":made/")
    laptop.rota("cp", ":made/t*", "picked/")
    assert os.listdir(laptop.work / "picked") == ["tool"]
    assert laptop.rota("cp", f":{site.home}/made/tool", "-").stdout == "#!/bin/sh\n"


def test_cp_names_what_it_leaves_out_and_copies_the_rest(laptop, site):
    (laptop.work / "huge").write_bytes(bytes((4 << 20) + 1))
    laptop.write("small", "text")
    errors = laptop.refused("cp", "huge", "absent", ".", "small", ":")
    assert "--max-upload" in errors and "'absent'" in errors and "add -r" in errors
    assert (site.home / "small").exists() and not (site.home / "huge").exists()
    assert "outside your home" in laptop.refused("cp", ":/etc/passwd", ".")
    assert "without .." in laptop.refused("cp", "small", ":../small")
    assert "write :small" in laptop.refused("cp", "elsewhere:small", ".")
    assert "reaches only" in laptop.refused("cp", "--cluster", "other", "small", ":")
    assert "colon" in laptop.refused("cp", "small", "other")
    assert "write: cp -r data ~/runs" in site.refused("cp", "-r", "data", ":runs")


def test_an_interrupted_download_leaves_the_older_file(laptop, site):
    with open(site.home / "endless", "wb") as sparse:
        sparse.truncate(1 << 40)
    folder = laptop.work / "interrupted"
    folder.mkdir()
    (folder / "endless").write_text("old")
    limited = ["prlimit", f"--fsize={1 << 20}", "--core=0", "rota", "cp", ":endless", folder]
    assert laptop.run(*limited, check=False).returncode == -signal.SIGXFSZ
    assert files_below(folder) == {Path("endless"): (b"old", False)}
    (site.home / "endless").unlink()


@pytest.mark.parametrize("name", ["../escaped", "..", "trap"])
def test_a_servers_listing_cannot_write_outside_the_target(shell, name):
    def listing(target):
        entry = {"encoded_name": urllib.parse.quote(name, safe=""), "type": "file", "mode": "644"}
        return {"type": "folder", "mode": "755", "entries": [entry]}

    (shell.work / "target").mkdir()
    (shell.work / "target/trap").symlink_to("../escaped")
    with impostor(listing) as server:
        env = {"ROTA_URL": f"http://127.0.0.1:{server.server_port}", "ROTA_TOKEN": "t"}
        assert f"'{name}'" in shell.refused("cp", "-r", ":", "target", env=env)
    assert os.listdir(shell.work) == ["target"] and os.listdir(shell.work / "target") == ["trap"]


def test_the_token_goes_only_to_a_server_that_is_trusted(shell):
    own, other = (make_certificate(shell.work, name) for name in ("localhost", "other"))
    pin = hashlib.sha256(ssl.PEM_cert_to_DER_cert(own[0].read_text())).hexdigest()

    def ask(server, **env):
        env.update(ROTA_URL=f"https://localhost:{server.server_port}", ROTA_TOKEN="secret")
        return shell.rota("web", "connect", env=env, check=False).stderr

    with impostor(None, other) as server:
        assert "another certificate" in ask(server, ROTA_PIN=pin)
        assert "not trusted (self" in ask(server)
        assert "hostname mismatch" in ask(server, ROTA_CA_FILE=other[0])
        assert not server.requests
    with impostor(None, own) as server:
        for env in ({"ROTA_PIN": pin}, {"ROTA_CA_FILE": own[0]}, {"SSL_CERT_FILE": own[0]}):
            ask(server, **env)
            assert server.requests.pop()["Authorization"] == "Bearer secret"


def test_a_spent_link_is_not_lost_if_the_cluster_then_fails_to_answer(shell):
    with impostor(lambda _: {"token": "traded"}) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        session, server.session = server.session, {}
        assert shell.refused("web", "connect", url, input="untried")
        assert not (shell.home / ".config/rota/connection").exists()
        tried = shell.rota("web", "connect", f"{url}/login?code=1", check=False)
        assert tried.returncode == 1 and "connection is stored" in tried.stderr
        server.session = session
        assert "as ann" in shell.rota("web", "connect").stdout
        assert server.requests.pop()["Authorization"] == "Bearer traded"


def test_connect_stores_a_private_token_and_disconnect_revokes_it(shell, web, site):
    link = web.link()
    connected = shell.rota("web", "connect", "--json", "-", input=link).stdout
    assert json.loads(connected)["url"] == web.url
    assert shell.refused("web", "connect", link)
    stored = shell.home / ".config/rota/connection"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    saved = stored.read_text()
    stored.write_bytes(b"\xef\xbb\xbf" + saved.replace("\n", " \r\n").encode())
    assert len(shell.json("nodes")) == 2
    for chosen in ("ROTA_DIR", "ROTA_SOCKET"):
        assert "no cluster is running" in shell.refused("nodes", env={chosen: "/nonexistent"})
    assert "no token" in shell.refused("nodes", env={"ROTA_URL": f"localhost:{web.port}"})
    stored.chmod(0o644)
    assert "chmod 600" in shell.refused("nodes")
    stored.chmod(0o600)
    shell.rota("web", "disconnect")
    assert "no cluster is running" in shell.refused("nodes")
    token = saved.partition("token = ")[2].split()[0]
    assert "revoked" in shell.refused("nodes", env={"ROTA_URL": web.url, "ROTA_TOKEN": token})


def test_a_restart_of_the_server_is_reported_and_spares_batch_jobs(laptop, web, site):
    job = laptop.submit("--wrap", "echo begun; exec sleep 600")
    with laptop.start("rota", "logs", "-f", job) as follower:
        assert follower.stdout.readline() == "begun\n"
        web.stop()
        web.start()
        assert "before you repeat it" in follower.communicate(timeout=PATIENCE)[1]
    with laptop.start("rota", "logs", "-f", job) as follower:
        assert follower.stdout.readline() == "begun\n"
        follower.send_signal(signal.SIGINT)
        assert follower.wait(PATIENCE) == -signal.SIGINT
    wait_until(lambda: "logs -f" not in str(processes_under(site.root)), "the follower's end")
    assert site.show(job)["state"] == "running"
    site.rota("cancel", job)


def test_two_users_work_over_tls_from_a_host_without_an_agent(testbed):
    bed = testbed(nodes=1, spare=["laptop"])
    bed.login.squash_root()
    ann, bob = bed.ann.on("laptop"), bed.bob.on("laptop")
    with Web(bed.login.user("root"), listen="0.0.0.0:0") as web:
        for far, near in ((ann, bed.ann), (bob, bed.bob)):
            far.env["HOME"] = far.sh("mktemp -d").strip()
            far.home = type(far.home)(far.env["HOME"])
            far.rota("web", "connect", web.link(near))
        ann.sh("echo secret >data; echo 'id -un; cat data' >job.sh; rota cp data :")
        assert (bed.ann.work / "data").stat().st_uid == ann.uid
        job = ann.submit("job.sh")
        assert ann.rota("logs", "-f", job).stdout == "ann\nsecret\n"
        assert ann.sh(f"rota cp :rota-{job}.out got; cat got") == "ann\nsecret\n"
        assert bob.rota("run", "id", "-un").stdout == "bob\n"

        bed.bob.sh("ln -s ../ann theirs")
        for path in (":/home/ann/data", ":../ann/data", ":theirs/data"):
            assert "your home" in bob.refused("cp", path, ".")
        held = ann.submit("--hold", "--wrap", "true")
        assert bob.refused("cancel", held) == bed.bob.refused("cancel", held)
        ann.rota("cancel", held)
        mine, theirs = web.client(bed.ann), web.client(bed.bob)
        command = f"/commands/{mine.post('/commands')['id']}"
        assert theirs.ask("GET", f"{command}/output").status == 404
        mine.delete(command)
        plain = {"ROTA_URL": f"http://login:{web.port}", "ROTA_TOKEN": "t"}
        assert "unencrypted" in ann.refused("queue", env=plain)
