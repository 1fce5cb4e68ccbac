"""Jobs without a shared file system: what goes in, what comes back, and what if it cannot."""

import contextlib
import filecmp
import os
import re
import signal
import stat

import pytest

from clusters import processes_under, wait_until

APART = "--no-shared-files"
NO_SHARED_FILES = "[cluster]\nshared_files = false\n"


def gate(path):
    """Shell text that waits for a file."""
    return f"until [ -e {path} ]; do sleep 0.02; done"


def note(user, job):
    return user.rota("why", job).stdout


def undelivered(cluster):
    return [
        *cluster.directory.glob("**/spool/outbox/*"),
        *cluster.directory.glob("**/spool/receipts/*"),
    ]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_files_go_in_and_results_are_back_when_the_job_has_ended(cluster):
    c = cluster(nodes=2)
    (c.work / "data/empty").mkdir(parents=True)
    c.write("data/a b", "one\n").chmod(0o640)
    c.write("x.par", "two\n")
    c.write("unasked", "")
    (c.home / "far").write_text("three\n")
    c.write("tool", "#!/bin/sh\ncat 'data/a b' x.par far -\n")
    c.write("in", "four\n")
    c.write("out", "an earlier job's\n")
    script = """
        [ "$PWD" = "$SCRATCHDIR" ] && ./tool; find . -mindepth 1 | sort; stat -c %a 'data/a b'
        echo complaint >&2
        mkdir -p res/deep res/none logs; echo r >res/deep/r; chmod 750 res/deep/r
        echo l >logs/$ROTA_JOB_ID.log; echo t >logs/t.tmp; ln -s x.par link; exit 3"""
    options = ["--stage-in", f"data,tool,*.par,{c.home}/far", "-i", "in", "-o", "out", "-e", "err"]
    job = c.submit("-w", "n2", *options, "--stage-out", "res/,*/%j.log,link,gone", script=script)
    assert c.rota("wait", job, check=False).returncode == 3
    names = "./data\n./data/a b\n./data/empty\n./far\n./tool\n./x.par\n"
    assert c.read("out") == f"one\ntwo\nthree\nfour\n{names}640\n"
    assert c.read("err") == "complaint\nrota: --stage-out gone matched nothing\n"
    assert (c.read("res/deep/r"), mode(c.work / "res/deep/r")) == ("r\n", 0o750)
    assert (c.work / "res/none").is_dir()
    assert os.listdir(c.work / "logs") == [f"{job}.log"]
    assert c.read("link") == "two\n" and not (c.work / "link").is_symlink()
    assert not list(c.work.glob("**/.rota*")) and not undelivered(c)


def test_many_small_files_come_back(cluster):
    c = cluster()
    job = c.submit("--stage-out", "d", script="mkdir d; seq 300 | split -l 1 -d -a 3 - d/")
    c.rota("wait", job)
    assert [c.read(f"d/{n:03}") for n in range(300)] == [f"{n + 1}\n" for n in range(300)]


def test_steps_work_in_each_nodes_own_copy(cluster):
    c = cluster(nodes=2)
    (c.work / "sub").mkdir()
    c.write("sub/note", "hello\n")
    step = """rota run sh -c 'echo "${PWD#$SCRATCHDIR}" $(cat sub/note note 2>/dev/null)'"""
    job = c.submit("-N", 2, "--stage-in", "sub", "-o", "out", script=f"{step}; cd sub; {step}")
    c.rota("wait", job)
    assert c.read("out") == " hello\n" * 2 + "/sub hello\n" * 2


def test_a_site_without_shared_files_carries_each_tasks_input(cluster):
    c = cluster(config=NO_SHARED_FILES)
    for index in (1, 2, 3):
        c.write(f"in.{index}", f"line {index}\n")
    options = ["-a", "1-3", "-i", "in.%a", "-o", "out", "--open-mode", "append"]
    job = c.submit(*options, "--hold", script="cat; ls")
    for path in c.work.glob("in.*"):
        path.unlink()
    c.restart("controller")
    c.rota("release", job)
    c.rota("wait", job)
    assert sorted(c.read("out").splitlines()) == ["line 1", "line 2", "line 3"]


