"""What the pages, the API and a laptop say to a slip, and how they bear the ends of their range."""

import signal
import subprocess

import pytest
from browsers import Browser
from clusters import PATIENCE, Shell, wait_until
from laptops import impostor
from webs import Web

pytestmark = pytest.mark.xdist_group("web_forms")

HOUR = 3_600_000


@pytest.fixture(scope="module")
def web(module_cluster):
    with Web(module_cluster(nodes=2, cpus=2)) as running:
        yield running


@pytest.fixture(scope="module")
def browser(web):
    with Browser() as signed_in:
        signed_in.open(web.link())
        signed_in.find("#user")
        yield signed_in


def visit(browser, web, place):
    """A new page, with no draft."""
    browser.script("sessionStorage.clear()")
    browser.open("about:blank")
    browser.open(f"{web.url}/#/{place}")
    return browser


def fill_in(page, **values):
    """Empties the form's other fields."""
    page.script(
        "const [form, values] = arguments;"
        "for (const each of form.querySelectorAll('input:not([type=checkbox]), textarea'))"
        "  each.value = values[each.name] ?? '';"
        "form.dispatchEvent(new Event('input'))", page.find("form.with-aside"), values)


def test_the_submit_form_is_told_of_its_fields_and_of_options_that_were_typed(browser, web):
    page = visit(browser, web, "submit")
    for values, said in [
        ({"time": "-t"}, "Time limit: '-t' is negative"),
        ({"memory": "4"}, "for gigabytes write “Memory per node” 4G"),
        ({}, "the queue's default of 1h applies; set one with “Time limit”"),
        ({"directory": "lost"}, "create it with: mkdir -p /"),
        ({"options": "--time=soon"}, "--time: 'soon' is not a duration"),
        ({"options": "--tme=1h"}, "Other options: unrecognized option '--tme'"),
        ({"script": "#!/bin/sh\n#ROTA -t x\ntrue"}, "Script, line 2: --time: 'x' is not"),
        ({"script": "true", "nodes": "9"}, "A job with “Nodes” 9 can never run here"),
    ]:
        fill_in(page, **values)
        page.find(".quote", said)
    page.click("aside button", "Submit")
    page.find("aside [role=alert]", "The nearest request that can is “Nodes” 2")


def test_the_reserve_form_is_told_of_its_fields(browser, web):
    page = visit(browser, web, "reserve")
    for values, said in [
        ({"time": "1h", "begin": "2020-01-01T10:00"}, "“From” is in the past"),
        ({"time": "1h", "constraint": "-C"}, "'-C'; this cluster has no features, so leave “Node"),
        ({"time": "soon"}, "Length: 'soon' is not a duration"),
        ({"nodes": "1"}, "Say how long, with “Length”"),
    ]:
        fill_in(page, **values)
        page.find(".quote", said)
    page.click("aside button", "Reserve")
    assert page.find("aside [role=alert]").text == "Say how long, with “Length”"
    fill_in(page, time="1h", begin="202611-01-01T10:00")
    assert page.script("return document.querySelector('[name=begin]').validity.rangeOverflow")


def test_a_diagram_that_is_zoomed_all_the_way_out_stays_live(browser, web):
    page = visit(browser, web, "")
    page.find(".diagram[data-drawn]")
    page.requests()
    page.find(".diagram-plot").send_keys("-" * 20)
    wait_until(lambda: any("/plan?from=" in url for url in page.requests()), "a wider plan")
    job = web.shell.submit("-t1h", "--", "sleep", "600")
    try:
        page.find('.diagram[data-matching="1"]')
        assert not page.all("[role=alert]")
    finally:
        web.shell.rota("cancel", job)


