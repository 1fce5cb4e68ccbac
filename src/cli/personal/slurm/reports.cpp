#include "cli/personal/slurm/reports.h"

#include <algorithm>
#include <array>
#include <map>

#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli::personal::slurm {
namespace {

using Fields = std::map<std::string_view, std::string_view>;

constexpr std::array<std::string_view, 10> kFinalStates = {
    "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};

std::uint32_t count_in(std::string_view text) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(parse_unsigned(text).value_or(0), kMaxCount));
}

// The first value of a key stands, since free text such as a comment comes late.
void add_fields(Fields& fields, std::string_view line) {
  for (const std::string_view word : split(line, ' ')) {
    const std::size_t equals = word.find('=');
    if (equals != std::string_view::npos) {
      fields.emplace(word.substr(0, equals), word.substr(equals + 1));
    }
  }
}

// gpu:2(IDX:0-1),gpu:a100:1(IDX:2,3),gpu(CNT:2),nic:1. Commas also stand inside the brackets.
std::uint32_t count_gpus(std::string_view resources) {
  std::uint32_t gpus = 0;
  for (const std::string_view item : split(resources, ',')) {
    if (!item.starts_with("gpu:") && !item.starts_with("gpu(")) continue;
    const std::size_t bracket = item.find('(');
    std::string_view count = split(item.substr(0, bracket), ':').back();
    if (const std::size_t told = item.find("(CNT:"); told != std::string_view::npos) {
      count = split(split(item.substr(told), ':').back(), ')').front();
    }
    gpus = std::min(gpus + count_in(count), kMaxCount);
  }
  return gpus;
}

Grant parse_grant(std::string_view line) {
  Fields fields;
  add_fields(fields, line);
  return {std::string{fields["Nodes"]}, parse_memory(fields["Mem"]).value_or(0),
          count_gpus(fields["GRES"])};
}

std::optional<Duration> parse_limit(std::string_view text) {
  const Result<Duration> limit = parse_duration(text, BareNumber::Minutes);
  return limit ? std::optional{*limit} : std::nullopt;
}

// Slurm gives a job without a limit an end all the same, a year ahead.
Time parse_end(std::string_view seconds, std::string_view limit) {
  constexpr std::uint64_t kYear9999 = 253402300799;
  const std::uint64_t end = parse_unsigned(seconds).value_or(kYear9999);
  if (limit == "UNLIMITED" || end >= kYear9999) return kNever;
  return Time{std::chrono::seconds{end}};
}

Phase phase_of(std::string_view state) {
  if (std::ranges::find(kFinalStates, state) != kFinalStates.end()) return Phase::Ended;
  if (state == "COMPLETING" || state == "STAGE_OUT") return Phase::Closing;
  return state == "RUNNING" || state == "SUSPENDED" ? Phase::Running : Phase::Pending;
}

std::string_view word_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + marker.size());
  return text.substr(0, text.find_first_of(" \n"));
}

}  // namespace

Result<JobReport> parse_job_report(std::string_view text) {
  JobReport report;
  Fields fields;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with("JobId=")) {
      if (fields.contains("JobState")) break;  // The next part of a heterogeneous job.
    } else if (line.starts_with("Nodes=")) {
      report.grants.push_back(parse_grant(line));
    } else {
      add_fields(fields, line);
      const bool names_gpus = line.starts_with("TresPer") && line.find("gpu") != std::string::npos;
      report.may_have_gpus = report.may_have_gpus || names_gpus;
    }
  }
  if (!fields.contains("JobState")) {
    return fail(ErrorKind::System, "scontrol describes no job: {}", in_quotes(trim(text)));
  }
  report.running = fields["JobState"] == "RUNNING";
  report.until = parse_end(fields["EndTime"], fields["TimeLimit"]);
  report.limit = parse_limit(fields["TimeLimit"]);
  report.memory_per_node = parse_memory(fields["MinMemoryNode"]).value_or(0);
  report.memory_per_cpu = parse_memory(fields["MinMemoryCPU"]).value_or(0);
  report.may_have_gpus = report.may_have_gpus || fields["OverSubscribe"] == "NO";  // --exclusive.
  if (!report.running) return report;
  return parse_host_list(fields["NodeList"]).map([&report](std::vector<std::string> nodes) {
    report.nodes = std::move(nodes);
    return std::move(report);
  });
}

// "sbatch: Job 2 to start at 1798200256 using 16 processors on nodes n[1-2] in partition main".
Result<Estimate> parse_estimate(std::string_view text) {
  const std::string_view line = text.substr(std::min(text.find(" to start at "), text.size()));
  const std::uint32_t cpus = count_in(word_after(line, " using "));
  const Result<std::vector<std::string>> nodes = parse_host_list(word_after(line, " on nodes "));
  if (!nodes || nodes->empty() || cpus < nodes->size()) {
    return fail(ErrorKind::System, "sbatch --test-only gives no size: {}", in_quotes(trim(text)));
  }
  return Estimate{cpus, static_cast<std::uint32_t>(nodes->size())};
}

AllocationOffer make_offer(const Estimate& size, const JobReport& held) {
  AllocationOffer offer{.renewed = true, .lifetime = held.limit};
  for (std::uint32_t node = 0; node < size.nodes; ++node) {
    const auto cpus = static_cast<std::int32_t>((size.cpus + size.nodes - 1 - node) / size.nodes);
    const Mebibytes memory = std::max(held.memory_per_node, held.memory_per_cpu * cpus);
    offer.nodes.push_back({.cpus = cpus,
                           .gpus = held.may_have_gpus ? static_cast<std::int32_t>(kMaxCount) : 0,
                           .memory = memory > 0 ? std::min(memory, kMaxMemoryMib) : kMaxMemoryMib,
                           .scratch = kMaxMemoryMib});
  }
  return offer;
}

std::vector<QueueEntry> parse_queue(std::string_view text) {
  enum Column : std::uint8_t { Id, State, End, Limit, Nodes, Reason, Comment };
  std::vector<QueueEntry> entries;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() <= Comment || cells[Id].empty() || !is_digit(cells[Id].front())) continue;
    QueueEntry entry{.allocation = {.id = std::string{cells[Id]}},
                     .phase = phase_of(cells[State]),
                     .state = lower_case(cells[State]),
                     .reason = std::string{cells[Reason]},
                     .comment = {cells[Comment].data(), line.data() + line.size()}};
    if (entry.phase == Phase::Running) {
      entry.allocation.until = parse_end(cells[End], cells[Limit]);
      entry.allocation.nodes = count_in(cells[Nodes]);
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace rota::cli::personal::slurm
