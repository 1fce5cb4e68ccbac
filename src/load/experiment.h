// Experiment: fills a real controller with simulated nodes and jobs, and measures it phase by
// phase. docs/scale.md says what each figure means.
#pragma once

#include <string>
#include <vector>

#include "load/figures.h"
#include "model/result.h"
#include "model/time.h"

namespace rota::load {

inline constexpr std::uint32_t kFewestNodes = 4;

struct Options {
  std::string directory;  // Exists, and is empty.
  std::uint32_t nodes = 1000;
  std::uint32_t jobs = 10'000;  // Pending.
  std::uint32_t users = 500;
  std::uint32_t samples = 1000;  // Of each latency.
  std::uint32_t array_tasks = 1'000'000;
  std::uint32_t seed = 1;
  Duration patience = std::chrono::seconds{60};
  std::vector<std::string> skipped;  // Phases.
  std::string guest_directory;       // If set, the cluster stays for the agent of a real host.
};

// Those that may be skipped, in their order.
std::vector<std::string> optional_phases();

// Fails if the controller refuses anything, or loses a job or starts one twice.
Result<void> run_experiment(const Options& options, Figures& figures);

}  // namespace rota::load
