"""What scripts/screenshot runs: real jobs on the test cluster, and a picture of the front page."""

import random
import sys
import time

from browsers import Browser
from testbed import Testbed
from webs import Web

NODES = 12
HISTORY = 330  # Seconds of real work before the picture.
SITE = """
[cluster]
name = "amazonia"
[access]
public_jobs = true
[jobs]
cleanup_time = "1s"
[[rights]]
who = "*"
reserve = { max_nodes = 4 }
"""
NAMES = {
    "ann": ["relax", "phonons", "bands", "anneal"],
    "bob": ["ocean", "tides", "regrid", "spin-up"],
    "cyd": ["align", "assemble", "variants", "fold"],
    "ada": ["hpl", "stream", "mesh"],
}


def submit_work(bed, dice, count):
    """Most jobs end well before their limits, as real ones do."""
    for _ in range(count):
        user = dice.choice(list(NAMES))
        size = dice.choice([["-n1"], *(["--exclusive", f"-N{n}"] for n in (1, 1, 1, 2, 2, 3, 4))])
        minutes = dice.choice([2, 2, 3, 3, 4, 5])
        seconds = round(60 * minutes * dice.uniform(0.5, 0.95))
        bed.login.user(user).submit("-J", dice.choice(NAMES[user]), *size, f"-t{minutes}m",
                                    "--", "sleep", seconds)


def fill(bed):
    dice = random.Random(7)
    bed.cyd.rota("reserve", "-w", "n[9-11]", "-b", f"now+{HISTORY + 240}s", "-t4m", "--name",
                 "class", "--for", "*")
    bed[f"n{NODES}"].power_off()
    for count in (18, 10, 6):
        submit_work(bed, dice, count)
        time.sleep(HISTORY / 3)
    bed.wait_for_node(f"n{NODES}", "down")
    submit_work(bed, dice, 3)


def main(picture):
    with Testbed(NODES, SITE) as bed, Web(bed.login.root) as web:
        fill(bed)
        with Browser(bed.login, 1280, 720) as browser:
            browser.prefer("light")
            browser.open(web.link(bed.ann))
            browser.find('.diagram[data-drawn]:not([data-drawn="0"])')
            browser.screenshot(picture)


if __name__ == "__main__":
    main(sys.argv[1])
