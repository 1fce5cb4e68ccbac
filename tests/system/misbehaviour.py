"""Clients that stall or flood. test_hostile_clients.py runs this as a user on a test host.

usage: misbehaviour.py WAY SOCKET JOB

It prints what the agent told it, and goes on misbehaving until its input ends.
"""

import contextlib
import resource
import select
import struct
import sys
import threading

from protocol import AWAIT, LIST, NODES, Connection, call

held = []


def connect(path, data):
    held.append(Connection.local(path))
    with contextlib.suppress(ConnectionError):
        held[-1].send(data)
    return held[-1]


def first_error(connections):
    watch = select.poll()
    by_number = {connection.stream.fileno(): connection for connection in connections}
    for number in by_number:
        watch.register(number, select.POLLIN)
    return by_number[watch.poll(60_000)[0][0]].error()[0]


def connections(path, _job):
    while True:
        kind, fields = connect(path, call(NODES)).receive()
        if kind == 0:
            return fields[0]


def waits(path, job):
    count = min(8192, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4) * 3 // 4 + 1
    return first_error([connect(path, call(AWAIT, [job])) for _ in range(count)])


def half_frames(path, _job):
    size = 16 << 20
    return first_error([connect(path, struct.pack(">I", size) + bytes(size - 1)) for _ in range(9)])


def unread_listings(path, job):
    request = call(LIST, [[[[job, [1, [[1, 10_000]]]]]]])
    listings = [connect(path, request) for _ in range(9)]
    # Calls are answered in order, so the others have all arrived once this one has.
    connect(path, call(LIST, [[[[0]]]])).receive()
    return listings[0].error()[0]


def calls(path, _job):
    def repeat():
        while True:
            with contextlib.suppress(OSError), Connection.local(path) as connection:
                connection.send(call(LIST, []))

    threading.Thread(target=repeat, daemon=True).start()
    return "flooding"


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    ways = (connections, waits, half_frames, unread_listings, calls)
    way = next(way for way in ways if way.__name__ == sys.argv[1])
    print(way(sys.argv[2], int(sys.argv[3])), flush=True)
    sys.stdin.read()
