"""The pages of `rota web`, in a real Chromium against the real server."""

import re

import bmcs
import pytest
from browsers import Browser
from clusters import PROJECT, wait_until
from webs import Web

Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys
pytestmark = pytest.mark.xdist_group("pages")

PAGES = PROJECT / "src/web/pages"
HOSTILE = "<img src=x onerror=alert(1)><b>'\"&amp;"
SITE = """
[projects.ocean]
members = ["*"]
grant = { cpu_hours = 100 }
"""


class Visitor(Browser):
    """A Browser at one server's pages."""

    def __init__(self, web):
        super().__init__(web.host)
        self.web = web
        self.refusals = set()

    def sign_in(self, user=None):
        self.open(self.web.link(user))
        self.find("#user")

    def go(self, place):
        """Also when it is there already, the view is a new one."""
        self.script("history.replaceState(null, '', '#/-'); location.hash = arguments[0];"
                    "return new Promise(done => addEventListener('hashchange', () => done()))",
                    f"#/{place}")

    def gone(self, selector, text=""):
        wait_until(lambda: not self.all(selector, text), f"{selector} {text!r} to go")

    def confirm(self, text):
        self.click("dialog button", text)
        self.gone("dialog")

    def send_message(self, toast):
        """A toast lasts only seconds, so the page notes it."""
        self.script("const toasts = document.getElementById('toasts'); window.told = '';"
                    "new MutationObserver(() => { told += toasts.innerText; })"
                    ".observe(toasts, {childList: true})")
        self.click("button", "Send")
        wait_until(lambda: toast in self.script("return told"), f"the toast {toast!r}")

    def value(self, name):
        return self.find(f"[name={name}]").get_attribute("value")

    def focus(self):
        """The name of what has the focus."""
        return self.script("const at = document.activeElement;"
                           "return at.ariaLabel || at.name || at.innerText")

    def tab_to(self, name):
        for _ in range(40):
            self.press(Keys.TAB)
            if self.focus() == name:
                return
        raise AssertionError(f"Tab never reaches {name}")

    def status_of(self, method, route):
        """Of a request that the page makes by itself, as any user can have it do."""
        return self.script("return fetch('/api/v1' + arguments[1], {method: arguments[0]})"
                           ".then(answer => answer.status)", method, route)

    def leave(self):
        """Checks that no other origin was asked, and that the console has no error but for the
        statuses in `refusals`. None stands for a server that is away."""
        if self.refusals:
            self.open("data:,")  # So that no late refusal counts against the next test.
        else:
            self.go("none")
        expected = [f"status of {status}" if status else "net::ERR_" for status in self.refusals]
        self.refusals = set()
        errors, requests = self.errors(), self.requests()
        assert not [line for line in errors if not any(part in line for part in expected)]
        assert not [url for url in requests if not url.startswith((f"{self.web.url}/", "data:"))]


@pytest.fixture(scope="module")
def rota(module_cluster):
    return module_cluster(nodes=2, cpus=2, config=SITE)


@pytest.fixture(scope="module")
def visitor(rota):
    with Web(rota) as web, Visitor(web) as browser:
        browser.sign_in()
        yield browser


@pytest.fixture
def page(visitor, rota):
    visitor.open(f"{visitor.web.url}/#/none")
    if visitor.find("#user, main > .stack").get_attribute("id") != "user":
        visitor.sign_in()  # An earlier test has failed, which must not fail the rest.
        visitor.go("none")
    yield visitor
    visitor.script("sessionStorage.clear()")
    try:
        visitor.leave()
    finally:
        rota.rota("cancel", "--all", check=False)
        wait_until(lambda: not rota.json("queue"), "the jobs to end")


def fill_the_cluster(rota, *options):
    job = rota.submit("-N2", "--exclusive", "-t1h", *options, "--", "sleep", "600")
    rota.wait_for_state(job, "running")
    return job


def submit_in(page, **fields):
    """Returns the new job's id, once its page is on show."""
    page.go("submit")
    if "directory" in fields:
        page.click("summary", "More options")
    for name, text in fields.items():
        page.fill(f"[name={name}]", text)
    page.click("aside button", "Submit")
    page.find(".why")
    return int(page.driver.current_url.rpartition("/")[2])


def open_from_the_diagram(page, name):
    page.go("")
    page.fill(".diagram-search", name)
    page.find('.diagram[data-matching="1"]:not([data-drawn="0"])')
    page.find(".diagram-plot").send_keys("n", Keys.ENTER)
    page.find("h1", name)


