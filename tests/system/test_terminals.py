"""Notices and messages among several users, on real terminals of the test cluster's hosts."""

import json
import termios

import pytest
from clusters import wait_until
from terminals import Terminals

pytestmark = pytest.mark.xdist_group("terminals")
HOSTILE = "x\x1b[2J\r\nrota: \x9b\u202e"


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=1)


@pytest.fixture
def terminals(bed):
    opened = Terminals()
    yield opened
    opened.close()
    for user in (bed.ann, bed.bob, bed.cyd, bed.ada):
        user.rota("message")


def start(user, name, *options, **more):
    return user.submit("--notify", "start", "-J", name, "-o", "/dev/null", *options, "--", "true",
                       **more)


def texts(user, *options):
    return [message["text"] for message in user.json("message", *options)]


def test_a_notice_goes_to_the_least_idle_terminal_that_takes_it(bed, terminals):
    old, fresh, middle = (terminals.open(bed.ann, idle) for idle in (900, 30, 300))
    unlisted = terminals.open(bed.ann, 0, listed=False)
    elsewhere = terminals.open(bed.ann.on("head"), 0)
    job = start(bed.ann, "first")
    assert fresh.wait_for("first").strip() == f"rota: Job {job} (first) has started on n1."

    fresh.mesg("n")
    start(bed.ann, "second")
    middle.wait_for("second")
    termios.tcflow(middle.slave, termios.TCOOFF)  # As by Ctrl-S.
    start(bed.ann, "third")
    old.wait_for("third")
    assert [t.screen().count("rota:") for t in (old, fresh, middle)] == [1, 1, 1]
    assert unlisted.screen() == elsewhere.screen() == ""


def test_utmp_is_believed_only_of_the_users_own_terminals(bed, terminals):
    bobs = terminals.open(bed.bob, 0, listed=False)
    bed.login.sh("install -o ann -m 620 /dev/null /tmp/file")
    for line in (bobs.line, "../tmp/file", "pts/999"):
        terminals.list(bed.ann, line)
    own = terminals.open(bed.ann, 600, listed=False)
    start(bed.ann, HOSTILE)
    shown = own.wait_for("has started").strip()
    assert shown.isprintable() and r"x\x1b[2J\r\n" in shown
    assert bobs.screen() == bed.login.read("/tmp/file") == ""


def test_a_flood_of_notices_is_cut_short(bed, terminals):
    terminal = terminals.open(bed.cyd)
    array = bed.cyd.submit("--notify", "end,tasks", "-a", "1-25", "-o", "/dev/null", "--", "true")
    bed.cyd.rota("wait", array)
    bed.ada.rota("message", "--to", "cyd", "done")
    shown = terminal.wait_for("A message from ada")
    assert shown.count("completed") == 20 and shown.count("left out") == 1


def test_a_notice_waits_for_a_login_host_that_is_away(bed, terminals):
    terminal = terminals.open(bed.bob)
    job = start(bed.bob, "late", "--hold")
    bed.login.kill()
    bed.ada.rota("release", job)
    bed.ada.rota("wait", job)
    bed.login.start_daemon()
    terminal.wait_for("(late) has started")


def test_a_personal_cluster_tells_its_own_user_without_root(bed, terminals):
    own, bobs = terminals.open(bed.ann), terminals.open(bed.bob)
    personal = {"env": {"ROTA_DIR": "/tmp/personal"}}
    bed.ann.rota("up", "--dir", "/tmp/personal", "--nodes", 2)
    try:
        bed.ann.rota("message", "--all", "hello", **personal)
        bed.ann.submit("--notify=end", "-J", "mine", "-o", "/dev/null", "--", "false", **personal)
        shown = own.wait_for("Job 1 (mine) failed with exit status 1.")
    finally:
        bed.ann.rota("down", "--dir", "/tmp/personal")
    assert shown.count("A message from ann") == 1
    assert bobs.screen() == ""


def test_users_write_to_the_admins_and_admins_to_users(bed, terminals):
    ann, bob, ada = (terminals.open(user) for user in (bed.ann, bed.bob, bed.ada))
    bob_on_head = terminals.open(bed.bob.on("head"))
    bed.ann.rota("message", "-", input=f"my disk\nis full {HOSTILE}\n")
    ada.wait_for("A message from ann has come")
    assert texts(bed.bob) == texts(bed.ann) == texts(bed.ada.on("login")) == []
    heading, *lines = bed.ada.rota("message").stdout.splitlines()
    assert heading.startswith("From ann to the admins, ")
    assert len(lines) == 3 and all(line.startswith("  ") and line.isprintable() for line in lines)
    assert texts(bed.head.root) == []

    bed.ada.rota("message", "--to", "ann,cyd", "it", "is", "mended")
    assert ann.wait_for("A message from ada").count("rota:") == 1
    assert bob.screen() == bob_on_head.screen() == ""
    assert [texts(user) for user in (bed.ann, bed.bob)] == [["it is mended"], []]
    assert texts(bed.cyd) == ["it is mended"]


def test_only_an_admin_on_the_head_writes_to_users(bed, terminals):
    for user in (bed.ann, bed.ann.on("head"), bed.ada.on("login")):
        for option in ("--to=bob", "--all"):
            assert "only an admin" in user.refused("message", option, "hello")
    assert "no user 'bop'" in bed.ada.refused("message", "--to", "bob,bop", "hello")
    assert texts(bed.bob) == []


def test_everybody_sees_a_message_once_across_a_restart(bed, terminals):
    ann, bob = terminals.open(bed.ann), terminals.open(bed.bob, listed=False)
    sent = bed.ada.rota("message", "--json", "--all", input="down on Friday")
    assert json.loads(sent.stdout)["audience"] == "everybody"
    ann.wait_for("A message from ada")
    bob.wait_for("A message from ada")
    assert texts(bed.ann) == ["down on Friday"]
    bed.ada.rota("message", "--to", "bob", "and you")
    bed.head.restart("controller")
    assert texts(bed.ann) == []
    assert texts(bed.bob) == ["down on Friday", "and you"]
    assert texts(bed.bob) == []
    bed.ada.rota("message", "--all", "--for", "1s", "brief")
    wait_until(lambda: texts(bed.bob, "--keep") == [], "the message to expire")
