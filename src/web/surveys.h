// Surveys: paces the commands that read the whole cluster, such as the plan and the list of jobs.
//
// Each costs the controller's one thread time in proportion to the queue, and any number of
// browsers may ask. What the command itself computes is a measure of that cost. So each command
// leaves a debt by its CPU time, and a later one starts when the debts before it have run off.
// A plain limit on how many run at once would let one user, by stopping a child, keep all waiting.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "web/routes.h"
#include "web/turns.h"

namespace rota::web {

class Surveys {
 public:
  // What `rota ARGUMENTS` prints, as the answer.
  Result<Response> answer(const Call& call, std::vector<std::string> arguments);
  // For strangers, who all see the same. Those who ask while one command runs share the next.
  Result<Response> shared_answer(const Call& call, std::vector<std::string> arguments);

 private:
  using Clock = std::chrono::steady_clock;
  struct SharedAnswer {
    std::vector<std::string> arguments;
    Clock::time_point begun;
    std::string output;
  };

  // False if that would take too long, or the answer is no longer wanted.
  bool wait_for_debts(const Call& call);
  Result<std::string> run(const Call& call, std::vector<std::string> arguments);

  Turns users_{2, SIZE_MAX};
  Turns strangers_{1, 1};
  std::optional<SharedAnswer> shared_;  // Only for the holder of the strangers' turn.
  std::mutex mutex_;
  Clock::time_point paid_until_;
};

}  // namespace rota::web
