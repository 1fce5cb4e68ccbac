"""The REST API on a personal cluster. Every answer is also held to openapi.json."""

import gzip
import json

import pytest

from clusters import wait_until
from openapi import CheckedClient
from racks import make_rack
from webs import Web

pytestmark = pytest.mark.xdist_group("web_api")

SLEEP = {"command": ["sleep", "600"], "time": "20m"}
CONFIG = '[projects.ice]\nmembers = ["*"]\n'


@pytest.fixture(scope="module")
def web(module_cluster):
    rota = module_cluster(nodes=2, config=CONFIG)
    rota.env["ONLY_THE_SERVER_HAS"] = "this"
    with Web(rota, "--public") as running:
        yield running


@pytest.fixture(scope="module")
def shared_api(web):
    return CheckedClient(web.client())


@pytest.fixture
def rota(web):
    yield web.shell
    web.shell.rota("cancel", "--all")
    web.shell.rota("wait", check=False)


@pytest.fixture
def api(shared_api, rota):
    return shared_api


def output_of(api, rota, order):
    job = api.post("/jobs", order)["id"]
    rota.wait_for_state(job, "completed")
    return api.get(f"/jobs/{job}/output")["text"]


def test_a_job_is_quoted_submitted_changed_and_cancelled(api, rota):
    assert api.post("/quotes", {"nodes": 2, "exclusive": True})["starts_now"]
    wide = {**SLEEP, "nodes": 2, "exclusive": True}
    first = api.post("/jobs", wide)["id"]
    rota.wait_for_state(first, "running")
    quote = api.post("/quotes", wide)
    assert quote["promised"] and not quote["starts_now"]
    second = api.post("/jobs", {**wide, "name": "second", "options": ["--comment", "a note"]})
    route = f"/jobs/{second['id']}"
    assert second["promised"] and second["comment"] == "a note"
    assert api.get(route)["reason"] == "resources"
    assert [job["id"] for job in api.get("/jobs", mine="true")] == [first, second["id"]]
    assert [job["id"] for job in api.get("/jobs", state="running")] == [first]
    assert [job["id"] for job in api.get("/plan", until="now+2h")["jobs"]][-2:] == [
        first, second["id"]]

    assert api.call("PATCH", route, {"time": "5m"})["limit_seconds"] == 300
    api.post(route + "/hold")
    assert api.get(route)["promised"] is None
    api.post(route + "/release")
    assert api.get(route)["promised"]
    assert api.delete(route) == [{"job": second["label"], "ok": True, "error": None}]
    api.refused(409, "POST", route + "/hold")
    assert api.get("/jobs", ended="true", name="second")[0]["state"] == "cancelled"

    api.post(f"/jobs/{first}/requeue")
    wait_until(lambda: rota.show(first)["requeues"] == 1, "the requeue")
    rota.wait_for_state(first, "running")
    wait_until(lambda: api.ask("POST", f"/jobs/{first}/signal", {"signal": "KILL"}).status == 200)
    assert rota.wait(first)["signal"] == 9


def test_a_script_keeps_its_directives_and_gets_a_login_environment(api, rota):
    for directive in ("#ROTA -J given -t 7m", "#SBATCH -J given -t 7 --wait",
                      "#PBS -N given -l walltime=7:00"):
        job = api.post("/jobs", {"script": f"#!/bin/sh\r\n{directive}\r\ntrue\r\n", "hold": True})
        assert (job["name"], job["limit_seconds"]) == ("given", 420)
    (rota.home / "-x.sh").write_text("#!/bin/sh\n#ROTA -J given -t 7m\ntrue\n")
    job = api.post("/jobs", {"file": "-x.sh", "name": "mine", "hold": True})
    assert (job["name"], job["limit_seconds"]) == ("mine", 420)
    assert job["directory"] == str(rota.home)
    variables = output_of(api, rota, {"script": "env"})
    assert "\nPATH=" in "\n" + variables
    assert "ONLY_THE_SERVER_HAS" not in variables and "ROTA_TIMEOUT" not in variables


