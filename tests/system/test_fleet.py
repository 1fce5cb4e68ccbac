"""`rota exec` and `rota sync` on the test cluster: kinds of hosts, rights, files, and ssh."""

import contextlib
import json
import os
import random
import stat

import pytest
from clusters import PATIENCE, wait_until
from root_logins import SSHD, root_logins

needs_sshd = pytest.mark.skipif(not SSHD.exists(), reason="needs sshd; install openssh-server")
TREE = """
mkdir -p {0}/sub/empty {0}/closed; cd {0}
echo one > plain; echo run > 'sub/a b'; : > nothing; echo x > "$(printf 'odd\\n\\377')"
ln -s plain link; ln -s /nowhere dangling; echo kept > closed/inner
chown ann:physics 'sub/a b' sub; chown -h bob link; chmod 4750 'sub/a b'; chmod 2770 sub
chmod 500 closed; touch -d 2001-02-03 plain
"""


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=3)


@pytest.fixture(scope="module")
def with_sshd(bed):
    bed["n2"].write("/etc/banner", "Keep out\n")
    with root_logins(bed.ada, [bed["n2"]], "Banner /etc/banner\n"):
        yield bed


@contextlib.contextmanager
def agents_down(bed, *names):
    for name in names:
        bed[name].kill()
    try:
        yield
    finally:
        for name in names:
            bed[name].start_daemon()
        wait_until(lambda: not bed.ada.rota("exec", "-a", "--no-ssh", "true",
                                            check=False).returncode)


def picture(host, folder):
    """All that a sync should make alike."""
    top = host.path(folder)
    found = {}
    for path in [top, *top.rglob("*")]:
        status = path.lstat()
        content = os.readlink(path) if path.is_symlink() else None
        if stat.S_ISREG(status.st_mode):
            content = (path.read_bytes(), status.st_mtime_ns)
        found[str(path.relative_to(top))] = (status.st_mode, status.st_uid, status.st_gid, content)
    return found


def sleepers(host):
    return [command for command in host.processes().values() if command == "sleep 600"]


def test_the_default_is_the_compute_nodes_and_every_host_can_be_named(bed):
    assert bed.ada.rota("exec", "id", "-un").stdout == "n[1-3]: root\n"
    assert bed.ada.rota("exec", "-w", "login,head", "uname", "-n").stdout == \
        "head: head\nlogin: login\n"
    assert bed.ada.rota("exec", "--all", "pwd").stdout == "head,login,n[1-3]: /\n"
    entry = bed.ada.json("history", "--admin")[-1]
    assert (entry["user"], entry["action"]) == ("ada", "exec on head,login,n[1-3]: pwd")


def test_only_an_admin_on_an_admins_host_may(bed):
    for user in (bed.ann, bed.ann.on("head"), bed.ada.on("login")):
        assert "only an admin" in user.refused("exec", "touch", "/tmp/mark")
        assert "only an admin" in user.refused("sync", "/etc/hostname", "--to", "/tmp/mark")
    assert "may not speak" in bed["n1"].root.refused("exec", "touch", "/tmp/mark")
    assert not any(node.path("/tmp/mark").exists() for node in bed.nodes)


