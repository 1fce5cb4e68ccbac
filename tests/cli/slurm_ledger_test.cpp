#include <doctest/doctest.h>

#include "cli/personal/slurm/ledger.h"

namespace rota::cli::personal::slurm {
namespace {

using namespace std::chrono_literals;

// Turns twice a second, as the broker does, against a Slurm that grants nothing.
struct LedgerRun {
  Ledger ledger{3, 10s};
  os::Instant now{1h};
  std::vector<QueueEntry> queue;
  std::vector<std::string> withdrawn;
  bool refuses = false;
  int requests = 0;
  int looks = 0;

  void pass(Duration time, std::uint32_t wanted) {
    for (const os::Instant end = now + time; now < end; now += 500ms) {
      if (ledger.pace.due(now)) {
        ++looks;
        ledger.pace.looked(now);
        ledger.on_queue(queue, now);
      }
      const Moves moves = ledger.decide({.wanted = wanted}, now);
      for (const std::string& id : moves.withdraw) {
        withdrawn.push_back(id);
        std::erase_if(queue, [&id](const QueueEntry& job) { return job.allocation.id == id; });
      }
      if (moves.request) request();
    }
  }

  void request() {
    const std::string id = std::to_string(++requests);
    if (refuses) return ledger.on_requested(fail("too many jobs"), now);
    queue.push_back({.allocation = {.id = id}, .state = "pending", .reason = "Priority"});
    ledger.on_requested(id, now);
  }
};

TEST_CASE("requests are bounded, and a queue that stands still is read twice a minute") {
  LedgerRun run;
  run.pass(1h, 100);
  CHECK(run.requests == 3);
  CHECK(run.looks < 135);
  CHECK(run.ledger.survey().outlook == "Slurm job 1 is pending (Priority)");
}

TEST_CASE("requests that are no longer needed are withdrawn after a lull, the youngest first") {
  LedgerRun run;
  run.pass(1min, 3);
  run.pass(5s, 0);
  run.pass(5s, 3);
  CHECK(run.withdrawn.empty());
  run.pass(1min, 1);
  CHECK(run.withdrawn == std::vector<std::string>{"3", "2"});
  CHECK(run.requests == 3);
}

TEST_CASE("refusals are tried again ever more seldom, and are told") {
  LedgerRun run{.refuses = true};
  run.pass(1h, 100);
  CHECK(run.requests == 11);
  CHECK(run.ledger.survey().outlook ==
        "sbatch refused the last request: too many jobs (requests are now 10m apart)");
}

TEST_CASE("an allocation that ends unused is a failure, in its own words") {
  LedgerRun run;
  run.pass(1s, 1);
  run.queue = {{.allocation = {.id = "1"},
                .phase = Phase::Ended,
                .state = "failed",
                .comment = "rota: n1: no route"}};
  run.pass(9s, 1);
  CHECK(run.requests == 1);
  CHECK(run.ledger.survey().outlook.starts_with("Slurm job 1 ended as failed: n1: no route"));
  run.pass(5s, 1);
  CHECK(run.requests == 2);
}

TEST_CASE("an unused allocation counts as a failure while it is still closing, and only once") {
  LedgerRun run;
  run.pass(1s, 1);
  run.queue = {{.allocation = {.id = "1"},
                .phase = Phase::Closing,
                .state = "completing",
                .comment = "rota: n1: no route"}};
  run.pass(4s, 1);
  CHECK(run.requests == 1);
  CHECK(run.ledger.survey().outlook ==
        "Slurm job 1 ended: n1: no route (requests are now 10s apart)");
  run.queue[0].phase = Phase::Ended;
  run.queue[0].state = "failed";
  run.pass(5s, 1);
  CHECK(run.requests == 1);
  CHECK(run.ledger.survey().outlook ==
        "Slurm job 1 ended as failed: n1: no route (requests are now 10s apart)");
  run.pass(5s, 1);
  CHECK(run.requests == 2);
}

TEST_CASE("an allocation that never finishes closing does not stop the requests") {
  LedgerRun run;
  run.pass(1s, 1);
  run.queue = {{.allocation = {.id = "1"}, .phase = Phase::Closing, .state = "completing"}};
  run.pass(15s, 1);
  CHECK(run.requests == 2);
}

}  // namespace
}  // namespace rota::cli::personal::slurm
