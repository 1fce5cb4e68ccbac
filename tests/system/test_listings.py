"""Listings that take many parts, while the cluster goes on."""

import json

import protocol
from protocol import JOB_PAGE, LIST, Connection, call


def ask_for_part(c, query, part):
    """The ids in one part of a listing, and the position of the next."""
    with Connection.local(c.directory / "socket") as connection:
        connection.send(call(LIST, query, part))
        data = connection.read_frame()
    assert data[2] == JOB_PAGE, protocol.unpack(data, 1)[0]
    views, at = protocol.unpack(data, 4)
    position = data[at:][3:]  # After the flag `more`, and the mark and length of the bytes.
    return [view[0][0] for view in views], position


def test_a_listing_goes_on_where_it_was_while_jobs_end_and_the_controller_restarts(cluster):
    c = cluster()
    script = "for i in $(seq 450); do sbatch --parsable --hold -J j$((i % 3)) --wrap true; done"
    jobs = [int(line) for line in c.run("sh", "-c", script).stdout.split()]
    live_and_ended = [[], True, True]
    listed, position = ask_for_part(c, live_and_ended, b"")
    assert 0 < len(listed) < len(jobs)

    c.rota("cancel", "--name", "j0")
    c.restart("controller")
    assert [job["id"] for job in c.json("queue", "--name", "j1")] == jobs[::3]
    while position:
        more, position = ask_for_part(c, live_and_ended, position)
        listed += more
    assert listed == jobs

    c.rota("cancel", "--me")
    for count in (1, 200, 201, 449, 1000):
        assert [job["id"] for job in c.json("history", "--limit", count)] == jobs[-count:]

    with Connection.local(c.directory / "socket") as connection:
        connection.send(call(LIST, live_and_ended, b"junk"))
        assert "start the listing again" in connection.error()[0]
        connection.send(call(LIST, live_and_ended))
        pages = [connection.receive()[1]]
        while pages[-1][1]:
            pages.append(connection.receive()[1])
    assert [view[0][0] for page in pages for view in page[0]] == jobs


def test_every_task_of_a_running_array_is_listed_exactly_once(cluster):
    c = cluster(cpus=4)
    array = c.submit("-a", "1-900", "-o", "/dev/null", "--wrap", "true")
    states = set()
    while states != {"CD"}:
        lines = c.run("squeue", "-hr", "-t", "all", "-j", array, "-o", "%K %t").stdout.splitlines()
        assert sorted(int(line.split()[0]) for line in lines) == list(range(1, 901))
        states = {line.split()[1] for line in lines}


def test_a_listing_too_long_to_hold_back_is_printed_as_one(cluster):
    c = cluster()
    arrays = [c.submit("--hold", "-a", "1-6000", "--wrap", "true") for _ in range(2)]
    refs = [f"{array}_[1-6000]" for array in arrays]
    labels = [f"{array}_{task}" for array in arrays for task in range(1, 6001)]
    heading, *rows = c.rota("queue", *refs).stdout.splitlines()
    assert heading.startswith("JOB ")
    assert [row.split()[0] for row in rows] == labels
    assert [job["label"] for job in json.loads(c.rota("queue", "--json", *refs).stdout)] == labels
