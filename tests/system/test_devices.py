"""Devices on the test cluster: GPUs behind a stand-in NVML, and declared coprocessors."""

import pytest

from clusters import PROJECT, wait_until
from mpis import check_ring, compiled, ring
from outcomes import run_script

pytestmark = pytest.mark.xdist_group("devices")

CONFIG = """
[health]
interval = "1s"
[[nodes]]
names = "n[1-3]"
share = 4
[[devices]]
kind = "fpga"
nodes = "n3"
files = ["/dev/fpga0", ["/dev/fpga1", "/dev/fpga1-dma"]]
status = "/srv/fpga status"
activate = "/srv/fpga activate"
disable = "/srv/fpga disable"
reset = "/srv/fpga reset"
[[device_access]]
who = "@physics"
[[device_access]]
who = "bob"
max_per_job = 2
max_per_user = 2
"""
FPGA = """#!/bin/sh
[ "$1" = status ] || { echo "$1 $ROTA_DEVICE_FILE" >> /srv/orders; exit; }
[ ! -e /srv/broken$ROTA_DEVICE_INDEX ] || { echo the link is down; exit 1; }
printf 'id=mac-%s\\nutilisation=40\\nmemory_total=16G\\npower=on\\n' $ROTA_DEVICE_INDEX
"""
# In NVML's order, which is neither that of the bus nor that of the device files.
GPUS = [{"bus": 9, "minor": 0}, {"bus": 3, "minor": 2}, {"bus": 5, "minor": 1}]
MINORS = [2, 1, 0]  # By Rota's index.
OPENS = "$(for f in /dev/{0}*; do head -c0 $f 2>/dev/null && printf %s ${{f#/dev/{0}}}; done)"
OPEN_GPUS = OPENS.format("nvidia")


def make_devices(node, names):
    """Without a driver no device opens, so harmless ones stand in: zero, full and random."""
    for name, minor in zip(names, (5, 7, 8)):
        node.sh(f"mknod -m 666 /dev/{name} c 1 {minor}")


@pytest.fixture(scope="module")
def shared_bed(module_testbed):
    source = PROJECT / "tests/programs/nvml.c"
    library = compiled("libnvidia-ml.so.1", ["gcc", "-shared", "-fPIC"], source).read_bytes()
    bed = module_testbed(nodes=3, install=False)
    for node in bed.nodes[:2]:
        node.path("/usr/lib/libnvidia-ml.so.1").write_bytes(library)
        node.write("/usr/bin/nvidia-smi", '#!/bin/sh\necho "$@" >> /srv/orders\n')
        make_devices(node, ["nvidia0", "nvidia1", "nvidia2"])
        for index, gpu in enumerate(GPUS):
            parts = {"uuid": f"GPU-{node.name}-{gpu['bus']}", "name": "Stand-in 80GB", "mode": 0}
            parts.update(gpu, used=3 << 30, busy=gpu["bus"] * 10, state=2, power=70400)
            for name, value in parts.items():
                node.write(f"/srv/nvml/{index}/{name}", f"{value}\n", 0o644)
    bed["n3"].write("/srv/fpga", FPGA)
    make_devices(bed["n3"], ["fpga0", "fpga1", "fpga1-dma"])
    bed.install(CONFIG)
    wait_for_count(bed, "n3", 2)
    return bed


@pytest.fixture
def bed(shared_bed):
    yield shared_bed
    shared_bed.ada.rota("cancel", "--user", "ann,bob", check=False)
    wait_until(lambda: not shared_bed.ada.json("queue"), "the jobs to end")
    shared_bed.assert_nothing_is_left()


def wait_for_count(bed, node, count):
    wait_until(lambda: bed.node(node)["gpus"] == count, f"{node} to count {count} devices")


def hold(user, *options, script="exec sleep 100"):
    job = user.submit(*options, script=script)
    user.wait_for_state(job, "running")
    return job


def audit(bed):
    return [entry["action"] for entry in bed.ada.json("history", "--admin")]


def test_gpus_are_found_in_the_order_of_their_bus(bed):
    devices = bed.ada.json("device")
    assert [device["node"] for device in devices] == ["n1"] * 3 + ["n2"] * 3 + ["n3"] * 2
    assert [device["files"] for device in devices[:3]] == [[f"/dev/nvidia{n}"] for n in MINORS]
    wanted = {"id": "GPU-n1-3", "state": "ready", "utilisation": 30, "memory_used_mib": 3072}
    wanted.update(memory_total_mib=81920, power_state="P2", milliwatts=70400, index=0)
    assert wanted.items() <= devices[0].items()
    assert "3G/80G" in bed.ada.rota("device", "-w", "n1").stdout
    assert bed.ada.json("device", "-w", "n1", "show", "GPU-n1-5")[0]["index"] == 1
    assert "n1 has no device '3'" in bed.ada.refused("device", "-w", "n1", "show", "3")
    assert bed.cyd.json("device") == []
    assert "you hold no job on n1" in bed.cyd.refused("device", "-w", "n1")


