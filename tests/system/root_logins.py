"""Real OpenSSH on test hosts, set up to let root in as cheaply as it can."""

import contextlib
from pathlib import Path

from clusters import wait_until

SSHD = Path("/usr/sbin/sshd")
SERVER_CONFIG = """
HostKey /etc/ssh/test_key
KbdInteractiveAuthentication no
PasswordAuthentication no
UsePAM no
UseDNS no
"""
CLIENT_CONFIG = """
KexAlgorithms curve25519-sha256
GSSAPIAuthentication no
IdentityFile ~/.ssh/id_ed25519
UpdateHostKeys no
"""


@contextlib.contextmanager
def root_logins(user, hosts, config=""):
    """Inside the block, `user` can log in as root on `hosts`. `config` adds to sshd's."""
    user.sh("mkdir -m 700 -p .ssh; for key in id_ed25519 host; do "
            "ssh-keygen -q -t ed25519 -N '' -f .ssh/$key; done")
    keys = user.work / ".ssh"
    user.write(".ssh/config", CLIENT_CONFIG)
    user.write(".ssh/known_hosts", "* " + (keys / "host.pub").read_text())
    servers = []
    try:
        for host in hosts:
            host.write("/etc/ssh/sshd_config", SERVER_CONFIG + config, 0o644)
            host.write("/etc/ssh/test_key", (keys / "host").read_text(), 0o600)
            host.write("/root/.ssh/authorized_keys", (keys / "id_ed25519.pub").read_text(), 0o600)
            host.path("/run/sshd").mkdir(exist_ok=True)
            servers.append(host.start(SSHD, "-D", "-E", "/var/log/sshd"))
        for host in hosts:
            wait_until(lambda: "listening" in host.read("/var/log/sshd"), "sshd to listen")
        yield
    finally:
        for server in servers:
            server.terminate()
