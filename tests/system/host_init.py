"""Process 1 of a test host. hosts.py starts it in new namespaces, with a JSON description.

It gives the host a root of its own, an overlay on the machine's, so that nothing written in there
reaches the machine. Then it reaps orphans until its input closes: a host ends with its test.
"""

import ctypes
import json
import os
import signal
import sys

MS_BIND, MS_REC, MS_SHARED = 1 << 12, 1 << 14, 1 << 20
MNT_DETACH = 2
DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "fuse"]
LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}

libc = ctypes.CDLL(None, use_errno=True)


def call(function, *arguments):
    words = [os.fsencode(word) if isinstance(word, str) else word for word in arguments]
    if getattr(libc, function)(*words) != 0:
        raise OSError(f"{function}{arguments}: {os.strerror(ctypes.get_errno())}")


def mount(source, target, kind=None, options=None, flags=0):
    if not os.path.exists(target):
        os.makedirs(target)
    call("mount", source, target, kind, ctypes.c_ulong(flags), options)


def make_devices():
    mount("tmpfs", "dev", "tmpfs", "mode=755")
    for name in DEVICES:
        if os.path.exists(f"/dev/{name}"):
            model = os.stat(f"/dev/{name}")
            os.mknod(f"dev/{name}", model.st_mode, model.st_rdev)
            os.chmod(f"dev/{name}", 0o666)
    for name, target in {**LINKS, "ptmx": "pts/ptmx"}.items():
        os.symlink(target, f"dev/{name}")
    mount("devpts", "dev/pts", "devpts", "newinstance,ptmxmode=666,mode=620,gid=5")
    mount("tmpfs", "dev/shm", "tmpfs")


def mount_kernel(hierarchies):
    mount("proc", "proc", "proc")
    mount("sysfs", "sys", "sysfs")
    if all(folder != "/sys/fs/cgroup" for folder, _, _ in hierarchies):
        mount("tmpfs", "sys/fs/cgroup", "tmpfs", "mode=755")
    for folder, kind, options in hierarchies:
        mount(kind, f".{folder}", kind, options)
    # The kernel has one boot id, but a host needs a new one at each boot.
    with open("/proc/sys/kernel/random/uuid") as source, open("run/boot_id", "w") as copy:
        copy.write(source.read())
    mount("run/boot_id", "proc/sys/kernel/random/boot_id", flags=MS_BIND)


def boot(host):
    os.umask(0o022)
    call("sethostname", host["name"], len(host["name"]))
    layers = host["layers"]
    options = f"lowerdir=/,upperdir={layers}/changes,workdir={layers}/work"
    mount("overlay", f"{layers}/root", "overlay", options)
    os.chdir(f"{layers}/root")
    mount("tmpfs", "run", "tmpfs", "mode=755")
    make_devices()
    mount_kernel(host["hierarchies"])
    for target, source in host["folders"].items():
        mount(source, f".{target}", flags=MS_BIND)
    call("pivot_root", ".", ".")
    call("umount2", ".", MNT_DETACH)
    os.chdir("/")
    # As under systemd, so that a job's mounts leak here if they would leak there.
    mount(None, "/", flags=MS_REC | MS_SHARED)


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("this is a test host's first process; use scripts/testbed")
    boot(json.loads(sys.argv[1]))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then reaps for us.
    print("ready", flush=True)
    sys.stdin.read()
