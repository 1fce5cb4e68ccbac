"""`cmake --install` and the Debian package. Both are only ever installed in folders or test hosts.

They need root, since CMake's install script names the build by its real path.
"""

import os
import re
import shutil

import pytest

from clusters import BUILD, PROJECT, Shell, wait_until

pytestmark = [pytest.mark.root, pytest.mark.xdist_group("install")]
needs_debian = pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """An installation for /opt/rota, made under DESTDIR by a root with a strict umask.

    Naming a component spares the manifest of a real installation from this build.
    """
    root = Shell(tmp_path_factory.mktemp("install"))
    root.run("cmake", "--install", BUILD, "--prefix", "/opt/rota/", "--component", "test",
             umask=0o077, env={"DESTDIR": str(root.work)})
    assert [path.name for path in root.work.iterdir()] == ["opt"]
    return root.work / "opt/rota"


def test_everything_that_was_built_is_installed_for_everybody(staged):
    installed = files_in(staged)
    for folder in ("bin", "include", "lib", "libexec", "share"):
        assert {f"{folder}/{name}" for name in files_in(BUILD / folder)} <= installed
    assert {"share/doc/rota/docs/install.md", "share/zsh/site-functions/_rota"} <= installed
    for path in staged.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(staged)
        runs = path.is_dir() or path.parent.name in ("bin", "compat") or path.name == "daemons"
        assert path.stat().st_mode & 0o777 == (0o755 if runs else 0o644)


def test_what_other_programs_read_names_the_prefix(staged):
    units = {unit.name: unit.read_text() for unit in (staged / "lib/systemd/system").iterdir()}
    assert set(units) == {unit.name for unit in (PROJECT / "packaging/systemd").iterdir()}
    assert "ExecStart=/opt/rota/bin/rotad agent --cluster %i" in units["rota-agent@.service"]
    assert not any("/usr/local" in text for text in units.values())
    assert (staged / "share/rota/pam/sshd").read_text().count(" /opt/rota/lib/security/pam_") == 2
    for script in ("rota.sh", "rota.csh"):
        assert '"/opt/rota"' in (staged / "share/rota/profile.d" / script).read_text()


def test_an_installation_works_wherever_it_is_moved(staged, shell):
    moved = staged.with_name("some where")
    staged.rename(moved)
    try:
        line = ("rota run hostname; srun --task-prolog=/bin/true hostname; command -v rota srun;"
                "rota check --list >/dev/null && rota complete rota subm")
        said = shell.run(moved / "bin/rota", "up", "--", "bash", "-ec", line,
                         env={"PATH": "/usr/bin:/bin"}).stdout.splitlines()
    finally:
        moved.rename(staged)
    assert said[:4] == [os.uname().nodename] * 2 + [f"{moved}/bin/rota",
                                                    f"{moved}/libexec/rota/compat/srun"]
    assert said[-1].startswith("submit\t")


def test_plain_cmake_optimises_and_does_without_scdoc(shell):
    said = shell.run("cmake", "-S", PROJECT, "-B", "b", "-DROTA_SCDOC=OFF", "-DROTA_TESTS=OFF",
                     timeout=300).stdout
    assert "Leaving out the man pages" in said and " -O2 " in shell.read("b/compile_commands.json")
    early = shell.run("cmake", "--install", "b", "--prefix", "prefix", check=False)
    assert "not built yet" in " ".join(early.stderr.split())
    assert not (shell.work / "prefix").exists()


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    builder = Shell(tmp_path_factory.mktemp("package"))
    manifest = BUILD / "install_manifest.txt"
    before = manifest.exists() and manifest.stat().st_mtime_ns
    made = builder.run(PROJECT / "scripts/package", "--fast", ".", timeout=300,
                       env={"ROTA_BUILD": str(BUILD)})
    assert re.fullmatch(rf"{builder.work}/rota_[\d.]+_\w+\.deb\n", made.stdout)
    assert before == (manifest.exists() and manifest.stat().st_mtime_ns)
    return made.stdout.strip()


