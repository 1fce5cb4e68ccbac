"""#PBS lines as people type them, under qsub, sbatch and `rota submit`."""

import re

import pytest
from pbs_jobs import held, qsub, refusal, start
from screens import Terminal

pytestmark = pytest.mark.xdist_group("pbs-lines")
CLEAN = "#!/bin/sh\n#PBS -N typed\n#PBS -l nodes=2,mem=3gb\n#PBS -l walltime=1:30:00\necho ok\n"


@pytest.fixture(scope="module")
def torque(tmp_path_factory):
    yield from start(tmp_path_factory, "torque")


def meaning(job):
    return [job[key] for key in ("name", "request", "limit_seconds", "warnings")]


def test_how_a_script_was_typed_changes_nothing(torque):
    clean = meaning(held(torque, script=CLEAN))
    assert (clean[0], clean[2], clean[3]) == ("typed", 5400, [])
    changes = [
        ("#!/bin/sh\n", ""), ("\n#PBS -l n", "\n\n# A comment.\n#PBS -l n"), (" -", "\t-"),
        ("typed", "typed  "), ("typed", "typed # The name."), ("\n#PBS -l", " -l"), ("-l ", "-l"),
        ("typed", '"typed"'), ("echo", "##PBS -q nosuch\necho"), ("-N", "-N first -N"),
        ("-N", "-l walltime=9:00:00 -N"), ("#PBS -N", "#ROTA -J"),
        *(("3gb", size) for size in ("3G", "3g", "3GB", "3072M", "3072mb", "3221225472")),
        *(("1:30:00", time) for time in ("5400", "90:00", "90m", "01:30:00", "0:90:00"))]
    for old, new in changes:
        assert meaning(held(torque, script=CLEAN.replace(old, new))) == clean, new
    assert held(torque, "-l", "mem=1.5G")["request"]["memory_per_node_mib"] == 1536
    saved = "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip()
    job = torque.wait(qsub(torque, script=saved))
    assert meaning(job) == clean and torque.read(f"typed.o{job['id']}") == "ok\n"


def test_the_command_line_beats_the_script(torque):
    torque.write("typed.sh", CLEAN.replace("echo ok", 'echo "$1"'))
    job = torque.wait(qsub(torque, "typed.sh", "an argument", "-N", "my job", "-l", "procs=1"))
    assert (job["name"], job["limit_seconds"], job["request"]["tasks_per_node"]) == (
        "my job", 5400, 1)
    assert torque.read(f"my job.o{job['id']}") == "an argument\n"
    assert held(torque, "-C", "#X", script="#PBS -N a\n#X -N b\ntrue")["name"] == "b"
    assert held(torque, "-C", "", script="#PBS -N a\ntrue")["name"] == "STDIN"


@pytest.mark.parametrize("lines, words", [
    ("set -e\n#PBS -q nosuch", "line 3 (#PBS -q nosuch)"),
    *((f"{prefix} -q nosuch", "start the line with: #PBS -q nosuch")
      for prefix in ("# PBS", "#pbs", "#PSB", "#!PBS", "  #PBS")),
    ("#PBS -N $USER", "not expanded"),
    ("#PBS -o ~/out", "not expanded"),
    ("#PBS -N \u201cmy job\u201d", "curly quotes"),
    ("#PBS -l mem=4", "4 bytes; write 4mb or 4gb"),
    ("#PBS -l walltime=2", "for hours write walltime=2:00:00"),
    ("#PBS -N a\n#SBATCH -p nosuch", "the #PBS lines were used"),
])
def test_a_doubtful_line_leaves_a_warning_on_the_job(torque, lines, words):
    warning = held(torque, script=f"#!/bin/sh\n{lines}\ntrue\n")["warnings"][0]
    assert words in warning and re.match(r"stdin:[23]: ", warning)


@pytest.mark.parametrize("line, corrected", [
    ("\u2013l nodes=2", "-l nodes=2"),
    ("\u2014N name", "-N name"),
    ("-l\u00a0nodes=2", "-l nodes=2"),
    ("-l walltime = 10:00", "-l walltime=10:00"),
    ("-l nodes=2, mem=4gb", "-l nodes=2,mem=4gb"),
    ("-l mem=4 gb", "-l mem=4gb"),
    ("-q=short", "-q short"),
    ("-l waltime=10:00", "-l walltime=10:00"),
    ("-W depends=afterok:1", "-W depend=afterok:1"),
])
def test_a_mistyped_line_is_refused_with_the_corrected_one(torque, line, corrected):
    message = refusal(torque, "qsub", input=f"#!/bin/sh\n#PBS {line}\ntrue\n")
    assert message.startswith("qsub: stdin:2: ") and message.endswith(f"write: #PBS {corrected}\n")


def test_what_is_no_script_is_refused(torque):
    (torque.work / "wide.sh").write_text(CLEAN, encoding="utf-16")
    assert "UTF-16" in refusal(torque, "qsub", "wide.sh")
    assert "compiled program" in refusal(torque, "qsub", "/bin/true")
    assert "is empty" in refusal(torque, "qsub", input="")
    assert "cannot open the script" in refusal(torque, "qsub", "nosuch.sh")


def test_only_a_terminal_gets_the_remarks(torque):
    torque.write("doubt.sh", "#PBS -l mem=4\ntrue\n")
    with Terminal(torque, "qsub", "-h", "doubt.sh") as screen:
        screen.expect(r"(?s)\d+\.head\s.*doubt\.sh:1: .*4 bytes")
        assert screen.status() == 0


def test_rota_submit_and_sbatch_read_pbs_lines_too(torque):
    torque.write("mixed.sh", "#ROTA --comment=c\n#PBS -N p -l nodes=2:ppn=2\necho $PBS_NP $PWD\n")
    job = torque.wait(torque.submit("-t", "5", "mixed.sh"))
    assert (job["name"], job["comment"], job["limit_seconds"]) == ("p", "c", 300)
    assert torque.read(f"rota-{job['id']}.out") == f"4 {torque.work}\n"

    def sbatch(*options):
        return torque.show(torque.run("sbatch", "--parsable", "-H", *options).stdout.strip())

    torque.write("both.sh", "#!/bin/sh\n#PBS -N p -q short\n#SBATCH -J s -t 7\ntrue\n")
    jobs = [sbatch("both.sh"), sbatch("-J", "typed", "both.sh"), sbatch("--ignore-pbs", "both.sh"),
            torque.show(torque.submit("-H", "both.sh"))]
    assert [(job["name"], job["queue"], job["limit_seconds"]) for job in jobs] == [
        ("p", "short", 420), ("typed", "short", 420), ("s", "main", 420), ("s", "main", 420)]
    assert "and then the #PBS lines" in jobs[0]["warnings"][0] and jobs[2]["warnings"] == []
    assert "and not the #PBS lines" in jobs[3]["warnings"][0]
