"""The test cluster's networks: a bridge for each, in a network namespace of their own."""

import subprocess

# name: (a host's interface, the suffix of its name, its IPv4 and IPv6 address less the number)
NETWORKS = {
    "management": ("eth0", "", {4: "10.76.0.", 6: "fd76::"}),
    "message": ("eth1", "-msg", {4: "10.77.0.", 6: "fd77::"}),
}


def address(number, network, family):
    return f"{NETWORKS[network][2][family]}{number}"


def hardware_address(number, network):
    return f"02:00:00:00:{list(NETWORKS).index(network):02x}:{number:02x}"


def configure(pid, command, lines):
    """Feeds `lines` to `command` in the network namespace of process `pid`."""
    words = ["nsenter", f"--target={pid}", "--net", *command.split()]
    result = subprocess.run(words, input="\n".join(lines) + "\n", text=True, capture_output=True)
    assert result.returncode == 0, f"{command} refused {lines}: {result.stderr}"


class Switch:
    def __init__(self, families):
        self.families = families
        self.ports = {}
        self.next_port = 100
        self.cuts = set()
        self.holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo ready; read end"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline() == b"ready\n"
        self._ip(f"link add {name} up type bridge mcast_snooping 0" for name in NETWORKS)

    def _ip(self, lines):
        configure(self.holder.pid, "ip -batch -", list(lines))

    def plug(self, number, pid):
        """Connects the network namespace of process `pid` as host `number`."""
        outside, inside = [], ["link set lo up"]
        self.ports[number] = []
        for network, (interface, _, _) in NETWORKS.items():
            # The kernel reports a link up to a second late if both of its ends have one index.
            index = self.next_port = self.next_port + 1
            self.ports[number].append(f"port{index}")
            outside.append(
                f"link add port{index} index {index} up master {network} type veth peer "
                f"name {interface} address {hardware_address(number, network)} netns {pid}"
            )
            for family in self.families:
                rest = f"/24 dev {interface}" if family == 4 else f"/64 dev {interface} nodad"
                inside.append(f"address add {address(number, network, family)}{rest}")
            inside.append(f"link set {interface} up")
        self._ip(outside)
        configure(pid, "ip -batch -", inside)

    def unplug(self, number):
        self._ip(f"link set {port} down" for port in self.ports.pop(number))

    def set_cuts(self, cuts):
        """Silently drops the frames between each (host number, host number, network)."""
        self.cuts = cuts
        rules = [
            f"ether saddr {hardware_address(sender, network)} "
            f"ether daddr {hardware_address(receiver, network)} drop"
            for one, other, network in cuts
            for sender, receiver in ((one, other), (other, one))
        ]
        start = ["table bridge cuts {", "chain forward {", "type filter hook forward priority 0;"]
        configure(self.holder.pid, "nft -f -", ["flush ruleset", *start, *rules, "}", "}"])

    def close(self):
        self.holder.kill()
        self.holder.communicate()
