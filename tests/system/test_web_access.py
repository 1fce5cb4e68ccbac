"""Who may do what through `rota web`: links, tokens, origins, TLS, and several users."""

import contextlib
import fcntl
import hashlib
import os
import re
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest

from bmcs import PASSWORD
from clusters import PATIENCE, seconds, wait_until
from openapi import CheckedClient
from redfish import RedfishBmc, fingerprint, make_certificate
from webs import API, Client, Web, made_on, socket_on

pytestmark = pytest.mark.xdist_group("web_access")
DEVICES = '[[devices]]\nkind = "fpga"\nnodes = "n1"\nfiles = ["/dev/fpga0"]\n'


@pytest.fixture(scope="module")
def rota(module_cluster):
    return module_cluster()


@pytest.fixture
def web(rota):
    with Web(rota) as running:
        yield running


def bearer(web, token):
    return CheckedClient(Client(web, {"Authorization": f"Bearer {token}"}))


def status_of(client):
    return client.ask("GET", "/session").status


def served_pin(web):
    connection = web.connection()
    with connection.sock:
        return hashlib.sha256(connection.sock.getpeercert(binary_form=True)).hexdigest()


def has_open(pid, file):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It has been closed meanwhile.
            if link.samefile(file):
                return True
    return False


def test_a_link_signs_in_once(web):
    link, stranger = web.link(), web.stranger()
    assert "Set-Cookie" not in stranger.send("HEAD", link).headers
    assert stranger.send("GET", link, headers={"Sec-Fetch-Site": "cross-site"}).status == 403
    answer = stranger.send("GET", link)
    cookie, *attributes = answer.headers["Set-Cookie"].split("; ")
    assert (answer.status, answer.headers["Location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    browser = Client(web, {"Cookie": f"other=1; {cookie}", "Origin": web.url})
    assert status_of(browser) == 200

    again = stranger.send("GET", link)
    assert "Set-Cookie" not in again.headers and "expired" in again.headers["Location"]
    assert stranger.send("POST", link).status == 401
    browser.delete("/session")
    assert status_of(browser) == 401


def test_tokens_and_links_expire_and_that_ends_an_event_stream(web):
    link = web.shell.rota("web", "login", "--expires", "1s").stdout.strip()
    # On a busy machine the shortest may be over before it is used.
    for life in ("2s", "10s", "40s"):
        api = web.client(None, "--expires", life)
        with api.open("GET", "/api/v1/events") as stream:
            if stream.status == 200:
                assert b"event: end" in stream.read()
                break
    else:
        pytest.fail("no token lasted long enough")
    assert status_of(api) == 401
    assert web.stranger().send("POST", link).status == 401
    assert "365d" in web.shell.refused("web", "token", "--expires", "400d")


def test_revoking_ends_a_token_and_its_event_stream_and_no_other(web, rota):
    made = rota.json("web", "token", "--name", "laptop")
    doomed, other, link = bearer(web, made["token"]), web.browser(), web.link()
    assert re.search(f"{made['id']} .* laptop", rota.rota("web", "tokens").stdout)
    events = doomed.events()
    next(events)
    rota.rota("web", "revoke", made["id"])
    assert list(events)[-1][0] == "end"
    assert (status_of(doomed), status_of(other)) == (401, 200)
    assert "no token" in rota.refused("web", "revoke", made["id"])
    rota.rota("web", "revoke", "--all")
    assert status_of(other) == web.stranger().send("POST", link).status == 401


def test_a_token_makes_none_that_outlasts_it(web):
    api = CheckedClient(web.client(None, "--expires", "1h"))
    made = api.post("/tokens", {"name": "child", "expires": "30d"})
    assert seconds(made["expires"]) == seconds(api.get("/session")["expires"])
    assert "child" in [token["name"] for token in api.get("/tokens")]
    child = bearer(web, made["token"])
    assert status_of(child) == 200
    api.delete(f"/tokens/{made['id']}")
    assert status_of(child) == 401


def test_tokens_and_revocations_survive_a_restart_and_no_secret_is_kept(web, rota):
    link, kept, revoked = web.link(), web.token(), rota.json("web", "token")
    spent = web.stranger().send("POST", link).json["token"]
    rota.rota("web", "revoke", revoked["id"])
    assert status_of(bearer(web, kept)) == 200
    file = rota.directory / "web/tokens"
    for secret in (link.partition("code=")[2], kept, spent):
        assert secret not in web.log() and secret.encode() not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0
    web.process.kill()
    web.process.wait()
    web.start()
    assert [status_of(bearer(web, each)) for each in (kept, spent, revoked["token"])] == [
        200, 200, 401]

    web.stop()
    file.write_bytes(file.read_bytes()[:-5])
    assert "damaged; remove it" in rota.refused("web", "--listen", "0")
    file.unlink()


def test_a_stalled_disk_holds_up_only_new_tokens(web, rota):
    api = web.client()
    draft = next(rota.root.rglob("web/tokens")).with_suffix(".new")
    os.mkfifo(draft)  # A pipe that is full takes no write.
    with open(draft, "r+b", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        with rota.start("rota", "web", "token", stdout=subprocess.PIPE) as asker:
            try:
                wait_until(lambda: has_open(web.process.pid, draft), "the write to begin")
                assert status_of(api) == 200
            finally:
                draft.unlink()
                pipe.read(1 << 20)
            assert asker.wait(PATIENCE) == 1 and not asker.stdout.read()


def test_requests_from_another_origin_are_refused(web):
    browser, order = web.browser(), {"command": ["true"]}
    for headers in (
        {"Origin": "https://elsewhere.example"},
        {"Origin": f"http://127.0.0.1:{web.port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        # A name that has been pointed at loopback.
        {"Host": f"rebound.example:{web.port}", "Origin": f"http://rebound.example:{web.port}"},
    ):
        for answer in (browser.ask("POST", "/jobs", order, headers),
                       browser.ask("GET", "/jobs", headers=headers),
                       browser.ask("OPTIONS", "/jobs", headers=headers),
                       browser.send("GET", "/metrics", headers=headers)):
            assert answer.status == 403, headers
            assert "Access-Control-Allow-Origin" not in answer.headers
    script = Client(web, {"Cookie": browser.headers["Cookie"]})
    assert script.ask("POST", "/quotes", order).status == 200
    assert browser.get("/jobs") == browser.get("/jobs", ended="true") == []
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert browser.ask("POST", "/quotes", order, tunnel).status == 200


def test_behind_a_proxy_it_goes_by_its_url(rota):
    with Web(rota, "--url", "https://Rota.example.org:443/") as web:
        link = web.link()
        assert link.startswith("https://rota.example.org/login?")
        cookie = web.stranger().send("GET", link).headers["Set-Cookie"]
        assert cookie.endswith("; Secure")
        browser = Client(web, {"Cookie": cookie.partition(";")[0], "Host": "rota.example.org",
                               "Origin": "https://rota.example.org"})
        assert browser.post("/quotes", {})["expected"]
        assert web.stranger().send("GET", "/metrics").status == 401


def test_it_serves_a_sites_certificate_and_reads_it_again_on_hup(rota):
    file = make_certificate(rota.work / "site.pem")
    other = make_certificate(rota.work / "other.pem")
    assert "does not hold the key" in rota.refused(
        "web", "--listen", "0", "--certificate", file, "--key", f"{other}.key")
    with Web(rota, "--certificate", file, "--key", f"{file}.key") as web:
        assert "pin=" not in web.link()
        with ssl.create_default_context(cafile=file).wrap_socket(
                web.socket(), server_hostname="127.0.0.1"):
            assert served_pin(web) == fingerprint(file)
        make_certificate(file)
        web.process.send_signal(signal.SIGHUP)
        wait_until(lambda: served_pin(web) == fingerprint(file), "the new certificate")


@pytest.fixture(scope="module")
def bed(module_testbed):
    made = module_testbed(nodes=1, install=False)
    made["n1"].sh("mknod -m 666 /dev/fpga0 c 1 5")  # /dev/zero stands in for it.
    made.install(DEVICES)
    return made


@pytest.fixture
def site(bed):
    with Web(bed.head.user("root"), "--public", listen="0.0.0.0:0") as running:
        yield running


def signed_in(web, name):
    return CheckedClient(web.client(web.host.user(name)))


def test_off_loopback_it_speaks_only_tls_with_a_certificate_that_it_keeps(bed, site):
    pin = served_pin(site)
    link = site.link(bed.ann.on("head"))
    assert link.startswith("https://") and link.endswith(f"&pin={pin}") and pin in site.log()
    bed.login.write("/tmp/head.pem", ssl.DER_cert_to_PEM_cert(
        site.connection().sock.getpeercert(binary_form=True)), 0o644)
    answer = bed.ann.run("curl", "-si", "--cacert", "/tmp/head.pem", link).stdout
    assert re.search(r"Set-Cookie: .*; Secure", answer)
    plain = bed.ann.run("curl", "-si", f"http://head:{site.port}/api/v1/public/plan").stdout
    assert plain.startswith("HTTP/1.1 400") and "https://" in plain
    assert site.stranger().get("/public/plan")["nodes"][0]["name"] == "n1"

    site.stop()
    site.options = ()
    site.start()
    assert served_pin(site) == pin
    metrics = bed.ann.run("curl", "-si", "--cacert", "/tmp/head.pem",
                          f"https://head:{site.port}/metrics").stdout
    assert metrics.startswith("HTTP/1.1 401")


def test_another_user_can_do_nothing_to_a_job(bed):
    with Web(bed.login.user("root")) as web:
        ann, bob = signed_in(web, "ann"), signed_in(web, "bob")
        script = "id -un; id -Gn; pwd; echo $FROM_PROFILE; sleep 600"
        bed.ann.write(".profile", "export FROM_PROFILE=private\n")
        running = ann.post("/jobs", {"script": script, "comment": "private"})["id"]
        waiting = ann.post("/jobs", {"command": ["echo", "private"], "begin": "now+1h"})["id"]
        wait_until(lambda: ann.get(f"/jobs/{running}/output")["text"].endswith("private\n"))
        assert ann.get(f"/jobs/{running}/output")["text"].splitlines() == [
            "ann", "ann physics", "/home/ann", "private"]

        bob.refused(403, "GET", f"/jobs/{running}/output")
        bob.refused(403, "DELETE", f"/jobs/{running}")
        bob.refused(403, "POST", f"/jobs/{running}/signal", {"signal": "KILL"})
        bob.refused(403, "POST", f"/jobs/{running}/requeue")
        bob.refused(403, "POST", f"/jobs/{waiting}/hold")
        bob.refused(403, "PATCH", f"/jobs/{waiting}", {"time": "1m"})
        assert "denied" in bob.ask("POST", "/jobs", {"file": "/home/ann/.profile"}).text
        assert bob.get(f"/jobs/{running}")["redacted"]
        for route in ("/jobs", f"/jobs/{running}", f"/jobs/{waiting}", "/plan"):
            seen = bob.ask("GET", route)
            assert seen.status == 200 and "private" not in seen.text and "/home" not in seen.text
        assert ann.get(f"/jobs/{running}")["state"] == "running"
        assert ann.get(f"/jobs/{waiting}")["promised"]

        events = bob.events()
        next(events)
        ann.delete(f"/jobs/{waiting}")
        assert not next(data for _, data in events if data.get("id") == waiting)["mine"]
        ann.delete(f"/jobs/{running}")
        bed.ann.wait(running)


# Runs a command as a careless root would: with a key in its session, an open file and no umask.
CARELESS = """
import ctypes, os, sys
keys = ctypes.CDLL("libkeyutils.so.1")
assert keys.keyctl_join_session_keyring(None) > 0
assert keys.add_key(b"user", b"roots-ticket", b"x", ctypes.c_size_t(1), -3) > 0
os.dup2(os.open("/etc/shadow", os.O_RDONLY), 40)
os.umask(0)
os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "ROOTS_SECRET": "x"})
"""


def test_a_child_is_the_user_and_has_nothing_of_roots(bed):
    with Web(bed.login.user("root"), wrapper=["/usr/bin/python3", "-c", CARELESS]) as web:
        ann = web.client(bed.ann)
        command = ann.post("/commands")["id"]
        process = Path(f"/proc/{web.children()[0]}")
        wait_until(lambda: b"keeper" in (process / "cmdline").read_bytes())
        status = dict(re.findall(r"(\w+):\s*(.*)", (process / "status").read_text()))
        assert status["Uid"].split() == status["Gid"].split() == [str(bed.ann.uid)] * 4
        assert set(status["Groups"].split()) == set(bed.ann.sh("id -G").split())
        assert (status["Umask"], int(status["CapPrm"], 16)) == ("0022", 0)
        assert os.readlink(process / "cwd") == "/home/ann"
        assert b"ROOTS_SECRET" not in (process / "environ").read_bytes()
        assert not (process / "fd/40").exists()
        ann.delete(f"/commands/{command}")

        # A laptop's job has its login environment made by a child.
        bed.ann.write(".profile", "cat /proc/keys >keys\n")
        laptop = {"ROTA_URL": web.url, "ROTA_TOKEN": web.token(bed.ann)}
        bed.ann.rota("cancel", bed.ann.submit("--hold", "--wrap", "true", env=laptop))
        assert "_ses" in bed.ann.read("keys") and "roots-ticket" not in bed.ann.read("keys")
        bed.ann.sh("rm .profile keys")


def test_one_users_unread_answers_keep_nobody_else_waiting(bed):
    script = r"yes '' | head -c 1M | tr '\n' '\1'"  # As JSON, that is 6 MiB.
    jobs = {user: user.submit("--wrap", script) for user in (bed.ann, bed.bob)}
    for user, job in jobs.items():
        user.wait(job)
    with Web(bed.login.user("root")) as web, contextlib.ExitStack() as stack:
        ann, output = web.client(bed.ann), f"/jobs/{jobs[bed.ann]}/output"
        assert any(stack.enter_context(ann.open("GET", API + output)).status == 429
                   for _ in range(30))
        assert web.client(bed.bob).get(f"/jobs/{jobs[bed.bob]}/output")["size"] == 1 << 20
        stack.close()
        wait_until(lambda: ann.ask("GET", output).status == 200)


def test_one_address_has_only_so_many_connections(bed, site):
    with contextlib.ExitStack() as stack:
        local = stack.enter_context(site.socket())
        crowd = [stack.enter_context(socket_on(bed.login)) for _ in range(129)]
        for connection in crowd:
            connection.settimeout(PATIENCE)
            connection.connect((bed.head.address(), site.port))
        assert crowd[0].recv(1) == b""
        for connection in (local, crowd[1], crowd[-1]):
            connection.sendall(b"GET")
            assert connection.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 400"


def test_only_an_admin_drains_and_powers(bed, site):
    bob, ada = signed_in(site, "bob"), signed_in(site, "ada")
    assert (bob.get("/session")["admin"], ada.get("/session")["admin"]) == (False, True)
    bob.refused(403, "POST", "/nodes/n1/drain", {"reason": "mine"})
    bob.refused(403, "POST", "/nodes/n1/power", {"action": "off"})
    bob.refused(403, "GET", "/nodes/n1/sensors")
    bob.refused(403, "POST", "/messages", {"text": "hello", "all": True})
    assert wait_until(lambda: ada.get("/nodes/n1/devices"))[0]["files"] == ["/dev/fpga0"]
    assert "fpga0" not in bob.ask("GET", "/nodes/n1/devices").text
    ada.post("/nodes/n1/drain", {"reason": "bad disk"})
    bob.refused(403, "POST", "/nodes/n1/resume")
    assert bob.get("/nodes/n1")["drain"]["by"] == "ada"
    ada.post("/nodes/n1/resume")
    assert bed.node("n1")["drain"] is None


def test_admins_switch_machines_in_their_own_names_once_they_may_read_the_passwords(
        bed, site, tmp_path):
    head, passwords = bed.head, "/etc/rota/bmc-passwords"
    bob, ada = signed_in(site, "bob"), signed_in(site, "ada")
    certificate = make_certificate(tmp_path / "bmc.pem")
    head.write(passwords, f"* {PASSWORD}\n", 0o600)
    bed.configure(f'{DEVICES}[power.pins]\nspare = "{fingerprint(certificate)}"\n')
    with made_on(head, lambda: RedfishBmc(certificate)) as bmc:
        bed.ada.rota("node", "add", "spare", "--mac", "52:54:00:00:00:09", "--ip", "10.76.0.99",
                     "--bmc", bmc.url)
        assert "admins' group" in bed.ada.refused("power", "on", "spare")
        assert "admins' group" in ada.ask("GET", "/nodes/spare/sensors").json["error"]
        for group, mode in (("root", 640), ("operators", 660), ("operators", 644)):
            head.sh(f"chgrp {group} {passwords}; chmod {mode} {passwords}")
            assert "chmod 600" in head.root.refused("power", "on", "spare")

        # To read the file is not enough.
        head.sh(f"chgrp physics {passwords}; chmod 640 {passwords}")
        assert "admin" in head.user("bob").refused("power", "on", "spare")
        bob.refused(403, "POST", "/nodes/spare/power", {"action": "on"})
        bob.refused(403, "GET", "/nodes/spare/sensors")
        assert bmc.requests == []

        head.sh(f"chgrp operators {passwords}")
        assert bed.ada.rota("power", "on", "spare").stdout == "Switched on spare.\n"
        assert "CPU Temp" in bed.ada.rota("sensors", "spare").stdout
        assert ada.get("/nodes/spare/power")["power"] == "on"
        assert ada.get("/nodes/spare/sensors")["sensors"][0]["value"] == bmc.temperature
        assert ada.post("/nodes/spare/power", {"action": "off"})["changed"]
        assert bmc.chassis.events == ["boot pxe", "on", "off"]
    assert {(entry["user"], entry["action"]) for entry in head.json("history", "--admin")
            if entry["action"].startswith("power off")} == {("ada", "power off spare")}
    bed.ada.rota("node", "remove", "--yes", "spare")


def test_tokens_are_their_owners_and_roots(bed, site):
    ann, bob = signed_in(site, "ann"), signed_in(site, "bob")
    token = ann.get("/tokens")[-1]["id"]
    assert token not in [each["id"] for each in bob.get("/tokens")]
    bob.refused(404, "DELETE", f"/tokens/{token}")
    assert "no token" in bed.head.user("bob").refused("web", "revoke", token)
    assert "only root" in bed.head.user("bob").refused("web", "revoke", "--all", "--user", "ann")
    assert status_of(ann) == 200
    bed.head.rota("web", "revoke", "--all", "--user", "ann")
    assert (status_of(ann), status_of(bob)) == (401, 200)


def test_a_token_is_no_good_once_its_account_is_closed_or_anothers(bed, site):
    cyd = signed_in(site, "cyd")
    for file, old, new in [
        ("/etc/passwd", r"(?m)^cyd:.*\n", ""),
        ("/etc/passwd", "cyd:x:2003", "cyd:x:2099"),
        ("/etc/passwd", "cyd:x:2003", "eve:x:2003"),
        ("/etc/shadow", r"(?m)^cyd:.*", "cyd:*:1:::::1:"),
    ]:
        before = bed.head.read(file)
        bed.head.path(file).write_text(re.sub(old, new, before))
        status = status_of(cyd)
        bed.head.path(file).write_text(before)
        assert (status, status_of(cyd)) == (401, 200), new


def test_a_users_own_server_is_only_for_that_user(bed):
    with Web(bed.ann) as web:
        assert web.client().get("/session")["user"] == "ann"
        assert "no web server" in bed.bob.refused("web", "login")
