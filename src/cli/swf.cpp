#include "cli/swf.h"

#include <algorithm>

#include "cli/output.h"
#include "model/text.h"

namespace rota::cli {
namespace {

std::int64_t seconds_down(Duration time) {
  return std::chrono::floor<std::chrono::seconds>(time).count();
}

// Readers pass over a job whose time is 0.
std::int64_t seconds_up(Duration time) {
  return std::max<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(time).count(), 1);
}

std::int64_t swf_status(JobState fate) {
  if (fate == JobState::Cancelled) return 5;
  return fate == JobState::Completed ? 1 : 0;
}

}  // namespace

std::int64_t SwfLog::Numbering::of(const std::string& name) {
  if (name.empty()) return -1;
  const auto [entry, is_new] = numbers_.try_emplace(name, std::ssize(names_) + 1);
  if (is_new) names_.push_back(name);
  return entry->second;
}

void SwfLog::Numbering::print(std::string_view key) const {
  std::int64_t next = 0;
  for (const std::string& name : names_) {
    std::string word = printable(name);
    std::ranges::replace_if(
        word, [](char letter) { return letter == ' ' || letter == ';'; }, '_');
    print_line(compose("; {}: {} {}", key, ++next, word));
  }
}

void SwfLog::set_machine(const std::vector<NodeCapacity>& nodes) {
  for (const NodeCapacity& node : nodes) {
    if (node.removed) continue;
    ++nodes_;
    cpus_ += node.cpus;
  }
}

void SwfLog::add(const LedgerEntry& entry) {
  const RunRecord& run = entry.record;
  const std::int64_t cpus = std::max<std::int64_t>((millicpus_of(run.nodes) + 999) / 1000, 1);
  const std::int64_t nodes = std::ssize(run.nodes);
  const Time eligible = std::min(run.eligible, run.held.begin);
  nodes_ = std::max(nodes_, nodes);
  cpus_ = std::max(cpus_, cpus);
  const std::int64_t wait =
      seconds_down(run.held.begin.time_since_epoch()) - seconds_down(eligible.time_since_epoch());
  const std::int64_t length = seconds_up(run.held.end - run.held.begin);
  const std::int64_t used_each = seconds_down((run.usage.user_cpu + run.usage.system_cpu) / cpus);
  const auto peak_kib = static_cast<std::int64_t>(run.usage.peak_memory_kib) * nodes / cpus;
  const std::int64_t asked_kib = run.resources.memory * 1024 / cpus;
  lines_.push_back(
      {eligible,
       {wait, length, cpus, used_each, peak_kib, cpus, seconds_up(run.limit), asked_kib,
        swf_status(run.fate), users_.of(run.user_name), projects_.of(run.project),
        applications_.of(entry.application), queues_.of(run.queue)}});
}

void SwfLog::print() {
  std::ranges::stable_sort(lines_, {}, &Line::eligible);
  const std::int64_t origin =
      lines_.empty() ? 0 : seconds_down(lines_.front().eligible.time_since_epoch());
  cli::print(compose(
      "; Version: 2.2\n"
      "; Note: From Rota. A line is one run of a job, submitted when it became eligible.\n"
      "; UnixStartTime: {0}\n; MaxJobs: {1}\n; MaxRecords: {1}\n; MaxNodes: {2}\n; MaxProcs: {3}\n",
      origin, lines_.size(), nodes_ > 0 ? nodes_ : -1, cpus_ > 0 ? cpus_ : -1));
  users_.print("RotaUser");
  queues_.print("RotaQueue");
  projects_.print("RotaProject");
  applications_.print("RotaApplication");
  std::int64_t count = 0;
  for (const Line& line : lines_) {
    std::string text =
        compose("{} {}", ++count, seconds_down(line.eligible.time_since_epoch()) - origin);
    for (const std::int64_t field : line.fields) text.append(" ").append(std::to_string(field));
    print_line(text + " -1 -1 -1");
  }
}

}  // namespace rota::cli
