"""Notices about jobs by mail and by the site's script. test_terminals.py has the third way."""

import email
import email.policy
import getpass
import json
import os

import pytest
from clusters import seconds, wait_until

HOSTILE = "é$(touch pwned)\r\nBcc: eve@example.org\n\n=?utf-8?q?x?= \x1b[2J"


class Site:
    """A sendmail and a script that keep what they are given, in a file for each call."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.recorder("sendmail", "mail", 'echo "$*"; cat')
        self.script = self.recorder("notice", "call", "env")

    def recorder(self, name, kind, command):
        return self.program(name, f"cd {self.folder}; {{ {command}; }} >new.$$\n"
                                  f"mv new.$$ {kind}.$(date +%s%N).$$")

    def program(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def config(self, more=""):
        return f'[notices]\nterminal = false\nscript = "{self.script}"\n{more}\n'

    def mails(self, count):
        """Oldest first, once there are so many. Each has sendmail's `arguments`, and its `raw`."""
        wait_until(lambda: len(list(self.folder.glob("mail.*"))) >= count, f"{count} mails")
        mails = []
        for file in sorted(self.folder.glob("mail.*")):
            arguments, _, raw = file.read_bytes().partition(b"\n")
            mails.append(email.message_from_bytes(raw, policy=email.policy.default))
            mails[-1].arguments, mails[-1].raw = arguments.decode(), raw
        return mails

    def calls(self, job):
        """The script's variables, for each of its calls about `job`."""
        calls = [
            dict(line.split("=", 1) for line in file.read_text().splitlines())
            for file in sorted(self.folder.glob("call.*"))
        ]
        return [call for call in calls if call["ROTA_JOB_ID"] == str(job)]

    def call(self, job, occasion):
        def found():
            return [call for call in self.calls(job) if call["ROTA_NOTICE"] == occasion]

        return wait_until(found, f"the script to hear '{occasion}' of job {job}")[0]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}/site:{os.environ['PATH']}")
    return Site(tmp_path / "site")


def subjects(mails):
    return [mail["Subject"].removeprefix("[rota] ") for mail in mails]


def test_mail_comes_on_the_occasions_that_were_asked_for(cluster, site):
    c = cluster(config=site.config('mail_domain = "example.org"'))
    c.wait(c.submit("--notify", "fail,mail", "-J", "good", script="true"))
    c.wait(c.submit("-J", "silent", script="exit 1"))
    job = c.submit("--notify", "start,end,mail", "-J", "bad", script="exit 3")
    started, failed = site.mails(2)
    assert subjects([started, failed]) == [f"Job {job} (bad) has started",
                                           f"Job {job} (bad) failed"]
    assert failed.arguments == f"-oi -- {getpass.getuser()}@example.org"
    assert "failed with exit status 3." in failed.get_content()

    c.run("sbatch", "--mail-type=END", "--mail-user=ann+x@example.com", "--wrap", "true")
    mail = site.mails(3)[2]
    assert (mail["To"], mail.arguments) == ("ann+x@example.com", "-oi -- ann+x@example.com")
    assert mail["Subject"].endswith("completed")


def test_a_hostile_name_stays_text_in_a_mail_and_for_the_script(cluster, site):
    c = cluster(config=site.config())
    names = [HOSTILE, "a =?utf-8?q?x=0A?=", "ü" * 500, "\x01" * 1000]
    jobs = [c.submit("--notify", "end,mail", "-J", name, "-o", "/dev/null", "--", "true")
            for name in names]
    mails = site.mails(len(names))
    for mail in mails:
        head = mail.raw.partition(b"\n\n")[0]
        assert head.isascii() and max(map(len, head.splitlines())) <= 78
        assert max(map(len, mail.raw.splitlines())) <= 998
        assert len(mail.keys()) == 6 and not mail.defects and mail["Subject"].isprintable()
    for shown in (r"(é$(touch pwned)\r\nBcc: eve@", "(a =?utf-8?q?x=0A?=)", f"({'ü' * 20}...)"):
        assert any(shown in subject for subject in subjects(mails))
    call = site.call(jobs[0], "end")
    assert call["ROTA_JOB_NAME"].startswith(r"é$(touch pwned)\r\nBcc") and "Bcc" not in call
    assert not list(c.root.parent.rglob("pwned"))


def test_an_address_that_is_not_one_never_reaches_sendmail(cluster, site):
    c = cluster(config=site.config())
    for address in ("-oQ/tmp", "|cat", "/tmp/file", "a@b\nBcc: c@d", "a@b,c@d", "a@", "ann"):
        options = ["--mail-type=END", f"--mail-user={address}", "--json"]
        result = c.rota("submit", *options, "--", "true", check=False)
        if result.returncode == 0:
            c.wait(json.loads(result.stdout)["id"])
        else:
            assert "not a mail address" in result.stderr
    assert [mail.arguments for mail in site.mails(1)] == ["-oi -- ann"]


