"""What the users of the soak do: jobs of every kind, and a browser that often walks away."""

import contextlib
import itertools
from collections import Counter, deque

import chaos
from chaos import PATIENCE, Order
from clusters import ENDED

KINDS = {
    "single": 30, "wide": 8, "array": 1, "dependent": 6, "held": 4, "staged": 3, "web": 6,
    "cancelled": 4, "timeout": 1, "interactive": 5,
}
MOST_WAITING = 60  # For each user, so that a slow machine has no growing queue to weigh.


class Worker:
    """One user, who submits until told to stop and then checks every job."""

    def __init__(self, user, api, chance):
        self.user, self.api, self.chance = user, api, chance
        self.orders = []
        self.stopped = {}  # The state that each job which does not end by itself must reach.
        self.staged = []
        self.jobs = Counter()
        chaos.prepare(user)
        user.run("mkdir", "staged")

    def work(self, done):
        for number in itertools.count():
            if number % 10 == 0:
                while self._waiting() > MOST_WAITING and not done.wait(1):
                    pass
            if done.wait(self.chance.expovariate(2)):
                return
            (kind,) = self.chance.choices(list(KINDS), KINDS.values())
            getattr(self, f"_{kind}", self._ordinary)(Order(f"j{number}", kind, self.chance))
            self.jobs[kind] += chaos.TASKS if kind == "array" else 1

    def _rota(self, *words):
        return self.user.rota(*words, timeout=PATIENCE).stdout

    def _waiting(self):
        return self._rota("queue", "--me").count("\n")

    def _submit(self, *words):
        return int(self._rota("submit", "--parsable", *words))

    def _ordinary(self, order):
        order.submit(self.user)
        self.orders.append(order)

    def _dependent(self, order):
        order.options = ["-d", f"afterany:{self.orders[-1].job}"] if self.orders else []
        self._ordinary(order)

    def _held(self, order):
        order.options = ["--hold"]
        self._ordinary(order)
        self._rota("update", order.job, "-t", "10m")
        self._rota("release", order.job)

    def _web(self, order):
        command = ["./job.sh", order.name, str(order.status), *order.command]
        order.job = self.api.post("/jobs", {"command": command, "time": "20m"})["id"]
        self.orders.append(order)

    # These three stay on the nodes that keep their power, whose loss would rightly change the end.

    def _staged(self, order):
        self._submit("-w", "n1", "-t", "5m", "--no-shared-files", "-o", f"staged/{order.name}",
                     "--", "echo", order.name)
        self.staged.append(order.name)

    def _timeout(self, _):
        job = self._submit("-w", "n2", "-t", "1s", "-o", "/dev/null", "--", "sleep", "600")
        self.stopped[job] = "timeout"

    def _interactive(self, order):
        node = self.chance.choice(["n1", "n2"])
        assert self._rota("run", "-w", node, "-t", "5m", "echo", order.name) == f"{order.name}\n"

    def _cancelled(self, _):
        job = self._submit("-t", "20m", "-o", "/dev/null", "--", "sleep", "600")
        self._rota("why", job)
        self._rota("cancel", job)
        self.stopped[job] = "cancelled"

    def check(self):
        chaos.check_jobs(self.user, self.orders, rebooted=True)
        records = chaos.show_all(self.user, list(self.stopped))
        for job, state in self.stopped.items():
            ends = [change["state"] for change in records[str(job)]["changes"]]
            assert [end for end in ends if end in ENDED] == [state], records[str(job)]
        for name in self.staged:
            assert self.user.wait_for_file(f"staged/{name}") == f"{name}\n"


def browse(api, chance, done):
    """Reads pages, and leaves event streams unread for a while. Returns how often it asked."""
    # A window that reached back to the start would make each answer larger than the last.
    routes = ["/plan?from=now-1m", "/nodes", "/jobs?mine=true", "/files", "/usage", "/messages"]
    stalled = deque()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(lambda: [stream.close() for stream in stalled])
        for requests in itertools.count():
            if done.wait(0.5):
                return requests
            if requests % 10 == 0:
                stalled.append(api.open("GET", "/api/v1/events"))
                if len(stalled) > 3:
                    stalled.popleft().close()
                continue
            target = chance.choice(["/", "/metrics", *(f"/api/v1{route}" for route in routes)])
            answer = api.send("GET", target)
            assert answer.status in (200, 503), f"{target} gave {answer.status}: {answer.text}"