def test_the_front_page_preloads_exactly_what_it_imports():
    found, unread = set(), [PAGES / "app.js"]
    while unread:
        file = unread.pop()
        names = re.findall(r'^import\b[^;]*?"([^"]+)";', file.read_text(), re.MULTILINE)
        fresh = {(file.parent / name).resolve() for name in names} - found
        found |= fresh
        unread += fresh
    preloaded = re.findall(r'"modulepreload" href="(.*)"', (PAGES / "index.html").read_text())
    assert sorted(preloaded) == sorted(str(file.relative_to(PAGES)) for file in found)


def test_a_job_is_submitted_seen_in_the_diagram_read_and_cancelled(page, rota):
    script = "echo first; until [ -e go ]; do sleep 0.1; done; echo second; sleep 600"
    job = submit_in(page, name="relax", time="10m", script=script)
    assert rota.show(job)["limit_seconds"] == 600
    open_from_the_diagram(page, "relax")
    page.find(".output", "first")
    (rota.home / "go").touch()
    page.find(".output", "first\nsecond\n")

    page.click("button", "Cancel")
    page.confirm("Keep it")
    assert rota.show(job)["state"] == "running"
    page.click("button", "Cancel")
    page.confirm("Cancel it")
    page.find("h1 .badge", "cancelled")
    assert rota.show(job)["state"] == "cancelled"
    page.go("jobs?ended=true&find=relax")
    assert "cancelled" in page.find("tbody tr", "relax").text


def test_the_promise_follows_the_form_and_a_refusal_loses_nothing(page, rota):
    page.go("submit")
    page.find(".verdict", "Starts now")
    rota.wait_for_state(rota.submit("--exclusive", "-t1h", "--", "sleep", "600"), "running")
    page.fill("[name=nodes]", "2")
    page.find(".verdict", "Starts by")
    page.click('button[aria-label="Use -N 1"]')
    page.find(".verdict", "Starts now")
    assert page.value("nodes") == "1"

    page.refusals = {400}
    page.fill("[name=script]", "echo kept")
    page.fill("[name=time]", "soon")
    page.click("aside button", "Submit")
    page.find("aside [role=alert]", "soon")
    page.find(".verdict", "Would be refused")
    assert page.text("aside").count("'soon'") == 1
    page.driver.refresh()
    assert (page.value("script"), page.value("time")) == ("echo kept", "soon")

    page.fill("[name=time]", "1m")
    page.fill("[name=name]", "once")
    page.script("const form = document.querySelector('main form');"
                "form.requestSubmit(); form.requestSubmit()")
    page.find(".output", "kept")
    assert len(rota.json("history", "-n", "once", "-t", "pending,running,completed")) == 1


def test_a_job_is_named_by_the_form_then_by_its_script_then_by_its_file(page, rota):
    assert rota.show(submit_in(page, script="true"))["name"] == "untitled"
    assert rota.show(submit_in(page, script="#SBATCH -t5 -Jown\ntrue"))["name"] == "own"
    page.go("submit")
    for file, script, name in [("one.sh", "true\n", "one.sh"), ("two.sh", "false\n", "two.sh"),
                               ("old.pbs", "#PBS -N own\ntrue\n", "")]:
        (rota.home / file).write_text(script)
        page.script("arguments[0].value = ''", page.find(".editor"))
        page.click("button", "Open from my folder")
        page.click("dialog button", file)
        wait_until(lambda: page.value("script") == script, file)
        assert page.value("name") == name


def test_a_tilde_in_the_form_is_the_home_folder(page, rota):
    (rota.home / "runs").mkdir()
    job = submit_in(page, script="true", directory="~/runs")
    assert rota.show(job)["directory"] == str(rota.home / "runs")


def test_on_a_phone_the_start_is_in_sight_while_the_form_is_filled_in(page):
    page.resize(390, 700)
    try:
        page.go("submit")
        page.find(".verdict", "Starts now")
        assert page.script("return document.querySelector('.verdict').getBoundingClientRect()"
                           ".bottom") <= 700
    finally:
        page.resize(1280, 800)


def test_a_late_quote_for_an_earlier_form_is_not_shown(page, rota):
    fill_the_cluster(rota)
    page.go("submit")
    page.find(".verdict", "Starts by")
    page.refusals = {400}
    shown = page.script("""
        const [real, field] = [fetch, document.querySelector('[name=time]')];
        const type = text => {
          field.value = text;
          field.dispatchEvent(new Event('input', {bubbles: true}));
        };
        return new Promise(done => {
          window.fetch = (url, options) => {
            if (options?.body.includes('stale')) type('5m');
            if (options?.body.includes('5m')) {
              window.fetch = real;
              done(document.querySelector('.verdict').textContent);
            }
            return real(url, options);
          };
          type('stale');
        });""")
    assert "Starts by" in shown


