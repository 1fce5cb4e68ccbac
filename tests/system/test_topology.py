"""Jobs on several nodes are placed close together."""

RACKS = """
[switches.odd]
nodes = "n[1,3,5]"
[switches.even]
nodes = "n[2,4,6]"
[switches.spine]
switches = ["odd", "even"]
"""


def test_jobs_stay_under_one_switch_while_one_has_room(cluster):
    site = cluster(nodes=6, cpus=1, config=RACKS)
    jobs = [site.submit("-N", "2", script="sleep 60") for _ in range(3)]
    assert [site.wait_for_state(job, "running")["nodes"] for job in jobs] == [
        ["n1", "n3"], ["n2", "n4"], ["n5", "n6"]]
