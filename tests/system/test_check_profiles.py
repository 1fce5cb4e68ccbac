"""`rota check` without the test cluster: its profiles, its command line, and applications."""

import os
import re

import pytest

import bmcs
from checks import check, findings, profile
from clusters import PROJECT
from mpis import needed
from screens import Terminal

SPECIFICATION = PROJECT.parent / "shared" / "papers" / "cluster-ready-spec.txt"
ROMAN = ["i", "ii", "iii", "iv", "v"]
RULE = '[[rule]]\nnumber = "a"\ntitle = "Tïtle"\ncure = "mend it"\n'
SCRIPT = RULE + 'test = "script"\nrun = """\ntrue\ntrue"""\n'


def numbered_passages():
    """{number: text} of sections 4 to 8 of the specification."""
    text = SPECIFICATION.read_text()
    text = text[text.index(" 4. Base Requirements"):text.index(" 9. Advisories")]
    chapters = "Base Requirements|Pre-Boot Requirements|Cluster Functions|Application Req|Optional"
    passages, path = {}, []
    for line in map(str.strip, text.splitlines()):
        label = line.partition(". ")[0]
        if re.match(rf"\d\. ({chapters})", line):
            path = [label]
        elif re.match(r"\d\.\d [A-Z]", line):
            path = [line[:3]]
        elif re.fullmatch(r"\d+", label):
            path = [path[0], label]
        elif label in ROMAN and path[2:] != ["h"]:
            path = [*path[:3], label]
        elif re.fullmatch("[a-z]", label):
            path = [*path[:2], label]
        elif re.match(r"\d [A-Z]", line):
            path = path[:1] if line.startswith("7 ") else path  # A footnote.
        number = ".".join(path)
        passages[number] = f"{passages.get(number, '')} {line}"
    return passages


def listed(shell, name):
    return {rule["number"]: rule for rule in shell.json("check", "--list", "--profile", name)}


@pytest.mark.skipif(not SPECIFICATION.exists(), reason=f"needs {SPECIFICATION}")
def test_the_profile_has_each_shall_of_the_specification_under_its_number(shell):
    passages = numbered_passages()
    rules = listed(shell, "cluster-ready-1.3.1")
    shalls = {number for number, text in passages.items() if re.search(r"\bshall\b", text)}
    shalls.remove("7.1")  # A footnote to 7.1.1.
    assert {"4.1.1", "4.2.7.a.v", "5", "6.2.11", "7.1.3.b", "8.3.14", "8.5.6"} <= shalls
    assert shalls - {number for number, rule in rules.items() if rule["level"] == "shall"} == set()
    assert {number for number in rules if number < "9"} - set(passages) == set()
    assert all(rule["level"] == "advisory" for number, rule in rules.items() if number > "9")


@pytest.mark.skipif(not SPECIFICATION.exists(), reason=f"needs {SPECIFICATION}")
def test_the_profile_asks_for_each_library_of_the_specification():
    wanted = " ".join(text for number, text in numbered_passages().items() if number[:3] == "6.2")
    libraries = set(re.findall(r"lib\w[\w+]*\.so(?:\.\d+)?(?=\s)", wanted))
    libraries -= {"libcrypto.so.66", "libssl.so.6"}  # With a footnote's mark, and in that footnote.
    text = (PROJECT / "packaging/profiles/cluster-ready-1.3.1.toml").read_text()
    assert len(libraries) > 60 and {name for name in libraries if f'"{name}"' not in text} == set()


def test_a_profile_changes_adds_and_drops_the_rules_of_its_base(shell):
    changes = {"network.ssh": {"level": "off"}, "users.alike": {"level": "advisory"}}
    shell.write("base.toml", profile("default", changes))
    rules = listed(shell, shell.write("site.toml", profile(["base.toml"], {}) + SCRIPT))
    assert set(rules) ^ set(listed(shell, "default")) == {"network.ssh", "a"}
    assert (rules["users.alike"]["level"], rules["users.alike"]["test"]) == ("advisory", "users")


@pytest.mark.parametrize("encoding, end", [("utf-8-sig", "\n"), ("utf-8", " \r\n")])
def test_a_profile_may_be_saved_as_editors_do(shell, encoding, end):
    (shell.work / "p.toml").write_bytes(SCRIPT.replace("\n", end).encode(encoding))
    assert listed(shell, "p.toml")["a"]["title"] == "Tïtle"


def test_a_bad_profile_is_refused_with_its_line_and_the_cure(shell):
    for text, complaint in {
        "": "1: the profile has no [[rule]]",
        "[[rule]\n": "1: ",
        "[rule]\nnumber = 'a'": "1: write [[rule]], with two brackets",
        "[[rule]]\nnumber = 4.2": "1: a rule needs a number",
        "extends = 'defualt'": "did you mean default?",
        "extends = 'p.toml'": "1: extends goes in a circle",
        "extends = 'gone.toml'": "gone.toml",
        "titel = 'x'": "1: there is no key 'titel'",
        "[subclusters]\na = 'n[1-2]'\nb = 'n2'": "3: n2 is in two sub-clusters",
        RULE: "1: rule a is new, so it needs a test",
        RULE + "test = 'user'": "did you mean users?",
        RULE + "test = 'script'": "1: rule a has no run",
        RULE + "test = 'tree'\npath = '/etc'": "6: the test tree has no key 'path'",
        RULE + "test = 'tree'\npaths = ['etc']": "6: paths: 'etc' does not begin with /",
        RULE + "test = 'memory'\nleast = '8'": "6: least: 8 has no unit",
        RULE + "test = 'count'\nleast = nan": "6: least: write a number",
        RULE + "test = 'parts'": "1: there is no rule under 'a'",
        SCRIPT + SCRIPT: "9: there is already a rule a",
    }.items():
        shell.write("p.toml", text)
        result = shell.rota("check", "--profile", "p.toml", check=False)
        assert (result.returncode, result.stdout) == (2, ""), text
        assert "p.toml:" in result.stderr and complaint in result.stderr, text


