"""rota backup, and restoring one."""

import json
import shlex
import time

import pytest

from clusters import wait_until

STATE = "/var/lib/rota/controller"
FILE = "/root/rota.backup"


def stop_head(bed):
    bed.head.kill("agent")
    bed.head.kill("controller")


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=2)


def test_an_emptied_head_is_restored_and_no_job_runs_twice(testbed):
    bed = testbed(nodes=3, install=False)
    bed.install('[cluster]\nname = "amazonia"', nodes=["n1", "n2"])
    ann = bed.ann
    waits = "echo ran >> {0}; until [ -e {0}.go ]; do sleep .05; done"
    old = ann.submit(script="true")
    ann.wait_for_state(old, "completed")
    lasting = ann.submit("-w", "n1", script=waits.format("lasting"))
    brief = ann.submit("-w", "n2", script=waits.format("brief"))
    waiting = ann.submit("-d", f"afterany:{brief}", script="echo ran >> waiting")
    for name in ("lasting", "brief"):
        ann.wait_for_file(name)

    bed.head.rota("backup", FILE)
    assert bed.head.sh("stat -c '%n %a' /root/*") == f"{FILE} 600\n"
    assert bed.head.json("history", "--admin")[-1]["action"] == f"backup {FILE}"

    ann.write("brief.go", "")
    ann.wait_for_state(waiting, "completed")
    forgotten = ann.submit(script="true")
    ann.wait_for_state(forgotten, "completed")
    bed["n3"].run(*shlex.split(bed.head.json("node", "add", "n3")[0]["join"]))
    for _ in range(2):  # The agents then know an epoch well above the backup's.
        bed.head.restart("controller")
        ann.rota("run", "-w", "n3", "true")

    stop_head(bed)
    bed.head.sh("rm -r /var/lib/rota /etc/rota")
    assert "rota release" in bed.head.rota("backup", "--restore", FILE).stdout
    assert "amazonia" in bed.head.read("/etc/rota/rota.toml")
    for name in ("n2", "n3"):
        bed.wait_for_node(name, "idle")
    assert ann.show(old)["state"] == "completed"
    assert ann.show(lasting)["state"] == "running"
    assert "admin" in ann.rota("why", waiting).stdout
    new = ann.submit(script="true")
    assert int(new) > int(forgotten) + 1000
    ann.write("lasting.go", "")
    for job in (new, lasting):
        ann.wait_for_state(job, "completed")
    ann.wait_for_state(brief, "node_fail")
    assert [ann.read(name) for name in ("lasting", "brief", "waiting")] == ["ran\n"] * 3
    assert not bed.head.path(f"{STATE}/restored").exists()


def test_a_backup_makes_another_host_the_head(testbed):
    bed = testbed(nodes=2, install=False)
    bed.install(nodes=["n1"])
    bed.head.rota("backup", "/home/rota.backup")
    stop_head(bed)
    successor = bed["n2"]
    successor.rota("backup", "--restore", "--address", "n2", "/home/rota.backup")
    for host in (bed.login, bed["n1"]):
        host.write("/var/lib/rota/agent/controller", "n2:7620\n", 0o644)
    assert bed.ann.rota("run", "hostname").stdout == "n1\n"
    assert successor.json("node", "add", "n3")[0]["join"].startswith("rota join n2 ")


def test_a_restore_refuses_a_running_controller_and_a_damaged_file(bed):
    root = bed.head.root
    root.rota("backup", FILE)
    assert "whole" in root.rota("backup", "--check", FILE).stdout
    assert "controller is running" in root.refused("backup", "--restore", FILE)
    whole = bed.head.path(FILE).read_bytes()
    bed.head.kill("controller")
    before = root.sh(f"cd {STATE}; ls; cksum rota.db rota.db-wal")
    for content, words in [
        (whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:], "damaged"),
        (whole[:-1], "cut short"),
        (b"", "not a backup"),
    ]:
        bed.head.path("/root/bad").write_bytes(content)
        assert words in root.refused("backup", "--restore", "/root/bad")
    assert "No such file" in root.refused("backup", "--restore", "/root/none")
    assert root.sh(f"cd {STATE}; ls; cksum rota.db rota.db-wal") == before
    bed.head.start_daemon("controller")


