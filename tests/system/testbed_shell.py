"""What scripts/testbed runs: a test cluster for the length of one command."""

import argparse
import os
import shlex
import signal
import subprocess
import sys

from hosts import NAMESPACES
from testbed import Testbed

ON = """#!/bin/sh
# usage: on [USER@]HOST [COMMAND...]
case $1 in *@*) user=${{1%@*}} ;; *) user=root ;; esac
case ${{1#*@}} in
{hosts}
*) echo "usage: on [USER@]HOST [COMMAND...]; the hosts are {names}" >&2; exit 2 ;;
esac
shift
[ $# -gt 0 ] || set -- bash
enter setpriv --reuid="$user" --regid="$user" --init-groups --reset-env \\
    sh -c 'cd && export PATH="$0" && exec "$@"' {path} "$@"
"""


def write_on(bed):
    """Makes the command `on`, and returns its folder."""
    cases = []
    for host in bed.hosts.values():
        words = [*host.cgroup.enter(), "nsenter", f"--target={host.init}", "--pid", *NAMESPACES]
        cases.append(f'{host.name}) enter() {{ exec {shlex.join(map(str, words))} "$@"; }} ;;')
    script = bed.disk / "bin" / "on"
    script.parent.mkdir()
    path = bed.head.root.env["PATH"]
    script.write_text(ON.format(hosts="\n".join(cases), names=" ".join(bed.hosts), path=path))
    script.chmod(0o755)
    return script.parent


def main():
    parser = argparse.ArgumentParser(prog="scripts/testbed")
    parser.add_argument("--nodes", type=int, default=4)
    parser.add_argument("--config", type=argparse.FileType())
    parser.add_argument("--bare", action="store_true")
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    config = options.config.read() if options.config else ""
    with Testbed(options.nodes, config, install=not options.bare) as bed:
        os.environ["PATH"] = f"{write_on(bed)}:{os.environ['PATH']}"
        if not options.command:
            print(f"The hosts are {' '.join(bed.hosts)}. Try: on ann@login rota run hostname")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command.
        return subprocess.call(options.command or ["bash", "--norc"])


if __name__ == "__main__":
    sys.exit(main())