def test_a_requeued_job_gets_its_files_again_and_adds_to_its_output(cluster):
    c = cluster()
    c.write("data", "fresh\n")
    script = f"cat data; echo spoilt >data; {gate(c.work / 'go')}"
    job = c.submit("--stage-in", "data", "-o", "out", script=script)
    c.wait_for_file("out")
    (c.work / "data").unlink()
    c.rota("requeue", job)
    wait_until(lambda: c.read("out") == "fresh\nfresh\n", "the second attempt")
    c.write("go", "")
    c.rota("wait", job)
    assert c.read("out") == "fresh\nfresh\n"


def test_what_cannot_travel_is_refused_with_the_cure(cluster):
    c = cluster()
    with open(c.work / "big", "w") as big:
        big.truncate(1 << 40)
    os.mkfifo(c.work / "pipe")
    (c.work / "loop").mkdir()
    (c.work / "loop/again").symlink_to(".")
    (c.home / "twin").touch()
    c.write("twin", "")
    for options, words in [
        (["--stage-in", "big"], "--bind"),
        ([APART, "-i", "big"], "--bind"),
        ([APART, "-i", "absent"], "does not exist"),
        (["--stage-in", "absent"], "No such file"),
        (["--stage-in", "pipe"], "neither a file nor a folder"),
        (["--stage-in", "loop"], "symbolic links"),
        (["--stage-in", f"twin,{c.home}/twin"], "rename one"),
        (["--stage-out", "../up"], "not inside the job's folder"),
        (["--stage-out", "/etc/motd"], "not inside the job's folder"),
    ]:
        result = c.rota("submit", *options, "--", "true", check=False)
        assert result.returncode != 0 and words in result.stderr, (options, result.stderr)
    assert c.json("queue") == []


def test_a_stopped_job_sends_what_fits_and_says_what_did_not(cluster):
    c = cluster()
    script = "truncate -s 257M big; echo s >small; mkfifo pipe; echo ready; sleep 600"
    job = c.submit("--stage-out", "*", "-o", "out", script=script)
    c.wait_for_file("out")
    c.rota("cancel", job)
    assert c.wait(job)["state"] == "cancelled"
    assert c.read("small") == "s\n" and not (c.work / "big").exists()
    assert "rota: big was not staged out: it passes the limit of 256M" in c.read("out")
    assert "rota: pipe was not staged out" in c.read("out")
    assert "big was not staged out" in note(c, job)


def test_logs_follows_a_running_job_that_truncates_its_own_stream(cluster):
    c = cluster(nodes=2)
    script = f"echo first; {gate(c.work / 'go')}; echo the second is longer >/dev/stderr"
    job = c.submit(APART, "-w", "n2", script=script)
    with c.start("rota", "logs", "-f", job) as logs:
        try:
            assert logs.stdout.readline() == "first\n"
        finally:
            c.write("go", "")
        assert logs.stdout.read() == "the second is longer\n"


def test_output_arrives_exactly_once_whatever_is_killed_on_the_way(cluster):
    c = cluster(nodes=2)
    victims = ["n1", "receive", "n2", "send|finish", "controller"]
    lines = 800_000
    script = "\n".join(
        f"{gate(c.work / f'go{turn}')}; seq {turn * lines + 1} {(turn + 1) * lines}"
        for turn in range(len(victims))
    )
    job = c.submit(APART, "-w", "n2", "-o", "out", script=script)
    out = c.work / "out"
    wait_until(out.exists, "the empty output")
    for turn, victim in enumerate(victims):
        before = out.stat().st_size
        c.write(f"go{turn}", "")
        wait_until(lambda: out.stat().st_size > before, "more output")
        if (c.directory / f"{victim}.pid").exists():
            c.restart(victim)
            continue
        for pid, command in processes_under(c.directory).items():
            if re.match(f"rota-courier ({victim}) ", command):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    assert c.wait(job)["state"] == "completed"
    wait_until(lambda: not list(c.directory.glob("**/spool/outbox/*")), "the delivery")
    c.run("sh", "-c", f"seq {len(victims) * lines} >expected")
    assert filecmp.cmp(out, c.work / "expected", shallow=False)


