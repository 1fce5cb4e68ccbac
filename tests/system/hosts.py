"""A test host, which is a set of namespaces with its own root, and a user's shell on one."""

import contextlib
import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PurePosixPath

import switch
from cgroups import Cgroup
from clusters import PATIENCE, Shell, is_alive, wait_until

USERS = {"ann": 2001, "bob": 2002, "cyd": 2003, "ada": 2004}  # Each has a group of that name.
GROUPS = {"physics": (3001, ["ann", "bob"]), "operators": (3002, ["ada"])}
PATH = "/usr/local/bin:/usr/local/libexec/rota/compat:/usr/sbin:/usr/bin:/sbin:/bin"
OWN_FOLDERS = ["/tmp", "/var/tmp", "/var/lib", "/var/log", "/root"]
NAMESPACES = ["--mount", "--net", "--uts", "--ipc", "--cgroup"]
UNCACHED = ["-o", "nonempty,attr_timeout=0,entry_timeout=0,negative_timeout=0"]
DAEMON_FILES = "/run/rota/{}.pid"

libc = ctypes.CDLL(None, use_errno=True)


def system_entries(file):
    """The machine's lines of passwd or group, less those of its people."""
    lines = Path(file).read_text().splitlines()
    return [line for line in lines if not 1000 <= int(line.split(":")[2]) < 65534]


def account_files():
    users, groups = system_entries("/etc/passwd"), system_entries("/etc/group")
    users += [f"{name}:x:{uid}:{uid}::/home/{name}:/bin/bash" for name, uid in USERS.items()]
    groups += [f"{name}:x:{uid}:" for name, uid in USERS.items()]
    groups += [f"{name}:x:{gid}:{','.join(names)}" for name, (gid, names) in GROUPS.items()]
    passwords = [f"{line.split(':')[0]}:*:19000:0:99999:7:::" for line in users]
    return {"passwd": users, "group": groups, "shadow": passwords}


def make_homes(folder):
    folder.mkdir()
    for name, uid in USERS.items():
        (folder / name).mkdir(mode=0o700)
        os.chown(folder / name, uid, uid)


@contextlib.contextmanager
def children_in_pid_namespace_of(pid):
    """nsenter would fork to do this, and signals to its Popen would then miss the command."""

    def choose(process):
        with open(f"/proc/{process}/ns/pid") as namespace:
            if libc.setns(namespace.fileno(), 0) != 0:
                raise OSError(ctypes.get_errno(), "setns")

    choose(pid)
    try:
        yield
    finally:
        choose("self")


class User(Shell):
    """A Shell on a host. `home` is the path in there, and `work` that folder as tests see it."""

    def __init__(self, host, name):
        self.host = host
        self.name = name
        self.uid = 0 if name == "root" else USERS[name]
        self.home = PurePosixPath("/root" if name == "root" else f"/home/{name}")
        self.env = {"HOME": self.home, "USER": name, "LOGNAME": name, "PATH": PATH}
        self.env.update(SHELL="/bin/bash", LANG="C.UTF-8")

    @property
    def work(self):
        return self.host.disk / "root" if self.uid == 0 else self.host.homes / self.name

    def on(self, host):
        """The same user on the host of that name."""
        return User(self.host.testbed[host], self.name)

    def start(self, *command, env=None, cwd=None, **options):
        for stream in ("stdin", "stdout", "stderr"):
            options.setdefault(stream, subprocess.PIPE)
        folder = self.home / (cwd or "")
        variables = {**self.env, "PWD": folder, **(env or {})}
        words = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--init-groups"]
        words += ["env", "-i", f"--chdir={folder}", *(f"{k}={v}" for k, v in variables.items())]
        return self.host.spawn([*words, *command], **{"text": True, **options})

    def run(self, *command, check=True, input=None, timeout=PATIENCE, **options):
        options.setdefault("stdin", subprocess.DEVNULL if input is None else subprocess.PIPE)
        with self.start(*command, **options) as process:
            try:
                output, errors = process.communicate(input, timeout)
            finally:
                process.kill()
        status = process.returncode
        assert status == 0 or not check, f"{self.name}: {command} gave {status}: {errors}"
        return subprocess.CompletedProcess(command, status, output, errors)

    def sh(self, script, **options):
        """The output of text for /bin/sh."""
        return self.run("sh", "-c", script, **options).stdout

    def write(self, name, text):
        os.chown(super().write(name, text), self.uid, self.uid)
        return self.home / name


