// TraceBuilder: the cleaning rules, which are the same for every format.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/trace.h"

namespace rota::sim {

// A job as its row has it.
struct RecordedJob {
  std::size_t line = 0;
  std::string_view id;    // If empty, the job is numbered by its place in the file.
  std::string_view user;  // If empty, the job shares its user with no other.
  Time submit{};
  Duration runtime{};
  Duration limit{};
  std::int64_t nodes = 0;
  bool time_shared = false;
  std::string_view queue;
  std::string_view project;
  std::string_view application;
  std::string_view group;
};

enum class SkipReason : std::uint8_t {
  NoRuntime,
  NoLimit,
  NoSize,
  TooWide,
  NeverRan,
  StillRunning,
  Repeated,
};

class TraceBuilder {
 public:
  explicit TraceBuilder(std::optional<std::uint32_t> nodes) : nodes_(nodes) {}

  bool knows_machine() const { return nodes_.has_value(); }
  void set_machine(std::uint32_t nodes) { nodes_ = nodes; }
  // `why` says what shows that the machine is so large.
  void guess_machine(std::uint32_t nodes, std::string_view why);
  void count_cpus() { trace_.counts_cpus = true; }
  void set_origin(Time origin) { trace_.origin = origin; }
  // Fails only when the trace grows too large to replay.
  Result<void> add(const RecordedJob& job);
  void skip(SkipReason reason, std::size_t line);
  void remark(std::string text) { trace_.remarks.push_back(std::move(text)); }
  // The submit times are dates, so the trace's clock is to start at the first of them.
  void start_clock_at_first_job() { dated_ = true; }
  // Fails if no job is left, with a message to follow the name of the file.
  Result<Trace> finish() &&;

 private:
  struct Skipped {
    std::size_t count = 0;
    std::size_t first_line = 0;
  };

  std::optional<SkipReason> reason_to_skip(const RecordedJob& job) const;
  std::uint32_t user_number(std::string_view name);
  Label label_of(std::string_view text);
  std::vector<std::string> skip_remarks() const;

  Trace trace_;
  std::optional<std::uint32_t> nodes_;
  bool dated_ = false;
  Duration total_limits_{};
  std::unordered_map<std::string, std::uint32_t> users_;
  std::unordered_map<std::string, Label> labels_;
  std::array<Skipped, static_cast<std::size_t>(SkipReason::Repeated) + 1> skipped_{};
};

}  // namespace rota::sim
