"""`rota message` for one user. test_terminals.py has several."""

import getpass

import pytest

# The terminals of the tests' user belong to other tests.
QUIET = "[notices]\nterminal = false\n"


@pytest.fixture
def c(cluster):
    return cluster(config=QUIET)


def test_a_message_is_kept_until_it_has_been_printed(c):
    c.rota("message", "n1", "is", "slow")
    c.restart("controller")
    (message,) = c.json("message", "--keep")
    assert (message["text"], message["audience"]) == ("n1 is slow", "admins")
    assert "incomplete" in c.run("sh", "-c", "! rota message >/dev/full").stderr
    assert "1 unread message" in c.rota("submit", "--", "true").stderr
    assert c.rota("message").stdout.endswith(":\n  n1 is slow\n")
    c.restart("controller")
    assert c.json("message") == []


def test_bad_messages_are_refused_with_their_cure(c):
    for arguments, words in [
        ([" "], "is empty"),
        (["x" * 4097], "4096 bytes"),
        (["--to", "root", "--all", "x"], "not both"),
        (["--to", ",".join([getpass.getuser()] * 1001), "x"], "between 1 and 1000 users"),
        (["--to", "daemon", "x"], "serves only you"),
        (["--for", "1d", "x"], "goes with --all"),
        (["--all", "--for", "400d", "x"], "365d"),
        (["--keep", "x"], "for reading"),
    ]:
        assert words in c.refused("message", *arguments)
    assert "4096 bytes" in c.run("sh", "-c", "! rota message - </dev/zero").stderr
    c.write("note", "hello")
    unsent = c.run("sh", "-c", "rota message <note")
    assert unsent.stdout == "" and "`rota message -`" in unsent.stderr


def test_a_sender_has_room_for_fifty_unread_messages(c):
    c.run("sh", "-ec", "for i in $(seq 50); do rota message $i; done")
    assert "50 messages of yours to the admins are waiting" in c.refused("message", "more")
    assert [message["text"] for message in c.json("message")] == [str(n + 1) for n in range(50)]
    c.rota("message", "more")
