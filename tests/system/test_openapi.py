"""src/web/openapi.json is true, and good enough to generate a client from."""

import json
import re

import pytest

from clusters import PROJECT
from mpis import needed
from openapi import DOCUMENT, FILE, OPERATIONS
from webs import Web

pytestmark = pytest.mark.xdist_group("openapi")

MODULES = PROJECT / "node_modules"
USE_CLIENT = """
import * as api from "./api.js";

export async function main(url: string, token: string): Promise<string> {
  api.defaults.baseUrl = url + api.defaults.baseUrl;
  api.defaults.headers = { Authorization: "Bearer " + token };
  const made = await api.submitJob({ name: "generated", time: "1m", command: ["echo", "a b"] });
  if (!("label" in made.data)) throw new Error(made.data.error);
  return made.data.label;
}
"""


@pytest.fixture(scope="module")
def web(module_cluster):
    with Web(module_cluster()) as running:
        yield running


def test_the_server_gives_the_file_to_anyone(web):
    assert web.stranger().ask("GET", "/openapi.json").body == FILE.read_bytes()


def test_the_file_and_the_server_have_the_same_routes(web):
    # The answer to an unknown path lists them.
    routes = web.client().ask("GET", "/").json["routes"]
    assert sorted(routes) == sorted(f"{method} {path}" for method, path in OPERATIONS)
    names = [operation["operationId"] for operation in OPERATIONS.values()]
    assert len(set(names)) == len(names)
    used = set(re.findall(r"#/components/schemas/(\w+)", FILE.read_text()))
    assert used == set(DOCUMENT["components"]["schemas"])


def test_every_route_is_401_without_a_good_token_unless_the_file_says_that_it_is_open(web):
    stranger = web.stranger()
    unlocked = set()
    for (method, path), operation in OPERATIONS.items():
        for headers in ({}, {"Authorization": "Bearer rota_" + "0" * 32}):
            answer = stranger.ask(method, re.sub(r"\{\w+\}", "1", path), headers=headers)
            assert (answer.status == 401) == (operation.get("security") != []), (method, path)
            if answer.status == 401:
                assert answer.headers["WWW-Authenticate"].startswith("Bearer")
                assert "rota web" in answer.json["error"]
            else:
                unlocked.add(path)
    assert unlocked == {"/openapi.json", "/public/plan", "/public/events"}
    assert stranger.ask("GET", "/no/such/path").status == 401


def test_a_generated_client_submits_a_job(web):
    node, rota = needed("node"), web.shell
    if not (MODULES / "oazapfts").exists():
        pytest.skip("needs npm's oazapfts; scripts/test installs it")
    (rota.work / "node_modules").symlink_to(MODULES)
    rota.write("package.json", json.dumps({"type": "module"}))
    rota.write("main.ts", USE_CLIENT)
    rota.run(node, MODULES / ".bin/oazapfts", FILE, "api.ts", timeout=240)
    rota.run(node, MODULES / ".bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022",
             "--module", "nodenext", "main.ts", timeout=240)
    call = "import {main} from './main.js'; console.log(await main(...process.argv.slice(1)))"
    job = rota.run(node, "--input-type=module", "-e", call, web.url, web.token()).stdout.strip()
    assert rota.wait_for_state(job, "completed")["name"] == "generated"
    assert rota.rota("logs", job).stdout == "a b\n"
