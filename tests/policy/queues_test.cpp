#include "policy/queues.h"

#include <doctest/doctest.h>

#include "model/limits.h"
#include "policy/validation.h"
#include "refusal.h"

namespace rota::policy {
namespace {

using namespace std::chrono_literals;

Settings two_queues() {
  return {.queues = {{.name = "main"}, {.name = "short", .max_time = 10min}}};
}

}  // namespace

TEST_CASE("a queue's default limit is within its greatest time") {
  CHECK(default_limit(two_queues().queues.back()) == 10min);
}

TEST_CASE("a wrong queue or too long a limit is refused with the way out") {
  JobSpec misspelt{.queue = "shrot"};
  std::vector<std::string> remarks;
  CHECK_REFUSED(apply_queue(two_queues(), misspelt, remarks), "use -p short");
  CHECK_REFUSED(check_time(two_queues(), {.queue = "short", .limit = 1h}, {"ann", {}}),
                "use -t 10m, or -p main");
}

TEST_CASE("values that no client of ours sends are refused all the same") {
  CHECK(validate(JobSpec{}, Time{}));
  CHECK_FALSE(validate(JobSpec{.shape = {.cpus_per_task = 0}}, Time{}));
  CHECK_FALSE(validate(JobSpec{.shape = {.memory_per_cpu = -1}}, Time{}));
  CHECK_FALSE(validate(JobSpec{.shape = {.named_nodes = {"n1", "n1"}}}, Time{}));
  CHECK_FALSE(validate(JobSpec{.shape = {.licenses = {{"solver", -1}}}}, Time{}));
  CHECK_FALSE(validate(JobSpec{.limit = 0s}, Time{}));
  CHECK_FALSE(validate(JobSpec{.begin = kNever}, Time{}));
  CHECK_FALSE(validate(JobSpec{.array = ArraySpec{}}, Time{}));
  CHECK_FALSE(validate(Payload{.script = std::string(kMaxScriptBytes + 1, '#')}));
}

}  // namespace rota::policy