def test_a_job_that_ends_while_its_agent_is_dead_still_delivers(cluster):
    c = cluster(nodes=2)
    script = f"echo a; {gate(c.work / 'go')}; echo b | tee result"
    job = c.submit("--stage-out", "result", "-w", "n2", "-o", "out", script=script)
    c.wait_for_file("out")
    with c.without("n2"):
        c.write("go", "")
        wait_until(lambda: list(c.directory.glob("**/outbox/*/files/result")), "the bundle")
    c.rota("wait", job)
    assert (c.read("out"), c.read("result")) == ("a\nb\n", "b\n")


def test_a_job_that_ends_while_the_controller_is_away_is_not_seen_before_its_output(cluster):
    c = cluster(nodes=2)
    job = c.submit(APART, "-w", "n2", "-o", "out", script=f"echo a; {gate(c.work / 'go')}; echo b")
    c.wait_for_file("out")
    with c.without("controller"):
        c.write("go", "")
        wait_until(lambda: "not all of its output" in c.log("n2"), "a refused round")
    c.rota("wait", job)
    assert c.read("out") == "a\nb\n"


def run_without_its_folder(c):
    """Returns the bundle that the job's note names."""
    (c.work / "here").mkdir()
    job = c.submit("--stage-out", "r", "-D", "here", "-o", "out", "--hold", script="echo x | tee r")
    (c.work / "here").rmdir()
    c.rota("release", job)
    assert c.wait(job)["state"] == "completed"
    (bundle,) = c.directory.glob("**/spool/outbox/*")
    for text in (note(c, job), c.log("n1")):
        assert f"n1:{bundle}" in text and "No such file" in text and "30 days" in text
    assert (bundle / "stdout").read_text() == (bundle / "files/r").read_text() == "x\n"
    return bundle


def test_files_whose_folder_is_gone_are_kept_and_arrive_when_it_is_back(cluster):
    c = cluster()
    run_without_its_folder(c)
    (c.work / "here").mkdir()
    wait_until(lambda: not undelivered(c), "the delivery")
    assert c.read("here/out") == c.read("here/r") == "x\n"


def test_files_that_could_not_be_delivered_for_a_month_are_removed(cluster):
    c = cluster()
    bundle = run_without_its_folder(c)
    os.utime(bundle / "ended", (0, 0))
    wait_until(lambda: "have been removed" in c.log("n1"), "the log's line")
    assert not bundle.exists()


@pytest.fixture(scope="module")
def bed(module_testbed):
    """No host sees another's /home."""
    return module_testbed(nodes=2, config=NO_SHARED_FILES, shared_home=False)


def test_an_interactive_job_starts_in_its_scratch_folder(bed):
    bed.ann.sh("mkdir called-from-here")
    step = ["-N", 2, "sh", "-c", 'test "$PWD" = "$SCRATCHDIR" && echo yes']
    assert bed.ann.rota("run", *step, cwd="called-from-here").stdout == "yes\n" * 2


def test_a_folder_that_the_nodes_cannot_see(bed):
    ann = bed.ann
    ann.sh("mkdir only-here; echo small >only-here/small; echo typed >only-here/in")
    bed["n1"].write("/var/lib/reference/big", "big\n", 0o644)
    script = ann.write(
        "job.sh",
        "#!/bin/sh\ntest -e /home/ann/only-here || echo unseen\n"
        "cat - small ref/big; stat -c %U small; hostname >result\n",
    )
    options = ["--stage-in", "small", "--stage-out", "*", "--bind", "/var/lib/reference:ref:ro"]
    job = ann.submit("-w", "n1", *options, "-i", "in", "-o", "out", script, cwd="only-here")
    ann.rota("wait", job)
    assert ann.read("only-here/out").startswith("unseen\ntyped\nsmall\nbig\nann\n")
    assert ann.read("only-here/result") == "n1\n"
    assert not (ann.work / "only-here/ref/big").exists()
    assert ann.sh("stat -c %U:%G only-here/out only-here/result") == "ann:ann\n" * 2


