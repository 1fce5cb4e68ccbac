"""A personal cluster whose nodes have BMCs: n1 and n2 speak IPMI, and n3 and n4 Redfish."""

import contextlib
import json

import pytest

import bmcs
from bmcs import IpmiBmc, write_passwords
from redfish import RedfishBmc, fingerprint, make_certificate

OWN_PASSWORD = "n2#has$its;own"  # ipmi_sim takes no space in one.


class Rack:
    def __init__(self, rota, stack):
        self.rota = rota
        self.folder = rota.root / "rack"
        self.folder.mkdir()
        self.consoles = self.folder / "consoles"
        self.pinned = make_certificate(self.folder / "pinned.pem")
        self.signed = make_certificate(self.folder / "signed.pem")
        self.bmcs = {}
        for name, make in {
            "n1": lambda: IpmiBmc(self.folder / "n1"),
            "n2": lambda: IpmiBmc(self.folder / "n2", password=OWN_PASSWORD),
            "n3": lambda: RedfishBmc(self.pinned),
            "n4": lambda: RedfishBmc(self.signed, newer=True),
        }.items():
            self.bmcs[name] = stack.enter_context(make())
            rota.rota("node", "add", name, "--mac", f"52:54:00:00:00:0{name[1]}",
                      "--ip", f"127.0.9.{name[1]}", "--bmc", self[name].url)

    def __getitem__(self, name):
        return self.bmcs[name]

    def reset(self, on=True):
        self.passwords = write_passwords(self.folder / "passwords",
                                         f"* {bmcs.PASSWORD}\nn2 {OWN_PASSWORD}\n")
        self.passwords.chmod(0o600)
        for bmc in self.bmcs.values():
            bmc.chassis = bmcs.Chassis(on)
            bmc.overrides = {}
        self.rota.rota("node", "resume", "n[1-4]")
        self.configure()

    def configure(self, text="", **keys):
        """`keys` go under [power], and `text` after them."""
        keys = {"passwords": self.passwords, "console_folder": self.consoles,
                "authority": self.signed, "stagger": "0s", **keys}
        lines = [f"{key} = {json.dumps(value, default=str)}" for key, value in keys.items()]
        lines += [f'pins.n3 = "{fingerprint(self.pinned)}"', text]
        (self.rota.directory / "running.toml").write_text(
            '[jobs]\nkill_grace = "1s"\n[power]\n' + "\n".join(lines))
        self.rota.rota("config", "reload")

    def events(self):
        return {name: bmc.chassis.events for name, bmc in self.bmcs.items() if bmc.chassis.events}

    def audit(self):
        return [entry["action"] for entry in self.rota.json("history", "--admin")]

    def drains(self):
        return {node["name"]: node["reason"] for node in self.rota.json("nodes")
                if node["state"] in ("draining", "drained")}

    @contextlib.contextmanager
    def serving(self):
        """Runs the duties. Their log is self.log()."""
        with open(self.folder / "serve.log", "w") as log:
            server = self.rota.start("rota", "boot", "serve", stdout=log, stderr=log)
        try:
            yield server
        finally:
            server.terminate()
            server.communicate(timeout=60)
            print(self.log())

    def log(self):
        return (self.folder / "serve.log").read_text()


@contextlib.contextmanager
def make_rack(start_cluster):
    if not bmcs.AVAILABLE:
        pytest.skip(bmcs.MISSING)
    with contextlib.ExitStack() as stack:
        yield Rack(start_cluster(nodes=4), stack)
