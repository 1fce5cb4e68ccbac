"""A Redfish service for tests, with the resources of DMTF's schemas that Rota reads."""

import base64
import hashlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bmcs import PASSWORD, USER, Chassis

ROOT = "/redfish/v1"
SYSTEM = f"{ROOT}/Systems/1"
CHASSIS = f"{ROOT}/Chassis/1"
MANAGER = f"{ROOT}/Managers/1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
EVENTS = {"On": "on", "ForceOff": "off", "GracefulShutdown": "shutdown", "ForceRestart": "reset"}


def link(path):
    return {"@odata.id": path}


def collection(*paths):
    return {"Members@odata.count": len(paths), "Members": [link(path) for path in paths]}


def part(name, health="OK", state="Enabled", **values):
    return {"Name": name, "Status": {"State": state, "Health": health}, **values}


def make_certificate(path, address="127.0.0.1"):
    """One that signs itself. Its key is in PATH.key."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=bmc", "-addext",
                    f"subjectAltName=IP:{address}", "-keyout", f"{path}.key", "-out", path],
                   check=True, capture_output=True)
    return path


def fingerprint(path):
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(path.read_text())).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        bmc = self.server.bmc
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        bmc.requests.append(f"{self.command} {self.path}")
        login = base64.b64encode(f"{USER}:{bmc.password}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {login}":
            answer = 401, {}, {}
        else:
            answer = bmc.answer(self.command, self.path, self.headers, json.loads(body or "{}"))
        status, headers, content = answer
        text = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PATCH = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def finish_request(self, request, address):
        with self.tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, address)

    def handle_error(self, *_):
        """Clients hang up on a certificate that they do not trust."""


class RedfishBmc:
    """With `newer`, it has Sensors and PowerSubsystem instead of Thermal and Power."""

    def __init__(self, certificate, chassis=None, password=PASSWORD, newer=False, ipmi_port=None):
        self.chassis = chassis or Chassis()
        self.password = password
        self.newer = newer
        self.ipmi_port = ipmi_port
        self.temperature = 40
        self.supply = "OK"
        self.weak_etags = False  # They never match.
        self.requests = []
        self.overrides = {}  # By path: a function that gives status, headers and content.
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.bmc = self
        self.server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.present(certificate)
        self.url = f"redfish://127.0.0.1:{self.server.server_port}"

    def present(self, certificate):
        self.server.tls.load_cert_chain(certificate, f"{certificate}.key")

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, method, path, headers, body):
        if path in self.overrides:
            return self.overrides[path]()
        etag = f'{"W/" * self.weak_etags}"{len(self.chassis.events)}"'
        if (method, path) == ("POST", RESET) and body.get("ResetType") in EVENTS:
            event = EVENTS[body["ResetType"]]
            if self.chassis.is_on() == (event == "on"):
                return 409, {}, {"error": {"message": "The system is in another power state."}}
            self.chassis.obey(event)
            return 200, {}, {}
        if (method, path) == ("PATCH", SYSTEM):
            if headers.get("If-Match") != ("*" if self.weak_etags else etag):
                return 412 if "If-Match" in headers else 428, {}, {}
            assert body["Boot"]["BootSourceOverrideEnabled"] == "Once"
            self.chassis.obey(f"boot {body['Boot']['BootSourceOverrideTarget'].lower()}")
            return 200, {}, {}
        if method == "GET" and path in self.resources():
            return 200, {"ETag": etag}, {**link(path), **self.resources()[path]}
        return 404 if method == "GET" else 400, {}, {"error": {"message": "No such request."}}

    def resources(self):
        supply = part("PSU 1", self.supply, LastPowerOutputWatts=310)
        parts = ("Sensors", "PowerSubsystem") if self.newer else ("Thermal", "Power")
        return {
            f"{ROOT}/Systems": collection(SYSTEM),
            SYSTEM: {
                "PowerState": "On" if self.chassis.is_on() else "Off",
                "Actions": {"#ComputerSystem.Reset": {
                    "target": RESET, "ResetType@Redfish.AllowableValues": list(EVENTS)}},
                "Links": {"Chassis": [link(CHASSIS)], "ManagedBy": [link(MANAGER)]},
            },
            MANAGER: {"NetworkProtocol": link(f"{MANAGER}/NetworkProtocol")},
            f"{MANAGER}/NetworkProtocol": {
                "IPMI": {"ProtocolEnabled": bool(self.ipmi_port), "Port": self.ipmi_port}},
            CHASSIS: {name: link(f"{CHASSIS}/{name}") for name in parts},
            f"{CHASSIS}/Thermal": {
                "Temperatures": [part("CPU Temp", ReadingCelsius=self.temperature),
                                 part("CPU2 Temp", None, "Absent", ReadingCelsius=None)],
                "Fans": [part("Fan 1", Reading=6000, ReadingUnits="RPM")],
            },
            f"{CHASSIS}/Power": {"PowerSupplies": [supply]},
            f"{CHASSIS}/Sensors": {**collection(f"{CHASSIS}/Sensors/0"),
                                   "Members@odata.nextLink": f"{CHASSIS}/Sensors?$skip=1"},
            f"{CHASSIS}/Sensors?$skip=1": collection(*(f"{CHASSIS}/Sensors/{n}" for n in "123")),
            f"{CHASSIS}/Sensors/0": part("CPU Temp", ReadingType="Temperature",
                                         Reading=self.temperature, ReadingUnits="Cel"),
            f"{CHASSIS}/Sensors/1": part("Fan 1", ReadingType="Rotational", Reading=6000),
            f"{CHASSIS}/Sensors/2": part("12V", ReadingType="Voltage", Reading=12.1),
            f"{CHASSIS}/PowerSubsystem": {"PowerSupplies": link(f"{CHASSIS}/Supplies")},
            f"{CHASSIS}/Supplies": collection(f"{CHASSIS}/Supplies/0"),
            f"{CHASSIS}/Supplies/0": part("PSU 1", self.supply),
        }
