"""The time-node diagram in a real browser: on a live cluster, and in `rota simulate --html`."""

import pytest
from browsers import Browser
from clusters import wait_until
from diagrams import Diagram
from webs import Web

pytest.importorskip("selenium")
from selenium.webdriver import Keys  # noqa: E402

pytestmark = pytest.mark.xdist_group("diagram")

HOSTILE = "</script><img src=x onerror=alert(1)>"

# A canvas has no text to read, so what is written on it is noted, since it was last wiped.
# Promises' diamonds and lines are counted, and those lines that came after the last block.
NOTE_WRITING = """
window.written = [];
window.diamonds = window.lines = window.linesOnTop = 0;
const { closePath, fillText, fillRect, roundRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  fillText(text, ...rest) { written.push(text); fillText.call(this, text, ...rest); },
  roundRect(...box) { linesOnTop = 0; roundRect.apply(this, box); },
  closePath() { diamonds++; closePath.call(this); },
  fillRect(x, y, width, height) {
    if (x > 100 && width > 50 && height >= 1 && height <= 1.5) { lines++; linesOnTop++; }
    if (x === 0 && y === 0 && height > 100) written = [];
    fillRect.call(this, x, y, width, height);
  },
});
"""


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        started.devtools("Page.addScriptToEvaluateOnNewDocument", source=NOTE_WRITING)
        yield started


@pytest.fixture(scope="module")
def site(module_cluster):
    """On n1 and n2, `wide` runs for an hour and two jobs follow it. n3 is drained."""
    cluster = module_cluster(nodes=3, cpus=2)
    cluster.rota("node", "drain", "n3", "--reason", "new fan")
    both = ["--nodes", 2, "--exclusive", "--time", "1h"]
    cluster.jobs = [cluster.submit("--name", name, *both, "--wrap", "sleep 3000")
                    for name in ("wide", HOSTILE, "last")]
    cluster.wait_for_state(cluster.jobs[0], "running")
    with Web(cluster) as cluster.web:
        yield cluster


@pytest.fixture
def live(site, browser):
    browser.resize(1280, 800)
    browser.open("about:blank")
    browser.errors()
    browser.open(site.web.link())
    diagram = Diagram(browser)
    yield diagram
    assert not browser.errors()


def written(diagram):
    diagram.state()
    return diagram.browser.script("return written")


def open_report(browser, shell, trace, *options, env=None):
    page = shell.work / "report.html"
    shell.rota("simulate", shell.write("trace.csv", trace), "--html", page, *options, env=env)
    browser.resize(1280, 800)
    browser.open("about:blank")
    browser.requests(), browser.errors()
    browser.open(page.as_uri())
    return Diagram(browser)


def test_jobs_and_outages_are_drawn_and_named_in_light_and_dark(live, browser):
    assert live.state()["drawn"] == 3
    assert {"n1", "n3", "now", "wide", "last", "Drained · new fan"} <= set(written(live))
    corner = ("return document.querySelector('.diagram canvas').getContext('2d')"
              ".getImageData(1, 1, 1, 1).data[1]")
    assert browser.script(corner) > 200 and live.coloured_share() > 0.1
    browser.prefer("dark")
    wait_until(lambda: browser.script(corner) < 60, "the canvas to darken")
    browser.prefer("light")


def test_keys_buttons_wheel_and_drag_move_the_view(live, browser):
    first = live.state()
    assert live.press("+")["span"] == pytest.approx(first["span"] / 2)
    assert live.press("]")["rows"] == 1.5
    browser.click("button[aria-label='Zoom out: time']")
    browser.click("button[aria-label='Zoom out: nodes']")
    assert (live.state()["span"], live.state()["rows"]) == pytest.approx((first["span"], 3))

    live.mouse("mouseWheel", 0.1, 0.3, deltaX=0, deltaY=-200)
    wait_until(lambda: live.state()["span"] < 0.9 * first["span"], "the wheel to zoom")
    before = live.state()
    live.mouse("mousePressed", 0.8, 0.3, button="left", clickCount=1)
    live.mouse("mouseMoved", 0.3, 0.3, button="left")
    live.mouse("mouseReleased", 0.3, 0.3, button="left", clickCount=1)
    assert 0.4 < (live.state()["from"] - before["from"]) / before["span"] < 0.7
    assert "now" not in written(live) and "#/jobs" not in browser.driver.current_url

    browser.click("button[aria-pressed=false]", "Now")
    assert "now" in written(live)
    assert live.press(*[Keys.RIGHT] * 20)["drawn"] == 0
    browser.find(".diagram-notice", "No jobs here")
    assert live.press("0")["drawn"] == 3


def test_on_a_phone_fingers_zoom_and_a_second_tap_opens(live, browser, site):
    browser.resize(390, 760, scale=2)
    before = live.state()
    assert browser.script("return document.documentElement.scrollWidth") <= 390
    assert not browser.all(".diagram select")
    browser.click("button", "Filters")
    browser.find(".diagram select")
    live.touch("touchStart", (0.2, 0.3), (0.4, 0.3))
    live.touch("touchMove", (0.2, 0.3), (0.6, 0.3))
    live.touch("touchEnd")
    assert live.state()["span"] == pytest.approx(before["span"] / 2, rel=0.05)
    for shown in (".diagram-tip", "h1"):
        live.touch("touchStart", (0.5, 0.3))
        live.touch("touchEnd")
        browser.find(shown, "wide")


