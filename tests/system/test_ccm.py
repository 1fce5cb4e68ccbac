"""Cluster compatibility mode and X11 forwarding, with real OpenSSH, on the test cluster."""

import contextlib
import re

import pytest
from clusters import PROJECT, wait_until
from mpis import needed
from screens import COOKIE, Terminal, x_server

pytestmark = pytest.mark.xdist_group("ccm")

CONFIG = """
[queues.main]
default = true

[queues.isv]
ccm = true

[networks.message]
subnet = "10.77.0.0/24"
suffix = "-msg"

[ccm]
hosts = ["192.0.2.7 licence.example.org"]
binds = ["/etc/nsswitch.conf.ccm:/etc/nsswitch.conf:ro"]

[hooks]
before_job = "/etc/before"
"""
# Any one of these lines would stop an ssh that read them.
AWKWARD_SSH_CONFIG = """
Host *
  User nosuch
  ProxyCommand false
  PubkeyAuthentication no
  RemoteCommand false
"""
HOME_STATE = "find ~ ! -path '*/copies*' -printf '%p %s %C@\\n' | sort"


@pytest.fixture(scope="module")
def site(module_testbed):
    needed("/usr/sbin/sshd")
    bed = module_testbed(nodes=3, install=False)
    for node in bed.nodes:
        node.write("/etc/nsswitch.conf.ccm", node.read("/etc/nsswitch.conf") + "# ccm\n", 0o644)
        node.write("/etc/before", "#!/bin/sh\n")
    bed.install(CONFIG)
    bed.ann.sh("mkdir .ssh copies")
    bed.ann.write(".ssh/config", AWKWARD_SSH_CONFIG)
    return bed


@contextlib.contextmanager
def running_job(user, *options):
    """Gives the job's id, and a function that runs shell text on its first node."""
    job = user.json("submit", "-o", "/dev/null", *options, "--", "sleep", "1000")["id"]
    user.wait_for_state(job, "running")

    def inside(script, **more):
        return user.rota("shell", job, "--", "sh", "-ec", script, **more)

    try:
        yield job, inside
    finally:
        user.rota("cancel", job)
        user.wait(job)


@pytest.fixture(scope="class")
def sh(site):
    """Runs shell text in a job of ann's on three nodes, which must leave no trace."""
    home = site.ann.sh(HOME_STATE)
    with running_job(site.ann, "-p", "isv", "-N", "3", "-J", "it's \"a\" \\ #1") as (job, inside):
        inside.job = job
        yield inside
    site.assert_nothing_is_left()
    assert site.ann.sh(HOME_STATE) == home
    for node in site.nodes:
        assert node.sh("find /tmp /run/rota /var/lib/rota -user ann ! -name 'seat*'") == ""


