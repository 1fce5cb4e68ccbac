"""Job arrays: one record, many tasks."""

GATED = "until [ -e gate ]; do sleep 0.02; done"


def test_each_task_runs_once_with_its_own_output(cluster):
    rota = cluster(nodes=2)
    array = rota.submit("-a", "0-20:5,7", "--wrap", "echo task $SLURM_ARRAY_TASK_ID")
    rota.rota("wait", array)
    indices = [0, 5, 7, 10, 15, 20]
    lines = [f"task {index}\n" for index in indices]
    assert [rota.read(f"rota-{array}_{index}.out") for index in indices] == lines
    assert rota.rota("logs", array).stdout == "".join(lines)
    assert rota.rota("logs", "-f", array).stdout == "".join(lines)
    assert rota.rota("logs", f"{array}_7").stdout == "task 7\n"
    assert rota.show(array)["array"]["completed"] == len(indices)
    assert sorted(job["array_index"] for job in rota.json("history")) == indices


def test_the_limit_caps_the_tasks_that_run_at_once(cluster):
    rota = cluster(cpus=8)
    script = f"echo 1 >> log; {GATED}; echo -1 >> log"
    array = rota.submit("-a", "1-9%2", script=script)
    rota.wait_until(lambda: rota.read("log") == "1\n1\n")
    rows = [line.split()[0] for line in rota.rota("queue").stdout.splitlines()[1:]]
    assert rows == [f"{array}_[3-9%2]", f"{array}_1", f"{array}_2"]
    assert [job["id"] for job in rota.json("queue", "--state", "pending")] == [array]
    assert "2 running, and 7 waiting" in rota.rota("why", array).stdout
    rota.write("gate", "")
    rota.rota("wait", array)
    steps = [int(step) for step in rota.read("log").split()]
    assert len(steps) == 18
    assert max(sum(steps[:end]) for end in range(len(steps))) == 2


def test_an_array_fails_if_a_task_does(cluster):
    rota = cluster()
    array = rota.submit("-a", "0-3", "--wrap", "exit $((SLURM_ARRAY_TASK_ID % 2 * 6))")
    assert rota.rota("wait", array, check=False).returncode == 6
    assert rota.rota("wait", f"{array}_[0,2]").returncode == 0
    assert rota.show(array)["array"]["failed"] == 2
    assert rota.show(f"{array}_3")["exit_code"] == 6


def test_tasks_can_be_cancelled_before_they_are_jobs(cluster):
    rota = cluster()
    array = rota.submit("-H", "-a", "1-500", "--wrap", "echo $SLURM_ARRAY_TASK_ID >> log")
    assert rota.show(f"{array}_400")["state"] == "pending"
    rota.rota("cancel", f"{array}_[3-499]")
    rota.rota("release", array)
    rota.wait(array)
    assert sorted(map(int, rota.read("log").split())) == [1, 2, 500]
    assert rota.show(f"{array}_400")["state"] == "cancelled"
    assert rota.rota("show", f"{array}_501", check=False).returncode == 1


def test_history_gives_dropped_tasks_a_row_that_never_ran(cluster):
    rota = cluster()
    array = rota.submit("-H", "-a", "0-99", "--wrap", "exit $((SLURM_ARRAY_TASK_ID - 98))")
    rota.rota("cancel", f"{array}_[0-97]")
    rota.rota("release", array)
    rota.wait(array)
    rows = [line.split() for line in rota.rota("history").stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == [f"{array}_[0-97]", f"{array}_98", f"{array}_99"]
    assert rows[0][3:] == ["cancelled"] + ["-"] * 6
    dropped = rota.json("history")[0]
    assert (dropped["start"], dropped["exit_code"], dropped["cpu_seconds"]) == (None, None, 0)


def test_a_million_tasks_are_one_row(cluster):
    rota = cluster()
    array = rota.submit("-H", "-a", "1-1000000", "--", "true")
    assert [job["array"]["waiting"] for job in rota.json("queue")] == [1000000]
    rota.rota("cancel", array)
    assert rota.wait(array)["state"] == "cancelled"
    assert [job["id"] for job in rota.json("history")] == [array]


def test_an_arrays_update_adds_to_a_tasks_own_changes(cluster):
    rota = cluster()
    job = rota.submit("--hold", "-a", "1-3", "-t", "10m", "--", "true")
    rota.rota("update", f"{job}_2", "-t", "20m", "-J", "own")

    def task(index):
        shown = rota.show(f"{job}_{index}")
        return shown["name"], shown["limit_seconds"] // 60, shown["comment"]

    rota.rota("update", job, "--comment", "all")
    assert (task(1), task(2)) == (("true", 10, "all"), ("own", 20, "all"))
    rota.rota("update", job, "-t", "10m")  # Which the array has already.
    assert task(2) == ("own", 10, "all")
    rota.run("qalter", "-N", "true", f"{job}[]")
    assert task(2) == task(3)
