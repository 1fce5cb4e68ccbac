"""An installed cluster whose daemons, disks, links and nodes fail, and whose admins change it."""

import time

import pytest
from clusters import seconds, wait_until

IMPATIENT = '[cluster]\nnode_timeout = "1s"\n[jobs]\ncleanup_time = "1s"\n'
STATE = "/var/lib/rota/controller"

# Holds the node's credentials, as its agent would, but greets in the next version of the protocol.
NEWER_AGENT = """
import socket, ssl, sys
tls = "/var/lib/rota/agent/tls/"
context = ssl.create_default_context(cafile=tls + "authority.pem")
context.check_hostname = False
context.load_cert_chain(tls + "certificate.pem", tls + "key.pem")
with context.wrap_socket(socket.create_connection(("head", 7620))) as link:
    link.sendall(bytes([0, 0, 0, 2, 2, 0]))
    sys.stdout.buffer.write(link.recv(4096))
"""


def start_gated(user, *options):
    """A running job that notes each of its starts, and exits with 3 once the file `go` exists."""
    script = """echo "$(hostname) $(date +%s.%N)" >>starts-$ROTA_JOB_ID
        until [ -e go ]; do sleep 0.05; done; echo done; exit 3"""
    job = user.submit("-o", "out-%j", *options, script=script)
    user.wait_for_file(f"starts-{job}")
    return job


def hosts_of(user, job):
    return user.read(f"starts-{job}").split()[::2]


def check_ran_once(user, job):
    user.write("go", "")
    record = user.wait(job)
    assert (record["exit_code"], record["requeues"]) == (3, 0)
    assert len(hosts_of(user, job)) == 1 and user.read(f"out-{job}") == "done\n"
    return record


def daemon_ids(bed):
    return [bed.head.pid("controller"), bed.head.pid(), bed.login.pid(), bed["n1"].pid()]


def test_a_job_outlives_every_daemon_and_keeps_its_resources(testbed):
    bed = testbed(nodes=1)
    job = start_gated(bed.ann, "--exclusive")
    bed.head.restart("controller")
    for host in bed.hosts.values():
        host.restart("agent")
    rival = bed.bob.submit(script="true")
    assert bed.bob.show(rival)["state"] == "pending"
    check_ran_once(bed.ann, job)
    bed.bob.wait_for_state(rival, "completed")
    bed.assert_nothing_is_left()


def test_a_job_that_ends_while_the_head_is_off_keeps_its_end_time(testbed):
    bed = testbed(nodes=1, config=IMPATIENT)
    job = start_gated(bed.ann)
    bed.head.power_off()
    before = time.time()
    bed.ann.write("go", "")
    wait_until(lambda: len(bed["n1"].processes()) == 1, "only the agent to be left")
    after = time.time()
    bed.head.reboot()
    wait_until(lambda: bed.head.json("show", job)["end"], "the node to report unasked")
    assert before - 0.002 <= seconds(check_ran_once(bed.ann, job)["end"]) <= after
    bed.wait_for_node("n1", "idle")


def test_an_agent_of_another_protocol_version_is_kept_out(testbed):
    bed = testbed(nodes=2, config=IMPATIENT)
    bed["n1"].kill()
    told = bed["n1"].run("python3", "-c", NEWER_AGENT, errors="replace").stdout
    job = bed.ann.submit(script="true")  # It may well be sent to n1 first.
    reason = bed.wait_for_node("n1", "down")["reason"]
    for text in (told, reason):
        assert "version 2" in text and "version 1" in text
    assert bed.ann.wait_for_state(job, "completed")["nodes"] == ["n2"]
    bed["n1"].start_daemon()
    assert bed.wait_for_node("n1", "idle")["reason"] is None


def test_a_full_disk_refuses_work_and_loses_none(testbed):
    bed = testbed(nodes=1, install=False)
    bed.head.sh(f"mkdir -p {STATE} && mount -t tmpfs -o size=8M,mode=700 tmpfs {STATE}")
    bed.install()
    controller = bed.head.pid("controller")
    job = start_gated(bed.ann)
    bed.head.run("sh", "-c", f"cat /dev/zero >{STATE}/ballast", check=False)
    accepted, submit = [], ["submit", "--parsable", "--hold", "--wrap", "true"]
    while (result := bed.bob.rota(*submit, check=False)).stdout:
        accepted.append(int(result.stdout))
        assert len(accepted) < 1000, "the disk never filled"
    assert result.returncode != 0 and "disk is full" in result.stderr

    bed.ann.write("go", "")
    bed.ann.wait_for_file(f"out-{job}")
    bed.head.run("rm", f"{STATE}/ballast")
    wait_until(lambda: bed.bob.rota("queue", check=False).returncode == 0, "work to resume")
    check_ran_once(bed.ann, job)
    bed.bob.wait_for_state(bed.bob.submit(script="true"), "completed")
    assert bed.head.pid("controller") == controller
    bed.head.restart("controller")
    assert [record["id"] for record in bed.bob.json("queue")] == accepted


