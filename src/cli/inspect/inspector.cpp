#include "cli/inspect/inspector.h"

#include <algorithm>

#include "launch/wrapping/packed_text.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

constexpr Duration kRoundTime = launch::kLongestHold / 2;
constexpr std::size_t kLongestReport = std::size_t{1} << 20U;

}  // namespace

Inspector::Inspector(const InspectOptions& options, const launch::Granted& granted,
                     launch::OutputWriter& output, SignalTasks signal)
    : options_(options), output_(output), signal_(std::move(signal)) {
  if (!options.any()) return;
  for (const std::uint32_t node : granted.layout.rank_nodes()) {
    rank_nodes_.push_back(granted.node_names[node]);
  }
}

void Inspector::on_report(const launch::Output& report) {
  if (report.rank >= rank_nodes_.size()) return;
  std::string& text = unfinished_lines_[report.rank];
  text += report.bytes;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos; text.erase(0, end + 1)) {
    auto unpacked = launch::unpack_text<launch::ProbeReport>(std::string_view{text}.substr(0, end));
    if (unpacked) take(report.rank, std::move(*unpacked));
  }
  if (text.size() > kLongestReport) text.clear();
}

void Inspector::take(std::uint32_t rank, launch::ProbeReport report) {
  if (const auto* profile = std::get_if<launch::RankProfile>(&report)) {
    profiles_[rank] = *profile;
  } else if (auto* trace = std::get_if<launch::StackTrace>(&report)) {
    if (trace->crash_signal != 0) request_traces();
    if (!round_ends_) open_round();
    if (traces_[rank].crash_signal == 0) traces_[rank] = std::move(*trace);
    awaited_.erase(rank);
  } else {
    living_.insert(rank);
    profiles_[rank].reset();
  }
}

void Inspector::on_task_ended(std::uint32_t rank) {
  living_.erase(rank);
  awaited_.erase(rank);
}

void Inspector::open_round() {
  round_ends_ = os::Clock::now() + kRoundTime;
  awaited_ = living_;
}

void Inspector::request_traces() {
  if (round_ends_) return;
  open_round();
  signal_(launch::kTraceSignal);
}

void Inspector::close_round() {
  for (const std::uint32_t rank : std::exchange(awaited_, {})) {
    traces_[rank].failure = "it did not stop in time, as when it waits for a disk";
  }
  output_.remark(compose("rota: stack traces of {}", counted(std::ssize(traces_), "rank")));
  for (const std::string& line : merged_trace_lines(traces_, rank_nodes_)) output_.remark(line);
  const auto crashed = [](const auto& entry) { return entry.second.crash_signal != 0; };
  if (std::ranges::any_of(traces_, crashed)) signal_(launch::kLetGoSignal);
  traces_.clear();
  round_ends_.reset();
}

void Inspector::watch(os::PollSet& events) {
  if (!round_ends_) return;
  if (awaited_.empty() || os::Clock::now() >= *round_ends_) return close_round();
  events.at(*round_ends_, [] {});
}

void Inspector::conclude() {
  if (!traces_.empty()) close_round();
  round_ends_.reset();
  if (options_.profile && !profiles_.empty()) {
    for (const std::string& line : profile_lines(profiles_, rank_nodes_)) output_.remark(line);
  }
  if (options_.profile_file.empty()) return;
  const auto written = os::write_file(options_.profile_file, profile_json(profiles_, rank_nodes_));
  if (!written) output_.remark("rota: " + written.error().message);
}

}  // namespace rota::cli
