"""Jobs run as their owners, and root touches nothing that a user chose."""

import pytest

from outcomes import notes, run_script

SPOOL = "/var/lib/rota/agent/spool"
WHO = "echo $(id -ru) $(id -u) $(id -Gn) $(grep -E 'CapPrm|CapEff' /proc/self/status | cut -f2)"
NO_CAPABILITIES = f"{0:016} {0:016}"


@pytest.fixture(scope="module")
def bed(module_testbed):
    bed = module_testbed(nodes=2)
    bed["n1"].write("/etc/secret", "secret\n", 0o600)
    bed["n1"].sh("mkdir -m 700 /srv/closed")
    return bed


def test_scripts_steps_and_hooks_run_as_the_owner_with_the_owners_groups(bed):
    who = bed.ann.write("who", f"#!/bin/sh\n{WHO}\n")
    options = ["-N", "2", "--before-job", who, "--after-job", who]
    record, output = run_script(bed.ann, "./who; rota run ./who", *options)
    assert output == f"2001 2001 ann physics {NO_CAPABILITIES}\n" * 5
    assert (bed.ann.work / f"{record['id']}.out").stat().st_uid == bed.ann.uid
    assert run_script(bed.cyd, WHO, "-w", "n2")[1] == f"2003 2003 cyd {NO_CAPABILITIES}\n"


def test_the_submitters_group_counts_only_if_the_node_knows_the_owner_in_it(bed):
    for gid, group in ((3001, "physics"), (0, "ann")):
        words = ["setpriv", "--reuid=2001", f"--regid={gid}", "--clear-groups"]
        assert bed.login.run(*words, "rota", "run", "id", "-gn", cwd="/").stdout == f"{group}\n"


def test_a_user_whom_the_node_does_not_know_is_told_so(bed):
    bed["n1"].sh("sed -i /^cyd:/d /etc/passwd")
    record, _ = run_script(bed.cyd, "true", "-w", "n1")
    assert record["state"] == "failed" and "no account on this host" in notes(record)


@pytest.mark.parametrize("option, target", [
    ("-o", "/etc/secret"),
    ("-e", "/etc/secret"),
    ("-i", "/etc/secret"),
    ("-o", "/srv/closed/new"),
    ("-D", "/srv/closed"),
    ("--before-job", "/etc/secret"),
])
def test_a_link_gives_a_job_nothing_that_its_owner_lacks(bed, option, target):
    bed.ann.sh("rm -f path; " + ("mkdir path" if option == "-D" else "install /bin/true path"))
    job = bed.ann.submit("-w", "n1", "--hold", option, "/home/ann/path", script="cat; echo ran")
    bed.ann.sh(f"rm -r path; ln -s {target} path")
    bed.ann.rota("release", job)
    record = bed.ann.wait(job)
    assert record["state"] == "failed" and "Permission denied" in notes(record)
    assert bed["n1"].sh("cat /etc/secret; ls /srv/closed") == "secret\n"


def test_the_note_about_a_time_limit_is_written_as_the_owner(bed):
    script = "ln -sf /etc/secret swapped; sleep 100"
    job = bed.ann.submit("-w", "n1", "-t", "1s", "-o", "swapped", script=script)
    assert bed.ann.wait(job)["state"] == "timeout"
    assert bed["n1"].read("/etc/secret") == "secret\n"


def test_another_user_reaches_nothing_of_a_running_job(bed):
    script = "echo $0 $$ $PPID >running; sleep 100 # password"
    job = bed.ann.submit("-w", "n1", script=script, env={"TOKEN": "password"})
    path, shell, supervisor = bed.ann.wait_for_file("running").split()
    names = [file.name for file in bed["n1"].path(SPOOL).iterdir()]
    files = [f"{SPOOL}/{name}" for name in names if name.startswith(("seat", f"{job}."))]
    assert path in files
    files += [SPOOL, f"/proc/{shell}/environ", f"/proc/{shell}/root/tmp", f"/proc/{supervisor}/fd"]
    bob = bed.bob.on("n1")
    assert bob.sh(f"for f in {' '.join(files)}; do [ -r $f -o -w $f ] && echo $f; done; :") == ""
    assert bob.refused("run", "--jobid", job, "true")
    for user in (bob, bed.ann.on("n1")):
        assert user.run("sh", "-c", f"kill -0 {supervisor}", check=False).returncode != 0
    bed.ann.rota("cancel", job)


def test_a_home_that_is_closed_to_root_works(bed):
    bed["n2"].squash_root()
    assert bed["n2"].run("ls", "/home/bob", check=False).returncode != 0
    bed.bob.sh("mkdir data; echo input >data/in")
    hook = bed.bob.write("hook", "#!/bin/sh\necho hook\n")
    options = ["-w", "n2", "-i", "data/in", "--before-job", hook, "--after-job", hook, "--login"]
    options += ["--bind", "/home/bob/data:/tmp/data:ro", "--bind", "/usr/share:share"]
    script = "cat; rota run cat /tmp/data/in; ls -d share/doc"
    record, output = run_script(bed.bob, script, *options)
    assert output == "hook\ninput\ninput\nshare/doc\nhook\n", notes(record)
