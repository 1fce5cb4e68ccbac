// How users name jobs: 812, or tasks of an array as 812_3 and 812_[1-5,9].
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/ids.h"
#include "model/index_set.h"

namespace rota {

struct JobRef {
  JobId id{};
  std::optional<IndexSet> tasks;
  bool operator==(const JobRef&) const = default;
  ROTA_FIELDS(id, tasks)
};

Result<JobRef> parse_job_ref(std::string_view text);
std::string format_job_ref(const JobRef& ref);

}  // namespace rota
