// Asks the controller for errands and runs them. Each batch has a thread, so that a machine that is
// slow to shut down holds up none that must be switched on.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <thread>

#include "client/fleet/fleet.h"
#include "model/host_list.h"
#include "provision/absence/chores.h"
#include "provision/duties.h"
#include "provision/site.h"

namespace rota::provision {
namespace {

using AttendantClock = std::chrono::steady_clock;

constexpr Duration kErrandInterval = std::chrono::milliseconds{500};
constexpr Duration kSurveyInterval = std::chrono::seconds{5};
constexpr Duration kErrandPatience = std::chrono::seconds{5};
constexpr Duration kFirstErrandRetry = std::chrono::seconds{2};
constexpr Duration kLastErrandRetry = std::chrono::minutes{2};

std::string_view chore_words(Chore chore) {
  switch (chore) {
    case Chore::SwitchOff: return "switching off to save power";
    case Chore::SwitchOn:
    case Chore::Restart: return "switching on for the plan";
    case Chore::Reimage: return "rebooting for a reimage";
    case Chore::CheckImage: break;
  }
  return "checking the image";
}

// Once the controller has stored them, so that none of them will be done again.
void log_successes(const std::vector<ErrandOutcome>& outcomes) {
  std::map<Chore, std::vector<std::string>> names;
  for (const auto& [errand, failed, note] : outcomes) {
    if (failed) continue;
    if (errand.chore == Chore::CheckImage) {
      spdlog::info("{} is back with {}", errand.node, note);
    } else {
      names[errand.chore].push_back(errand.node);
    }
  }
  for (const auto& [chore, nodes] : names)
    spdlog::info("{}: done {}", format_host_list(nodes), chore_words(chore));
}

struct ErrandBatch {
  std::vector<Errand> errands;
  std::vector<ErrandOutcome> outcomes;  // The thread's, until it is done.
  std::atomic<bool> done = false;
  std::jthread thread;
};

class Attendant {
 public:
  explicit Attendant(const std::string& socket) : cluster_(socket, kErrandPatience) {}
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant() {
    for (ErrandBatch& batch : batches_) batch.thread.request_stop();
  }

  Result<void> attend() {
    collect();
    if (Result<void> known = survey(); !known) return known;
    const Result<ErrandList> list = cluster_.call<ErrandList>(request_);
    if (!list) return pass_on(list);
    log_successes(std::exchange(request_.outcomes, {}));
    std::map<Chore, std::vector<Errand>> fresh;
    for (const Errand& errand : list->errands) {
      if (may_begin(errand)) fresh[errand.chore].push_back(errand);
    }
    for (auto& [chore, errands] : fresh) begin(std::move(errands));
    return {};
  }

 private:
  struct Retry {
    Errand errand;
    Duration delay{};
    AttendantClock::time_point at;
  };

  // People work on login hosts and heads, with no job to show for it.
  Result<void> survey() {
    if (AttendantClock::now() < next_survey_) return {};
    const Result<Site> site = read_site(cluster_);
    if (!site) return pass_on(site);
    request_.switchable.clear();
    if (site->settings.power_saving) {
      const auto hosts = client::fleet_hosts(cluster_);
      if (!hosts) return pass_on(hosts);
      for (const client::FleetHost& host : *hosts) {
        const Machine* machine = host.head || host.login ? nullptr : site->find(host.name);
        if (machine != nullptr && machine->bmc.protocol != BmcProtocol::None &&
            machine->payload.empty()) {
          request_.switchable.push_back(host.name);
        }
      }
    }
    next_survey_ = AttendantClock::now() + kSurveyInterval;
    return {};
  }

  void collect() {
    batches_.remove_if([this](ErrandBatch& batch) {
      if (!batch.done) return false;
      for (const Errand& errand : batch.errands) running_.erase(errand.node);
      for (ErrandOutcome& outcome : batch.outcomes) {
        const bool tried_again = is_first_failed_reboot(outcome);
        note(outcome);
        if (!tried_again) request_.outcomes.push_back(std::move(outcome));
      }
      return true;
    });
  }

  // It would stop the rollout, and its cause may have been a short outage of the controller.
  bool is_first_failed_reboot(const ErrandOutcome& outcome) const {
    const auto retry = retries_.find(outcome.errand.node);
    return outcome.failed && outcome.errand.chore == Chore::Reimage &&
           (retry == retries_.end() || retry->second.errand != outcome.errand);
  }

  void note(const ErrandOutcome& outcome) {
    const Errand& errand = outcome.errand;
    if (!outcome.failed) {
      retries_.erase(errand.node);
      return;
    }
    spdlog::warn("{}: {} failed: {}", errand.node, chore_words(errand.chore), outcome.note);
    Retry& retry = retries_[errand.node];
    const Duration delay =
        retry.errand == errand ? std::min(2 * retry.delay, kLastErrandRetry) : kFirstErrandRetry;
    retry = {errand, delay, AttendantClock::now() + delay};
  }

  // A machine has one errand at a time.
  bool may_begin(const Errand& errand) {
    if (const auto running = running_.find(errand.node); running != running_.end()) {
      ErrandBatch& batch = *running->second;
      // The batch's other errands are handed out again.
      if (batch.errands.front().chore == Chore::SwitchOff && errand.chore != Chore::SwitchOff)
        batch.thread.request_stop();
      return false;
    }
    const auto retry = retries_.find(errand.node);
    return retry == retries_.end() || retry->second.errand != errand ||
           retry->second.at <= AttendantClock::now();
  }

  void begin(std::vector<Errand> errands) {
    ErrandBatch& batch = batches_.emplace_back();
    batch.errands = std::move(errands);
    std::vector<std::string> names;
    for (const Errand& errand : batch.errands) {
      running_[errand.node] = &batch;
      names.push_back(errand.node);
    }
    spdlog::info("{}: {}", format_host_list(names), chore_words(batch.errands.front().chore));
    batch.thread =
        std::jthread{[&batch, socket = cluster_.socket_path()](const std::stop_token& stop) {
          client::Connection cluster{socket, kErrandPatience};
          batch.outcomes = run_errands(cluster, batch.errands, stop);
          batch.done = true;
        }};
  }

  client::Connection cluster_;
  ErrandsRequest request_;  // Its outcomes stay until the controller has them.
  AttendantClock::time_point next_survey_;
  std::list<ErrandBatch> batches_;
  std::map<std::string, ErrandBatch*> running_;
  std::map<std::string, Retry> retries_;
};

}  // namespace

void keep_absences(const std::stop_token& stop) {
  std::optional<Attendant> attendant;
  std::string trouble;
  do {
    Result<void> attended;
    if (!attendant) {
      attended = client::Connection::open().map(
          [&](const client::Connection& cluster) { attendant.emplace(cluster.socket_path()); });
    }
    if (attendant) attended = attendant->attend();
    const std::string message = attended ? "" : attended.error().message;
    if (std::exchange(trouble, message) != message && !attended)
      spdlog::warn("reimages and power saving wait: {}", message);
  } while (sleep_for(stop, kErrandInterval));
}

}  // namespace rota::provision
