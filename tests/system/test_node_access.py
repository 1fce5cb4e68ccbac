"""Real OpenSSH on the test cluster, with Debian's PAM stack and packaging/pam/sshd."""

import contextlib
from pathlib import Path

import pytest
from clusters import PATIENCE, PROJECT, wait_until

SSHD = Path("/usr/sbin/sshd")
pytestmark = pytest.mark.skipif(not SSHD.exists(), reason="needs sshd; install openssh-server")

CONFIG = """
[containment]
cgroups = {cgroups}
"""
SSHD_CONFIG = """
HostKey /etc/ssh/test_key
UsePAM yes
KbdInteractiveAuthentication no
PasswordAuthentication no
"""
SSH = ["ssh", "-F", "none", "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no"]
SSH += ["-o", "UserKnownHostsFile=/dev/null", "-o", "KexAlgorithms=curve25519-sha256"]
ADMINS_FILE = "/var/lib/rota/agent/admins"
REFUSAL = "you have no job running on this node"
VIEW = (
    "cat /proc/self/cgroup; readlink /proc/self/ns/mnt /proc/self/ns/ipc;"
    "grep Cpus_allowed_list /proc/self/status;"
    "ulimit -l; echo $ROTA_JOB_ID $SLURM_JOB_ID $TMPDIR $SCRATCHDIR"
)
# Spins until the kernel has charged it a second.
BURN = "until [ $(cut -d' ' -f14 /proc/$$/stat) -ge 100 ]; do for i in {1..9999}; do :; done; done"


def set_pam(node, options="wait=0"):
    stack = Path("/etc/pam.d/sshd").read_text()
    stack = stack.replace("@include common-session\n", "@include common-session-noninteractive\n")
    stack += (PROJECT / "packaging/pam/sshd").read_text()
    stack = stack.replace("pam_rota.so", f"/usr/local/lib/security/pam_rota.so {options}")
    node.write("/etc/pam.d/sshd", stack, 0o644)