def test_ranks_are_steered_to_a_gpu_each_and_can_open_the_jobs_others(bed):
    task = f"echo $ROTA_RANK $CUDA_VISIBLE_DEVICES $ROTA_JOB_DEVICES {OPEN_GPUS}"
    options = ["-w", "n1", "-N1", "-n2", "--gpus-per-task=1", "--shared"]
    hold(bed.bob, "-w", "n1", "--gpus", "1", "--shared")
    lines = bed.ann.rota("run", *options, "sh", "-c", task).stdout.splitlines()
    assert sorted(lines) == ["0 0 GPU-n1-5 01", "1 1 GPU-n1-9 01"]


def test_open_mpi_5_ranks_with_a_gpu_each_exchange_data_and_reach_each_others_gpu(bed):
    task = f'echo gpu $ROTA_RANK $ROTA_JOB_DEVICES {OPEN_GPUS}; exec {ring(bed.ann, "openmpi5")}'
    output = bed.ann.rota("run", "-w", "n1", "-N1", "-n2", "--gpus-per-task=1", "sh", "-c", task)
    assert check_ring(output.stdout, 2) == ["n1", "n1"]
    assert {"gpu 0 GPU-n1-3 12", "gpu 1 GPU-n1-5 12"} <= set(output.stdout.splitlines())


def test_steps_side_by_side_get_different_gpus(bed):
    step = "rota run -n1 --gpus-per-task=1 sh -c"
    script = f"""
        {step} 'echo $CUDA_VISIBLE_DEVICES > first; sleep 100' &
        until [ -s first ]; do sleep 0.02; done
        cat first; {step} 'echo $CUDA_VISIBLE_DEVICES'; echo $CUDA_VISIBLE_DEVICES"""
    assert run_script(bed.ann, script, "-N1", "-G2")[1].startswith("0\n1\n0,1\n")


def test_without_a_fence_gpus_are_named_by_their_ids(bed):
    bed.configure(CONFIG + "[containment]\ncgroups = false\n")
    try:
        assert run_script(bed.ann, "echo $CUDA_VISIBLE_DEVICES", "-wn1", "-G1")[1] == "GPU-n1-3\n"
    finally:
        bed.configure(CONFIG)


def test_a_total_is_spread_over_as_many_nodes_as_it_takes(bed):
    task = ["sh", "-c", f"echo $ROTA_NODE {OPEN_GPUS}"]
    assert sorted(bed.ann.rota("run", "-G4", *task).stdout.splitlines()) == ["n1 12", "n2 12"]
    assert "gets 6 GPUs on 2 nodes" in bed.ann.rota("when", "-G5").stderr
    assert "can never run" in bed.ann.refused("when", "-G7")


def test_rules_say_who_gets_how_many(bed):
    assert "no gpu rule in [[device_access]] names cyd" in bed.cyd.refused("when", "-G1")
    assert "max_per_job in the gpu rule for bob is 2" in bed.bob.refused("when", "-G3")
    assert run_script(bed.cyd, f"echo x{OPEN_GPUS}", "-w", "n1", "--exclusive")[1] == "x\n"
    first = hold(bed.bob, "-G2", "-t", "10m")
    second = bed.bob.submit("-G1", script="true")
    assert bed.bob.show(second)["promised"]
    assert "max_per_user in the gpu rule for bob" in bed.bob.rota("why", second).stdout
    bed.bob.rota("cancel", first)
    bed.bob.wait_for_state(second, "completed")


def test_an_admin_disables_resets_and_activates_a_gpu(bed):
    n1, device = bed["n1"], ["device", "-w", "n1"]
    job = hold(bed.ann, "-w", "n1", "-G1")
    assert "only an admin can disable" in bed.ann.refused(*device, "disable", "0")
    assert "rota device disable -w n1 0" in bed.ada.refused(*device, "reset", "0")
    assert f"Job {job} keeps" in bed.ada.rota(*device, "disable", "0", "-r", "hot").stderr
    assert f"job {job} has device 0" in bed.ada.refused(*device, "reset", "0")
    assert n1.read("/srv/nvml/1/mode") == "0\n"
    bed.ann.rota("cancel", job)
    bed.ann.wait(job)
    bed.ada.rota(*device, "disable", "0", "-r", "hot")
    assert n1.read("/srv/nvml/1/mode") == "2\n"
    bed.head.restart("controller")
    assert bed.wait_for_node("n1", "idle")["gpus"] == 2
    assert run_script(bed.ann, f"echo {OPEN_GPUS}", "-w", "n1", "-N1", "-G2")[1] == "01\n"
    (status,) = bed.ada.json(*device, "reset", "0")
    assert (status["state"], status["reason"]) == ("disabled", "by ada: hot")
    assert n1.read("/srv/orders") == "--gpu-reset -i GPU-n1-3\n"
    assert bed.ada.json(*device, "activate", "0")[0]["state"] == "ready"
    assert bed.node("n1")["gpus"] == 3
    assert [action.split()[1] for action in audit(bed)[-3:]] == ["disable", "reset", "activate"]


