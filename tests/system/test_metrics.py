"""/metrics."""

import re

import pytest

from clusters import wait_until
from mpis import needed
from webs import Web

pytestmark = pytest.mark.xdist_group("metrics")


@pytest.fixture(scope="module")
def web(module_cluster):
    with Web(module_cluster(nodes=2, cpus=2)) as running:
        yield running


def scrape(web):
    answer = web.stranger().send("GET", "/metrics")
    assert answer.status == 200 and answer.headers["Content-Type"].startswith("text/plain")
    return answer.text


def whole_scrape(web):
    """A controller that stalls for three seconds is reported as away, with none of its figures."""
    return wait_until(lambda: "\nrota_up 1\n" in (text := scrape(web)) and text, "the figures")


def wait_for_samples(web, wanted):
    def arrived():
        samples = dict(re.findall(r"(?m)^(\w+(?:\{.*\})?) (\S+)$", scrape(web)))
        return all(float(samples.get(name, "nan")) == value for name, value in wanted.items())

    wait_until(arrived, f"the metrics to say {wanted}")


def test_the_metrics_follow_the_cluster_and_name_nobody(web):
    rota = web.shell
    rota.wait(rota.submit("--", "false"))
    running = rota.show(rota.submit("-J", "secret", "-c", "2", "--", "sleep", "600"))
    rota.submit("--hold", "--", "true")
    queue = f'queue="{running["queue"]}"'
    wait_for_samples(web, {
        "rota_up": 1, "rota_cpus": 4, "rota_allocated_cpus": 2,
        f'rota_jobs{{{queue},state="running"}}': 1, f'rota_jobs{{{queue},state="pending"}}': 1,
        'rota_jobs_ended_total{state="failed"}': 1, 'rota_jobs_ended_total{state="timeout"}': 0,
        "rota_jobs_submitted_total": 3, "rota_jobs_started_total": 2,
        'rota_nodes{state="idle"}': 1, 'rota_nodes{state="allocated"}': 1,
    })
    text = whole_scrape(web)
    assert "secret" not in text and running["user"] not in text


def test_promtool_accepts_them(web):
    text = whole_scrape(web)
    assert "rota_jobs{" in text
    web.shell.run(needed("promtool"), "check", "metrics", input=text)


def test_they_say_when_the_controller_is_away(web):
    with web.shell.without("controller"):
        wait_for_samples(web, {"rota_up": 0})
    wait_for_samples(web, {"rota_up": 1})


def test_through_a_proxy_they_need_a_token(web):
    forwarded = {"X-Forwarded-For": "192.0.2.7"}
    assert web.stranger().send("GET", "/metrics", headers=forwarded).status == 401
    assert web.client().send("GET", "/metrics", headers=forwarded).status == 200
