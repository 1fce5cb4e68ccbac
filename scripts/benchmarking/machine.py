"""What the figures were measured on."""

import os
import platform
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from .commands import CORES, Shell


@dataclass(frozen=True)
class Machine:
    processor: str
    cores: int
    memory_gib: int
    kernel: str
    file_system: str
    sync_ms: float
    load: float  # Over the minute before the run.

    def __str__(self) -> str:
        return (f"{self.cores} cores of {self.processor}, {self.memory_gib} GiB, Linux "
                f"{self.kernel}; {self.file_system} syncs in {self.sync_ms:.2f} ms; "
                f"the load was {self.load:.1f}")


def sync_milliseconds(folder: Path) -> float:
    """Of a page that is appended to a file, as in a commit."""
    times = []
    with open(folder / "synced", "wb", buffering=0) as file:
        for _ in range(25):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file)
            times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def describe_machine(folder: Path) -> Machine:
    """`folder` is on the disk that the clusters will use."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    mounts = Shell(folder, os.environ).run("findmnt", "--noheadings", "-o", "FSTYPE", "-T", ".")
    return Machine(
        processor=model[1] if model else platform.machine(),
        cores=CORES,
        memory_gib=round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        kernel=platform.release(),
        file_system=mounts.split()[-1],
        sync_ms=sync_milliseconds(folder),
        load=os.getloadavg()[0])