def test_a_login_host_that_is_down_is_named_even_by_a_new_controller(bed):
    with agents_down(bed, "login"):
        bed.head.restart("controller")
        result = bed.ada.rota("exec", "--all", "--no-ssh", "true", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("rota: login") and "unreachable" in result.stderr


def test_a_tree_arrives_with_its_modes_owners_and_links(bed):
    bed.head.sh(TREE.format("/srv/new/tree") + "mkfifo /srv/new/tree/pipe")
    planned = bed.head.rota("sync", "--dry-run", "/srv/new/tree")
    assert "n[1-3]: create /srv/new/tree/sub/a b\n" in planned.stdout
    assert "pipe is left out" in planned.stderr and not bed["n1"].path("/srv/new").exists()
    bed.head.sh("rm /srv/new/tree/pipe")
    assert bed.head.rota("sync", "tree", cwd="/srv/new").stdout == planned.stdout
    for node in bed.nodes:
        assert picture(node, "/srv/new/tree") == picture(bed.head, "/srv/new/tree")
    again = bed.head.rota("sync", "--all", "/srv/new/tree", "-x", "login")
    assert (again.stdout, again.stderr) == ("", "Nothing differs on 4 hosts.\n")


def test_only_what_differs_is_touched_and_nothing_is_deleted(bed):
    bed.head.sh(TREE.format("/srv/drift"))
    bed.head.rota("sync", "/srv/drift")
    bed["n1"].sh("cd /srv/drift; echo two > plain; touch -d 2001-02-03 plain; echo > own")
    bed["n2"].sh("cd /srv/drift; chmod 777 sub; chown cyd nothing; ln -sfn other link")
    untouched = bed["n3"].path("/srv/drift/plain").stat().st_ctime_ns
    wanted = ("n2: update /srv/drift/link\nn2: attributes /srv/drift/nothing\n"
              "n1: update /srv/drift/plain\nn2: attributes /srv/drift/sub\n")
    assert bed.head.rota("sync", "-n", "/srv/drift").stdout == wanted
    assert bed.head.json("sync", "-n", "/srv/drift")[0] == {
        "node": "n1", "ok": True, "reached_by": "agent", "error": None, "failures": [],
        "changes": [{"path": "/srv/drift/plain", "change": "update"}]}
    with open(bed["n1"].path("/srv/drift/plain")) as reader:
        assert bed.head.rota("sync", "/srv/drift").stdout == wanted
        assert reader.read() == "two\n"  # The file was replaced, and not written over.
    bed["n1"].sh("rm /srv/drift/own")
    for node in bed.nodes:
        assert picture(node, "/srv/drift") == picture(bed.head, "/srv/drift")
    assert bed["n3"].path("/srv/drift/plain").stat().st_ctime_ns == untouched


def test_a_file_larger_than_any_message_arrives(bed):
    data = random.randbytes(20_000_001)
    bed.head.path("/var/tmp/large").write_bytes(data)
    bed.head.rota("sync", "-w", "n[1-2]", "/var/tmp/large")
    assert all(bed[name].path("/var/tmp/large").read_bytes() == data for name in ("n1", "n2"))


def test_to_renames_or_copies_into_and_gives_no_folder_away(bed):
    bed.ada.sh("mkdir -m 700 conf; echo hello > conf/greeting")
    node = bed["n1"]
    before = node.path("/etc").stat()
    bed.ada.rota("sync", "conf", "--to", "/etc", "--owner", "root")
    assert (node.read("/etc/greeting"), node.path("/etc/greeting").stat().st_uid) == ("hello\n", 0)
    after = node.path("/etc").stat()
    assert (after.st_mode, after.st_uid) == (before.st_mode, before.st_uid)
    assert bed.ada.rota("sync", "conf/greeting", "--to", "/srv/into/").stdout == \
        "n[1-3]: create /srv/into/greeting\n"
    assert node.path("/srv/into/greeting").stat().st_uid == bed.ada.uid
    assert "create /srv/dot/greeting" in bed.ada.rota("sync", "-n", "conf/greeting", "--to",
                                                      "/srv/dot/.").stdout


def test_a_link_to_a_folder_is_not_replaced_by_a_file(bed):
    bed.head.sh("mkdir -p /srv/kit/v2; cd /srv/kit; echo x > tool; ln -s tool alias; ln -s v2 now")
    bed["n1"].sh("mkdir -p /srv/kit/v1; ln -s v1 /srv/kit/now")
    for source in ("/srv/kit/tool", "/srv/kit/alias"):
        assert "end --to with /" in bed.ada.refused("sync", "-w", "n1", source, "--to",
                                                    "/srv/kit/now")
    bed.ada.rota("sync", "-w", "n1", "/srv/kit/tool", "--to", "/srv/kit/now/")
    assert bed["n1"].read("/srv/kit/v1/tool") == "x\n"
    bed.ada.rota("sync", "-w", "n1", "/srv/kit")
    assert bed["n1"].sh("readlink /srv/kit/now") == "v2\n"


def test_a_file_that_cannot_be_written_stays_as_it_was_and_the_rest_go_on(bed):
    bed.head.sh("mkdir /srv/tight; cd /srv/tight; seq 100000 > big; echo new > small")
    bed["n1"].sh("mkdir /srv/tight; mount -t tmpfs -o size=64k tmpfs /srv/tight;"
                 "echo old > /srv/tight/big")
    bed["n2"].sh("mkdir -p /srv/tight/big")
    result = bed.head.rota("sync", "/srv/tight", check=False)
    assert result.returncode == 1
    assert "n1: cannot write /srv/tight/big: " in result.stderr
    assert "n2: /srv/tight/big is a folder there" in result.stderr
    assert "n3: create /srv/tight/big\nn[1-3]: create /srv/tight/small\n" in result.stdout
    assert bed["n1"].sh("cd /srv/tight; ls -A; cat big") == "big\nsmall\nold\n"


def test_a_users_link_does_not_lead_root_elsewhere(bed):
    bed.head.sh("mkdir -p /var/tmp/way/in; echo x > /var/tmp/way/in/file")
    for node in bed.nodes:
        node.sh("mkdir -m 777 /var/tmp/way /srv/elsewhere")
    bed.ann.on("n1").sh("ln -s /srv/elsewhere /var/tmp/way/in")
    bed["n2"].sh("ln -s /srv/elsewhere /var/tmp/way/in")
    complaint = bed.head.root.refused("sync", "/var/tmp/way")
    assert complaint.startswith("rota: n1: /var/tmp/way/in is a link that a user owns")
    assert complaint.count("\n") == 1
    assert [node.read("/srv/elsewhere/file") for node in bed.nodes] == ["", "x\n", ""]


@pytest.mark.parametrize("words, complaint", [
    (["/etc/hostname", "/absent"], "cannot read /absent"),
    (["/etc/hostname", "/etc/shadow"], "cannot open /etc/shadow"),
    (["/etc/hostname", "--to", "srv"], "not an absolute path"),
    (["/etc/hostname", "/etc/../etc/hostname"], "name each once"),
    (["/etc/hostname", "--owner", "nobody-here"], "no user 'nobody-here'"),
    (["/"], "name folders below it"),
])
def test_a_bad_sync_touches_no_host(bed, words, complaint):
    assert complaint in bed.ada.refused("sync", *words)
    assert bed["n1"].read("/etc/hostname") == "n1\n"


@needs_sshd
def test_ssh_stands_in_for_an_agent_that_is_down(with_sshd):
    bed = with_sshd
    script = 'cat; echo "$1" $PWD $USER $PATH; echo warned >&2; exit 255'
    with agents_down(bed, "n2", "n3"):
        result = bed.ada.rota("exec", "sh", "-c", script, "-", "it's $a  b", input="in\n",
                              check=False)
        hosts = json.loads(bed.ada.rota("exec", "--json", "true", check=False).stdout)
        assert "n2: unreachable" in bed.ada.refused("exec", "--no-ssh", "-x", "n3", "true")
    assert result.stdout.startswith("n[1-2]: in\nn[1-2]: it's $a  b / root /usr/local/sbin:")
    *lines, last = result.stderr.splitlines()
    assert lines == ["n[1-2]: warned", "rota: n2: reached by ssh",
                     "rota: n[1-2]: exited with status 255"]
    assert last.startswith("rota: n3: unreachable: its agent") and "Connection refused" in last
    assert [(host["reached_by"], host["ok"]) for host in hosts] == [("agent", True), ("ssh", True),
                                                                    (None, False)]


@needs_sshd
def test_a_sync_goes_by_ssh_too(with_sshd):
    bed = with_sshd
    bed.ada.sh("mkdir -p far/sub; seq 400000 > far/sub/numbers; ln -s sub far/link")
    with agents_down(bed, "n2"):
        result = bed.ada.rota("sync", "far", "--to", "/srv/far")
    assert result.stderr == "rota: n2: reached by ssh\n"
    for node in bed.nodes:
        assert picture(node, "/srv/far") == picture(bed.head, "/home/ada/far")


@needs_sshd
def test_by_ssh_a_time_out_or_an_interruption_leaves_nothing(with_sshd):
    bed = with_sshd
    command = ["exec", "--ssh", "-w", "n2", "sh", "-c", "sleep 600 & sleep 600"]
    complaint = bed.ada.refused(command[0], "-t", "0.5s", *command[1:])
    assert "n2: it was killed at its time-out" in complaint
    wait_until(lambda: not sleepers(bed["n2"]), "the command to die")
    with bed.ada.start("rota", *command, env={"ROTA_SOCKET": "/no/daemon"}) as process:
        wait_until(lambda: len(sleepers(bed["n2"])) == 2, "the command to start")
        process.terminate()
        assert "n2: it was interrupted" in process.communicate(timeout=PATIENCE)[1]
    wait_until(lambda: not sleepers(bed["n2"]), "the command to die")