def test_a_diagram_that_follows_the_present_out_of_its_period_asks_for_more(browser, web):
    page = visit(browser, web, "none")
    first, second = page.script("""return (async () => {
        const { createDiagram } = await import("/diagram/diagram.js");
        let heard;
        const asked = () => new Promise((done) => (heard = done));
        const diagram = createDiagram(document.body, { onRange: (_, until) => heard(until) });
        const show = (now, until) =>
          diagram.setPlan({ nodes: [{ name: "n1", cpus: 1 }], jobs: [], now, from: 0, until });
        show(0, 3600);
        document.querySelector(".diagram-plot")
          .dispatchEvent(new KeyboardEvent("keydown", { key: "-" }));
        const first = await asked();
        const second = asked();
        show(86400, first / 1000);
        return [first, await second];
    })()""")
    assert HOUR < first < 24 * HOUR < second


def test_an_upload_that_is_stopped_is_not_reported_as_failed(browser, web):
    page = visit(browser, web, "none")
    toasts = page.script("""return (async () => {
        const { queueUpload, uploads, uploadsPanel } = await import("/views/uploads.js");
        const said = [];
        new MutationObserver((changes) => said.push(...changes.flatMap((each) =>
          [...each.addedNodes].map((note) => note.textContent))))
          .observe(document.getElementById("toasts"), { childList: true });
        queueUpload("stopped", new File(["x"], "stopped"), 9);
        uploadsPanel.querySelector("button").click();
        queueUpload("kept", new File(["x"], "kept"), 9);
        await new Promise((done) => uploads.addEventListener("stored", () => setTimeout(done)));
        return said;
    })()""")
    assert toasts == ["Uploaded kept."]


def test_a_change_with_a_parameter_that_it_would_ignore_is_refused(web):
    api = web.client()
    job = web.shell.submit("--hold", "--", "true")
    for method, route, body, query, said in [
        ("POST", "/jobs", {"command": ["true"]}, {"hold": "true"}, "JSON body"),
        ("DELETE", f"/jobs/{job}", None, {"signal": "USR1"}, "'signal'"),
        ("PUT", "/files/content", b"", {"path": "private", "mod": "600"}, "mode"),
        ("GET", "/files", None, {"pth": "runs"}, "path"),
    ]:
        answer = api.ask(method, route, body, **query)
        assert (answer.status, said in answer.json["error"]) == (400, True), answer.text
    assert [each["id"] for each in web.shell.json("queue", "-t", "pending")] == [job]
    assert not (web.shell.home / "private").exists()
    web.shell.rota("cancel", job)


@pytest.fixture
def laptop(web, tmp_path):
    shell = Shell(tmp_path)
    shell.rota("web", "connect", web.link())
    return shell


def test_a_copy_to_a_reader_that_has_had_enough_ends_quietly(laptop, web):
    (web.shell.home / "large").write_bytes(bytes(4 << 20))
    with laptop.start("rota", "cp", ":large", "-", stdout=subprocess.PIPE,
                      stderr=subprocess.PIPE) as copy:
        assert copy.stdout.read(1)
        copy.stdout.close()
        assert (copy.wait(PATIENCE), copy.stderr.read()) == (-signal.SIGPIPE, "")


def test_a_copy_to_a_stream_stops_once_the_server_is_lost(shell):
    def answer(target):
        if "/content" in target:
            raise ConnectionAbortedError
        return {"type": "file"}

    with impostor(answer) as server:
        env = {"ROTA_URL": f"http://127.0.0.1:{server.server_port}", "ROTA_TOKEN": "t"}
        assert shell.refused("cp", ":a", ":b", "-", env=env).count("broke") == 1


def test_a_laptop_may_name_the_cluster_before_a_nodes_action(laptop, web):
    cluster = web.client().get("/session")["cluster"]
    laptop.rota("node", "-M", cluster, "drain", "n2", "--reason", "upkeep")
    assert web.shell.json("nodes", "n2")[0]["drain"]["reason"] == "upkeep"
    laptop.rota("node", "--cluster", cluster, "resume", "n2")
    assert "log in" in laptop.refused("node", "-M", cluster, "remove", "n2")
