"""The records of machines: `rota node add`, `set`, `list`, `adopt`, `arm` and `import`."""

import os

import pytest

from boot_steps import SIGHTED, boot_step

ROWS = [
    ["Node name", "MAC Address", "IP address", "IP (BMC)", "Class", "Rack"],
    ["r1", "52-54-00-AB-00-01", "10.3.0.1", "10.4.0.1", "gpu", "Öst"],
    ["r2", "5254.00ab.0002", "10.3.0.2/24", "redfish://10.4.0.2", "", "7"],
]


@pytest.fixture(scope="module")
def rota(module_cluster):
    return module_cluster()


def machines(rota, *names):
    return {machine["name"]: machine for machine in rota.json("node", "list", *names)["machines"]}


def sheet(rota, text, encoding="utf-8"):
    (rota.work / "nodes.csv").write_bytes(text.encode(encoding))
    return "nodes.csv"


def answered(rota, answer, *arguments):
    master, terminal = os.openpty()
    try:
        os.write(master, answer)
        return rota.rota(*arguments, stdin=terminal, check=False)
    finally:
        os.close(master)
        os.close(terminal)


def test_addresses_count_up_and_outlast_the_controller(rota):
    said = rota.rota("node", "add", "a[9-10]", "--mac", "52:54:00:0A:00:09,5254000a0010", "--ip",
                     "10.1.0.255", "--bmc", "ipmi://root@10.2.0.9", "--class", "fat")
    assert said.stdout == "Added a[9-10].\n"
    listed = machines(rota, "a[9-10]")
    assert [(m["mac"], m["ip"], m["bmc"], m["class"]) for m in listed.values()] == [
        ("52:54:00:0a:00:09", "10.1.0.255", "ipmi://root@10.2.0.9", "fat"),
        ("52:54:00:0a:00:10", "10.1.1.0", "ipmi://root@10.2.0.10", "fat"),
    ]
    rota.rota("node", "set", "a[9-10]", "--class", "", "--bmc", "redfish://{name}-bmc")
    rota.restart("controller")
    assert machines(rota, "10.1.1.0") == {
        "a10": {**listed["a10"], "class": None, "bmc": "redfish://a10-bmc"}
    }
    action = rota.json("history", "--admin")[-1]["action"]
    assert action == "set a10 --class '' --bmc redfish://a10-bmc"


def test_roles_are_a_list_or_both(rota):
    rota.rota("node", "add", "h1", "--mac", "52:54:00:11:00:01")
    for roles, wanted in (("login", (False, True)), ("Both", (True, True)),
                          ("compute", (True, False)), ("login, compute", (True, True))):
        rota.rota("node", "set", "h1", "--roles", roles)
        machine = machines(rota, "h1")["h1"]
        assert (machine["compute"], machine["login"]) == wanted


def test_a_duplicate_address_is_refused_and_nothing_is_stored(rota):
    rota.rota("node", "add", "b1", "--mac", "52:54:00:0b:00:01", "--ip", "10.5.0.2", "--bmc",
              "10.6.0.1")
    before = machines(rota)
    for line, cause in (
        ("add b2 --mac 52-54-00-0B-00-01", "b1 and b2 would both have"),
        ("add b[2-3] --mac 5254000b0002,5254000b0003 --ip 10.5.0.1", "b1 and b3 would both have"),
        ("add b2 --mac 5254000b0002 --bmc redfish://10.6.0.1:443", "the BMC of b1 and"),
        ("add b2 --mac 5254000b0002 --ip 10.6.0.1", "the BMC of b1 and b2"),
        ("add B1 --mac 5254000b0002", "one name"),
        ("add N1 --mac 5254000b0002", "n1 and N1 are one name"),
        ("add localhost --mac 5254000b0002", "already means an address"),
        ("add 10.5.0.3 --mac 5254000b0002", "already means an address"),
        ("add b1 --mac 5254000b0002", "rota node set b1 --mac 52:54:00:0b:00:02"),
        ("set b1,b7 --class x", "no machine 'b7'"),
    ):
        assert cause in rota.refused("node", *line.split())
    assert machines(rota) == before


def test_naming_a_disk_asks_first(rota):
    add = ("node", "add", "c1", "--mac", "52:54:00:0c:00:01", "--disk", "/dev/sda")
    complaint = rota.refused(*add)
    assert "erase /dev/sda of c1" in complaint and "--yes" in complaint
    assert answered(rota, b"\n", *add).returncode == 1 and "c1" not in machines(rota)
    assert answered(rota, b"y\n", *add).returncode == 0
    rota.rota("node", "set", "c1", "--disk", "/dev/sda", "--class", "same-disk")
    assert "erase" in rota.refused("node", "set", "c1", "--mac", "52:54:00:0c:00:02")
    assert "erase" in rota.refused("node", "set", "c1", "--disk", "/dev/sdb")
    rota.rota("node", "set", "c1", "--disk", "/dev/sdb", "--yes")
    assert machines(rota)["c1"]["disk"] == "/dev/sdb"