def test_a_users_text_stays_text(api, rota):
    words = ["--help", "$(touch x); `id`", "<b>é & \"ü\"</b>", "a\nb"]
    order = {"name": "--hold", "comment": words[2], "command": ["printf", "[%s]", *words]}
    assert output_of(api, rota, order) == "".join(f"[{word}]" for word in words)
    assert api.get("/jobs", ended="true", name="--hold")[0]["comment"] == words[2]
    assert api.get("/jobs", name="a=b&c+d") == []


def test_output_comes_in_bounded_parts_that_cut_no_character(api, rota):
    script = "printf x; yes é | tr -d '\\n' | head -c 1200000; echo oops >&2"
    job = api.post("/jobs", {"script": script, "error": "errors.txt"})["id"]
    rota.wait(job)
    route = f"/jobs/{job}/output"
    first = api.get(route)
    rest = api.get(route, offset=first["next_offset"])
    assert first["next_offset"] == 2**20 - 1 and rest["next_offset"] == rest["size"] == 1200001
    assert first["text"] + rest["text"] == "x" + "é" * 600000
    assert api.get(route, offset=-5)["text"] == "éé"
    assert api.get(route, offset=2000000)["offset"] == 0
    assert api.get(route, stream="stderr")["text"] == "oops\n"
    assert rota.rota("logs", "--offset=-4", job).stdout == "éé"
    packed = api.send("GET", "/api/v1" + route, headers={"Accept-Encoding": "br, gzip"})
    assert len(packed.body) < 20000 and json.loads(gzip.decompress(packed.body)) == first

    array = api.post("/jobs", {**SLEEP, "array": "0-1", "hold": True})["id"]
    assert "name one of its tasks" in api.refused(400, "GET", f"/jobs/{array}/output")
    assert api.get(f"/jobs/{array}_1/output")["text"] == ""


