#include "client/queue_choice.h"

#include <set>

#include "client/bidding.h"
#include "client/core_threads.h"
#include "client/option_values.h"
#include "model/annotations.h"
#include "model/text.h"

namespace rota::client {
namespace {

Result<void> choose_queue(Connection& cluster, JobSpec& spec) {
  const std::string list = spec.queue;
  JobSpec trial = spec;
  std::set<std::string_view> tried{""};
  std::optional<Quote> best;
  Result<void> refusal;
  for (const std::string_view queue : split(list, ',')) {
    if (!tried.insert(queue).second) continue;
    trial.queue = queue;
    Result<Quote> quote =
        check_core_threads(cluster, trial).and_then([&] { return cluster.quote(trial); });
    if (!quote) {
      const ErrorKind kind = quote.error().kind;
      if (kind == ErrorKind::NotFound || kind == ErrorKind::Unavailable) return pass_on(quote);
      if (refusal) refusal = pass_on(quote);
    } else if (!best || starts_sooner(*quote, *best)) {
      best = std::move(*quote);
      spec.queue = queue;
    }
  }
  return best ? Result<void>{} : refusal;
}

// A preference that no node can meet is no error.
void follow_preference(Connection& cluster, JobSpec& spec) {
  const std::string* preference = find_annotation(spec, "prefer");
  if (preference == nullptr) return;
  const auto features = parse_constraint(*preference);
  if (!features) return;
  JobSpec trial = spec;
  trial.shape.features.insert(trial.shape.features.end(), features->begin(), features->end());
  const Result<Quote> preferred =
      check_core_threads(cluster, trial).and_then([&] { return cluster.quote(trial); });
  const Result<Quote> plain = preferred ? cluster.quote(spec) : preferred;
  if (plain && !starts_sooner(*plain, *preferred)) spec = std::move(trial);
}

}  // namespace

Result<void> settle_on_cluster(Connection& cluster, JobSpec& spec) {
  const bool has_list = spec.queue.find(',') != std::string::npos;
  Result<void> settled = has_list ? choose_queue(cluster, spec) : check_core_threads(cluster, spec);
  if (settled) follow_preference(cluster, spec);
  return settled;
}

}  // namespace rota::client
