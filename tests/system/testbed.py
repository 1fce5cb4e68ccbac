"""An installed cluster on one machine: the hosts head, login and n1 to n4, with real users.

It needs `scripts/isolate --root`. Tests get it from the fixture `testbed`, and people from
scripts/testbed. ann and bob are in the group physics, and cyd is not. ada is in operators, whose
members are admins; an admin's commands are run on the head.
"""

import contextlib
import os
import shlex
import shutil
import tempfile
import time
from pathlib import Path

from clusters import BUILD, PATIENCE, PROJECT, wait_until, with_short_grace
from hosts import Host, account_files, make_homes
from switch import NETWORKS, Switch

CONFIG_FILE = "/etc/rota/rota.toml"


def with_defaults(config):
    if "[access]" not in config:
        config += "\n[access]\n"
    if "admins" not in config:
        config = config.replace("[access]", '[access]\nadmins = ["@operators"]', 1)
    return with_short_grace(config)


class Testbed:
    """
    nodes        how many of n1, n2, ... there are
    config       text for rota.toml
    install      False leaves the hosts bare, until `install` is called
    shared_home  False gives each host a /home of its own
    families     the versions of IP that the hosts have addresses for
    spare        the names of further hosts, which are left bare
    """

    __test__ = False
    running = []

    def __init__(self, nodes=4, config="", install=True, shared_home=True, families=(4, 6),
                 spare=()):
        if os.geteuid() != 0 or os.environ.get("ROTA_ISOLATED") != "yes":
            raise RuntimeError("the test cluster runs only under scripts/isolate --root")
        os.umask(0o022)
        self.hosts = {}
        with contextlib.ExitStack() as self.cleanup:
            self.disk = self._folder(None)
            self.memory = self._folder("/run")  # An overlay keeps its changes off what it covers.
            self.switch = Switch(families)
            self.cleanup.callback(self.switch.close)
            self.cleanup.callback(self._halt)
            self._copy_programs()
            names = ["head", "login", *(f"n{n + 1}" for n in range(nodes))]
            self._boot([*names, *spare], shared_home)
            self.head, self.login, *self.nodes = map(self.hosts.get, names)
            self.ann, self.bob, self.cyd = map(self.login.user, ("ann", "bob", "cyd"))
            self.ada = self.head.user("ada")
            if install:
                self.install(config)
            self.cleanup = self.cleanup.pop_all()
        Testbed.running.append(self)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        Testbed.running.remove(self)
        self.cleanup.close()

    def __getitem__(self, host):
        return self.hosts[host]

    def _folder(self, parent):
        folder = Path(tempfile.mkdtemp(prefix="testbed-", dir=parent))
        self.cleanup.callback(shutil.rmtree, folder)
        return folder

    def _copy_programs(self):
        """A copy, so that a rebuild does not disturb a running test."""
        local = self.disk / "local"
        for folder in ("bin", "include", "lib", "libexec", "share"):
            if (BUILD / folder).exists():
                shutil.copytree(BUILD / folder, local / folder, symlinks=True)
        (local / "src/rota").mkdir(parents=True)
        self.common_folders = {"/usr/local": local, "/usr/local/src/rota": PROJECT}

    def _boot(self, names, shared_home):
        homes = self.disk / "home" if shared_home else None
        if homes:
            make_homes(homes)
        self.hosts = {name: Host(self, name, n + 1, homes) for n, name in enumerate(names)}
        etc = account_files()
        etc["hosts"] = ["127.0.0.1 localhost", "::1 localhost"] + [
            f"{host.address(network, family)} {host.name}{suffix}"
            for host in self.hosts.values()
            for network, (_, suffix, _) in NETWORKS.items()
            for family in self.switch.families
        ]
        etc["nsswitch.conf"] = [f"{table}: files" for table in ("passwd", "group", "hosts")]
        for host in self.hosts.values():
            host.write_etc(etc)
            host.begin_boot()
        for host in self.hosts.values():
            host.finish_boot()

    def _halt(self):
        booted = [host for host in self.hosts.values() if host.holder]
        for host in booted:
            host.begin_halt()
        for host in booted:
            host.finish_halt()

    def install(self, config="", nodes=None):
        """`rota init` and `rota join`, for the login host and for `nodes` (names; default all)."""
        names = [node.name for node in self.nodes] if nodes is None else nodes
        self.head.write(CONFIG_FILE, with_defaults(config), 0o644)
        options = ["--address", "head", "--login", "login"]
        options += ["--nodes", ",".join(names)] if names else []
        try:
            self.join(self.head.json("init", *options)["join"])
            for name in names:
                self.wait_for_node(name, "idle")
        except AssertionError:
            print(self.logs())
            raise

    def join(self, lines):
        """Runs each {host: its `rota join` line}."""
        joining = {name: self[name].start(*shlex.split(line)) for name, line in lines.items()}
        for name, process in joining.items():
            errors = process.communicate(timeout=PATIENCE)[1]
            assert process.returncode == 0, f"{name} could not join: {errors}"

    def add(self, name, *options):
        """`rota node add`, and then `rota join` on that host."""
        (added,) = self.ada.json("node", "add", name, *options)
        self.join({name: added["join"] + " --force" * bool(self[name].daemons())})

    def configure(self, config):
        """Replaces rota.toml and reloads it."""
        self.head.write(CONFIG_FILE, with_defaults(config), 0o644)
        self.head.rota("config", "reload")

    def node(self, name):
        """The node's entry in `rota nodes --json`, or None."""
        return next((node for node in self.head.json("nodes") if node["name"] == name), None)

    def wait_for_node(self, name, *states):
        def arrived():
            node = self.node(name)
            return node if node and node["state"] in states else None

        return wait_until(arrived, f"{name} to be {' or '.join(states)}")

    def _links(self, host, other, network):
        others = [self[other]] if other else self.hosts.values()
        return {
            (*sorted((self[host].number, peer.number)), name)
            for peer in others
            for name in ([network] if network else NETWORKS)
        }

    def cut(self, host, other=None, network=None):
        """Drops all traffic between `host` and `other` (default: everyone), with nftables."""
        self.switch.set_cuts(self.switch.cuts | self._links(host, other, network))

    def heal(self, host=None, other=None, network=None):
        """Undoes that cut, or every cut."""
        cuts = self.switch.cuts
        self.switch.set_cuts(cuts - self._links(host, other, network) if host else set())

    def leftovers(self):
        return [thing for host in self.hosts.values() if host.init for thing in host.leftovers()]

    def assert_nothing_is_left(self):
        """Waits until no host has a process, mount or control group beyond the daemons' own."""
        deadline = time.monotonic() + PATIENCE
        while (left := self.leftovers()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not left

    def logs(self):
        return "\n".join(
            f"--- {host.name}: {daemon}\n{host.log(daemon)[-3000:]}"
            for host in self.hosts.values()
            for daemon in host.daemons()
        )