@pytest.mark.parametrize("damage", ["overwritten", "cut short", "emptied", "deleted"])
def test_a_damaged_store_is_named_and_left_untouched(testbed, damage):
    bed = testbed(nodes=1)
    job = bed.ann.submit("--hold", script="true")
    controller = bed.head.pid("controller")
    bed.head.sh(f"kill {controller}")
    wait_until(lambda: not bed.head.is_alive(controller), "the controller to stop")
    store = bed.head.path(f"{STATE}/rota.db")
    sound = store.read_bytes()
    damaged = {"overwritten": b"\xa5" * len(sound), "cut short": sound[:5000], "emptied": b""}
    store.write_bytes(damaged[damage]) if damage in damaged else store.unlink()

    result = bed.head.run("rotad", "controller", "--daemon", check=False)
    assert result.returncode != 0 and f"{STATE}/rota.db" in result.stderr
    assert (store.read_bytes() if store.exists() else None) == damaged.get(damage)
    store.write_bytes(sound)
    bed.head.start_daemon("controller")
    assert bed.ann.show(job)["state"] == "pending"


def test_a_node_that_is_cut_off_keeps_its_job(testbed):
    bed = testbed(nodes=2, config=IMPATIENT)
    job = start_gated(bed.ann)
    (node,) = hosts_of(bed.ann, job)
    bed.cut(node)
    bed.wait_for_node(node, "down")
    assert bed.bob.wait_for_state(bed.bob.submit(script="true"), "completed")["nodes"] != [node]
    assert bed.ann.show(job)["state"] == "running"
    bed.heal()
    check_ran_once(bed.ann, job)
    bed.wait_for_node(node, "idle")


def test_a_silent_nodes_jobs_are_given_up_only_after_their_limit(testbed):
    bed = testbed(nodes=2, config=IMPATIENT)
    bed.ada.rota("node", "drain", "n2", "--reason", "spare")
    again = start_gated(bed.ann, "-t", "4s")
    once = start_gated(bed.bob, "-t", "4s", "--no-requeue")
    limit = seconds(bed.ann.show(again)["start"]) + 4
    bed["n1"].power_off()
    bed.ann.write("go", "")
    bed.ada.rota("node", "resume", "n2")
    record = bed.ann.wait(again)
    assert (record["exit_code"], record["requeues"]) == (3, 1) and seconds(record["start"]) >= limit
    assert hosts_of(bed.ann, again) == ["n1", "n2"]
    bed.bob.wait_for_state(once, "node_fail")
    assert hosts_of(bed.bob, once) == ["n1"]


def test_an_owner_need_not_wait_and_the_old_attempt_ends_when_its_node_returns(testbed):
    bed = testbed(nodes=2, config=IMPATIENT)
    job = start_gated(bed.ann)
    (node,) = hosts_of(bed.ann, job)
    bed.cut(node)
    bed.wait_for_node(node, "down")
    bed.ann.rota("requeue", job)
    wait_until(lambda: sorted(hosts_of(bed.ann, job)) == ["n1", "n2"], "the second attempt")
    bed.heal()
    bed.wait_for_node(node, "idle")
    wait_until(lambda: not bed[node].leftovers(), "the first attempt to be gone")
    assert bed.ann.show(job)["state"] == "running"
    bed.ann.write("go", "")
    assert bed.ann.wait(job)["exit_code"] == 3


def test_a_rebooted_nodes_jobs_are_requeued_or_failed_as_they_asked(testbed):
    bed = testbed(nodes=1)
    again, once = start_gated(bed.ann), start_gated(bed.bob, "--no-requeue")
    bed["n1"].reboot()
    assert "n1" in bed.bob.wait_for_state(once, "node_fail")["changes"][-1]["note"]
    wait_until(lambda: hosts_of(bed.ann, again) == ["n1", "n1"], "the second attempt")
    bed.ann.write("go", "")
    assert (bed.ann.wait(again)["requeues"], hosts_of(bed.bob, once)) == (1, ["n1"])
    bed.assert_nothing_is_left()


