"""`rota op`: the site's commands, run on the nodes that a user holds."""

import json
import os
import pwd

import protocol
from clusters import is_alive, wait_until


def operation(name, script, **keys):
    lines = [f"[operations.{name}]", f"command = {json.dumps(['sh', '-c', script])}"]
    return "\n".join(lines + [f"{key} = {json.dumps(value)}" for key, value in keys.items()]) + "\n"


def hold_nodes(c, *options):
    job = c.submit("--mem", "50M", *options, script="sleep 600")
    c.wait_for_state(job, "running")
    return job


def results(user, *words):
    return json.loads(user.rota("op", "--json", *words, check=False).stdout)


def test_it_runs_where_my_jobs_do_with_a_clean_environment(cluster):
    c = cluster(nodes=3, config='[operations.env]\ncommand = ["env"]\n')
    assert "no running job" in c.rota("op", "env", check=False).stderr
    both, one = hold_nodes(c, "-w", "n1,n2"), hold_nodes(c, "-w", "n2")
    found = {
        result["node"]: dict(line.split("=", 1) for line in result["output"].splitlines())
        for result in results(c, "env")
    }
    assert sorted(found) == ["n1", "n2"]
    assert found["n1"]["ROTA_JOB_IDS"] == str(both)
    n2 = found["n2"]
    assert sorted(n2.pop("ROTA_JOB_IDS").split(",")) == [str(both), str(one)]
    assert n2.pop("ROTA_NODE") == "n2"
    assert n2.pop("ROTA_UID") == str(os.getuid())
    assert n2.pop("ROTA_USER") == pwd.getpwuid(os.getuid()).pw_name
    assert sorted(n2) == ["HOME", "PATH", "USER"]
    assert [result["node"] for result in results(c, "-j", one, "env")] == ["n2"]


def test_words_reach_it_as_written_and_failures_are_told(cluster):
    config = '[operations.words]\ncommand = ["echo", "$HOME;", "*"]\n'
    config += '[operations.missing]\ncommand = ["/no/such/program"]\n'
    config += operation("fails", "echo why >&2; exit 3")
    config += operation("loud", "yes | head -c 3000000")
    c = cluster(config=config)
    hold_nodes(c)
    assert c.rota("op", "words").stdout == "n1: $HOME; *\n"
    missing = c.rota("op", "missing", check=False)
    assert missing.returncode != 0 and "cannot run /no/such/program" in missing.stderr
    fails = c.rota("op", "fails", check=False)
    assert fails.returncode != 0 and fails.stdout == "n1: why\n" and "status 3" in fails.stderr
    assert c.json("op", "loud")[0]["output"] == "y\n" * 32768


def test_its_children_die_at_the_time_out_and_with_the_agent(cluster, tmp_path):
    pids = tmp_path / "pids"
    script = f"echo begun; setsid sleep 600 & echo $$ $! >> {pids}; sleep 600"
    c = cluster(config=operation("brief", script, timeout="2s") + operation("long", script))
    hold_nodes(c)
    brief = c.rota("op", "brief", check=False)
    assert brief.stdout == "n1: begun\n" and "time-out of 2s" in brief.stderr
    assert not any(map(is_alive, pids.read_text().split()))

    client = c.start("rota", "op", "long")
    wait_until(lambda: len(pids.read_text().split()) == 4)
    with c.without("n1"):
        wait_until(lambda: not any(map(is_alive, pids.read_text().split())))
        client.kill()
        client.communicate()


def test_a_repeated_key_gets_the_first_result(cluster, tmp_path):
    c = cluster(config=operation("count", f"echo >> {tmp_path}/runs; wc -l < {tmp_path}/runs"))
    hold_nodes(c)
    path = next(p for p in c.directory.rglob("*") if p.is_socket() and p.parent.name != "spool")

    def output(key):
        with protocol.Connection.local(path) as connection:
            connection.send(protocol.call(protocol.OPERATION, key, "count"))
            kind, report = connection.receive()
        assert kind == protocol.OPERATION_REPORT, report
        return report[0][0][3]

    assert [output(key) for key in ("a", "a", "b", "a")] == ["1\n", "1\n", "2\n", "1\n"]


def test_one_user_runs_only_so_many_at_once(cluster, tmp_path):
    gate = f"echo >> {tmp_path}/runs; until [ -e {tmp_path}/go ]; do sleep 0.1; done"
    c = cluster(config=operation("wait", gate))
    hold_nodes(c)
    (tmp_path / "runs").touch()
    clients = [c.start("rota", "op", "wait") for _ in range(8)]
    wait_until(lambda: len((tmp_path / "runs").read_text()) == 8)
    assert "which is the limit" in c.rota("op", "wait", check=False).stderr
    (tmp_path / "go").touch()
    for client in clients:
        assert client.communicate()[1] == ""


def test_the_callers_name_is_the_nodes_and_not_the_calling_hosts(testbed):
    bed = testbed(nodes=1, config=operation("who", "echo $ROTA_USER $ROTA_UID", as_root=True))
    job = bed.ann.submit("-o", "out", script="echo up; sleep 600")
    bed.ann.wait_for_file("out")
    bed["n1"].sh("sed -i s/^ann:/anna:/ /etc/passwd")
    assert bed.ann.rota("op", "who").stdout == "n1: anna 2001\n"
    bed["n1"].sh("sed -i /^anna:/d /etc/passwd")
    assert bed.ann.rota("op", "who").stdout == "n1: 2001 2001\n"
    bed.ann.rota("cancel", job)


def test_it_runs_as_the_user_or_as_root_and_only_on_held_nodes(testbed):
    config = operation("me", "id -un; id -Gn")
    config += operation("root", "id -un; echo $ROTA_USER", as_root=True)
    config += operation("clear", "kill -9 -1")
    bed = testbed(nodes=2, config=config)
    jobs = {}
    for user in (bed.ann, bed.bob):
        words = ["-w", "n1", "--mem", "50M", "--wrap", "echo up; sleep 600"]
        jobs[user] = user.json("submit", "-o", "out", *words)["id"]
        user.wait_for_file("out")
    assert bed.ann.rota("op", "me").stdout == "n1: ann\nn1: ann physics\n"
    assert bed.ann.rota("op", "root").stdout == "n1: root\nn1: ann\n"
    assert "no job on n2" in bed.ann.rota("op", "-w", "n2", "root", check=False).stderr
    assert bed.cyd.rota("op", "-j", jobs[bed.ann], "root", check=False).returncode != 0
    assert bed.ada.rota("op", "-w", "n2", "root").stdout == "n2: root\nn2: ada\n"

    bed.ann.rota("op", "clear")
    wait_until(lambda: bed.ann.json("show", jobs[bed.ann])["state"] == "failed")
    assert bed.bob.json("show", jobs[bed.bob])["state"] == "running"
    bed.bob.rota("cancel", jobs[bed.bob])
