// What users do to jobs that exist.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/views.h"

namespace rota {

enum class Action : std::uint8_t { Cancel, Hold, Release, Requeue, Signal, Preempt };

// With no refs in the filter, it applies to the matching jobs that the caller may control and
// whose state allows it. With refs, each one that it cannot be applied to is reported.
struct Control {
  std::string key;  // The client's, the same on a retry.
  Action action{};
  JobFilter filter;
  std::int32_t signal = 0;
  SignalScope scope = SignalScope::Everything;
  bool hold = false;  // For Preempt and Requeue: the job then waits for `rota release`.

  ROTA_FIELDS(key, action, filter, signal, scope, hold)
};

struct ControlResult {
  std::string job;  // As the user named it, or its label.
  std::optional<Error> error;
  ROTA_FIELDS(job, error)
};

}  // namespace rota
