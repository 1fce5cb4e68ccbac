// The values of job options that have a syntax of their own. All follow Slurm's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/job_spec.h"

namespace rota::client {

struct NodeRange {
  std::uint32_t least = 1;
  std::uint32_t most = 1;
};
// 4 or 2-8. Of a list of sizes, such as 2,4,8 or 2-8:2, the smallest.
Result<NodeRange> parse_node_range(std::string_view text);
// A duration. 0, `unlimited` and `infinite` give kMaxDuration.
Result<Duration> parse_time_limit(std::string_view text);
// 0-99:10%4.
Result<ArraySpec> parse_array(std::string_view text);
// a&b, a,b, a|b and (a|b)&c.
Result<std::vector<std::vector<std::string>>> parse_constraint(std::string_view text);
std::string format_constraint(const std::vector<std::vector<std::string>>& groups);
struct Devices {
  std::string kind;  // Empty is gpu.
  std::string type;
  std::uint32_t count = 0;
};
// [TYPE:]COUNT.
Result<Devices> parse_gpus(std::string_view text);
// KIND[:TYPE][:COUNT] or none.
Result<Devices> parse_gres(std::string_view text);
// matlab,ansys:4.
Result<std::vector<Counted>> parse_licenses(std::string_view text);
std::string format_licenses(const std::vector<Counted>& licenses);
// A whole number, with or without a sign, held within kMaxPriority either way: Slurm's
// range is wider, and its ends only mean first and last.
inline constexpr std::int32_t kMaxPriority = 1'000'000'000;
Result<std::int32_t> parse_priority(std::string_view text);
// 10, USR1, SIGUSR1 or usr1.
Result<std::int32_t> parse_signal(std::string_view text);
// "USR1", or the number of a signal that has no name.
std::string signal_name(std::int32_t signal);
// [B:]SIGNAL[@SECONDS].
Result<WarningSignal> parse_warning_signal(std::string_view text);

}  // namespace rota::client