class TestInOneJob:
    """The first five are the uses of ssh and scp in the Cluster Ready specification, 6.7."""

    def test_ssh_runs_a_command_on_each_node_by_any_of_its_names(self, sh):
        done = sh("""
            for host in n1 n2 ann@n3 n2-msg 10.76.0.5 fd77::4; do ssh $host hostname; done
            echo piped | ssh n2 'cat; echo oops >&2; exit 5'
        """, check=False)
        assert done.stdout.split() == ["n1", "n2", "n3", "n2", "n3", "n2", "piped"]
        assert (done.returncode, done.stderr) == (5, "oops\n")

    def test_ssh_gives_a_terminal(self, site, sh):
        with Terminal(site.ann, "ccmlogin", sh.job, "ssh", "-t", "n2", "tty; hostname") as screen:
            screen.expect(r"^/dev/pts/\d+\s+n2\s")
            assert screen.status() == 0

    def test_ssh_forwards_x11_from_the_users_desk(self, site, sh):
        with x_server(site.ann) as desk:
            ssh = ["ssh", "-X", "n2", "hostname; xdpyinfo"]
            done = site.ann.run("ccmlogin", sh.job, *ssh, env=desk)
        assert done.stdout.startswith("n2\n") and "321x123 pixels" in done.stdout
        assert done.stderr == ""

    def test_scp_copies_both_ways_with_absolute_paths(self, sh):
        done = sh("""
            head -c 3000000 /dev/urandom >/tmp/out
            scp /tmp/out n2:/tmp/there
            scp n2:/tmp/there /tmp/back
            test ! -e /tmp/there && cmp /tmp/out /tmp/back
        """)
        assert done.stderr == ""

    def test_scp_copies_both_ways_with_relative_paths(self, site, sh):
        sh("cd /tmp; echo text >near; scp near n3:copies/far")
        sh("cd /tmp; scp -O n2:copies/far again; cmp near again")
        assert site.ann.read("copies/far") == "text\n"

    def test_full_paths_and_an_empty_environment_lead_into_the_job_too(self, sh):
        done = sh("""
            env -i /usr/bin/ssh n2 /usr/bin/ssh n3 hostname
            rsh n2 -n hostname
            if [ -e /usr/bin/rsh ]; then /usr/bin/rsh n3 hostname; else echo n3; fi
        """)
        assert done.stdout == "n3\nn2\nn3\n"

    def test_what_ssh_starts_is_in_the_job(self, site, sh):
        view = "cat /proc/self/cgroup; readlink /proc/self/ns/mnt; echo \"$ROTA_JOB_NAME\" $TMPDIR"
        by_ssh = sh("ssh n2 sh", input=view).stdout
        assert by_ssh == sh("rota run -n 1 -w n2 sh", input=view).stdout
        assert f"/jobs/{sh.job}.0" in by_ssh and "it's \"a\" \\ #1" in by_ssh
        sh("ssh n2 'nohup sleep 987 >/dev/null 2>&1 &'")
        wait_until(lambda: not any("sshd" in line for line in site["n2"].processes().values()))
        wait_until(lambda: "sleep 987" in site["n2"].processes().values(), "the daemon", 5)

    def test_ssh_to_other_hosts_is_as_before(self, site, sh):
        for words in ("login", "n1.example.org", "-o HostName=login n2"):
            assert sh(f"ssh -G {words}").stdout == site.ann.on("n1").sh(f"ssh -G {words}")

    def test_another_user_is_refused(self, site, sh):
        assert "Permission denied" in sh("ssh bob@n2 true", check=False).stderr
        assert site.bob.refused("shell", sh.job, "true")
        claim = {"ROTA_JOB_ID": sh.job, "ROTA_NODELIST": "n[1-3]", "ROTA_RESTART_COUNT": 0}
        done = site.bob.on("n1").run("rota-rsh", "n2", "hostname", env=claim, check=False)
        assert done.returncode != 0 and done.stdout == "" and "another user" in done.stderr

    def test_two_jobs_on_the_same_nodes_do_not_meet(self, site, sh):
        probe = "ssh n2 'echo $USER $ROTA_JOB_ID'"
        with running_job(site.bob, "--ccm", "-w", "n1,n2") as (job, bobs):
            assert bobs(probe).stdout == f"bob {job}\n"
            assert sh(probe).stdout == f"ann {sh.job}\n"
            key = "cat $ROTA_JOB_CCM/keys/user.pub"
            assert bobs(key).stdout != sh(key).stdout

    def test_a_program_reaches_a_licence_server_by_the_documented_route(self, site, sh):
        page = (PROJECT / "docs/compatibility-mode.md").read_text()
        rules = re.search(r"```nft\n(.*?)```", page, re.S)[1]
        commands = r"```sh\n# On the gateway\n(.*?)# On each node\n(.*?)```"
        on_gateway, on_nodes = re.search(commands, page, re.S).groups()
        ask = "timeout {} bash -c 'cat </dev/tcp/licence.example.org/{}'"
        with outside_server(site.head):
            assert sh(ask.format(60, 27000), check=False).returncode != 0
            site.head.write("/etc/rota/licence-route.nft", rules)
            site.head.sh(f"set -e\n{on_gateway}")
            site["n2"].sh(on_nodes)
            assert sh(f'ssh n2 "{ask.format(60, 27000)}"').stdout == "licence for 192.0.2.1\n"
            assert "refused" in sh(f'ssh n2 "{ask.format(60, 8080)}"', check=False).stderr


LICENCE_SERVER = """
import select, socket
servers = [socket.create_server(("", port)) for port in (27000, 8080)]
print(flush=True)
while True:
    client, (peer, _) = select.select(servers, [], [])[0][0].accept()
    client.sendall(f"licence for {peer}\\n".encode())
    client.close()
"""


@contextlib.contextmanager
def outside_server(gateway):
    """192.0.2.7, on a network that only `gateway` is on. It has no route to the nodes."""
    script = 'echo $$; exec python3 -c "$0"'
    with gateway.start("unshare", "--net", "sh", "-c", script, LICENCE_SERVER) as server:
        try:
            pid = int(server.stdout.readline())
            server.stdout.readline()
            gateway.sh(f"""set -e
                ip link add wan index 90 up type veth peer name eth0 netns {pid}
                ip address add 192.0.2.1/24 dev wan
                nsenter -t {pid} -n ip address add 192.0.2.7/24 dev eth0
                nsenter -t {pid} -n ip link set eth0 up
            """)
            yield
        finally:
            server.terminate()


