#include "node/agent/operations.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"
#include "node/agent/log.h"
#include "os/users.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostForUser = 8;
constexpr std::size_t kMostForAll = 64;
constexpr std::size_t kMostResultBytes = std::size_t{4} << 20U;
constexpr Duration kMemoryTime = std::chrono::minutes{15};

std::size_t cost_of(const std::string& key, const wire::OperationResult& result) {
  return 2 * key.size() + result.output.size() + 512 * (1 + result.devices.size());
}

// Root may act on this name, so it is this host's and not the calling host's.
std::string local_name(UserId uid) {
  return os::find_account(uid).value_or(os::Account{std::to_string(number(uid))}).name;
}

Result<void> perform(const wire::RunOperation& order, const std::string& node_name) {
  std::vector<std::string> jobs;
  jobs.reserve(order.runs.size());
  for (const RunKey run : order.runs) jobs.push_back(std::to_string(number(run.job)));
  std::vector<std::string> variables = {
      "ROTA_USER=" + local_name(order.user.uid), compose("ROTA_UID={}", number(order.user.uid)),
      "ROTA_JOB_IDS=" + join(jobs, ","), "ROTA_NODE=" + node_name};
  const User runner = order.operation.as_root ? User{UserId{0}, 0, "root"} : order.user;
  if (const std::optional<os::Account> account = os::find_account(runner.uid)) {
    variables.insert(variables.end(), {"HOME=" + account->home, "USER=" + account->name});
  }
  if (Result<void> changed = os::become(runner); !changed) return changed;
  ::umask(022);
  return become_program(order.operation.command, std::move(variables));
}

}  // namespace

void Operations::run(const wire::RunOperation& order) {
  const Key key{order.user.uid, order.key};
  if (running_.contains(key)) return;
  if (const auto known = results_.find(key); known != results_.end()) {
    return on_done_({order.key, known->second});
  }
  if (const Result<void> room = check_room(order.user.uid); !room) {
    return on_done_({order.key, {.node = node_name_, .error = room.error()}});
  }
  if (!order.devices)
    log_info(compose("operation {} for {}", order.operation.name, order.user.name));
  const Duration timeout = order.operation.timeout;
  running_[key] = std::make_unique<Errand>(
      loop_,
      [&] { return order.devices ? devices_.work(order.devices) : perform(order, node_name_); },
      timeout,
      [this, key, timeout, of_devices = order.devices.has_value()](ErrandResult result) {
        if (result.timed_out) {
          result.error =
              Error{compose("it was killed at its time-out of {}", format_duration(timeout)),
                    ErrorKind::System};
        }
        wire::OperationResult answer{node_name_, std::move(result.error), result.exit,
                                     std::move(result.output)};
        if (of_devices) devices_.conclude(answer);
        finish(key, std::move(answer));
      });
}

Result<void> Operations::check_room(UserId user) const {
  const auto own = static_cast<std::size_t>(
      std::ranges::count(running_, user, [](const auto& entry) { return entry.first.first; }));
  if (own >= kMostForUser) {
    return fail(ErrorKind::Unavailable,
                "you have {} operations running here, which is the limit; wait for them", own);
  }
  if (own > 0 && running_.size() >= kMostForAll) {
    return fail(ErrorKind::Unavailable,
                "{} operations are running here, which is the limit; wait for yours",
                running_.size());
  }
  return {};
}

void Operations::finish(const Key& key, wire::OperationResult result) {
  running_.erase(key);
  on_done_({key.second, result});
  result_bytes_ += cost_of(key.second, result);
  results_[key] = std::move(result);
  oldest_first_.push_back(key);
  while (result_bytes_ > kMostResultBytes) {
    const Key& oldest = oldest_first_.front();
    result_bytes_ -= cost_of(oldest.second, results_.at(oldest));
    results_.erase(oldest);
    oldest_first_.pop_front();
  }
  forgetting_ = loop_.after(kMemoryTime, [this] {
    results_.clear();
    oldest_first_.clear();
    result_bytes_ = 0;
  });
}

}  // namespace rota::node
