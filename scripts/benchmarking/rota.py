"""A personal Rota cluster to measure."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from .commands import BUILD, Shell

CONTAINED = "[containment]\ncgroups = true\nbind_cpus = true\nprivate_tmp = true\n"


@contextlib.contextmanager
def rota_cluster(folder: Path, nodes: int, cpus: int, config: str = "") -> Iterator[Shell]:
    """Gives a shell whose `rota` and Slurm commands reach the cluster."""
    folder.mkdir()
    (folder / "site.toml").write_text(config)
    path = f"{BUILD}/bin:{BUILD}/libexec/rota/compat:{os.environ['PATH']}"
    shell = Shell(folder, {**os.environ, "PATH": path, "ROTA_DIR": str(folder / "state")})
    shell.run("rota", "up", "--nodes", str(nodes), "--cpus", str(cpus), "--config", "site.toml")
    try:
        yield shell
    finally:
        shell.run("rota", "down")