@contextlib.contextmanager
def sshd_on(node):
    node.write("/etc/ssh/sshd_config", SSHD_CONFIG, 0o644)
    set_pam(node)
    node.sh("mkdir -p /run/sshd; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/test_key")
    with node.start(SSHD, "-D", "-E", "/var/log/sshd") as server:
        try:
            wait_until(lambda: "listening" in node.read("/var/log/sshd"), "sshd to listen")
            yield
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def site(module_testbed):
    bed = module_testbed(nodes=2)
    for user in (bed.ann, bed.bob, bed.ada, bed["n1"].root):
        user.sh("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
        user.sh("cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys")
    with sshd_on(bed["n1"]):
        yield bed
    bed.assert_nothing_is_left()


@pytest.fixture
def bed(site):
    """Each test leaves the cluster as it found it."""
    yield site
    set_pam(site["n1"])
    for job in site.ann.json("queue"):
        site.ann.rota("cancel", job["id"])
    wait_until(lambda: not site.ann.json("queue"), "the jobs to end")


@pytest.fixture(params=["true", "false"], ids=["cgroups", "fallback"])
def any_bed(bed, request):
    bed.configure(CONFIG.format(cgroups=request.param))
    yield bed
    bed.configure("")


def ssh(user, command, **options):
    return user.run(*SSH, "n1", command, **options)


def assert_refused(user):
    result = ssh(user, "echo inside", check=False)
    assert result.returncode != 0
    assert result.stdout == ""
    assert REFUSAL in result.stderr


def start_job(user, *options, first=":"):
    """Returns once the script has run `first`. It then lasts until end_job."""
    script = f"{first}\nmkfifo end-$ROTA_JOB_ID\nread line <end-$ROTA_JOB_ID"
    job = user.submit("-t", "5m", "--mem", "100M", *options, script=script)
    wait_until((user.work / f"end-{job}").exists, f"job {job} to run")
    return job


def end_job(user, job):
    user.sh(f"echo >end-{job}")
    return user.wait(job)


def test_only_a_user_with_a_job_on_the_node_gets_in(bed):
    assert_refused(bed.ann)
    start_job(bed.ann, "-w", "n2")
    assert_refused(bed.ann)
    job = start_job(bed.ann, "-w", "n1")
    assert ssh(bed.ann, "id -un; echo $ROTA_JOB_ID").stdout == f"ann\n{job}\n"
    assert_refused(bed.bob)
    end_job(bed.ann, job)
    assert_refused(bed.ann)


def test_a_login_has_the_cgroups_mounts_cpus_and_variables_of_its_job(bed):
    job = start_job(bed.ann, "-w", "n1", first=f"({VIEW}) >view; echo private >/tmp/note")
    assert ssh(bed.ann, VIEW).stdout == bed.ann.read("view")
    assert f"/{job}." in bed.ann.read("view"), "the job has no cgroup"
    assert ssh(bed.ann, "cat /tmp/note").stdout == "private\n"
    assert not bed["n1"].path("/tmp/note").exists()
    assert bed.ann.run(*SSH, "-tt", "n1", "tty").stdout.startswith("/dev/pts/")


def test_a_login_is_held_to_the_memory_of_its_job(bed):
    job = start_job(bed.ann, "-w", "n1")
    result = ssh(bed.ann, "dd if=/dev/zero of=/dev/null bs=400M count=1", check=False)
    assert result.returncode != 0
    bed.ann.wait_for_state(job, "out_of_memory")


def test_the_cpu_time_of_a_login_is_charged_to_its_job(any_bed):
    job = start_job(any_bed.ann, "-w", "n1")
    ssh(any_bed.ann, BURN)
    wait_until(lambda: "sshd: ann" not in str(any_bed["n1"].processes()), "the login to close")
    assert end_job(any_bed.ann, job)["cpu_seconds"] >= 0.9


@pytest.mark.parametrize("ending", ["exit", "cancel"])
def test_a_login_and_what_it_detached_end_with_the_job(any_bed, ending):
    ann = any_bed.ann
    job = start_job(ann, "-w", "n1")
    ssh(ann, "trap '' TERM HUP; setsid env -i sleep 601 </dev/null >/dev/null 2>&1 &")
    with ann.start(*SSH, "n1", "echo inside; exec sleep 602") as login:
        assert login.stdout.readline() == "inside\n"
        assert "sleep 601" in any_bed["n1"].processes().values()
        if ending == "exit":
            assert end_job(ann, job)["state"] == "completed"
        else:
            ann.rota("cancel", job)
            ann.wait_for_state(job, "cancelled")
        assert "sleep 60" not in str(any_bed["n1"].processes())
        assert login.wait(PATIENCE) != 0


def test_a_login_joins_the_job_that_it_comes_from_or_else_the_newest(bed):
    wide = start_job(bed.ann, "-N", "2")
    newest = start_job(bed.ann, "-w", "n1")
    assert ssh(bed.ann, "echo $ROTA_JOB_ID").stdout == f"{newest}\n"
    assert ssh(bed.ann.on("n2"), "echo $ROTA_JOB_ID").stdout == f"{wide}\n"


def test_a_login_that_is_ahead_of_its_job_waits_for_it(bed):
    set_pam(bed["n1"], "wait=50")
    with bed.ann.start(*SSH, "-v", "n1", "echo $ROTA_JOB_ID") as login:
        assert any("Server accepts key" in line for line in login.stderr)
        job = start_job(bed.ann, "-w", "n1")
        assert login.communicate(timeout=PATIENCE)[0] == f"{job}\n"


def test_the_session_refuses_by_itself_if_the_account_line_is_missing(bed):
    stack = bed["n1"].read("/etc/pam.d/sshd").replace("account  required ", "# ")
    bed["n1"].write("/etc/pam.d/sshd", stack, 0o644)
    result = ssh(bed.ann, "echo inside", check=False)
    assert result.returncode != 0
    assert "inside" not in result.stdout


def test_admins_and_owners_get_in_while_the_daemons_are_dead(bed):
    job = start_job(bed.ann, "-w", "n1")
    bed["n1"].kill("agent")
    bed.head.kill("controller")
    try:
        assert ssh(bed.ada, "id -un; echo $ROTA_JOB_ID").stdout == "ada\n\n"
        assert ssh(bed["n1"].root, "id -un").stdout == "root\n"
        assert ssh(bed.ann, "echo $ROTA_JOB_ID").stdout == f"{job}\n"
        assert_refused(bed.bob)
    finally:
        bed.head.start_daemon("controller")
        bed["n1"].start_daemon("agent")
    assert end_job(bed.ann, job)["state"] == "completed"


def test_a_reload_changes_who_is_an_admin(bed):
    bed.configure('[access]\nadmins = ["bob"]')
    try:
        wait_until(lambda: "bob" in bed["n1"].read(ADMINS_FILE), "the new admins to reach n1")
        assert ssh(bed.bob, "id -un").stdout == "bob\n"
        assert_refused(bed.ada)
    finally:
        bed.configure("")
    wait_until(lambda: "bob" not in bed["n1"].read(ADMINS_FILE), "the old admins to return")


def test_a_file_of_admins_that_others_can_write_admits_only_root(bed):
    file = bed["n1"].path(ADMINS_FILE)
    mode = file.stat().st_mode
    file.chmod(0o666)
    try:
        assert_refused(bed.ada)
        assert ssh(bed["n1"].root, "id -un").stdout == "root\n"
    finally:
        file.chmod(mode)


def test_the_module_exports_only_its_entry_points(site):
    listing = site["n1"].sh("nm -D --defined-only /usr/local/lib/security/pam_rota.so")
    names = {line.split()[-1] for line in listing.splitlines()}
    assert names == {"pam_sm_acct_mgmt", "pam_sm_open_session", "pam_sm_close_session"}