@pytest.fixture(scope="module")
def bed(module_testbed, package):
    """The head has the package, and no other Rota. Its dpkg knows of no other package."""
    bed = module_testbed(nodes=0, install=False)
    bed.head.sh("mount -t tmpfs tmpfs /usr/local; mkdir -p /var/lib/dpkg; >/var/lib/dpkg/status;"
                "rm -f /usr/sbin/policy-rc.d")
    shutil.copy(package, bed.head.path("/root/rota.deb"))
    install(bed.head)
    return bed


def install(host):
    return host.run("dpkg", "--force-depends,unsafe-io", "--install", "/root/rota.deb",
                    timeout=300).stdout


def configure_again(host):
    """The part of an upgrade that follows the unpacking."""
    return host.run("/var/lib/dpkg/info/rota.postinst", "configure", "0.1.0")


def daemons_of(host):
    return {pid for pid, command in host.processes().items() if "rotad" in command}


@needs_debian
def test_the_package_starts_and_shadows_nothing(bed):
    assert not daemons_of(bed.head) and bed.head.sh("dpkg --verify rota") == ""
    paths = bed.head.sh("dpkg --listfiles rota").splitlines()
    shared = [path for path in paths if re.match(r"/usr/(bin|share/man/man\d)/", path)]
    assert shared and all("rota" in os.path.basename(path) for path in shared)
    assert "ExecStart=/usr/bin/rotad agent\n" in bed.head.read(
        "/lib/systemd/system/rota-agent.service")
    assert bed.head.sh("ls -L /lib/*/security/pam_rota.so")


@needs_debian
def test_a_nodes_image_has_what_the_package_depends_on(bed):
    depends = bed.head.sh("dpkg-query --show --showformat '${Depends}' rota")
    # libspdlog is named with the libfmt that it was built for.
    names = {re.sub(r"-fmt\d+$", "", entry.split()[0]) for entry in depends.split(", ")}
    assert {"libc6", "libssl3", "libpmix2"} <= names and "(>= " in depends
    image = (PROJECT / "src/provision/image/build_parts.h").read_text()
    in_any_debian = {"libc6", "libgcc-s1", "libstdc++6", "libpam0g", "libxxhash0"}
    names = {name for name in names if not re.match("lib(a|ub)san", name)}  # The preset sanitize.
    assert names - in_any_debian <= set(re.findall(r"[\w.+-]+", image))


@needs_debian
def test_a_personal_cluster_from_the_package_keeps_the_users_path(bed):
    ann = bed.head.user("ann")
    ann.sh("mkdir bin; ln -s /bin/true bin/env")
    said = ann.run("rota", "up", "--", "bash", "-c", "rota run hostname; command -v env sbatch",
                   env={"PATH": "/home/ann/bin:/usr/bin:/bin"}).stdout
    assert said.split() == ["head", "/home/ann/bin/env", "/usr/libexec/rota/compat/sbatch"]


@needs_debian
@pytest.mark.parametrize("shell, script", [("sh", ". /etc/profile.d/rota.sh"),
                                           ("tcsh", "source /etc/csh/cshrc.d/rota.csh")])
def test_the_site_can_put_slurms_commands_on_the_path(bed, shell, script):
    def path():
        return bed.head.user("ann").run(shell, "-f", "-c", f"{script}; printenv PATH",
                                        env={"PATH": "/usr/bin:/bin"}).stdout

    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    assert path() == "/usr/bin:/bin\n"
    bed.head.sh("sed -i s/=no/=yes/ /etc/default/rota")
    with_compat = path()
    bed.head.sh("sed -i s/=yes/=no/ /etc/default/rota")
    assert with_compat == "/usr/libexec/rota/compat:/usr/bin:/bin\n"