def test_a_waiting_job_says_why_and_is_held_and_released_from_the_keyboard(page, rota):
    fill_the_cluster(rota)
    page.go("")
    page.driver.refresh()
    page.find("#user")
    page.press(Keys.TAB)
    assert page.focus() == "Skip to the content"
    page.tab_to("Submit")
    page.press(Keys.ENTER)
    page.find(".editor")
    page.tab_to("Script")
    page.press("true", Keys.TAB, "typed", Keys.ENTER)
    page.find(".why", "will start by")
    (job,) = [each["id"] for each in rota.json("queue", "-n", "typed")]

    page.tab_to(f"Hold job {job}")
    page.press(Keys.ENTER)
    page.find("h1 .badge", "held")
    assert rota.show(job)["reason"] == "held_by_owner"
    assert page.focus() == f"Release job {job}"  # The live update has left it there.
    page.press(Keys.ENTER)
    page.find("h1 .badge", "waiting")
    page.press(Keys.TAB, Keys.ENTER)
    page.find("dialog")
    assert page.focus() == "Keep it"
    page.press(Keys.ESCAPE)
    page.gone("dialog")
    page.press(Keys.ENTER)
    page.find("dialog")
    page.press(Keys.TAB, Keys.ENTER)
    rota.wait_for_state(job, "cancelled")


def test_an_array_lists_its_tasks_and_long_output_shows_only_its_end(page, rota):
    script = "seq 500000; printf 'half\\r\\033[1mdone\\033[0m\\n'; echo oops >&2"
    array = rota.submit("-a", "1-2", "-e", "errors-%a", script=script)
    rota.wait(array)
    page.go(f"jobs/{array}")
    page.click("tbody a", f"{array}_2")
    page.find(".output", "500000\ndone\n")
    assert len(page.text(".output")) <= 300_000
    page.click(".segments label", "stderr")
    assert page.find(".output", "oops").text == "oops"
    page.click("button", "Requeue")
    page.confirm("Requeue it")
    wait_until(lambda: rota.show(f"{array}_2")["requeues"] == 1, "the task to be requeued")


def test_an_array_that_has_begun_says_how_many_tasks_wait(page, rota):
    array = rota.submit("-a", "1-9%1", "-t1h", "--", "sleep", "600")
    page.go("jobs")
    page.find("tbody tr", "8 of 9 tasks to start")
    page.click(f'button[aria-label="Hold array {array}"]')
    page.find("tbody .badge", "held")
    page.click(f'button[aria-label="Cancel array {array}"]')
    page.confirm("Cancel it")
    page.find(".empty")


def test_a_reservation_is_quoted_made_and_given_up(page, rota):
    fill_the_cluster(rota)
    page.go("reserve")
    page.find(".verdict", "Free from")
    page.script("const soon = new Date(Date.now() + 6e5 - new Date().getTimezoneOffset() * 6e4);"
                "arguments[0].value = soon.toISOString().slice(0, 16)", page.find("[name=begin]"))
    page.fill("[name=nodes]", "2")
    page.find(".verdict", "no room")
    page.click(".alternative button")
    page.find(".verdict", "You would get n[1-2]")
    page.refusals = {400}  # A quote that crosses the booking finds the name taken.
    page.fill("[name=name]", "class")
    page.click("aside button", "Reserve")
    page.find("tbody tr", "class")
    assert [each["name"] for each in rota.json("reserve")] == ["class"]
    page.click('button[aria-label="Cancel class"]')
    page.confirm("Give it up")
    page.find(".empty", "no reservations")
    assert rota.json("reserve") == []


