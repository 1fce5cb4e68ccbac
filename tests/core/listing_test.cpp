#include "core/listing.h"

#include <doctest/doctest.h>

#include "core/test_cluster.h"

namespace rota::core {
namespace {

std::string labels_in(const ListingPart& part) {
  std::string labels;
  for (const JobView& view : part.views) {
    labels += compose("{}:{} ", job_label(view.job), state_name(view.job.state));
  }
  return labels;
}

}  // namespace

TEST_CASE("a task that is requeued after its array was listed is not missed") {
  TestCluster cluster{{{.cpus = 1, .memory = 1024}}};
  const JobId array = cluster.submit(array_of("1-3"));
  cluster.pass(1s);
  const ListingRange rest{.after = array, .began = cluster.now};
  const auto list_rest = [&] {
    return labels_in(list_part(*cluster.core, {}, UserId{1}, rest, {}, cluster.now));
  };
  CHECK(list_rest() == "1_1:running ");
  CHECK(cluster.control(Action::Requeue, "1_1").empty());
  cluster.end(cluster.task(array, 1).id);
  CHECK(list_rest() == "1_1:pending 1_2:running ");
}

TEST_CASE("a job that is requeued after the history was read is listed as it is now") {
  TestCluster cluster{{{.cpus = 1, .memory = 1024}}};
  const JobId first = cluster.submit();
  cluster.end(first);
  const JobId second = cluster.submit();
  cluster.end(second);
  const std::vector<Job> stored{cluster.job(first), cluster.job(second)};
  CHECK(cluster.control(Action::Requeue, second).empty());
  const auto list = [&](const JobQuery& query) {
    return labels_in(list_part(*cluster.core, query, UserId{1}, {}, stored, cluster.now));
  };
  CHECK(list({.ended = true}) == "1:completed 2:running ");
  CHECK(list({.live = false, .ended = true}) == "1:completed ");
}

}  // namespace rota::core