@pytest.mark.parametrize("body, complaint", [
    ({}, "exactly one of"),
    ({"script": "true", "command": ["true"]}, "exactly one of"),
    ({**SLEEP, "nodse": 1}, "did you mean nodes"),
    ({**SLEEP, "nodes": 99}, "node"),
    ({**SLEEP, "time": "soon"}, "soon"),
    ({**SLEEP, "hold": "yes"}, "true or false"),
    ({**SLEEP, "name": "a\0b"}, "null character"),
    ({**SLEEP, "comment": "x" * 200000}, "too long"),
    ({"command": "sleep 1"}, "array of strings"),
    ({**SLEEP, "options": ["--wait"]}, "--wait"),
    ({**SLEEP, "options": ["--comment"]}, "--comment"),
    ({**SLEEP, "options": ["--help"]}, "only job options"),
    (b'{"script": "true",}', "line 1, column 19"),
    (b"[]", "JSON object"),
    ({"command": ["x"] * 200000}, "too many values"),
    (b"[" * 100000, "too deeply"),
    ('{"script": "true"}'.encode("utf-16"), "UTF-8"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_order_is_refused_with_its_cause(shared_api, body, complaint):
    assert complaint in shared_api.refused(400, "POST", "/jobs", body)
    assert shared_api.get("/jobs") == []


def test_errors_have_fitting_statuses(api):
    assert "99999" in api.refused(404, "GET", "/jobs/99999")
    api.refused(404, "DELETE", "/jobs/99999")
    api.refused(400, "DELETE", "/jobs/--all")
    api.refused(404, "GET", "/nodes/n9")
    api.refused(404, "POST", "/nodes/n[1-2]/drain", {"reason": "both"})
    api.refused(404, "DELETE", "/reservations/none")
    assert "did you mean state" in api.refused(400, "GET", "/jobs", stat="running")
    assert api.ask("PUT", "/jobs").headers["Allow"] == "GET, POST"
    api.refused(413, "POST", "/messages", {"text": "x" * 300000})


def test_a_body_is_read_as_people_and_their_tools_write_it(shared_api):
    body = b'\xef\xbb\xbf{"nodes": "1-2", "tasks": 2.0, "name": null, "queue": ""}\r\n'
    assert shared_api.post("/quotes", body)["expected"]


def test_nodes_are_listed_drained_and_resumed(api):
    assert [node["name"] for node in api.get("/nodes")] == ["n1", "n2"]
    assert "say why" in api.refused(400, "POST", "/nodes/n2/drain", {})
    api.post("/nodes/n2/drain", {"reason": "bad disk"})
    assert api.get("/nodes/n2")["drain"]["reason"] == "bad disk"
    assert [outage["reason"] for outage in api.get("/plan")["outages"]] == ["bad disk"]
    api.post("/nodes/n2/resume")
    assert api.get("/nodes/n2")["state"] == "idle"


def test_a_reservation_is_quoted_made_and_given_up(api):
    order = {"nodes": 2, "begin": "now+2h", "time": "1h", "name": "class", "users": ["*"]}
    assert api.post("/reservations/quotes", order)["granted"]
    assert api.get("/reservations") == []
    assert api.post("/reservations", order)["nodes"] == ["n1", "n2"]
    clash = api.post("/reservations/quotes", {**order, "name": "other"})
    assert not clash["granted"] and clash["earliest"]
    assert [each["name"] for each in api.get("/plan", until="now+4h")["reservations"]] == ["class"]
    assert [each["name"] for each in api.get("/reservations")] == ["class"]
    api.delete("/reservations/class")
    assert "say what to reserve" in api.refused(400, "POST", "/reservations", {})


def test_rights_usage_and_messages_are_the_command_lines(api, rota):
    session = api.get("/session")
    assert session["admin"] and session["home"] == str(rota.home)
    assert api.get("/rights") == rota.json("rights")
    output_of(api, rota, {"command": ["true"], "project": "ice"})
    assert [project["name"] for project in api.get("/projects")] == ["ice"]
    assert "ice" in [row["name"] for row in api.get("/usage", since="1d")["rows"]]
    assert api.get("/usage", by="day", since="2d")["total"]["jobs"] > 0
    api.post("/messages", {"text": "-- <b>hello</b>", "to": [session["user"]]})
    assert api.get("/messages") == api.post("/messages/read") != []
    assert api.get("/messages") == []


def test_the_event_stream_tells_of_jobs_nodes_and_messages(api):
    events = api.events()
    assert next(events) == ("plan", {})
    job = api.post("/jobs", {"command": ["true"]})
    assert ("job", {"id": job["id"], "label": job["label"], "state": "completed",
                    "mine": True}) in events
    api.post("/nodes/n1/drain", {"reason": "for a test"})
    assert ("node", {"name": "n1", "state": "drained"}) in events
    api.post("/nodes/n1/resume")
    assert ("plan", {}) in events
    api.post("/messages", {"text": "hello"})
    assert ("message", {}) in events
    api.post("/messages/read")
    events.close()


def test_the_public_diagram_has_no_names(api, rota, web):
    stranger = CheckedClient(web.stranger())
    events = stranger.events("/public/events")
    assert next(events) == ("plan", {})
    api.post("/reservations", {"nodes": 1, "begin": "now+3h", "time": "1h", "name": "secret1",
                               "reason": "secret"})
    job = api.post("/jobs", {**SLEEP, "name": "secret", "project": "ice"})
    rota.wait_for_state(job["id"], "running")
    answer = stranger.ask("GET", "/public/plan", until="now+5h")
    api.delete("/reservations/secret1")
    assert "running" in [run["state"] for run in answer.json["jobs"]]
    assert answer.json["reservations"]
    assert not any(run["id"] or run["label"] or run["mine"] for run in answer.json["jobs"])
    for name in ("secret", '"ice"', job["user"]):
        assert name not in answer.text
    assert next(events) == ("plan", {})
    events.close()


def test_an_admin_switches_machines_and_reads_their_sensors(cluster):
    with make_rack(cluster) as rack, Web(rack.rota) as web:
        rack.reset()
        api = CheckedClient(web.client())
        for node in ("n1", "n3"):  # IPMI and Redfish.
            assert api.post(f"/nodes/{node}/power", {"action": "off"})["changed"]
            assert api.get(f"/nodes/{node}/power")["power"] == "off"
        assert api.post("/nodes/n3/power", {"action": "on"})["power"] == "on"
        api.refused(400, "POST", "/nodes/n4/power", {"action": "stop"})
        assert rack.events() == {"n1": ["off"], "n3": ["off", "boot pxe", "on"]}
        assert 40 in [sensor["value"] for sensor in api.get("/nodes/n3/sensors")["sensors"]]
        rack["n4"].password = "another"
        assert api.refused(503, "GET", "/nodes/n4/power").startswith("n4: ")
