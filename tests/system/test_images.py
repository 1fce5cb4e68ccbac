"""`rota image` keeps versions of tiny imported roots, payloads and layers. No mirror is used."""

import hashlib
import io
import json
import os
import pty
import shutil
import signal
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest
from clusters import wait_until

needs_keygen = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
pytestmark = pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")


@pytest.fixture(scope="module")
def head(module_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("head")
    cluster = module_cluster(config=f'[boot]\ndirectory = "{folder}/boot"\nusers = "none"\n'
                                    f'layers = "{folder}/layers"\naddress = "10.1.0.1"\n')
    cluster.store, cluster.layers = folder / "boot", folder / "layers"
    cluster.rota("node", "add", "m[1-2]", "--ip", "10.1.0.11",
                 "--mac", "52:54:00:00:00:01,52:54:00:00:00:02")
    return cluster


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def root_files(mark):
    return {"etc/motd": mark, "sbin/init": "", "boot/vmlinuz-6.1.0-10": f"kernel {mark}",
            "boot/initrd.img-6.1.0-10": f"initrd {mark}", "boot/vmlinuz-6.1.0-9": "older"}


def imported(head, name, mark, *options):
    root = fill(head.work / "roots" / name / mark, root_files(mark))
    return head.json("image", "import", name, root, *options)


def tar_file(path, files, mode="w", extra=()):
    with tarfile.open(path, mode) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
        for member in extra:
            tar.addfile(member)
    return path


def member(name, **attributes):
    made = tarfile.TarInfo(name)
    for key, value in attributes.items():
        setattr(made, key, value)
    return made


def root_of(image):
    plain = subprocess.run(["zstd", "-dc", image["root"]["path"]], capture_output=True, check=True)
    return tarfile.open(fileobj=io.BytesIO(plain.stdout))


def versions(head, name):
    return {image["version"]: image["in_service"] for image in head.json("image", "list", name)}


def litter(head):
    return list((head.store / "drafts").iterdir())


def test_a_folder_is_imported_with_its_modes_links_and_xattrs(head, tmp_path):
    root = fill(tmp_path / "root", {**root_files("a"), "bin/su": "su", "srv/e\u0301 å": "name"})
    (root / "bin/su").chmod(0o4755)
    os.link(root / "bin/su", root / "bin/same")
    (root / "outside").symlink_to(tmp_path)
    with open(root / "sparse", "wb") as sparse:
        sparse.seek(1 << 20)
        sparse.write(b"middle")
        sparse.truncate(1 << 21)
    try:
        os.setxattr(root / "etc/motd", "user.mark", b"kept")
    except OSError:
        pytest.skip("needs a file system with xattrs")
    image = head.json("image", "import", "folder", root)
    assert Path(image["kernel"]["path"]).read_text() == "kernel a"
    for part in (image["kernel"], image["initrd"], image["root"]):
        assert hashlib.sha256(Path(part["path"]).read_bytes()).hexdigest() == part["sha256"]

    node = tmp_path / "node"
    node.mkdir()
    head.run("tar", "-C", node, "--zstd", "--xattrs", "-xpf", image["root"]["path"])
    assert stat.S_IMODE((node / "bin/su").stat().st_mode) == 0o4755
    assert (node / "bin/su").samefile(node / "bin/same")
    assert os.getxattr(node / "etc/motd", "user.mark") == b"kept"
    assert os.readlink(node / "outside") == str(tmp_path)
    difference = head.run("diff", "-r", "--no-dereference", "-x", "boot", root, node, check=False)
    assert difference.stdout == ""


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2"])
def test_a_tar_file_is_imported_with_its_owners_and_devices(head, tmp_path, compression):
    capability = {"SCHILY.xattr.security.capability": "\1\0\0\2\0 " + "\0" * 14}
    extra = [member("./bin/ping", uid=7, gid=3000000, uname="lp", pax_headers=capability),
             member("/dev/null", type=tarfile.CHRTYPE, devmajor=1, devminor=3)]
    source = tar_file(tmp_path / "root", root_files("t"), f"w:{compression}", extra)
    root = root_of(head.json("image", "import", "tar", source))
    ping, null = root.getmember("bin/ping"), root.getmember("dev/null")
    assert (ping.uid, ping.gid, ping.uname) == (7, 3000000, "")
    assert capability.items() <= ping.pax_headers.items()
    assert (null.ischr(), null.devmajor, null.devminor) == (True, 1, 3)


def test_a_bad_root_leaves_the_old_image_in_service(head, tmp_path):
    imported(head, "steady", "good")
    whole = tar_file(tmp_path / "whole", {**root_files("x"), "big": os.urandom(200_000).hex()},
                     "w:gz")
    (tmp_path / "cut").write_bytes(whole.read_bytes()[:-50_000])
    (tmp_path / "text").write_text("not an archive\n")
    nested = {f"rootfs/{name}": text for name, text in root_files("x").items()}
    for source, words in [
        (tmp_path / "cut", "truncated"),
        (tmp_path / "text", "as a tar file"),
        (tmp_path / "missing", "No such file"),
        (tar_file(tmp_path / "up", {**root_files("x"), "../up": ""}), "holds '..'"),
        (tar_file(tmp_path / "nested", nested), "'rootfs/etc' is in it"),
        (tar_file(tmp_path / "bare", {"etc/motd": ""}), "give --kernel and --initrd"),
        (head.store.parent, "holds the images' own folder"),
    ]:
        assert words in head.refused("image", "import", "steady", source)
    assert "cannot be a name" in head.refused("image", "import", "../steady", whole)
    assert versions(head, "steady") == {1: True}
    assert litter(head) == []


def test_a_root_without_a_kernel_is_given_one_and_its_secrets_are_named(head, tmp_path):
    root = fill(tmp_path / "root", {"etc/shadow": "root:$6$x:::::::\n"})
    given = fill(tmp_path, {"kernel": "k", "initrd": "i"})
    result = head.rota("image", "import", "given", root, "--json",
                       "--kernel", given / "kernel", "--initrd", given / "initrd")
    assert Path(json.loads(result.stdout)["initrd"]["path"]).read_text() == "i"
    assert "hashes in /etc/shadow" in result.stderr and "no /sbin/init" in result.stderr


def test_a_kernel_that_is_named_gets_its_own_initrd(head, tmp_path):
    root = fill(tmp_path / "root", {**root_files("a"), "boot/initrd.img-6.1.0-9": "older too"})
    words = ("image", "import", "paired", root, "--kernel")
    image = head.json(*words, root / "boot/vmlinuz-6.1.0-9")
    assert Path(image["initrd"]["path"]).read_text() == "older too"
    assert "give --initrd too" in head.refused(*words, head.write("vmlinuz-7", "foreign"))


def test_a_killed_import_leaves_nothing(head, tmp_path):
    imported(head, "killed", "good")
    os.mkfifo(tmp_path / "pipe")
    with head.start("rota", "image", "import", "killed", tmp_path / "pipe") as importer:
        with open(tmp_path / "pipe", "wb"):
            assert litter(head)
            importer.kill()
    wait_until(lambda: not litter(head), "the draft to go")
    assert versions(head, "killed") == {1: True}

    fill(head.store / "drafts", {"before-a-power-cut/product/kernel": ""})
    imported(head, "killed", "next")
    assert litter(head) == []


def test_versions_are_rolled_back_and_never_numbered_twice(head):
    for mark in "abc":
        imported(head, "base", mark)
    assert "base@2 is in service" in head.rota("image", "rollback", "base").stdout
    assert not imported(head, "base", "d", "--aside")["in_service"]
    assert versions(head, "base") == {1: False, 2: True, 3: False, 4: False}
    head.rota("image", "remove", "base@4", "--yes")
    assert imported(head, "base", "e")["version"] == 5
    head.rota("image", "rollback", "base@1")
    assert "no older version" in head.refused("image", "rollback", "base")
    assert "use one of base@1, base@2" in head.refused("image", "rollback", "base@4")
    assert "did you mean base?" in head.refused("image", "rollback", "bsae")
    assert "base@1  in service" in head.rota("image", "list", "base").stdout


def test_imports_at_once_each_get_a_version(head):
    root = fill(head.work / "crowd", root_files("x"))
    for importer in [head.start("rota", "image", "import", "crowd", root) for _ in range(4)]:
        importer.communicate()
        assert importer.returncode == 0
    assert versions(head, "crowd") == {1: False, 2: False, 3: False, 4: True}


def test_removal_asks_and_spares_what_is_in_use(head):
    for mark in "abc":
        imported(head, "old", mark)
    head.rota("node", "set", "m2", "--image", "old@1")
    assert "old@3 is in service" in head.refused("image", "remove", "old@3", "--yes")
    assert "what m2 would boot" in head.refused("image", "remove", "old@1", "--yes")
    assert "what m2 would boot" in head.refused("image", "remove", "old", "--all", "--yes")
    assert "--yes" in head.refused("image", "remove", "old@2")
    keyboard, terminal = pty.openpty()
    for answer, left in [(b"n\n", [1, 2, 3]), (b"y\n", [1, 3])]:
        os.write(keyboard, answer)
        asked = head.rota("image", "remove", "old@2", stdin=terminal, check=False)
        assert "delete old@2" in asked.stderr and list(versions(head, "old")) == left
    os.close(keyboard)
    os.close(terminal)
    head.rota("node", "set", "m2", "--image", "")
    head.rota("image", "remove", "old", "--all", "--yes")
    assert "no image old" in head.refused("image", "list", "old")
    assert imported(head, "old", "d")["version"] == 4


def test_a_download_under_way_gets_the_whole_old_version(head):
    old = imported(head, "moving", "old")
    with open(old["root"]["path"], "rb", buffering=0) as download:
        start = download.read(10)
        new = imported(head, "moving", "new")
        assert Path(old["initrd"]["path"]).read_text() == "initrd old"
        head.rota("image", "remove", "moving@1", "--yes")
        assert hashlib.sha256(start + download.read()).hexdigest() == old["root"]["sha256"]
    assert root_of(new).extractfile("etc/motd").read() == b"new"


@needs_keygen
def test_explain_names_the_layer_that_won(head):
    imported(head, "default", "the image's")
    head.rota("node", "set", "m1", "--class", "gpu")
    fill(head.layers, {"default/etc/motd": "all\n", "class/gpu/etc/motd": "gpu\n",
                       "node/m1/etc/motd.tmpl": "{{ node.name }} of {{ cluster.nodes }}\n"})
    own = head.json("image", "explain", "m1", "/etc/motd", "--print")
    assert (own["layer"], own["content"]) == ("node m1", "m1 of m[1-2]\n")
    assert own["source"] == str(head.layers / "node/m1/etc/motd.tmpl")
    assert [lost["layer"] for lost in own["lost"]] == ["class gpu", "default", "image"]
    lines = head.rota("image", "explain", "10.1.0.12", "etc//motd").stdout.splitlines()
    assert [line.split()[:2] for line in lines[2:]] == [["default", "won"], ["image", "lost"]]
    assert head.json("image", "explain", "m2", "/sbin/init", "-p")["layer"] == "image"
    secrets = [file["path"] for file in head.json("image", "explain", "m2") if file["secret"]]
    assert secrets == ["/etc/ssh/ssh_host_ed25519_key"]
    assert "nor a layer" in head.refused("image", "explain", "m1", "/etc/nothing")
    assert "m9" in head.refused("image", "explain", "m9", "/etc/motd")


@needs_keygen
def test_every_change_shows_in_the_next_boot_or_fails_it(head):
    def served(path):
        return head.rota("image", "explain", "m2", path, "--print").stdout

    imported(head, "default", "first")
    template = head.layers / "node/m2/etc/site.conf.tmpl"
    fill(head.layers, {template: "{{ node.address }} {{ image }}"})
    before = served("/etc/site.conf")
    head.rota("node", "set", "m2", "--ip", "10.1.0.99")
    version = imported(head, "default", "second")["version"]
    assert before == f"10.1.0.12 default@{version - 1}"
    assert served("/etc/site.conf") == f"10.1.0.99 default@{version}"
    assert "10.1.0.99" in served("/etc/hosts") and "10.1.0.12" not in served("/etc/hosts")
    head.rota("node", "set", "m2", "--ip", "10.1.0.12")

    template.write_text("\n{{ node.adress }}")
    assert f"{template}:2: there is no variable" in head.refused("image", "explain", "m2")
    template.unlink()
    assert "nor a layer" in head.refused("image", "explain", "m2", "/etc/site.conf")


def test_payloads_are_added_listed_and_removed(head, tmp_path):
    files = fill(tmp_path, {"kernel": "k", "one": "1", "two": "2", "flash.efi": "MZ.",
                            "menu": "#!ipxe\nshell\n", "marked": "\ufeff#!ipxe\n"})
    add = ("image", "payload", "add")
    head.rota(*add, "bios", "--kernel", files / "kernel", "--initrd", files / "one",
              "--initrd", files / "two", "--arguments", "quiet flash=1")
    head.rota(*add, "nic", "--efi", files / "flash.efi")
    head.rota(*add, "menu", "--ipxe", files / "menu")
    for options, words in [
        (("bios", "--kernel", files / "one"), "already"),
        (("x", "--efi", files / "kernel"), "not an EFI program"),
        (("x", "--ipxe", files / "marked"), "byte-order mark"),
        (("x", "--kernel", files), "not a regular file"),
        (("x", "--kernel", files / "kernel", "--efi", files / "flash.efi"), "only one"),
        (("x", "--kernel", files / "kernel", "--arguments", "a && shell"), "iPXE would act"),
        (("x", "--kernel", files / "kernel", "--arguments", "a\nshell"), "one line"),
    ]:
        assert words in head.refused(*add, *options)
    head.rota("node", "set", "m1", "--payload", "bios")
    bios, menu, nic = head.json("image", "payload", "list")
    assert [Path(initrd["path"]).read_text() for initrd in bios["initrds"]] == ["1", "2"]
    assert (bios["arguments"], bios["next_boot"]) == ("quiet flash=1", ["m1"])
    assert (menu["kind"], nic["kind"]) == ("ipxe", "efi")
    assert "what m1 would boot" in head.refused("image", "payload", "remove", "bios", "--yes")
    assert "--yes" in head.refused("image", "payload", "remove", "nic")
    head.rota("image", "payload", "remove", "nic", "--yes")
    assert [each["name"] for each in head.json("image", "payload", "list")] == ["bios", "menu"]
    assert litter(head) == []


def test_a_build_that_could_not_end_well_does_not_begin(head, tmp_path):
    hook = head.write("hook", "#!/bin/sh\r\ntrue\r\n")
    build = ("image", "build", "new", "--mirror", tmp_path)
    assert "CRLF" in head.refused(*build, "--hook", hook)
    assert "is not a package" in head.refused(*build, "--packages", "vim;reboot")
    assert "no URL, folder or file" in head.refused(*build, "--mirror", "nowhere")


@pytest.mark.root
@pytest.mark.skipif(not shutil.which("mmdebstrap"), reason="needs mmdebstrap")
def test_a_failed_or_killed_build_leaves_the_old_image_in_service(head, tmp_path):
    imported(head, "built", "old")
    build = ("image", "build", "built", "--mirror", tmp_path)
    assert "mmdebstrap failed" in head.refused(*build, timeout=120)
    assert litter(head) == []

    with head.start("rota", *build) as builder:
        while "tempdir" not in builder.stderr.readline():
            assert builder.poll() is None
        builder.send_signal(signal.SIGKILL)
        builder.communicate()  # Its pipes close once mmdebstrap is gone too.
    wait_until(lambda: not litter(head), "the draft to go")
    assert versions(head, "built") == {1: True}