def test_a_personal_cluster_can_lose_a_record_but_no_node(rota):
    rota.rota("node", "add", "f1", "--mac", "52:54:00:0f:00:01")
    assert "take f1 out" in rota.refused("node", "remove", "f1") and "f1" in machines(rota)
    mistyped = answered(rota, b"y\n", "node", "remove", "f[1-2]")
    assert mistyped.stderr.startswith("rota: there is no host or machine f2;")
    assert mistyped.returncode == 1 and "f1" in machines(rota)
    assert answered(rota, b"y\n", "node", "remove", "f1").stdout == "Removed f1.\n"
    assert "f1" not in machines(rota)
    assert "fixed" in rota.refused("node", "remove", "n1", "--yes")


def test_a_personal_cluster_sends_no_names_and_no_users(rota):
    rota.rota("node", "add", "g1", "--mac", "52:54:00:10:00:01", "--ip", "10.10.0.1")
    with rota.start("rota", "boot", "serve") as server:
        assert any("has started" in line for line in server.stderr)
        server.terminate()
        assert "alike" not in server.communicate()[1]
    assert not [row for row in rota.json("history", "--admin") if "apply" in row["action"]]


def test_an_unknown_address_is_listed_until_it_is_adopted(rota):
    def unknown():
        return [seen["mac"] for seen in rota.json("node", "list")["unknown"]]

    socket, mac = rota.directory / "socket", "52:54:00:0d:00:01"
    assert "has not asked to boot" in rota.refused("node", "adopt", mac, "d1", "--ip", "10.7.0.1")
    boot_step(socket, SIGHTED, mac, mac.upper())
    assert unknown() == [mac] and mac in rota.rota("node", "list").stdout
    assert "--ip" in rota.refused("node", "adopt", mac, "d1")
    rota.rota("node", "adopt", mac, "d1", "--ip", "10.7.0.1")
    boot_step(socket, SIGHTED, mac)
    assert unknown() == [] and list(machines(rota, mac)) == ["d1"]

    boot_step(socket, SIGHTED, *(f"02{number:010x}" for number in range(1100)))
    assert len(unknown()) == 1000


def test_an_arming_ends_when_taken_back_or_with_the_hardware(rota):
    rota.rota("node", "add", "e1", "--mac", "52:54:00:0e:00:01", "--ip", "10.8.0.1")
    for ending in ("arm e1 --off", "set e1 --mac 52:54:00:0e:00:02"):
        assert rota.rota("node", "arm", "10.8.0.1").stdout == "Armed e1.\n"
        assert machines(rota)["e1"]["armed_until"]
        rota.rota("node", *ending.split())
        assert machines(rota)["e1"]["armed_until"] is None
    assert "1s to 1d" in rota.refused("node", "arm", "e1", "--for", "2d")
    assert "name the machines" in rota.refused("node", "arm", "")
    assert "name the machines" in rota.refused("node", "list", "")


@pytest.mark.parametrize(
    "title, separator, end, encoding",
    [
        ("", ",", "\n", "utf-8"),
        ("sep=;\r\n", ";", "\r\n", "utf-8-sig"),
        ("Our nodes\t\t\r\n\t\t\r\n", "\t", "\r\n", "utf-16"),
        ("", ";", "\r", "cp1252"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(rota, title, separator, end, encoding):
    text = title + "".join(separator.join(row) + end for row in ROWS) + separator * 5 + end
    result = rota.rota("node", "import", "--dry-run", sheet(rota, text, encoding))
    assert result.stdout.splitlines() == [
        "Would add r1 --mac 52:54:00:ab:00:01 --ip 10.3.0.1 --class gpu --bmc ipmi://10.4.0.1",
        "Would add r2 --mac 52:54:00:ab:00:02 --ip 10.3.0.2 --bmc redfish://10.4.0.2",
    ]
    assert "not read: 'Rack'" in result.stderr and "r1" not in machines(rota)


def test_a_sheet_is_taken_wholly_or_not_at_all(rota):
    good = "name,ip,mac\ns1,10.9.0.1,\n"
    for text, cause in (
        (good + "s2,10.9.0.1,\n", "s1 and s2 would both have"),
        (good + "s1,10.9.0.2,\n", "line 3: s1 is on line 2 too"),
        (good + "s2,10.9.0.2,5.254E+11\n", "format the column as text"),
        (good + "s2,10.9.0,\n", "line 3: '10.9.0' is not an IPv4"),
        ("name,ip,IPv4\n", "mean the same"),
        ("name,ip\n", "no machines"),
        ("s1,10.9.0.1,hunter2\n", "has no header"),
        ("name,ip,BMC Password\ns1,10.9.0.1,hunter2\n", "/etc/rota/bmc-passwords"),
        ("name,bmc\ns1,ipmi://root:hunter2@s1-bmc\n", "password file"),
        ("name,disk\ns1,/dev/sda\n", "--yes"),
    ):
        complaint = rota.refused("node", "import", sheet(rota, text))
        assert cause in complaint and "hunter2" not in complaint
    assert "s1" not in machines(rota)

    rota.rota("node", "import", sheet(rota, "name,ip,class\ns1,10.9.0.1,x\ns2,10.9.0.2,x\n"))
    swap = sheet(rota, "name,ip,class\ns1,10.9.0.2,\ns2,10.9.0.1,\ns3,,\n")
    for outcomes in (["changed", "changed", "added"], ["unchanged"] * 3):
        assert [row["outcome"] for row in rota.json("node", "import", swap)] == outcomes
    assert (machines(rota)["s1"]["ip"], machines(rota)["s1"]["class"]) == ("10.9.0.2", "x")
