#include "web/surveys.h"

#include <algorithm>
#include <thread>

namespace rota::web {
namespace {

constexpr std::chrono::seconds kSurveyPatience{20};
// The controller computes up to as much as the command, so it keeps two thirds of its time.
constexpr int kDebtPerCpuTime = 3;
// A user can make a child compute for as long as it may live.
constexpr std::chrono::seconds kLargestDebt{1};

Failure too_many_surveys(const Call& call) {
  return call.refuse(429, "busy", "many are asking about the whole cluster; try again");
}

}  // namespace

bool Surveys::wait_for_debts(const Call& call) {
  std::unique_lock lock{mutex_};
  const Clock::time_point until = paid_until_;
  lock.unlock();
  if (until > Clock::now() + kSurveyPatience) return false;
  while (Clock::now() < until) {
    std::this_thread::sleep_until(std::min(until, Clock::now() + Duration{250}));
    if (Clock::now() < until && !call.is_wanted()) return false;
  }
  return true;
}

Result<std::string> Surveys::run(const Call& call, std::vector<std::string> arguments) {
  const Result<std::shared_ptr<Child>> child = call.start({.arguments = std::move(arguments)});
  if (!child) return pass_on(child);
  Result<std::string> output = (*child)->finish();
  const std::scoped_lock lock{mutex_};
  paid_until_ = std::max(paid_until_, Clock::now()) +
                std::min<Clock::duration>(kDebtPerCpuTime * (*child)->cpu_time(), kLargestDebt);
  return output;
}

Result<Response> Surveys::answer(const Call& call, std::vector<std::string> arguments) {
  const std::shared_ptr<void> turn = users_.take(call.caller().uid, kSurveyPatience);
  if (!turn || !wait_for_debts(call)) return too_many_surveys(call);
  return run(call, std::move(arguments)).map([](std::string json) {
    return json_response(std::move(json));
  });
}

Result<Response> Surveys::shared_answer(const Call& call, std::vector<std::string> arguments) {
  const Clock::time_point asked = Clock::now();
  const std::shared_ptr<void> turn = strangers_.take(kStrangers, kSurveyPatience);
  if (!turn) return too_many_surveys(call);
  if (!shared_ || shared_->begun < asked || shared_->arguments != arguments) {
    if (!wait_for_debts(call)) return too_many_surveys(call);
    const Clock::time_point begun = Clock::now();
    Result<std::string> output = run(call, arguments);
    if (!output) return pass_on(output);
    shared_ = {std::move(arguments), begun, std::move(*output)};
  }
  return json_response(shared_->output);
}

}  // namespace rota::web
