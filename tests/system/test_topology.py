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


def test_the_checked_configuration_shows_the_sections_about_hardware(shell):
    text = RACKS + """
[boot]
users = "sssd"
[power.thresholds.hot]
kind = "fan"
above = 35
action = "shutdown"
[power_saving]
nodes = "n1,n2"
idle_time = "20m"
"""
    settings = shell.json("config", "check", "-", input=text)["settings"]
    assert settings["switches"]["odd"] == {"nodes": ["n1", "n3", "n5"], "switches": []}
    assert (settings["boot"]["users"], settings["boot"]["interface"]) == ("sssd", None)
    assert settings["power"]["thresholds"]["hot"] == {
        "kind": "fan", "sensor": "*", "nodes": None, "above": 35, "below": None,
        "action": "shutdown"}
    assert settings["power_saving"] == {
        "nodes": "n[1-2]", "idle_time_seconds": 1200, "boot_time_seconds": 600, "stay_on": 0}
    assert "boot" not in shell.json("config", "check", "-", input=RACKS)["settings"]
