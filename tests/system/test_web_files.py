"""The API's routes for the files in one's own home."""

import os
import stat
import time
import urllib.parse

import pytest

from clusters import wait_until
from webs import API, Web

pytestmark = pytest.mark.xdist_group("web_files")

LIMIT = 1 << 20


@pytest.fixture(scope="module")
def web(module_cluster):
    with Web(module_cluster(), "--max-upload", "1M") as running:
        yield running


@pytest.fixture(scope="module")
def api(web):
    return web.client()


@pytest.fixture
def folder(web):
    """An empty folder in the home."""
    path = web.shell.home / f"f{time.monotonic_ns()}"
    path.mkdir()
    return path


def put(api, path, body, **query):
    return api.ask("PUT", "/files/content", body, path=path, **query)


def begin_upload(api, path, header):
    connection = api.web.socket()
    head = [f"PUT {API}/files/content?path={path} HTTP/1.1", f"Host: 127.0.0.1:{api.web.port}"]
    head += [f"Authorization: {api.headers['Authorization']}", header, "", ""]
    connection.sendall("\r\n".join(head).encode())
    return connection


def test_a_file_goes_up_is_listed_comes_down_and_is_deleted(api, folder):
    content = os.urandom(LIMIT)
    path = f"{folder.name}/runs/data"
    assert put(api, path, content).status == 404
    assert api.post("/files/folder", path=f"{folder.name}/runs")["type"] == "folder"
    assert put(api, path, content, mode="755").json["size"] == LIMIT
    assert (folder / "runs/data").read_bytes() == content
    assert os.access(folder / "runs/data", os.X_OK)

    (entry,) = api.get("/files", path=f"{folder.name}/runs")["entries"]
    assert (entry["name"], entry["type"], entry["size"]) == ("data", "file", LIMIT)
    assert api.ask("GET", "/files/content", path=path).body == content
    assert put(api, path, b"").status == 201
    assert api.ask("GET", "/files/content", path=path).body == b""

    assert api.ask("DELETE", "/files", path=folder.name).status == 409
    api.delete("/files", path=folder.name, recursive="true")
    assert not folder.exists()
    assert api.ask("DELETE", "/files", path="", recursive="true").status == 400


def test_odd_names_are_kept_and_stay_out_of_the_headers(api, folder):
    names = [b"a b+c%41&d#e?", b'-rf "x";y', b"two\r\nX-Evil: 1", b"caf\xe9", "ü<p>.html".encode()]
    for name in names:
        path = os.fsencode(folder.name) + b"/" + name
        assert put(api, path, b"<script>" + name).status == 201
        answer = api.ask("GET", "/files/content", path=path)
        assert answer.body == b"<script>" + name
        assert answer.headers["Content-Type"] == "application/octet-stream"
        kind, plain, exact = answer.headers["Content-Disposition"].split("; ")
        assert kind == "attachment" and plain.count('"') == 2 and "X-Evil" not in answer.headers
        assert urllib.parse.unquote_to_bytes(exact.removeprefix("filename*=UTF-8''")) == name
    listed = [entry["encoded_name"] for entry in api.get("/files", path=folder.name)["entries"]]
    assert [urllib.parse.unquote_to_bytes(name) for name in listed] == sorted(names)
    assert sorted(os.listdir(os.fsencode(folder))) == sorted(names)
    assert "null byte" in put(api, b"a\0b", b"").json["error"]
    assert put(api, "x" * 300, b"").status == 400


def test_no_path_leaves_the_home(api, web, folder):
    outside = web.shell.work
    (outside / "secret").write_text("mine")
    (folder / "out").symlink_to(outside)
    (folder / "up").symlink_to("../../work")
    (folder / "direct").symlink_to(outside / "secret")
    paths = [f"{folder.name}/{name}" for name in ("out/secret", "up/secret", "../../work/secret")]
    for path in [*paths, outside / "secret"]:
        assert api.ask("GET", "/files/content", path=path).status == 403
        assert api.ask("DELETE", "/files", path=path).status == 403
    assert api.ask("GET", "/files", path=f"{folder.name}/out").status == 403
    assert api.ask("POST", "/files/folder", path=f"{folder.name}/out/new").status == 403
    assert "leads out of your home" in put(api, f"{folder.name}/direct", b"x").json["error"]
    assert {entry["type"] for entry in api.get("/files", path=folder.name)["entries"]} == {"link"}
    api.delete("/files", path=f"{folder.name}/direct")
    api.delete("/files", path=folder.name, recursive="true")
    assert os.listdir(outside) == ["secret"] and (outside / "secret").read_text() == "mine"


def test_links_within_the_home_work_and_special_files_do_not(api, folder):
    (folder / "real").write_text("old")
    (folder / "absolute").symlink_to(folder / "real")
    (folder / "relative").symlink_to(f"../{folder.name}/absolute")
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe")
    assert put(api, f"{folder.name}/relative", b"new").status == 201
    assert (folder / "real").read_text() == "new" and (folder / "relative").is_symlink()
    for name, cause in {"pipe": "special file", "loop": "loop", ".": "folder"}.items():
        path = f"{folder.name}/{name}"
        assert cause in api.ask("GET", "/files/content", path=path).json["error"]
        assert cause in put(api, path, bytes(LIMIT)).json["error"]
    assert (folder / "pipe").is_fifo()


def test_a_replaced_file_keeps_its_permissions(api, folder):
    file = folder / "private"
    file.touch(0o600)
    put(api, f"{folder.name}/private", b"new", mode="755")
    assert stat.S_IMODE(file.stat().st_mode) == 0o700
    file.chmod(0o400)
    assert put(api, f"{folder.name}/private", b"newer").status == 403
    assert file.read_text() == "new"


def test_an_oversized_or_broken_upload_changes_nothing(api, folder):
    (folder / "old").write_text("kept")
    path = f"{folder.name}/old"
    with begin_upload(api, path, f"Content-Length: {1 << 40}") as connection:
        assert b" 413 " in connection.recv(4096)  # Before any of the body.
    with begin_upload(api, path, "Transfer-Encoding: chunked") as connection:
        connection.sendall(b"%x\r\n" % (1 << 30) + bytes(LIMIT + 1))
        assert b" 413 " in connection.recv(4096)
    with begin_upload(api, "../out", "Content-Length: 9\r\nExpect: 100-continue") as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 403")
    framings = {"Content-Length: 900000": b"", "Transfer-Encoding: chunked": b"f0000\r\n"}
    for header, start in framings.items():
        with begin_upload(api, path, header) as connection:
            connection.sendall(start + bytes(600_000))
            wait_until(lambda: len(os.listdir(folder)) == 2, "the draft")
        wait_until(lambda: os.listdir(folder) == ["old"], "the draft to go")
    assert (folder / "old").read_text() == "kept"
    assert put(api, path, iter([b"in ", b"chunks"])).status == 201
    assert (folder / "old").read_text() == "in chunks"


def test_a_long_listing_comes_in_parts(api, folder):
    (folder / "00000").touch()
    for number in range(1, 10_002):
        os.link(folder / "00000", folder / f"{number:05}")
    first = api.get("/files", path=folder.name)
    assert first["truncated"] and len(first["entries"]) == 10_000
    rest = api.get("/files", path=folder.name, after=first["next"])
    assert [entry["name"] for entry in rest["entries"]] == ["10000", "10001"] and not rest["next"]
