"""Fixtures for tests of whole clusters. clusters.py and testbed.py have what they give."""

import contextlib
import os

import pytest

pytest.register_assert_rewrite("clusters", "hosts", "testbed")

from clusters import PROGRAMS, Cluster, Shell  # noqa: E402
from testbed import Testbed  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "root: needs root; set on every test that uses a testbed")
    if os.geteuid() == 0 and os.environ.get("ROTA_ISOLATED") != "yes":
        raise pytest.UsageError("these tests kill processes; as root, use scripts/isolate")
    if not (PROGRAMS / "rota").exists():
        raise pytest.UsageError(f"{PROGRAMS}/rota is missing; run scripts/build or set ROTA_BUILD")


@pytest.hookimpl(tryfirst=True)  # Before -m selects by the mark.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"testbed", "module_testbed"} & set(item.fixturenames):
            item.add_marker("root")
        if item.get_closest_marker("root") and os.geteuid() != 0:
            item.add_marker(pytest.mark.skip(reason="needs root; run scripts/test as root"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed:
        report.sections += [("daemons' logs", bed.logs()) for bed in Testbed.running]


def finish(running):
    for log in sorted(running.directory.glob("log/*.log")):  # pytest shows them after a failure.
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}")
    try:
        running.down()
    finally:
        running.assert_nothing_is_left()


def start_clusters(tmp_path):
    with contextlib.ExitStack() as cleanup:
        made = []

        def start(*arguments, **options):
            made.append(Cluster(tmp_path / f"c{len(made)}"))
            cleanup.callback(finish, made[-1])
            made[-1].up(*arguments, **options)
            return made[-1]

        yield start


@pytest.fixture
def cluster(tmp_path):
    """`cluster(nodes=1, cpus=2, config="", gpus=None, memory=None)` starts a Cluster."""
    yield from start_clusters(tmp_path)


@pytest.fixture(scope="module")
def module_cluster(tmp_path_factory):
    """Like cluster, for a module's own fixture: its tests then share one cluster."""
    yield from start_clusters(tmp_path_factory.mktemp("module"))


@pytest.fixture
def shell(tmp_path):
    """A Shell with no cluster. A personal cluster that the test starts in it is stopped."""
    user = Shell(tmp_path / "user")
    yield user
    for lock in user.root.rglob("keeper.lock"):
        user.rota("down", "--dir", lock.parent)
    user.assert_nothing_is_left()


def start_testbeds():
    with contextlib.ExitStack() as cleanup:
        yield lambda *arguments, **options: cleanup.enter_context(Testbed(*arguments, **options))


@pytest.fixture
def testbed():
    """`testbed(nodes=4, config="", ...)` starts a Testbed, which must be clean at the end."""
    yield from start_testbeds()


@pytest.fixture(scope="module")
def module_testbed():
    """Like testbed, for a module's own fixture: its tests then share one cluster."""
    yield from start_testbeds()