def test_a_mistake_in_the_command_has_status_2(shell):
    for words, complaint in {
        "--profile cluster-ready": "cluster-ready-1.3.1",
        "--rule 4.2": "there is no rule '4.2'",
        "--write-icr": "has no icr_version",
        "--write-icr --profile cluster-ready-1.3.1 --rule 4.2": "needs the whole profile",
        "--app gone": "--app: ",
        "--app . --performance": "one at a time",
        "--app . --profile default": "has no rule about applications",
        "--user no-such-user": "there is no user 'no-such-user'",
        "-w n1": "for the jobs of --performance",
    }.items():
        result = shell.rota("check", *words.split(), check=False)
        assert result.returncode == 2 and complaint in result.stderr, words


def test_an_application_is_tested_alone_where_there_is_no_cluster(shell):
    app, elsewhere = shell.work / "opt/solver", shell.work / "elsewhere"
    shell.run("mkdir", "-p", app / "lib", elsewhere)
    shell.write("own.c", "int own(void) { return 0; }")
    shell.write("main.c", "int own(void); int main(void) { return own(); }")
    shell.run(needed("cc"), "-shared", "-fPIC", "own.c", "-o", app / "lib/libown.so")
    shell.run("cc", "main.c", "-o", app / "solve", f"-L{app}/lib", "-lown",
              f"-Wl,-rpath,$ORIGIN/lib:{elsewhere}")
    (app / "settings").symlink_to("/etc/solver.conf")
    shell.write("p.toml", profile("cluster-ready-1.3.1", {"7.1.1": {"places": str(app.parent)}}))

    def faults(folder=app):
        report = check(shell, "--app", folder, "--profile", "p.toml")
        assert "on this host alone" in report["stderr"]
        assert report["rules"]["7.1.1.b"]["status"] == "needs-a-person"
        return {number: " ".join(said.values()) for number, said in findings(report).items()}

    assert faults() == {}
    assert "is for general use" in faults(app.parent)["7.1.1"]
    assert "nor on a file server" in faults(elsewhere)["7.1.1"]

    (app / "lib/libown.so").rename(elsewhere / "libown.so")
    (app / "more").symlink_to("/etc/settings.conf")
    assert faults() == {
        "7.1.1.a": f"the link {app}/more leads to /etc/settings.conf, whose name lacks 'solver'",
        "7.1.2": f"{app}/solve loads {elsewhere}/libown.so, from outside the folder",
    }
    (elsewhere / "libown.so").unlink()
    assert "needs the LP64 libown.so, which is neither" in faults()["7.1.2"]


def test_an_application_that_cannot_be_read_does_not_pass(shell):
    shell.run("mkdir", "-p", "-m", "0", "app/closed")
    if shell.run("ls", "app/closed", check=False).returncode == 0:
        pytest.skip("root reads everything")
    rule = check(shell, "--app", "app", "--rule", "7.1.2")["rules"]["7.1.2"]
    assert rule["status"] == "needs-a-person" and "app/closed" in rule["note"]


def test_a_personal_cluster_is_not_blamed_for_being_one_machine(cluster):
    rota = cluster()
    rules = check(rota, "--rule", "files.alike,files.home,network")["rules"]
    assert {rule["status"] for rule in rules.values()} == {"pass"}
    assert "is one machine" in rules["files.alike"]["note"]
    rota.write("p.toml", profile("cluster-ready-1.3.1", {"6.3.4": {"run": "unsure look"}}))
    rules = check(rota, "--profile", "p.toml", "--rule", "6.3.4,8.3.13.b,8.4.9.a")["rules"]
    assert rules["6.3.4"]["status"] == rules["8.4.9.a"]["status"] == "needs-a-person"
    assert rules["8.3.13.b"]["status"] == "pass" or os.geteuid() == 0
    with Terminal(rota, "rota", "check", "--rule", "files.alike") as terminal:
        terminal.expect("Testing files.alike")
        assert terminal.status() == 0


@pytest.mark.skipif(not bmcs.AVAILABLE, reason=bmcs.MISSING)
def test_the_optional_rules_apply_once_there_is_a_bmc_or_a_coprocessor(cluster, tmp_path):
    passwords = bmcs.write_passwords(tmp_path / "passwords", f"* {bmcs.PASSWORD}\n")
    rota = cluster(config=f'[power]\npasswords = "{passwords}"\n', gpus=1)

    def statuses():
        report = check(rota, "--profile", "cluster-ready-1.3.1", "--rule", "8.1,8.5.3,8.5.4")
        return {number: (rule["status"], rule["note"]) for number, rule in report["rules"].items()}

    assert "it does not apply" in statuses()["8.1.2"][1]
    with bmcs.IpmiBmc(tmp_path / "bmc") as bmc:
        rota.rota("node", "set", "n1", "--bmc", bmc.url)
        found = statuses()
        assert found["8.1.2"] == found["8.5.4"] == ("pass", None)
        assert found["8.1.4"][0] == "needs-a-person"
        bmcs.write_passwords(passwords, "* wrong\n")
        assert statuses()["8.1.2"][0] == "fail"
        assert bmc.chassis.events == []
