"""A real etcd of three members on the test cluster's spare hosts, with client certificates."""

import json
import subprocess

from clusters import wait_until

MEMBERS = ("e1", "e2", "e3")
FOLDER = "/home/etcd"
ENDPOINTS = ",".join(f"https://{name}:2379" for name in MEMBERS)

# The gateway presents the server's certificate to its own member, so that is for clients too.
CERTIFICATES = f"""
set -e; mkdir -m 700 {FOLDER}; cd {FOLDER}
make() {{
    name=$1; shift
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \\
        -subj /CN=$name -keyout $name.key -out $name.pem "$@"
}}
make ca
make stranger
signed="-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
make server $signed -addext extendedKeyUsage=serverAuth,clientAuth \\
    -addext subjectAltName={",".join(f"DNS:{name}" for name in MEMBERS)},IP:127.0.0.1
make client $signed -addext extendedKeyUsage=clientAuth
"""


def access(client="client", authority="ca", endpoints=ENDPOINTS):
    """The options that `rota failover` and etcdctl share."""
    files = {"cacert": f"{authority}.pem", "cert": f"{client}.pem", "key": f"{client}.key"}
    return [f"--endpoints={endpoints}", *(f"--{k}={FOLDER}/{v}" for k, v in files.items())]


class Etcd:
    def __init__(self, bed, quota=2**31):
        self.bed = bed
        self.quota = quota
        self.processes = {}
        bed.head.sh(CERTIFICATES)
        self.start(*MEMBERS)

    def start(self, *names):
        peers = {name: f"http://{self.bed[name].address()}:2380" for name in MEMBERS}
        for name in names:
            options = {
                "name": name,
                "data-dir": "/var/lib/etcd",
                "initial-cluster": ",".join(f"{k}={v}" for k, v in peers.items()),
                "listen-peer-urls": peers[name],
                "initial-advertise-peer-urls": peers[name],
                "listen-client-urls": "https://0.0.0.0:2379",
                "advertise-client-urls": f"https://{name}:2379",
                "cert-file": f"{FOLDER}/server.pem",
                "key-file": f"{FOLDER}/server.key",
                "trusted-ca-file": f"{FOLDER}/ca.pem",
                "client-cert-auth": "true",
                "quota-backend-bytes": self.quota,
            }
            with open(self.bed[name].disk / "var/log/etcd.log", "a") as log:
                self.processes[name] = self.bed[name].start(
                    "etcd", *(f"--{k}={v}" for k, v in options.items()),
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                )
        for name in names:
            wait_until(lambda: self.control("get", "x", on=name, check=False).returncode == 0, name)

    def kill(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes.pop(name).wait()

    def signal(self, number):
        for process in self.processes.values():
            process.send_signal(number)

    def restart(self, quota):
        self.quota = quota
        self.kill(*self.processes)
        self.start(*MEMBERS)

    def control(self, *arguments, on=None, check=True):
        options = access(endpoints=f"https://{on}:2379") if on else access()
        return self.bed.login.run("etcdctl", *options, *arguments, check=check)

    def leader(self):
        for member in json.loads(self.control("endpoint", "status", "-w", "json").stdout):
            if member["Status"]["leader"] == member["Status"]["header"]["member_id"]:
                return member["Endpoint"].removeprefix("https://").partition(":")[0]
        return None
