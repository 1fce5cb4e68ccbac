"""Control groups for test hosts: one folder in each hierarchy, below this process's own."""

import contextlib
import os
from pathlib import Path

from clusters import wait_until


def hierarchies():
    """[(mount point, file system, mount options, this process's folder in it)]"""
    own = [line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()]
    found = []
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, folder, kind, options = line.split()[:4]
        for controllers, path in own:
            if kind == "cgroup2" and not controllers:
                found.append((folder, kind, "", Path(folder + path)))
            elif kind == "cgroup" and set(controllers.split(",")) <= set(options.split(",")):
                found.append((folder, kind, controllers, Path(folder + path)))
    return found


class Cgroup:
    def __init__(self, name):
        self.mounts = [hierarchy[:3] for hierarchy in hierarchies()]
        self.folders = [hierarchy[3] / name for hierarchy in hierarchies()]
        self.doors = []
        for folder in self.folders:
            folder.mkdir()
            is_version_1 = (folder / "tasks").exists()
            self.doors.append(folder / ("tasks" if is_version_1 else "cgroup.procs"))
            for file in ("cpuset.cpus", "cpuset.mems"):
                if is_version_1 and (folder / file).exists():
                    (folder / file).write_text((folder.parent / file).read_text())

    def enter(self):
        """The words that run the command after them in this group."""
        script = 'while [ "$1" != -- ]; do echo 0 >"$1" || exit; shift; done; shift; exec "$@"'
        return ["/bin/sh", "-c", script, "enter", *self.doors, "--"]

    def descendants(self):
        """The groups below this one, the deepest first."""
        return [
            Path(parent, name)
            for folder in self.folders
            for parent, names, _ in os.walk(folder, topdown=False)
            for name in names
        ]

    def thaw(self):
        """In version 1, a frozen process survives even kill -9."""
        for folder in self.descendants():
            with contextlib.suppress(OSError), open(folder / "freezer.state", "r+") as state:
                state.write("THAWED")

    def remove(self):
        def removed():
            for folder in self.descendants() + self.folders:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            return not any(folder.exists() for folder in self.folders)

        wait_until(removed, f"{self.folders} to be empty")