def test_a_backup_among_submissions_has_every_job_acknowledged_before_it(bed):
    loop = "until [ -e enough ]; do rota submit --json --hold -- true || exit; done"
    with bed.ann.start("sh", "-c", loop) as submitter:
        before = {json.loads(submitter.stdout.readline())["id"] for _ in range(20)}
        bed.head.rota("backup", FILE)
        bed.ann.write("enough", "")
        submitter.communicate()
    assert submitter.returncode == 0
    bed.head.kill("controller")
    bed.head.rota("backup", "--restore", FILE)
    assert before <= {job["id"] for job in bed.head.json("queue")}


def test_a_backup_that_fails_leaves_the_last_one(bed):
    root = bed.head.root
    root.sh("mkdir /root/small && mount -t tmpfs -o size=16k tmpfs /root/small")
    bed.head.write("/root/small/backup", "the last one")
    assert "full" in root.refused("backup", "/root/small/backup")
    assert root.sh("cd /root/small; ls; cat backup") == "backup\nthe last one"
    root.sh("umount /root/small")
    assert "elsewhere" in root.refused("backup", f"{STATE}/rota.db")
    assert "not a plain file" in root.refused("backup", "/root/small")
    assert "needs root" in bed.ada.refused("backup", "mine")
    assert "not a cluster's head" in bed.login.root.refused("backup", FILE)


def test_a_restore_keeps_what_it_replaces_and_lets_no_removed_node_back(bed):
    bed.head.rota("backup", FILE)
    bed.head.rota("node", "remove", "n2", "--yes")
    bed.head.sh("echo '# later' >> /etc/rota/rota.toml")
    bed.head.kill("controller")
    kept = bed.head.rota("backup", "--restore", FILE).stdout.split()[-1].rstrip(".")
    assert "# later" in bed.head.read(f"{kept}/rota.toml")
    assert bed.head.path(f"{kept}/rota.db").exists()
    assert "# later" not in bed.head.read("/etc/rota/rota.toml")
    bed.wait_for_node("n1", "idle")
    refusals = bed["n2"].log().count("revoked")
    bed["n2"].restart()
    wait_until(lambda: bed["n2"].log().count("revoked") > refusals, "n2 to be turned away")
    bed.head.rota("node", "remove", "n2", "--yes")


@pytest.mark.parametrize("loss", ["rm rota.db", ": > rota.db"])
def test_a_lost_store_is_replaced_only_on_request(bed, loss):
    last = bed.ann.submit(script="true")
    bed.ann.wait_for_state(last, "completed")
    bed.head.kill("controller")
    bed.head.sh(f"cd {STATE}; {loss}")
    refusal = bed.head.run("rotad", "controller", "--daemon", check=False)
    assert refusal.returncode == 1 and "rota backup --restore" in refusal.stderr
    lost = time.time()
    wait_until(lambda: time.time() > lost + 3, "the clock to pass the last epoch and id")
    bed.head.run("rotad", "controller", "--daemon", "--new-store")
    bed.wait_for_node("n1", "idle")
    job = bed.ann.submit(script="true")
    assert int(job) > int(last)
    bed.ann.wait_for_state(job, "completed")


def test_a_personal_cluster_is_backed_up_and_restored(cluster):
    rota = cluster()
    job = rota.submit(script="true")
    rota.wait_for_state(job, "completed")
    place = ["--dir", rota.directory]
    rota.rota("backup", *place, "saved")
    assert "rota down" in rota.refused("backup", "--restore", *place, "saved")
    rota.down()
    (rota.directory / "controller/rota.db").write_text("damaged")
    rota.rota("backup", "--restore", *place, "saved")
    rota.up()
    assert rota.show(job)["state"] == "completed"