def test_filters_leave_only_the_jobs_that_match(live, browser):
    browser.fill(".diagram-search", " WIDE ")
    assert live.state()["drawn"] == 1 and "last" not in written(live)
    browser.find(".diagram-count", "1 of 3 jobs")
    browser.find("select[aria-label=State]").send_keys("P")  # After a pause, "e" is Ended.
    browser.find(".diagram-notice", "No job matches")
    browser.fill(".diagram-search", " ")
    assert live.state()["drawn"] == 2


def test_the_keyboard_reaches_each_job_and_a_hostile_name_stays_text(live, browser, site):
    live.press("j")
    assert live.spoken().startswith(f"{site.jobs[0]} wide. State: running.")
    live.press("j")
    assert HOSTILE in live.spoken() and "Promised by" in live.spoken()
    assert HOSTILE in written(live) and "promised" in written(live)
    browser.find(".diagram-tip", HOSTILE)
    browser.find(".diagram-legend li", HOSTILE)
    assert not browser.all(".diagram img, .diagram script")
    browser.press("j", "k", Keys.ENTER)
    wait_until(lambda: browser.driver.current_url.endswith(f"#/jobs/{site.jobs[1]}"), "its page")


def test_a_new_plan_keeps_the_zoom_the_filter_and_the_selection(live, browser, site):
    browser.fill(".diagram-search", "wide")
    before = live.press("+", "]", "j")
    job = site.submit("--name", "wider", "--time", "20h", "--wrap", "true")
    try:
        browser.find(".diagram-count", "2 of 4 jobs")
        after = live.state()
        assert (after["span"], after["rows"]) == pytest.approx((before["span"], before["rows"]))
        browser.find(".diagram-tip", f"{site.jobs[0]} wide")
    finally:
        site.rota("cancel", job)


def test_the_report_opens_from_disk_and_asks_for_nothing(browser, shell):
    trace = ("id,user,submit,runtime,nodes\n"
             f"1,ann,0,1h,4\n2,{HOSTILE},0,30m,2\n3,bob,0,30m,2\n4,ann,2h,2h,1\n")
    diagram = open_report(browser, shell, trace, "--nodes", 4)
    assert diagram.state()["drawn"] == 4 and diagram.coloured_share() > 0.3
    assert {"1h", "2h"} <= set(written(diagram)) and "now" not in written(diagram)
    figures = browser.text(".figures").split("\n")
    assert dict(zip(figures[::2], figures[1::2])).items() >= {
        "Jobs": "4", "Utilisation": "50%", "Broken promises": "0"}.items()
    assert browser.find(".bars.apart").get_attribute("aria-label").count(": 2 jobs") == 2
    browser.find("select[aria-label=User]").send_keys("ann")
    assert diagram.state()["drawn"] == 2
    diagram.mouse("mouseMoved", 0.9, 0.2)
    browser.find(".diagram-tip", "ann")
    browser.find(".diagram-legend li", HOSTILE)
    assert not browser.all("img") and not browser.errors()
    asked = [url for url in browser.requests() if not url.startswith(("blob:", "data:"))]
    assert asked == [browser.driver.current_url]


@pytest.mark.parametrize("day, hours, ticks", [
    ("2024-03-31", 10, ["01:00", "03:00", "04:00"]),
    ("2024-10-27", 10, ["01:00", "02:00", "02:00", "03:00"]),
    ("2024-10-27", 40, ["03:00", "06:00", "09:00"]),
])
def test_the_axis_keeps_local_time_when_the_clocks_change(browser, shell, day, hours, ticks):
    browser.devtools("Emulation.setTimezoneOverride", timezoneId="Europe/Stockholm")
    trace = f"submit,runtime,nodes\n{day}T00:00:00+04:00,{hours}h,1\n"
    texts = written(open_report(browser, shell, trace))
    midnight = next(at for at, text in enumerate(texts) if text.startswith("Sun "))
    assert texts[midnight + 1:][:len(ticks)] == ticks


def test_each_part_of_a_split_job_is_named_and_no_kept_promise_crosses_a_job(browser, shell):
    trace = "id,submit,runtime,limit,nodes\n1,0,1h,3h,1\n2,0,4h,4h,1\n3,0,1h,3h,1\n44,0,2h,2h,2\n"
    diagram = open_report(browser, shell, trace, "--nodes", 3)
    assert written(diagram).count("44") == 2
    assert browser.script("return diamonds") > 0 and browser.script("return lines") > 0
    assert browser.script("return linesOnTop") == 0


def test_a_long_replay_opens_on_its_first_jobs(browser, shell):
    rows = "".join(f"{60 * job},50,1\n" for job in range(1300))
    diagram = open_report(browser, shell, "submit,runtime,nodes\n" + rows, "--policy", "fifo")
    assert 300 < diagram.state()["drawn"] < 1000
    assert diagram.press("0")["drawn"] == 1300