def test_a_job_is_requeued_whole_when_one_of_its_nodes_reboots(testbed):
    bed = testbed(nodes=2)
    script = "srun sh -c 'flock -n $(hostname) sh -c \"echo x >>starts; sleep 600\" || touch twice'"
    job = bed.ann.submit("-N", 2, script=f"{script}; sleep 600")
    wait_until(lambda: bed.ann.read("starts") == "x\n" * 2, "the first attempt")
    bed["n2"].reboot()
    wait_until(lambda: bed.ann.read("starts") == "x\n" * 4, "the second attempt")
    assert bed.ann.show(job)["requeues"] == 1 and not (bed.ann.work / "twice").exists()


@pytest.mark.parametrize("cause", ["node_failed", "node_drained"])
def test_only_the_promises_that_a_lost_node_breaks_are_made_again(testbed, cause):
    bed = testbed(nodes=2, config=IMPATIENT)
    for limit in ("1h", "70m"):
        holder = start_gated(bed.ann, "--exclusive", "-t", limit)
    (lost,) = hosts_of(bed.ann, holder)
    jobs = [bed.bob.submit("--exclusive", "-t", "3h", script="true") for _ in range(2)]
    promised = [bed.bob.show(job)["promised"] for job in jobs]
    if cause == "node_failed":
        bed[lost].power_off()
        bed.wait_for_node(lost, "down")
    else:
        bed.ada.rota("node", "drain", lost, "--reason", "bad memory")

    kept, moved = bed.bob.json("show", *jobs)
    assert (kept["promised"], kept["withdrawn_promises"]) == (promised[0], [])
    (withdrawn,) = moved["withdrawn_promises"]
    assert (withdrawn["promised"], withdrawn["cause"]) == (promised[1], cause)
    assert seconds(moved["promised"]) > seconds(promised[1])


def test_a_drain_lets_jobs_finish_and_survives_restarts(testbed):
    bed = testbed(nodes=1)
    job = start_gated(bed.ann)
    bed.ada.rota("node", "drain", "n1", "--reason", "new fans")
    waiting = bed.bob.submit(script="true")
    assert bed.node("n1")["state"] == "draining"
    check_ran_once(bed.ann, job)
    bed.head.restart("controller")
    bed["n1"].reboot()
    wait_until(lambda: bed.node("n1")["reason"] == "new fans", "n1 to return")
    assert (bed.node("n1")["state"], bed.node("n1")["drain"]["by"]) == ("drained", "ada")
    assert bed.bob.show(waiting)["state"] == "pending"
    bed.ada.rota("node", "resume", "n1")
    bed.bob.wait_for_state(waiting, "completed")


def test_nodes_come_and_go_without_a_restart(testbed):
    bed = testbed(nodes=2, install=False)
    bed.install(nodes=["n1"])
    daemons = daemon_ids(bed)
    job = start_gated(bed.ann, "--exclusive")
    moved = bed.bob.submit("--exclusive", script="hostname >>hosts; sleep 600")
    bed.add("n2")
    assert bed.bob.wait_for_file("hosts") == "n2\n"

    assert "1 running job" in bed.ada.refused("node", "remove", "n2")
    bed.ada.rota("node", "remove", "n2", "--force")
    assert bed.node("n2") is None
    wait_until(lambda: not bed["n2"].leftovers(), "the removed node to end its job")
    check_ran_once(bed.ann, job)
    wait_until(lambda: bed.bob.read("hosts") == "n2\nn1\n", "the job to move")
    assert bed.bob.show(moved)["requeues"] == 1 and daemon_ids(bed) == daemons


@pytest.mark.parametrize("family, subnet", [(4, "10.77.0.0/24"), (6, "fd77::/64")])
def test_a_job_gets_a_node_file_for_its_network(testbed, family, subnet):
    config = f'[networks.raw]\nsubnet = "{subnet}"\n'
    config += f'[networks.message]\nsubnet = "{subnet}"\nsuffix = "-msg"\n'
    bed = testbed(nodes=3, install=False, families=(family,))
    bed["n1"].run("ip", "address", "flush", "dev", "eth1")
    bed.install(config)

    def node_file(*options):
        job = bed.ann.submit("-N", 2, "-o", "nodes", *options, script='cat "$ROTA_NODEFILE"')
        bed.ann.wait_for_state(job, "completed")
        return bed.ann.read("nodes").split()

    assert node_file("-x", "n3") == ["n1", "n2"]
    assert node_file("--network", "message") == ["n2-msg", "n3-msg"]
    assert node_file("--network", "raw") == [n.address("message", family) for n in bed.nodes[1:]]
    assert "message" in bed.ann.refused("submit", "--network", "mesage", "--wrap", "true")
    assert bed.ann.refused("submit", "--network", "message", "-N", 3, "--wrap", "true")
