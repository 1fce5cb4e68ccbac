"""Rota's wire format, for tests that must say what the real programs never would."""

import socket
import ssl
import struct

VERSION = b"\x01"
# Positions in wire::Request, wire::Response and ErrorKind.
LIST, AWAIT, NODES, OPERATION = 2, 3, 7, 12
ERROR, JOB_PAGE, DONE, NODE_LIST, OPERATION_REPORT = 0, 3, 6, 7, 10
INVALID, NOT_FOUND, DENIED, WRONG_STATE, UNAVAILABLE = range(5)
PATIENCE = 60

CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
NUMBERS = dict(zip(range(0xCC, 0xD4), "BHIQbhiq"))
BYTES = {0xC4: "B", 0xC5: "H", 0xC6: "I"}
ARRAYS = {0xDC: "H", 0xDD: "I"}


def pack(value):
    if value is None or isinstance(value, bool):
        return {None: b"\xc0", False: b"\xc2", True: b"\xc3"}[value]
    if isinstance(value, int):
        return bytes([value]) if value < 128 else b"\xcf" + struct.pack(">Q", value)
    if isinstance(value, (str, bytes)):
        data = value.encode() if isinstance(value, str) else value
        return b"\xc6" + struct.pack(">I", len(data)) + data
    count = len(value)
    head = bytes([0x90 + count]) if count < 16 else b"\xdd" + struct.pack(">I", count)
    return head + b"".join(map(pack, value))


def unpack(data, at):
    """The value at `at`, and where the next one starts."""
    tag, at = data[at], at + 1
    if tag in CONSTANTS:
        return CONSTANTS[tag], at
    if tag < 0x80 or tag >= 0xE0:
        return (tag if tag < 0x80 else tag - 256), at
    number = tag - 0x90
    if form := NUMBERS.get(tag) or BYTES.get(tag) or ARRAYS.get(tag):
        number, at = struct.unpack_from(">" + form, data, at)[0], at + struct.calcsize(form)
    if tag in NUMBERS:
        return number, at
    if tag in BYTES:
        return data[at:][:number].decode(errors="replace"), at + number
    values = []
    for _ in range(number):
        value, at = unpack(data, at)
        values.append(value)
    return values, at


def message(value):
    return VERSION + pack(value)


def frame(data):
    return struct.pack(">I", len(data)) + data


def call(kind, *fields):
    """A client's frame with a request for the controller."""
    return raw_call(message([kind, fields]))


def raw_call(request):
    return frame(message([0, [request]]))


class Connection:
    def __init__(self, stream):
        self.stream = stream
        self.send, self.close = stream.sendall, stream.close

    @classmethod
    def local(cls, path):
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(str(path))
        stream.settimeout(PATIENCE)
        return cls(stream)

    @classmethod
    def secure(cls, host, port, credentials=None):
        """`credentials` is a daemon's tls folder."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        if credentials:
            context.load_cert_chain(f"{credentials}/certificate.pem", f"{credentials}/key.pem")
        return cls(context.wrap_socket(socket.create_connection((host, port), PATIENCE)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _read(self, count):
        data = bytearray()
        try:
            while len(data) < count and (piece := self.stream.recv(count - len(data))):
                data += piece
        except (ConnectionError, ssl.SSLError):
            pass
        return bytes(data) if len(data) == count else None

    def read_frame(self):
        """None at the connection's end."""
        prefix = self._read(4)
        return prefix and self._read(struct.unpack(">I", prefix)[0])

    def receive(self):
        data = self.read_frame()
        return data and unpack(data, 1)[0]

    def error(self):
        """Skips to an error, and gives its text and kind."""
        while data := self.read_frame():
            if data[2] == ERROR:
                return unpack(data, 1)[0][1]
        raise AssertionError("the connection ended without an error")

    def visit(self, stream, job, uid):
        """As one agent to another: asks to enter a job. "admitted", "dropped", or the error."""
        self.send(frame(message([stream, message([0, [[job, 0], uid]])])))
        while data := self.read_frame():
            number, at = unpack(data, 2)
            if number == stream:
                kind, fields = unpack(data, at + 1 + struct.calcsize(BYTES[data[at]]) + 1)[0]
                return "admitted" if kind == DONE else fields[0]
        return "dropped"
