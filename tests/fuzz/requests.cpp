// A decoded request meets a cluster with a running job, a waiting one and an array.
#include "wire/requests.h"

#include <algorithm>

#include "core/control.h"
#include "core/job_views.h"
#include "core/listing.h"
#include "core/nodes.h"
#include "core/runs.h"
#include "core/submit.h"
#include "core/tick.h"
#include "core/update.h"
#include "model/overloaded.h"
#include "policy/validation.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

constexpr Time kNow{std::chrono::days{20'000}};

policy::Caller ann() { return {.user = {.uid = UserId{1000}, .name = "ann"}}; }

void populate(core::Cluster& cluster) {
  core::recover(cluster, {}, kNow);
  for (const char* name : {"n1", "n2"}) {
    core::on_node_connected(cluster, {name, {4, 1, 4096, 4096}, "first"}, kNow);
  }
  JobSpec spec{.name = "job", .limit = std::chrono::hours{1}};
  ROTA_ASSERT(core::on_submit(cluster, {ann(), "running", spec}, kNow));
  ROTA_ASSERT(core::on_submit(cluster, {ann(), "held", spec, true}, kNow));
  spec.array = ArraySpec{IndexSet::parse("1-12").value(), 0};
  ROTA_ASSERT(core::on_submit(cluster, {ann(), "array", spec}, kNow));
  core::on_tick(cluster, kNow);
}

// The controller checks this much before core/ sees a request.
bool is_sound(const JobRef& ref) {
  return !ref.tasks || (ref.tasks->well_formed() && !ref.tasks->empty());
}

bool are_sound(const std::vector<JobRef>& refs) { return std::ranges::all_of(refs, is_sound); }

void list(core::Cluster& cluster, const JobQuery& query) {
  const auto is_listable = [](const JobRef& ref) {
    return is_sound(ref) && (!ref.tasks || ref.tasks->size() <= core::kMaxNamedTasks);
  };
  if (std::ranges::all_of(query.filter.refs, is_listable)) {
    core::list_part(cluster, query, ann().user.uid, {}, {}, kNow);
  }
}

void serve(core::Cluster& cluster, const wire::Request& request) {
  std::visit(
      Overloaded{[&](const wire::SubmitRequest& asked) {
                   (void)policy::validate(asked.payload);
                   (void)core::on_submit(
                       cluster, {ann(), asked.key, asked.spec, asked.hold, asked.advise}, kNow);
                 },
                 [&](const wire::QuoteRequest& asked) {
                   (void)core::on_quote(cluster, ann().user, asked.spec, kNow);
                 },
                 [&](const wire::ListRequest& asked) { list(cluster, asked.query); },
                 [&](const wire::AwaitRequest& asked) {
                   if (is_sound(asked.job)) (void)core::view_of(cluster, asked.job);
                 },
                 [&](const Control& asked) {
                   if (are_sound(asked.filter.refs))
                     (void)core::on_control(cluster, ann(), asked, kNow);
                 },
                 [&](const wire::UpdateRequest& asked) {
                   if (is_sound(asked.job))
                     (void)core::on_update(cluster, ann(), asked.job, asked.spec, kNow);
                 },
                 [&](const wire::FinishRequest& asked) {
                   (void)core::on_client_finished(cluster, ann(), asked.run, asked.exit, kNow);
                 },
                 [](const auto& /*for_admins*/) {}},
      request);
}

}  // namespace

void serve_request(std::string_view input) {
  const Result<wire::Request> request = wire::decode_request(input);
  if (!request) return;
  core::Cluster cluster{Settings{}};
  populate(cluster);
  serve(cluster, *request);
  core::on_tick(cluster, kNow + std::chrono::seconds{1});
  list(cluster, {.explain = true});
}

}  // namespace rota::fuzz