def test_a_lost_gpu_keeps_its_place_and_goes_to_no_job(bed):
    lost = bed["n2"].write("/srv/nvml/1/lost", "")
    wait_for_count(bed, "n2", 2)
    bed["n2"].restart("agent")
    assert bed.wait_for_node("n2", "idle")["gpus"] == 2
    status = bed.ada.json("device", "-w", "n2")[0]
    assert (status["id"], status["state"]) == ("GPU-n2-3", "lost")
    assert "GPU is lost" in status["reason"]
    script = f"echo $ROTA_JOB_DEVICES {OPEN_GPUS}"
    assert run_script(bed.ann, script, "-w", "n2", "-N1", "-G2")[1] == "GPU-n2-5,GPU-n2-9 01\n"
    assert "n2 is degraded" in bed.head.log("controller")
    bed["n2"].path(lost).unlink()
    wait_for_count(bed, "n2", 3)


def test_users_end_their_own_processes_and_admins_anybodys(bed):
    pids = {}
    for user in (bed.ann, bed.bob):
        hold(user, "-w", "n1", "--shared", script="echo $$ > pid; exec sleep 100")
        pids[user.name] = int(user.wait_for_file("pid"))
    bed["n1"].write("/srv/nvml/1/pids", "{ann} {bob}".format(**pids), 0o644)
    device = ["device", "-w", "n1"]
    assert [each["pid"] for each in bed.ann.json(*device)[0]["processes"]] == [pids["ann"]]
    assert bed.ann.json(*device, "kill", "0")[0]["ended"] == 1
    assert bed["n1"].is_alive(pids["bob"]) and not bed["n1"].is_alive(pids["ann"])
    bed.ada.rota(*device, "kill", "all")
    assert not bed["n1"].is_alive(pids["bob"])
    bed["n1"].path("/srv/nvml/1/pids").unlink()


def test_declared_devices_are_fenced_steered_and_controlled(bed):
    n3, device = bed["n3"], ["device", "-w", "n3"]
    assert "did you mean fpga" in bed.ann.refused("when", "--gres=fpgaa:1")
    assert "can never run" in bed.ann.refused("when", "-G1", "-w", "n3")
    opener = "exec < /dev/fpga0; echo > opened; exec sleep 100"
    job = hold(bed.ann, "--gres=fpga:1", "--shared", script=opener)
    bed.ann.wait_for_file("opened")
    script = f"echo $FPGA_VISIBLE_DEVICES $ROTA_JOB_DEVICES {OPENS.format('fpga')}"
    assert run_script(bed.cyd, script, "--gres=fpga", "--shared")[1] == "1 mac-1 11-dma\n"
    status = bed.ada.json(*device)[0]
    assert (status["utilisation"], status["power_state"], status["job"]) == (40, "on", str(job))
    assert bed.ada.json(*device, "kill", "mac-0")[0]["ended"] == 1
    bed.ann.wait_for_state(job, "failed")
    for order in ("disable", "reset", "activate"):
        bed.ada.rota(*device, order, "1")
    assert n3.read("/srv/orders").split()[::2] == ["disable", "reset", "activate"]
    broken = n3.write("/srv/broken1", "")
    wait_for_count(bed, "n3", 1)
    assert "the link is down" in bed.ada.json(*device)[1]["reason"]
    n3.path(broken).unlink()
    wait_for_count(bed, "n3", 2)


def test_the_c_library_reads_and_controls_a_device(bed):
    flags = bed.head.sh("PKG_CONFIG_PATH=/usr/local/lib/pkgconfig pkg-config "
                        "--cflags --libs rota-device").strip()
    bed.head.sh("gcc -std=c99 -Wall -Wpedantic -Werror -o /home/tool -Wl,-rpath,/usr/local/lib "
                f"/usr/local/src/rota/tests/programs/device_tool.c {flags}")
    root = bed["n2"].root
    status = "of=3 GPU-n2-5 busy=50 memory=3072/81920 P2 mW=70400 readiness={} ended=0\n"
    assert bed.ada.sh("/home/tool n2 1 kill") == status.format(0)
    assert root.sh("/home/tool - 1 disable") == status.format(1)
    assert audit(bed)[-1] == "device disable GPU-n2-5 on n2: from C"
    assert root.sh("/home/tool - 1 reset") == status.format(1)
    assert root.sh("/home/tool n1 1 disable", check=False).startswith("-3 ")
    ann = bed.ann.on("n2")
    assert ann.sh("/home/tool - 1 activate", check=False).startswith("-3 only an admin")
    assert root.sh("/home/tool - 1 activate") == status.format(0)
    assert root.sh("/home/tool - 7", check=False).startswith("-2 n2 has no device")


def test_a_cluster_without_devices_says_so(cluster):
    rota = cluster(gpus=0)
    assert rota.json("device") == []
    assert "no devices" in rota.rota("device").stderr
