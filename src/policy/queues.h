// What a job's queue gives it and allows it.
#pragma once

#include <string>
#include <vector>

#include "model/settings.h"

namespace rota::policy {

// Fills in the queue and the time limit, and checks the limit. Returns what the user should be
// told about the defaults that applied.
Result<std::vector<std::string>> apply_queue(const Settings& settings, JobSpec& spec);

const QueueSettings* find_queue(const Settings& settings, const std::string& name);

// What a job asks for once its defaults are filled in.
struct JobSize {
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  Mebibytes memory_per_node = 0;  // On its fullest node.
};
Result<void> check_size(const QueueSettings& queue, const JobSize& size);

}  // namespace rota::policy