def test_files_are_uploaded_downloaded_submitted_and_deleted(page, rota, tmp_path):
    content = bytes(range(256)) * 4096
    (tmp_path / "data #1%.bin").write_bytes(content)
    page.go("files")
    page.click("button", "New folder")
    page.fill("dialog [name=name]", "a b&c")
    page.confirm("Make it")
    page.click("tbody a", "a b&c")
    page.find(".empty")
    chooser = page.driver.find_element("css selector", "[type=file]")
    chooser.send_keys(str(tmp_path / "data #1%.bin"))
    page.click("tbody a", "data #1%.bin")
    assert (rota.home / "a b&c/data #1%.bin").read_bytes() == content
    fetched = page.downloads / "data #1%.bin"
    wait_until(lambda: fetched.exists() and fetched.read_bytes() == content, "the download")

    drop = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], 'job.sh'));
        document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}))"""
    page.script(drop, "old")
    page.find("tbody a", "job.sh")
    page.script(drop, "\ufeff#!/bin/sh\r\nls *.bin\r\n")
    page.confirm("Replace")
    wait_until(lambda: "ls" in (rota.home / "a b&c/job.sh").read_text(), "the second upload")

    page.go("submit")
    page.click("button", "Open from my folder")
    page.click("dialog button", "a b&c")
    page.click("dialog button", "job.sh")
    wait_until(lambda: page.value("script") == "#!/bin/sh\nls *.bin\n", "the script")
    page.click("aside button", "Submit")
    page.find(".output", "data #1%.bin")

    page.go("files?path=a%20b%26c/job.sh")
    page.find("main .empty a", "Download")

    (rota.home / "caf\udce9").touch()  # Not UTF-8.
    page.go("files")
    page.click('button[aria-label^="Delete caf"]')
    page.confirm("Delete")
    page.click('button[aria-label="Delete a b&c"]')
    page.click("dialog label", "all that it holds")
    page.confirm("Delete")
    assert not list(rota.home.glob("caf*")) and not (rota.home / "a b&c").exists()


def test_a_token_is_made_and_revoked(page):
    page.go("tokens")
    page.click("button", "New token")
    page.fill("dialog [name=name]", "laptop")
    page.click("dialog button", "Make it")
    bearer = {"Authorization": f"Bearer {page.value('token')}"}
    page.confirm("Done")
    assert page.web.stranger().ask("GET", "/session", headers=bearer).status == 200
    page.click('button[aria-label="Revoke laptop"]')
    page.confirm("Revoke")
    assert page.web.stranger().ask("GET", "/session", headers=bearer).status == 401


def test_every_page_keeps_hostile_text_as_text_and_fits_a_phone(page, rota):
    long = HOSTILE + "w" * 60
    job = rota.submit("-J", long, "--comment", long, "-o", "out", "--", "echo", long)
    rota.wait(job)
    rota.submit("-J", long, "--hold", "--", "true")
    rota.rota("message", "--all", long)
    rota.rota("reserve", "-N1", "-b", "now+2d", "-t1h", "--name", "later", "--reason", long)
    rota.rota("node", "drain", "n2", "--reason", long)
    (rota.home / long).touch()
    page.web.token(None, "--name", HOSTILE)
    landmarks = {
        "": (".diagram[data-drawn]", ""), "submit": (".verdict", "Starts"),
        "usage": (".chart", "100%"), f"jobs/{job}": (".output", long),
        "tokens": ("tbody", HOSTILE), "messages": (".messages", long), "nodes/n2": (".facts", long),
        **dict.fromkeys(["jobs", "jobs?ended=true", "reserve", "nodes", "files"], ("tbody", long)),
    }
    page.refusals = {400, 404}  # A personal cluster's nodes have no BMC.
    page.resize(390, 800)
    try:
        for place, landmark in landmarks.items():
            page.go(place)
            page.find(*landmark)
            assert not page.script("return document.querySelector('main img, main b')"), place
            assert page.script("const {scrollWidth, clientWidth} = document.documentElement;"
                               "return scrollWidth - clientWidth") == 0, place
        page.go("nodes/n2")
        page.find(".card", "no BMC")
        page.click("#menu")
        page.click("#pages a", "Usage")
        page.find(".card", "of 100 CPU-hours")
        assert not page.all("#pages")
    finally:
        page.resize(1280, 800)
        rota.rota("node", "resume", "n2")
        rota.rota("reserve", "--cancel", "later")


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def is_dark():
        return page.script("return getComputedStyle(document.body).colorScheme") == "dark"

    page.prefer("dark")
    assert is_dark()
    page.click("#theme")
    page.driver.refresh()
    assert not is_dark()
    page.click("#theme")
    page.click("#theme")
    assert is_dark()
    page.prefer("light")
    assert not is_dark()


def test_a_lost_server_is_shown_and_the_page_catches_up_when_it_is_back(page, rota):
    page.refusals = {None, 503}
    page.go("jobs")
    page.find(".empty")
    page.web.stop()
    page.find("#link", "connection is lost")
    rota.submit("-J", "meanwhile", "--hold", "--", "true")
    page.web.start()
    page.find("tbody", "meanwhile")
    page.gone("#link", "connection is lost")


def test_a_late_answer_does_not_call_a_restored_connection_lost(page, rota):
    page.refusals = {None, 503}
    page.go("jobs")
    page.find("main h1")
    page.script("const real = window.fetch; window.late = [];"
                "window.letGo = () => { window.fetch = real; late.forEach((fail) => fail()) };"
                "window.fetch = (url, ...rest) => String(url).endsWith('/session')"
                "  ? new Promise((_, fail) => late.push(() => fail(new TypeError())))"
                "  : real(url, ...rest)")
    page.web.stop()
    wait_until(lambda: page.script("return late.length"), "the page to ask why")
    page.web.start()
    rota.submit("-J", "restored", "--hold", "--", "true")
    page.find("tbody", "restored")
    page.script("letGo()")
    page.gone("#link", "connection is lost")


def test_a_link_works_once_and_signing_out_ends_the_session(page):
    page.refusals = {401, 404}
    link = page.web.link()
    page.open(link)
    page.click("#sign-out")
    page.find(".sign-in", "rota web login")
    assert page.status_of("GET", "/jobs") == 401
    page.open(link)
    page.find(".sign-in", "has been used")
    page.sign_in()
    page.web.shell.rota("web", "revoke", "--all")
    page.go("jobs")
    page.find(".sign-in", "has ended")
    page.sign_in()


@pytest.fixture(scope="module")
def bed(module_testbed):
    return module_testbed(nodes=1)


@pytest.fixture(scope="module")
def site_visitor(bed):
    with Web(bed.head.root, "--public") as web, Visitor(web) as browser:
        yield browser


@pytest.fixture
def site(site_visitor):
    yield site_visitor
    site_visitor.leave()


def test_another_user_and_the_public_can_neither_read_nor_cancel_a_job(site, bed):
    site.sign_in(bed.ann.on("head"))
    job = submit_in(site, name="secretive", script="echo result of $(id -un); sleep 600")
    open_from_the_diagram(site, "secretive")
    site.find(".output", "result of ann")

    site.refusals = {401, 403}
    site.click("#sign-out")
    site.find('.diagram[data-drawn="1"]')
    assert "ann" not in site.text().split()

    site.sign_in(bed.bob.on("head"))
    site.go("jobs")
    site.find(".empty")
    site.go(f"jobs/{job}")
    site.find(".notice", "private")
    assert not site.all("main button") and not site.all(".output")
    assert site.status_of("GET", f"/jobs/{job}/output") == 403
    assert site.status_of("DELETE", f"/jobs/{job}") == 403
    site.go("nodes")
    site.find("tbody", "n1")
    assert not site.all("button", "Drain")
    assert bed.ann.show(job)["state"] == "running"
    bed.ann.rota("cancel", job)
    bed.ann.wait(job)


def test_an_admin_drains_and_resumes_a_node_and_answers_a_message(site, bed):
    site.sign_in(bed.ann.on("head"))
    site.go("messages")
    site.fill("[name=text]", "n1 is slow")
    site.send_message("the admins")

    site.sign_in(bed.ada)
    site.find("#unread", "1")
    site.go("nodes")
    site.click("button", "Drain")
    site.fill("dialog [name=reason]", "a bad fan")
    site.confirm("Drain")
    site.find("tbody tr", "a bad fan")
    assert bed.node("n1")["drain"]["by"] == "ada"
    site.click("button", "Resume")
    site.find("tbody .badge", "idle")
    assert bed.node("n1")["drain"] is None

    site.go("messages")
    site.click("button", "Mark as read")
    site.find(".empty", "No unread")
    site.click(".messages button", "Reply")
    site.press("It has a new fan.")
    site.send_message("gone to ann")
    assert [each["text"] for each in bed.ann.json("message")] == ["It has a new fan."]


@pytest.mark.skipif(not bmcs.AVAILABLE, reason=bmcs.MISSING)
def test_an_admin_reads_sensors_and_switches_a_machine_after_a_question(site, bed, tmp_path):
    bed.head.write("/etc/rota/bmc-passwords", f"* {bmcs.PASSWORD}\n", 0o600)
    on_head = ["nsenter", f"--target={bed.head.init}", "--net"]
    with bmcs.IpmiBmc(tmp_path, bmcs.Chassis(on=True), port=6230, prefix=on_head) as bmc:
        bed.head.rota("node", "set", "n1", "--bmc", bmc.url)
        site.sign_in(bed.head.root)  # As for `rota power`, it takes the owner of the passwords.
        site.go("nodes/n1")
        site.find("tbody tr", "CPU Temp")
        site.click("button", "Reset")
        site.find("dialog", "No job runs there")
        assert "reset" not in bmc.chassis.events
        site.confirm("Reset")
        assert "reset" in bmc.chassis.events
