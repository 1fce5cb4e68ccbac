#include "core/allocations.h"

#include <doctest/doctest.h>

#include "core/node_views.h"
#include "core/nodes.h"
#include "core/test_cluster.h"

namespace rota::core {
namespace {

constexpr Resources kLentNode{.cpus = 2, .memory = 2048};

// A cluster with no nodes of its own. Allocations have one node, named after them.
class Borrower : public TestCluster {
 public:
  explicit Borrower(bool renewed) : TestCluster({}) {
    begin_borrowing(*core, {renewed, {kLentNode}, 1h});
  }

  void grant(const std::string& id, Duration lifetime = 1h, Resources size = kLentNode) {
    told.live.push_back({id, now + lifetime, 1});
    on_node_connected(
        *core, {.name = id, .detected = size, .incarnation = id, .allocation = told.live.back()},
        now);
    commit();
  }

  AllocationNeeds survey() {
    AllocationNeeds needs = on_survey(*core, told, now);
    commit();
    return needs;
  }

  std::string refusal_of(JobSpec spec) {
    const Result<Receipt> receipt = try_submit(std::move(spec));
    return receipt ? "" : receipt.error().message;
  }

  AllocationSurvey told{.idle_time = 5min};
};

bool tells_of(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("allocations are wanted for the jobs that could start now, and for no others") {
  Borrower cluster{true};
  CHECK(cluster.survey().wanted == 0);
  const JobId first = cluster.submit(spec_of({}, 10min));
  CHECK(cluster.view("1").reason == WaitReason::Allocation);
  CHECK(!cluster.job(first).promised);
  CHECK(cluster.survey().wanted == 1);

  cluster.submit(dependent("afterok:1", spec_of({.tasks = 2}, 10min)));
  JobSpec later = spec_of({.tasks = 2}, 10min);
  later.begin = cluster.now + 3h;
  cluster.submit(later);
  CHECK(cluster.survey().wanted == 1);

  cluster.submit(array_of("1-1000", 3));
  CHECK(cluster.survey().wanted == 2);
  cluster.submit(array_of("1-1000"));
  CHECK(cluster.survey().wanted == 502);
}

TEST_CASE("a job that no allocation could run is refused with the nearest that could") {
  Borrower cluster{true};
  CHECK(tells_of(cluster.refusal_of(spec_of({}, 1h)), "use -t 57m, or give `rota up --slurm`"));
  CHECK(cluster.refusal_of(spec_of({}, 57min)).empty());
  CHECK(tells_of(cluster.refusal_of(spec_of({.tasks = 3}, 1min)), "that can is -n 2"));
  cluster.grant("7", 1h, {.cpus = 4, .memory = 2048});
  cluster.survey();
  CHECK(cluster.refusal_of(spec_of({.tasks = 3}, 1min)).empty());
}

TEST_CASE("a job that would outlast one allocation waits for the next") {
  Borrower cluster{true};
  cluster.grant("7", 5min);
  const JobId job = cluster.submit(spec_of({}, 10min));
  CHECK(!cluster.job(job).promised);
  CHECK(cluster.survey().wanted == 1);
  cluster.pass(4s);
  CHECK(cluster.survey().uses.at(0).retired);
  cluster.grant("8");
  CHECK(cluster.view("1").node_names == std::vector<std::string>{"8"});
}

TEST_CASE("an idle allocation is retired, and no job starts on it afterwards") {
  Borrower cluster{true};
  cluster.grant("7");
  cluster.survey();
  cluster.pass(4min);
  cluster.end(cluster.submit(spec_of({}, 1min)));  // Between two surveys.
  cluster.pass(4min);
  CHECK(!cluster.survey().uses.at(0).retired);
  cluster.pass(2min);
  CHECK(cluster.survey().uses.at(0).retired);
  CHECK(cluster.state(cluster.submit(spec_of({}, 1min))) == JobState::Pending);
}

TEST_CASE("an idle allocation is kept for a promise that rests on it") {
  Borrower cluster{true};
  cluster.grant("7");
  cluster.survey();
  cluster.pass(4min);
  JobSpec soon = spec_of({}, 1min);
  soon.begin = cluster.now + 4min;
  const JobId job = cluster.submit(soon);
  cluster.pass(3min);
  CHECK(!cluster.survey().uses.at(0).retired);
  cluster.pass(61s);
  CHECK(cluster.state(job) == JobState::Running);
}

TEST_CASE("the jobs of a cancelled allocation are requeued once its processes are gone") {
  Borrower cluster{true};
  cluster.grant("7");
  const JobId job = cluster.submit(spec_of({}, 10min));
  cluster.disconnect(1);
  cluster.told = {.closing = {"7"}};
  cluster.survey();
  CHECK(cluster.state(job) == JobState::Running);
  cluster.told = {};
  cluster.survey();
  CHECK(cluster.state(job) == JobState::Pending);
  CHECK(list_nodes(*cluster.core).empty());
}

TEST_CASE("a job that Slurm's signal stopped is requeued, and one that rota down stops is not") {
  Borrower cluster{true};
  cluster.grant("7");
  const JobId job = cluster.submit(spec_of({}, 10min));
  cluster.report(1, cluster.job(job).run(), EndCause::Stopped);
  CHECK(number(cluster.job(job).attempt) == 1);
  cluster.told = {.shutting_down = true};
  cluster.survey();
  CHECK(cluster.state(job) == JobState::Cancelled);
}

TEST_CASE("a changed time limit of the allocation reaches the plan") {
  Borrower cluster{true};
  cluster.grant("7", 5min);
  const JobId job = cluster.submit(spec_of({}, 10min));
  cluster.told.live.at(0).until += 1h;
  cluster.survey();
  CHECK(cluster.state(job) == JobState::Running);
}

TEST_CASE("in the only allocation a default limit shrinks to fit, and a given one does not") {
  Borrower cluster{false};
  cluster.grant("7", 1h);
  CHECK(tells_of(cluster.refusal_of(spec_of({}, 1h)), "would outlast the Slurm allocation"));
  const JobId blocker = cluster.submit(spec_of({.tasks = 2}, 50min));
  const JobId by_default = cluster.submit({.name = "job"});
  const JobId given = cluster.submit(spec_of({}, 29min));
  CHECK(cluster.job(by_default).spec->limit == 29min);
  cluster.pass(40min);
  cluster.end(blocker);
  cluster.survey();
  CHECK(cluster.job(by_default).spec->limit == 9min);
  CHECK(cluster.state(by_default) == JobState::Running);
  CHECK(cluster.state(given) == JobState::Pending);
  CHECK(tells_of(cluster.view("3").explanation, "before it ends"));
}

}  // namespace
}  // namespace rota::core