@needs_debian
def test_under_systemd_the_units_that_run_are_restarted_controllers_first(bed):
    """systemctl is a stand-in here. scripts/check-systemd has the real one."""
    bed.head.write("/root/mock/systemctl", r"""#!/bin/sh
        case "$*" in
        list-units*controller*) echo 'rota-controller@b.service loaded active running' ;;
        list-units*) printf 'rota-%s.service loaded active running\n' agent agent@b controller@b \
            elsewhere jobs web ;;
        show*jobs*) echo '{ path=/bin/sh ; argv[]=/bin/sh }' ;;
        show*elsewhere*) echo '{ path=/opt/rota/bin/rotad ; argv[]=/opt/rota/bin/rotad }' ;;
        show*) echo '{ path=/usr/bin/rotad ; argv[]=/usr/bin/rotad }' ;;
        *) echo "$*" >>/root/calls ;;
        esac""")

    def calls():
        return bed.head.sh("mkdir -p /run/systemd/system; trap 'rm -r /run/systemd calls' EXIT;"
                           "PATH=/root/mock:$PATH /var/lib/dpkg/info/rota.postinst configure 0.1.0"
                           " >/dev/null; cat calls").splitlines()

    restarts = [f"try-restart rota-{name}.service"
                for name in ("controller@b", "agent", "agent@b", "web")]
    assert calls() == ["daemon-reload", *restarts]
    bed.head.write("/etc/rota/clusters/b/rota.toml", "[unfinished")
    with_a_mistake = calls()
    bed.head.sh("rm -r /etc/rota")
    assert with_a_mistake == ["daemon-reload", *restarts[1:]]


@needs_debian
def test_upgrading_and_removing_the_package_stop_no_job(bed):
    """It comes last, since it removes the package."""
    head, ann = bed.head, bed.head.user("ann")
    head.sh("ulimit -S -s 4321; TZ=Asia/Tokyo rota init --compute --address head")
    head.rota("init", "--name", "second", "--address", "head", "--port", "7630")
    head.rota("boot", "start")
    # An option that is for one start only must not be repeated.
    head.kill("clusters/second/controller")
    head.sh("rm /var/lib/rota/clusters/second/controller/rota.db*;"
            "rotad controller --cluster second --daemon --new-store")
    job = ann.submit(script="echo began >began; until [ -e go ]; do sleep 0.1; done; echo ok >done")
    ann.wait_for_file("began")

    before = daemons_of(head)
    said = install(head)
    assert re.findall(r"Restarted the (.*)\.", said) == ["controller", "controller of second",
                                                         "agent", "boot", "agent of second"]
    assert len(daemons_of(head) - before) == 4 and not daemons_of(head) & before
    assert "TZ=Asia/Tokyo" in head.read(f"/proc/{head.pid('controller')}/environ")
    assert re.search(rf"stack size +{4321 * 1024} ", head.read(f"/proc/{head.pid()}/limits"))
    assert ann.show(job)["state"] == "running"

    before = daemons_of(head)
    head.write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n")
    assert "daemons restart" in configure_again(head).stderr and daemons_of(head) == before
    head.sh("rm /usr/sbin/policy-rc.d")

    # With a mistake that was never reloaded, a controller would not come back.
    controller = head.pid("controller")
    head.sh("cp /etc/rota/rota.toml good.toml; echo '[queues.batch' >>/etc/rota/rota.toml")
    said = configure_again(head)
    assert re.search(r"rota.toml:\d+: .*\n.*the controller was not restarted", said.stderr)
    assert head.pid("controller") == controller and "controller of second" in said.stdout
    head.sh("cp good.toml /etc/rota/rota.toml")

    head.sh("cat /usr/share/rota/pam/sshd >/etc/pam.d/trial")
    refusal = head.run("dpkg", "--remove", "rota", check=False)
    assert refusal.returncode != 0 and "/etc/pam.d/trial" in refusal.stderr
    assert len(daemons_of(head)) == 4
    head.sh("rm /etc/pam.d/trial")

    purge = head.run("dpkg", "--purge", "rota")
    assert "jobs that still run on this host: 1" in purge.stderr
    assert "rm -r /var/lib/rota /etc/rota" in purge.stdout
    assert not daemons_of(head) and not head.path("/usr/bin/rota").exists()
    ann.write("go", "")
    ann.wait_for_file("done")
    wait_until(lambda: not head.processes(), "the job's supervisor to end")

    install(head)
    assert not daemons_of(head)
    head.start_daemon("controller")
    head.start_daemon("agent")
    assert ann.wait_for_state(job, "completed")["requeues"] == 0