def test_the_node_is_freed_while_the_login_host_is_down_and_delivers_later(bed):
    ann, node = bed.ann, bed["n2"]
    script = f"echo before; {gate('/home/ann/go')}; echo after | tee late"
    job = ann.submit("-w", "n2", "--stage-out", "late", "-o", "away", script=script)
    ann.wait_for_file("away")
    bed.login.power_off()
    try:
        ann.on("n2").write("go", "")
        assert ann.on("head").wait(job)["state"] == "completed"
        assert f"n2:/var/lib/rota/agent/spool/outbox/{job}.0" in note(ann.on("head"), job)
        bed.wait_for_node("n2", "idle")
        peek = f"cat /var/lib/rota/agent/spool/outbox/{job}.0/stdout"
        assert ann.on("n2").sh(peek) == "before\nafter\n"
        assert "Permission denied" in node.user("bob").run(*peek.split(), check=False).stderr
        node.reboot()
    finally:
        bed.login.reboot()
    wait_until(lambda: not node.sh("ls /var/lib/rota/agent/spool/outbox"), "the delivery")
    assert (ann.read("away"), ann.read("late")) == ("before\nafter\n", "after\n")


def test_the_last_output_of_a_node_that_lost_power_joins_that_of_the_next_attempt(bed):
    ann, node = bed.ann, bed["n2"]
    script = f"[ -e ~/again ] && exec echo second; echo first; {gate('~/more')}"
    script += "; echo last; sleep 600"
    job = ann.submit("-w", "n2", "-o", "twice", script=script)
    ann.wait_for_file("twice")
    bed.cut("n2", "login")
    try:
        ann.on("n2").sh("touch more again")
        spooled = f"/var/lib/rota/agent/spool/outbox/{job}.0/stdout"
        wait_until(lambda: node.read(spooled) == "first\nlast\n", "the last line")
        node.reboot()
        wait_until(lambda: node.read(spooled.replace(".0/", ".1/")), "the next attempt")
    finally:
        bed.heal()
    assert ann.wait(job)["state"] == "completed"
    wait_until(lambda: not node.sh("ls /var/lib/rota/agent/spool/outbox"), "the delivery")
    assert sorted(ann.read("twice").split()) == ["first", "last", "second"]


def test_links_lead_only_where_the_owner_could_go(bed):
    bob, secret = bed.bob, "/var/lib/guarded/secret"
    for host in (bed.login, bed["n1"]):
        host.write(secret, "secret\n", 0o600)
    bob.sh(f"ln -s {secret} peek")
    refused = bob.rota("submit", "--stage-in", "peek", "--", "true", check=False)
    assert refused.returncode != 0 and "Permission denied" in refused.stderr

    script = f"echo text; ln -s {secret} stolen; echo mine >swapped; mkdir d; echo x >d/planted"
    options = ["--stage-out", "stolen,swapped,d", "-o", "trap", "-e", "err", "-w", "n1"]
    job = bob.submit(*options, "--hold", script=script)
    bob.sh(f"ln -s {secret} trap; ln -s {secret} swapped; ln -s /var/lib/guarded d")
    bob.rota("release", job)
    bob.wait(job)
    assert bed.login.read(secret) == "secret\n"
    assert os.listdir(bed.login.path("/var/lib/guarded")) == ["secret"]
    assert re.search("stolen was not staged out: .*Permission denied", bob.read("err"))
    assert not os.path.lexists(bob.work / "stolen")
    assert bob.sh("test ! -L swapped && cat swapped") == "mine\n"
    assert re.search("trap: Permission denied", note(bob, job))

    bob.sh("rm trap d; echo edited >swapped")
    wait_until(lambda: not bed["n1"].sh("ls /var/lib/rota/agent/spool/outbox"), "the delivery")
    assert [bob.read(name) for name in ("trap", "d/planted", "swapped")] == [
        "text\n",
        "x\n",
        "edited\n",
    ]