def test_the_script_hears_of_every_job_though_mail_is_off(cluster, site):
    c = cluster(config=site.config("mail = false"))
    c.submit("--notify", "all,mail", script="true")
    job = c.submit("-J", "plain", script="exit 3")
    end = site.call(job, "fail")
    assert [call["ROTA_NOTICE"] for call in site.calls(job)] == ["start", "fail"]
    wanted = {"JOB_NAME": "plain", "JOB_STATE": "failed", "EXIT_CODE": "3", "NODELIST": "n1",
              "JOB_USER": getpass.getuser(), "JOB_END": c.show(job)["end"]}
    assert {name: end[f"ROTA_{name}"] for name in wanted} == wanted
    assert not list(site.folder.glob("mail.*"))


def test_an_array_speaks_as_one_job_unless_its_tasks_are_asked_to(cluster, site):
    c = cluster(config=site.config())
    whole = c.submit("-a", "1-3", "-J", "a", "--notify", "start,end,mail", script="true")
    assert subjects(site.mails(2)) == [f"Array {whole} (a) has started",
                                       f"Array {whole} (a) completed"]
    each = c.submit("-a", "1-3", "-J", "b", "--notify", "end,tasks,mail", script="true")
    site.call(each, "end")
    assert sorted(subjects(site.mails(5))[2:]) == [f"Job {each}_{n} (b) completed" for n in "123"]


def test_a_changed_promise_tells_both_times_and_the_cause(cluster, site):
    c = cluster(nodes=2, cpus=1, config=site.config())
    for node, limit in (("n1", "1h"), ("n2", "9h")):
        c.wait_for_state(c.submit("-w", node, "-t", limit, script="sleep 600"), "running")
    job = c.submit("--notify", "promise,mail", "-t", "1m", script="true")
    array = c.submit("--notify", "promise,mail", "-t", "1m", "-a", "1-20", script="true")
    old = c.show(job)["promised"]
    c.rota("node", "drain", "n1", "--reason", "fan")
    call = site.call(job, "promise")
    assert (call["ROTA_OLD_PROMISE"], call["ROTA_PROMISE_CAUSE"]) == (old, "node_drained")
    assert seconds(call["ROTA_PROMISE"]) == seconds(c.show(job)["promised"]) > seconds(old)

    last = c.submit("--notify", "fail,mail", "--hold", script="true")
    c.rota("cancel", last)
    site.call(last, "fail")
    mails = site.mails(3)
    assert len(mails) == 3 and sum(f" {array}" in subject for subject in subjects(mails)) == 1
    (text,) = (mail.get_content() for mail in mails if f"Job {job} " in mail["Subject"])
    assert "instead of" in text and "as a node was drained" in text and "Old promise:" in text


def test_a_requeue_is_told(cluster, site):
    c = cluster(config=site.config())
    job = c.submit("--notify", "requeue,mail", "-J", "r", script="sleep 600")
    c.wait_for_state(job, "running")
    c.rota("requeue", job)
    assert subjects(site.mails(1)) == [f"Job {job} (r) was requeued"]


def test_a_hung_script_holds_up_neither_mail_nor_the_news_of_nodes(cluster, site):
    site.program("notice", f"cd {site.folder}; until [ -e go ]; do sleep 0.1; done")
    sick = site.folder / "sick"
    check = site.program("check", f"! [ -e {sick} ]")
    health = f'[health]\ninterval = "1s"\nscripts = ["{check}"]\nnotify_mail = ["ops"]'
    c = cluster(config=site.config(health))
    try:
        c.rota("wait", c.submit("-a", "1-20", "--notify", "end,mail", script="true"))
        assert site.mails(1)[0]["Subject"].endswith("completed")
        sick.touch()
        assert site.mails(2)[1]["Subject"] == "[rota] n1 is suspect"
    finally:
        (site.folder / "go").touch()


def test_a_quota_that_is_met_is_told_to_those_who_asked(cluster, site):
    c = cluster(config=site.config() + f"""
[projects.tides]
members = ["{getpass.getuser()}"]
quota = {{ soft = 0.0002 }}
""")
    job = c.submit("--notify", "quota,mail", "--", "sleep", 600)
    told = site.call(job, "quota")["ROTA_NOTICE_TEXT"]
    assert "tides" in told and "soft quota" in told
    assert "soft quota" in site.mails(1)[0].get_content()
    assert c.show(job)["state"] == "running"
