"""Tells the controller of the steps of a boot, as the boot server does."""

import uuid

import protocol

BOOT_EVENT = 26  # Its position in wire::Request.
SIGHTED, ARM, DISARM, CLAIM, BOOTED, OFF = range(6)


def boot_step(socket, step, *subjects, key=None):
    """The text of a refusal, the line that a claim gives, or None."""
    with protocol.Connection.local(socket) as connection:
        connection.send(protocol.call(BOOT_EVENT, key or uuid.uuid4().hex, step, subjects))
        kind, fields = connection.receive()
    if kind == protocol.DONE:
        return None
    return fields[0] if kind == protocol.ERROR else fields[0][0][2]
