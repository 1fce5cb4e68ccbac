"""Fixtures for tests of whole clusters. clusters.py has the objects that they give."""

import contextlib
import os

import pytest

pytest.register_assert_rewrite("clusters")

from clusters import PROGRAMS, Cluster, Shell  # noqa: E402


def pytest_configure():
    if os.geteuid() == 0 and os.environ.get("ROTA_ISOLATED") != "yes":
        raise pytest.UsageError("these tests kill processes; as root, use scripts/isolate")
    if not (PROGRAMS / "rota").exists():
        raise pytest.UsageError(f"{PROGRAMS}/rota is missing; run scripts/build or set ROTA_BUILD")


def finish(running):
    for log in sorted(running.directory.glob("log/*.log")):  # pytest shows them after a failure.
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}")
    try:
        running.down()
    finally:
        running.assert_nothing_is_left()


@pytest.fixture
def cluster(tmp_path):
    """`cluster(nodes=1, cpus=2, config="", gpus=None, memory=None)` starts a Cluster."""
    with contextlib.ExitStack() as cleanup:
        made = []

        def start(*arguments, **options):
            made.append(Cluster(tmp_path / f"c{len(made)}"))
            cleanup.callback(finish, made[-1])
            made[-1].up(*arguments, **options)
            return made[-1]

        yield start


@pytest.fixture
def shell(tmp_path):
    """A Shell with no cluster. A personal cluster that the test starts in it is stopped."""
    user = Shell(tmp_path / "user")
    yield user
    for lock in user.root.rglob("keeper.lock"):
        user.rota("down", "--dir", lock.parent)
    user.assert_nothing_is_left()
