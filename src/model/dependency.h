// What a job waits for, in Slurm's syntax: afterok:1:2,afterany:3_4 or afterok:1?afterok:2.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/result.h"
#include "model/time.h"

namespace rota {

enum class DependencyKind : std::uint8_t {
  After,       // The other job has started or been cancelled.
  AfterOk,     // It has ended with status 0.
  AfterNotOk,  // It has ended in any other way.
  AfterAny,    // It has ended.
  AfterCorr,   // The task with this task's index, in the other array, has ended with status 0.
  Singleton,   // The owner's earlier jobs of the same name have ended.
};

struct Condition {
  DependencyKind kind{};
  JobId job{};  // Unused by Singleton.
  std::optional<std::uint32_t> task;
  Duration delay{};  // after:ID+MINUTES.
  bool operator==(const Condition&) const = default;
  ROTA_FIELDS(kind, job, task, delay)
};

struct Dependency {
  std::vector<Condition> conditions;
  bool any = false;  // One condition is enough.
  bool operator==(const Dependency&) const = default;
  ROTA_FIELDS(conditions, any)
};

// An empty text is no dependency.
Result<Dependency> parse_dependency(std::string_view text);
std::string format_dependency(const Dependency& dependency);
std::string format_condition(const Condition& condition);

}  // namespace rota