def test_the_node_file_and_name_service_are_the_jobs_own(site):
    shown = "echo $ROTA_NODEFILE $(cat $ROTA_NODEFILE) $(tail -1 /etc/nsswitch.conf)"
    hosts = site["n1"].read("/etc/hosts")
    site["n1"].write("/etc/hosts", re.sub(r".* n2.*\n", "", hosts), 0o644)
    try:
        script = f"{shown}; rsh n2 '{shown}'; getent hosts n2 n2-msg | cut -d' ' -f1"
        done = site.ann.run("ccmrun", "-w", "n1,n2", "--ntasks-per-node", "2", "sh", "-c", script)
        plain = site.ann.rota("run", "-w", "n1", "sh", "-c", "cat /etc/hosts /etc/nsswitch.conf")
    finally:
        site["n1"].write("/etc/hosts", hosts, 0o644)
    first, second, *addresses = done.stdout.splitlines()
    assert first == second and first.endswith("/nodes n1 n1 n2 n2 # ccm")
    assert addresses in (["10.76.0.4", "10.77.0.4"], ["fd76::4", "10.77.0.4"])
    assert not re.search("n2|licence|ccm", plain.stdout)


def test_an_ordinary_job_has_none_of_it(site):
    with running_job(site.ann) as (_, inside):
        seen = inside("head -c 4 /usr/bin/ssh; ls -A /tmp; echo $ROTA_JOB_CCM").stdout
        assert seen == "\x7fELF\n"
        assert "submit it with --ccm" in inside("ccmrun true", check=False).stderr


@pytest.mark.parametrize("options", [["--ccm"], []], ids=["ccm", "hook"])
def test_the_script_waits_until_every_node_is_ready(site, options):
    site["n3"].write("/etc/before", "#!/bin/sh\nsleep 0.5; echo n3 >>/home/ann/copies/order\n")
    site.ann.write("copies/order", "")
    try:
        site.ann.wait(site.ann.submit("-N", "3", *options, script="echo script >>copies/order"))
    finally:
        site["n3"].write("/etc/before", "#!/bin/sh\n")
    assert site.ann.read("copies/order") == "n3\nscript\n"


def test_a_node_without_sshd_is_named(site):
    site["n2"].run("chmod", "a-x", "/usr/sbin/sshd")
    try:
        job = site.ann.submit("--ccm", "-w", "n1,n2", script="echo >copies/began")
        assert site.ann.wait(job)["state"] == "failed"
    finally:
        site["n2"].run("chmod", "a+x", "/usr/sbin/sshd")
    assert re.search("n2: .* there is no sshd", site.ann.rota("show", job).stdout)
    assert site.ann.read("copies/began") == ""


def test_x11_takes_only_the_jobs_throw_away_cookie(site):
    script = """
        xdpyinfo | grep dimensions; rota run --x11 -n 1 -w n2 xdpyinfo | grep dimensions; xauth list
        XAUTHORITY=/dev/null xdpyinfo >/dev/null 2>&1 || echo kept out
    """
    with x_server(site.ann) as desk:
        done = site.ann.rota("shell", "--x11", "-w", "n1,n2", "sh", "-c", script, env=desk)
    assert done.stdout.count("321x123 pixels") == 2 and done.stdout.endswith("kept out\n")
    assert "MIT-MAGIC-COOKIE-1" in done.stdout and COOKIE not in done.stdout
    assert "without the job's cookie was refused" in done.stderr
    site.assert_nothing_is_left()


def test_without_root_ssh_and_scp_work_from_path(site):
    script = """#!/bin/sh
        ssh n2 'echo $ROTA_NODE; ssh n1 echo \\$ROTA_NODE'
        echo text >a; scp a "n2:$PWD/b"; cat b "$ROTA_NODEFILE"
    """
    site.cyd.write("isv", script)
    up = ["up", "--nodes", "2", "--dir", "/tmp/my 100% cluster", "--"]
    assert site.cyd.rota(*up, "ccmrun", "-N", "2", "./isv").stdout == "n2\nn1\ntext\nn1\nn2\n"
    assert not (site.cyd.work / ".ssh").exists()
