#include "node/agent/health.h"

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "node/agent/health_checks.h"
#include "node/agent/log.h"
#include "node/agent/networks.h"
#include "os/files.h"

namespace rota::node {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration kLongestPauseWhileIll = std::chrono::seconds{10};
constexpr Duration kShortestPause{100};
// After a round, jobs cause no other for a while: a short one if their ends must wait for it.
constexpr Duration kRestWithoutScripts = std::chrono::seconds{10};
constexpr Duration kLongestRest = std::chrono::seconds{1};
constexpr Duration kShortestRest{20};
constexpr Duration kReadyTime = std::chrono::seconds{2};

constexpr const char* kClock = "clock";
constexpr const char* kLeftovers = "leftovers";
constexpr const char* kSize = "size";

struct StoredFailure {
  std::string subject;
  std::string sentence;
  ROTA_FIELDS(subject, sentence)
};

std::string without_digits(std::string text) {
  std::erase_if(text, is_digit);
  return text;
}

std::optional<std::string> summary(const std::vector<std::string>& leftovers) {
  if (leftovers.empty()) return std::nullopt;
  return std::ranges::min(leftovers) +
         (leftovers.size() > 1 ? ", and there are more leftovers" : "");
}

void call_all(std::vector<wire::Task>& tasks) {
  for (const wire::Task& task : std::exchange(tasks, {})) task();
}

}  // namespace

void Health::start(const SiteSettings& site, wire::Task on_ready) {
  const std::string stored = os::read_file(setup_.directory + "/failures").value_or("");
  if (const auto failures = codec::decode<std::vector<StoredFailure>>(stored)) {
    for (const StoredFailure& failure : *failures) failures_[failure.subject] = failure.sentence;
  }
  settings_ = site.health;
  networks_ = site.networks;
  detected_ = setup_.detect();
  publish();
  on_ready_ = std::move(on_ready);
  ready_timer_ = loop_.after(kReadyTime, [this] { std::exchange(on_ready_, nullptr)(); });
  begin_round();
}

void Health::configure(const SiteSettings& site) {
  networks_ = site.networks;
  if (codec::encode(site.health) != codec::encode(settings_)) {
    settings_ = site.health;
    for (const std::string& subject : std::exchange(unanswered_, {})) errands_.erase(subject);
  }
  unanswered_.empty() ? begin_round() : ask_clock();
}

void Health::on_devices_changed() {
  detected_.gpus = setup_.count_devices();
  if (setup_.watch_size) note(kSize, check_size(detected_, setup_.directory + "/size"));
  publish();
}

void Health::after_job(wire::Task release) {
  if (!settings_.after_jobs) return release();
  job_ended_ = true;
  if (unanswered_.empty()) schedule(rested_);
  // An ill node gets no next job anyway.
  if (settings_.scripts.empty() || !findings_.failures.empty()) return release();
  await_next_round_.push_back(std::move(release));
}

void Health::schedule(Instant when) {
  if (when >= due_) return;
  due_ = when;
  timer_ = loop_.after(std::chrono::ceil<Duration>(when - Clock::now()), [this] { begin_round(); });
}

void Health::ask_clock() {
  const Time now = wall_clock();
  if (!clock_asked_ && setup_.ask_clock()) clock_asked_ = now;
}

void Health::on_clock_reading(Time controllers) {
  const std::optional<Time> asked = std::exchange(clock_asked_, std::nullopt);
  if (!asked) return;
  note(kClock, check_clock(*asked, controllers, wall_clock(), settings_.max_clock_skew));
  publish();
  if (failures_.contains(kClock) && unanswered_.empty()) {
    schedule(Clock::now() + kLongestPauseWhileIll);
  }
}

void Health::begin_round() {
  timer_.reset();
  due_ = Instant::max();
  round_began_ = Clock::now();
  job_ended_ = hung_ = false;
  failed_.clear();
  std::ranges::move(std::exchange(await_next_round_, {}), std::back_inserter(await_this_round_));
  ask_clock();
  std::erase_if(errands_, [](const auto& entry) { return !entry.second->stuck(); });
  for (const Check& check : checks_for(settings_, setup_.node_name)) {
    if (unanswered_.contains(check.subject)) continue;  // It is named twice.
    if (errands_.contains(check.subject)) {
      hung_ = true;
      failed_.insert(check.subject);
      failures_.try_emplace(check.subject, check.subject + " left processes that will not die");
      continue;
    }
    unanswered_.insert(check.subject);
    errands_[check.subject] =
        std::make_unique<Errand>(loop_, check.work, settings_.timeout,
                                 [this, subject = check.subject](const ErrandResult& result) {
                                   on_result(subject, result);
                                 });
  }
  if (unanswered_.empty()) end_round();
}

void Health::on_result(const std::string& subject, const ErrandResult& result) {
  hung_ = hung_ || result.timed_out;
  if (const std::optional<std::string> failure = verdict(subject, result, settings_.timeout)) {
    note(subject, failure);
    failed_.insert(subject);
    publish();
  }
  unanswered_.erase(subject);
  if (unanswered_.empty()) end_round();
}

void Health::end_round() {
  failed_.insert({kClock, kLeftovers, kSize});  // These keep their own account.
  std::erase_if(failures_, [this](const auto& entry) { return !failed_.contains(entry.first); });
  if (!hung_) {
    detected_ = setup_.detect();
    note(kLeftovers, summary(setup_.leftovers()));
  }
  if (setup_.watch_size) note(kSize, check_size(detected_, setup_.directory + "/size"));
  publish();

  const Instant now = Clock::now();
  const bool ill = !failures_.empty();
  const auto took = std::chrono::ceil<Duration>(now - round_began_);
  rested_ = now + (settings_.scripts.empty() ? kRestWithoutScripts
                                             : std::clamp(2 * took, kShortestRest, kLongestRest));
  const Duration pause =
      ill ? std::min(settings_.interval / 4, kLongestPauseWhileIll) : settings_.interval;
  schedule(now + std::max(pause, kShortestPause));
  if (job_ended_) schedule(rested_);

  call_all(await_this_round_);
  ready_timer_.reset();
  if (on_ready_) std::exchange(on_ready_, nullptr)();
}

void Health::note(const std::string& subject, const std::optional<std::string>& failure) {
  if (!failure) {
    failures_.erase(subject);
    return;
  }
  // A script's reason may hold a reading, such as a temperature, that differs each time.
  std::string& sentence = failures_[subject];
  const bool own = subject == kClock || subject == kLeftovers || subject == kSize;
  if (own || without_digits(sentence) != without_digits(*failure)) sentence = *failure;
}

void Health::publish() {
  NodeFindings latest{
      .detected = detected_, .networks = own_addresses(networks_), .devices = setup_.devices()};
  std::vector<StoredFailure> stored;
  for (const auto& [subject, sentence] : failures_) {
    latest.failures.push_back(sentence);
    stored.push_back({subject, sentence});
  }
  if (latest.failures != findings_.failures) {
    latest.failures.empty() ? log_info("the health checks pass again")
                            : log_warning("health: " + join(latest.failures, "; "));
    // On a full disk this fails, and the next agent's first round must do without.
    (void)os::write_file(setup_.directory + "/failures", codec::encode(stored), 0644);
  }
  if (latest != findings_) {
    findings_ = std::move(latest);
    setup_.on_change(findings_);
  }
  if (findings_.failures.empty()) return;
  call_all(await_this_round_);
  call_all(await_next_round_);
}

}  // namespace rota::node
