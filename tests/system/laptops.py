"""What stands between a machine without an agent and its cluster, or in the cluster's place."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import ssl
import subprocess
import threading


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def lossy_relay(port):
    """Passes each request on to `port`, and the first time hangs up in place of the answer."""
    seen = set()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far, contextlib.suppress(OSError):
                line = None
                while True:
                    source = select.select([self.request, far], [], [])[0][0]
                    data = source.recv(1 << 20)
                    if not data or (source is far and line not in seen):
                        return data and seen.add(line)
                    if source is not far and data.startswith((b"GET /", b"POST /", b"DELETE /")):
                        line = data.partition(b"\r")[0]
                    (self.request if source is far else far).sendall(data)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
    server.daemon_threads = True
    server.lost = seen
    return serving(server)


def make_certificate(folder, name):
    """A self-signed one for the host `name`, as (certificate, key)."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    words = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    words += ["-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    subprocess.run([*words, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


def impostor(answer, certificate=None):
    """A server whose JSON for a target is `answer(target)`. Its `requests` has all that came."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.headers)
            said = server.session if "session" in self.path else answer(self.path)
            body = json.dumps(said).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    server.session = {"user": "ann", "cluster": "c", "home": "/home/ann", "max_upload_bytes": 9}
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    return serving(server)
