"""usage: web_benchmark.py FOLDER NODES JOBS READERS ROUNDS SAMPLES

For `scripts/benchmark web`. Prints [[name, unit, value], ...], with each name once for each round.
"""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from browsers import Browser
from clusters import PATIENCE, Shell, seconds, wait_until
from diagrams import Diagram
from webs import API, Web

SKIPPED = "wide,latency,restart,starts,listing,array,drain"
SLOWEST = 600
BROWSER_START = 2  # Seconds for which a new Chromium is busy with itself.

# The diagram's mark is set once it has drawn. That frame is done when the next one begins.
WATCH_FIRST_PAINT = """
window.firstPaint = new Promise(done => new PerformanceObserver(marks => {
  if (marks.getEntriesByName("diagram-drawn").length === 0) return;
  const { drawn, from, until } = document.querySelector(".diagram").dataset;
  requestAnimationFrame(() => {
    const painted = performance.now();
    const plan = performance.getEntriesByType("resource").find(each => /v1.plan/.test(each.name));
    done({ painted, drawn: +drawn, from: +from, until: +until, asked: plan.requestStart,
           answered: plan.responseEnd, bytes: plan.decodedBodySize });
  });
}).observe({ type: "mark" }));
"""

# A turn of the wheel in each frame: in along both axes until jobs have labels, and out again.
ZOOM = """
const plot = document.querySelector(".diagram-plot"), box = plot.getBoundingClientRect();
return (async () => {
  const times = [];
  await new Promise(requestAnimationFrame);
  for (let turn = 0; turn < arguments[0]; turn++) {
    const began = performance.now();
    plot.dispatchEvent(new WheelEvent("wheel", { deltaY: turn % 50 < 25 ? -12 : 12, ctrlKey: true,
      clientX: box.x + box.width / 4, clientY: box.y + box.height / 2 }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - began);
  }
  return times;
})();
"""


@contextlib.contextmanager
def loaded_cluster(folder, nodes, jobs):
    """A Shell on a login host of rota-load's cluster."""
    shell = Shell(folder / "user")
    host = folder / "host"
    shell.env["ROTA_SOCKET"] = str(host / "socket")
    load = shell.start("rota-load", "--nodes", nodes, "--jobs", jobs, "--skip", SKIPPED,
                       "--guest", host, stdout=subprocess.DEVNULL, stderr=None)
    with load:
        wait_until(lambda: load.poll() is not None or (host / "address").exists(),
                   "a full queue", SLOWEST)
        assert load.poll() is None, "rota-load failed"
        agent = shell.start("rotad", "agent", "--dir", host, "--controller", host / "address",
                            "--listen", "127.0.0.1:0", "--socket", host / "socket",
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            wait_until((host / "socket").exists, "the login host's agent")
            yield shell
        finally:
            agent.terminate()
            agent.wait(PATIENCE)
    assert load.returncode == 0, "the controller did not last"


def spread(name, samples):
    yield f"{name}, median", "ms", statistics.median(samples)
    yield f"{name}, 95th percentile", "ms", sorted(samples)[(len(samples) * 95 - 1) // 100]


def first_paint(browser, web, jobs):
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=WATCH_FIRST_PAINT)
    browser.open(web.link())
    first = browser.script("return window.firstPaint")
    diagram = Diagram(browser)
    assert diagram.coloured_share() > 0.01, "the canvas shows no jobs"

    planned = web.client().get("/plan")["jobs"]
    assert len(planned) >= jobs, f"the plan has {len(planned)} of {jobs} jobs"
    in_view = sum(1000 * seconds(job["start"]) <= first["until"]
                  and 1000 * seconds(job["end"]) >= first["from"] for job in planned)
    # The plan may have moved a little since the page got it.
    assert first["drawn"] >= 0.99 * in_view > 0, f"{first['drawn']} of {in_view} jobs were drawn"
    diagram.press("0")
    wait_until(lambda: diagram.state()["drawn"] >= len(planned), "Fit to draw every job")

    yield "jobs in the diagram", "", len(planned)
    yield "jobs in the first paint", "", first["drawn"]
    yield "the plan's JSON", "MB", first["bytes"] / 1e6
    yield "first paint", "ms", first["painted"]
    yield "of that, until the plan is asked for", "ms", first["asked"]
    yield "of that, the server's answer", "ms", first["answered"] - first["asked"]
    yield "of that, reading and drawing it", "ms", first["painted"] - first["answered"]


def submissions(shell, samples):
    """Each job is cancelled, so that every one meets the same queue."""
    times = []
    for _ in range(samples):
        began = time.perf_counter()
        # With a time-out, subprocess would poll.
        done = shell.rota("submit", "--json", "--time", "1h", "--wrap", "true", timeout=None)
        times.append(1000 * (time.perf_counter() - began))
        shell.rota("cancel", json.loads(done.stdout)["id"])
    return times


@contextlib.contextmanager
def stalled_readers(web, count):
    """Each is admitted to the event stream, and then reads no more."""
    request = (f"GET {API}/events HTTP/1.1\r\nHost: 127.0.0.1:{web.port}\r\n"
               f"Authorization: Bearer {web.token()}\r\n\r\n")
    with contextlib.ExitStack() as readers:
        for _ in range(count):
            reader = readers.enter_context(socket.socket())
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            reader.settimeout(PATIENCE)
            reader.connect(("127.0.0.1", web.port))
            reader.sendall(request.encode())
            status = reader.recv(12)
            assert status == b"HTTP/1.1 200", f"a reader got {status}; lower --readers"
        yield


def one_round(shell, jobs, readers, samples):
    """With a server and a browser of its own, so that nothing is cached in either."""
    with Web(shell) as web:
        yield from spread("rota submit alone", submissions(shell, samples))
        with Browser() as browser:
            time.sleep(BROWSER_START)
            yield from first_paint(browser, web, jobs)
            yield from spread("a frame while zooming", browser.script(ZOOM, samples))
            yield from spread("rota submit beside the open diagram", submissions(shell, samples))
        with stalled_readers(web, readers):
            yield from spread(f"rota submit beside {readers} stalled readers",
                              submissions(shell, samples))


def measure(folder, nodes, jobs, readers, rounds, samples):
    with contextlib.redirect_stdout(sys.stderr), loaded_cluster(folder, nodes, jobs) as shell:
        return [figure for _ in range(rounds)
                for figure in one_round(shell, jobs, readers, samples)]


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:]))))
