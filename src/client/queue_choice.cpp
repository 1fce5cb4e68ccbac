#include "client/queue_choice.h"

#include <set>

#include "client/bidding.h"
#include "model/text.h"

namespace rota::client {

Result<void> choose_queue(Connection& cluster, JobSpec& spec) {
  if (spec.queue.find(',') == std::string::npos) return {};
  const std::string list = spec.queue;
  JobSpec trial = spec;
  std::set<std::string_view> tried{""};
  std::optional<Quote> best;
  Result<void> refusal;
  for (const std::string_view queue : split(list, ',')) {
    if (!tried.insert(queue).second) continue;
    trial.queue = queue;
    Result<Quote> quote = cluster.quote(trial);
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

}  // namespace rota::client
