"""Emulated machines on the test cluster's management network, each behind an IPMI simulator."""

import subprocess

import switch
from bmcs import Chassis, IpmiBmc

BMC_ADDRESS = switch.address(200, "management", 4)


def prepare_switch(bed):
    """The BMCs live in the switch's namespace."""
    switch.configure(bed.switch.holder.pid, "ip -batch -",
                     ["link set lo up", f"address add {BMC_ADDRESS}/24 dev management"])


class Guest(Chassis):
    """`disks` is {serial number: MiB}; they are blank. With `firmware` it boots by UEFI."""

    def __init__(self, bed, name, number, disks=None, firmware=None):
        super().__init__()
        self.name = name
        self.mac = f"52:54:00:00:00:{number:02x}"
        self.address = switch.address(number, "management", 4)
        self.folder = bed.disk / name
        self.folder.mkdir()
        self.disks = {serial: self.folder / serial for serial in disks or {}}
        for serial, path in self.disks.items():
            with open(path, "wb") as disk:
                disk.truncate(disks[serial] << 20)
        self.firmware = firmware
        self.process = None
        self.enter = ["nsenter", f"--target={bed.switch.holder.pid}", "--net"]
        switch.configure(bed.switch.holder.pid, "ip -batch -",
                         [f"tuntap add {name} mode tap", f"link set {name} up master management"])
        self.bmc = IpmiBmc(self.folder / "bmc", self, BMC_ADDRESS, 6230 + number, prefix=self.enter)

    def __enter__(self):
        self.bmc.__enter__()
        return self

    def __exit__(self, *_):
        self.power_off()
        self.bmc.__exit__()

    def is_on(self):
        return bool(self.process) and self.process.poll() is None

    def power_on(self):
        if self.is_on():
            return
        words = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "qemu64,+rdrand", "-m", "1G"]
        words += ["-nodefaults", "-display", "none", "-machine", "graphics=off"]
        words += ["-serial", f"unix:{self.bmc.serial.path}", "-device", "virtio-rng-pci"]
        words += ["-netdev", f"tap,id=port,ifname={self.name},script=no,downscript=no"]
        port = f"virtio-net-pci,netdev=port,mac={self.mac},bootindex=1"
        # QEMU's own network ROM is iPXE. Without it, the firmware has to fetch iPXE by TFTP.
        words += ["-device", f"{port},romfile=", "-bios", self.firmware] if self.firmware else [
            "-device", port]
        for serial, path in self.disks.items():
            words += ["-drive", f"id={serial},file={path},format=raw,if=none,cache=unsafe"]
            words += ["-device", f"virtio-blk-pci,drive={serial},serial={serial}"]
        self.process = subprocess.Popen(self.enter + words, stdin=subprocess.DEVNULL)

    def power_off(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def reset(self):
        self.power_off()
        self.power_on()