class Host:
    """Its files survive a reboot, except /run and /dev/shm. Daemons: "controller", "agent"."""

    def __init__(self, testbed, name, number, homes):
        self.testbed = testbed
        self.name = name
        self.number = number
        self.disk = testbed.disk / name
        self.layers = testbed.memory / name
        self.homes = homes or self.disk / "home"
        self.root = User(self, "root")
        self.run, self.sh, self.start = self.root.run, self.root.sh, self.root.start
        self.rota, self.json = self.root.rota, self.root.json
        self.holder = None
        self.init = None
        self.children = []
        for folder in OWN_FOLDERS:
            (self.disk / folder[1:]).mkdir(parents=True)
            (self.disk / folder[1:]).chmod(0o1777 if folder.endswith("tmp") else 0o755)
        for folder in ("changes/etc", "work", "root"):
            (self.layers / folder).mkdir(parents=True)
        if not homes:
            make_homes(self.homes)

    def write_etc(self, files):
        """Before the first boot."""
        for name, lines in {**files, "hostname": [self.name]}.items():
            (self.layers / "changes/etc" / name).write_text("\n".join(lines) + "\n")
        (self.layers / "changes/etc/shadow").chmod(0o600)

    def user(self, name):
        return User(self, name)

    def address(self, network="management", family=4):
        return switch.address(self.number, network, family)

    def path(self, path):
        """The host's `path` as tests can open it. Absolute links in it lead out of the host."""
        assert self.init, f"{self.name} is off"
        return Path(f"/proc/{self.init}/root/{path}")

    def read(self, path):
        """Empty while the file does not exist."""
        with contextlib.suppress(FileNotFoundError):
            return self.path(path).read_text(errors="replace")
        return ""

    def write(self, path, text, mode=0o755):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)
        self.path(path).chmod(mode)
        return path

    def spawn(self, command, **options):
        assert self.init, f"{self.name} is off"
        words = [*self.cgroup.enter(), "nsenter", f"--target={self.init}", *NAMESPACES, *command]
        with children_in_pid_namespace_of(self.init):
            child = subprocess.Popen([str(word) for word in words], env={"PATH": PATH}, **options)
        self.children.append(child)
        return child

    def power_on(self):
        self.begin_boot()
        self.finish_boot()

    def begin_boot(self):
        self.cgroup = Cgroup(f"{self.testbed.disk.name}-{self.name}")
        folders = {folder: self.disk / folder[1:] for folder in OWN_FOLDERS}
        folders.update({"/home": self.homes, **self.testbed.common_folders})
        description = {"name": self.name, "layers": self.layers, "folders": folders}
        description["hierarchies"] = self.cgroup.mounts
        words = [*self.cgroup.enter(), "unshare", *NAMESPACES, "--pid", "--kill-child"]
        words += [sys.executable, "-IS", Path(__file__).with_name("host_init.py")]
        self.holder = subprocess.Popen(
            [*words, json.dumps(description, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def finish_boot(self):
        assert self.holder.stdout.readline() == b"ready\n", f"{self.name} did not boot"
        holder = self.holder.pid
        self.init = int(Path(f"/proc/{holder}/task/{holder}/children").read_text())
        self.testbed.switch.plug(self.number, self.init)
        self.mounts_at_boot = self.mounts()

    def power_off(self):
        """As by pulling the plug: the other hosts hear nothing."""
        self.testbed.switch.unplug(self.number)
        self.begin_halt()
        self.finish_halt()

    def begin_halt(self):
        self.holder.stdin.close()
        self.init = None

    def finish_halt(self):
        def halted():
            self.cgroup.thaw()
            # A PID namespace lasts until we have reaped those of its processes that are ours.
            self.children = [child for child in self.children if child.poll() is None]
            return self.holder.poll() is not None

        wait_until(halted, f"{self.name} to halt")
        self.holder.stdout.close()
        self.holder = None
        self.cgroup.remove()

    def squash_root(self):
        """Until the next boot, each home here is closed to all but its owner, even to root.

        FUSE does that to a user's own mount. It is stricter than NFS with root_squash, where
        changing the effective user is enough.
        """
        self.sh("mkdir -p /srv/homes && mount --bind /home /srv/homes")
        self.sh("mount --make-private /srv/homes")
        for name in USERS:
            self.user(name).run("bindfs", "--no-allow-other", *UNCACHED, f"/srv/homes/{name}",
                                f"/home/{name}", cwd="/")
        self.mounts_at_boot = self.mounts()

    def daemons(self):
        """Those that are installed here."""
        state = self.disk / "var/lib/rota"
        return [name for name in ("controller", "agent") if (state / name).exists()]

    def reboot(self):
        """A loss of power, if the host is on. Then it boots and starts its daemons."""
        if self.init:
            self.power_off()
        shutil.rmtree(self.disk / "tmp")
        (self.disk / "tmp").mkdir()
        (self.disk / "tmp").chmod(0o1777)
        self.power_on()
        for daemon in self.daemons():
            self.start_daemon(daemon)

    def pid(self, daemon="agent"):
        """The daemon's process id in the host."""
        return int(self.read(DAEMON_FILES.format(daemon)))

    def is_alive(self, pid):
        return is_alive(f"{self.init}/root/proc/{pid}")

    def kill(self, daemon="agent"):
        """kill -9. The daemon stays dead until start_daemon."""
        pid = self.pid(daemon)
        self.sh(f"kill -9 {pid}")
        wait_until(lambda: not self.path(f"/proc/{pid}").exists(), f"{daemon} to die")

    def start_daemon(self, daemon="agent"):
        self.run("rotad", daemon, "--daemon")

    def restart(self, daemon="agent"):
        self.kill(daemon)
        self.start_daemon(daemon)

    def log(self, daemon="agent"):
        files = sorted((self.disk / "var/log/rota").glob(f"{daemon}*"), reverse=True)
        return "".join(file.read_text(errors="replace") for file in files)

    def processes(self):
        """{process id in the host: command line} of the living, but for process 1."""
        found = {}
        for entry in self.path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if entry.name != "1" and (command := (entry / "cmdline").read_bytes()):
                    found[int(entry.name)] = os.fsdecode(command).replace("\0", " ").strip()
        return found

    def mounts(self):
        return {line.split()[1] for line in self.read("/proc/1/mounts").splitlines()}

    def leftovers(self):
        """What an idle host should not have: jobs' processes, mounts and control groups."""
        left = [
            f"process {pid} {command}"
            for pid, command in self.processes().items()
            if os.path.basename(command.split()[0]) not in ("rotad", "bindfs")
        ]
        left += [f"mount {mount}" for mount in self.mounts() - self.mounts_at_boot]
        # The agent's own groups stay. A job's are called JOB.ATTEMPT.
        for group in self.cgroup.descendants():
            if group.name[0].isdigit():
                left.append(f"cgroup {group}")
        return [f"{self.name}: {thing}" for thing in left]
