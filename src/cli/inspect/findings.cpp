#include "cli/inspect/findings.h"

#include <algorithm>
#include <array>

#include "client/option_values.h"
#include "model/codec.h"
#include "model/host_list.h"
#include "model/index_set.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using launch::RankProfile;
using launch::StackTrace;

struct TraceGroup {
  const StackTrace* trace = nullptr;
  IndexSet ranks;
  std::vector<std::string> nodes;
};

std::string trace_heading(const TraceGroup& group) {
  const std::string who = compose("rank{} {} on {}", group.ranks.size() == 1 ? "" : "s",
                                  group.ranks.text(), format_host_list(group.nodes));
  const StackTrace& trace = *group.trace;
  const std::string crash =
      trace.crash_signal == 0 ? "" : " crashed with " + client::signal_name(trace.crash_signal);
  return compose("{}{}:{}", who, crash, trace.failure.empty() ? "" : " no trace; " + trace.failure);
}

void add_frames(const std::vector<launch::StackFrame>& frames, std::vector<std::string>& lines) {
  for (std::size_t first = 0, end = 0; first < frames.size(); first = end) {
    const launch::StackFrame& frame = frames[first];
    while (end < frames.size() && frames[end] == frame) ++end;
    lines.push_back(compose("  #{:<3}{} ({}){}", first,
                            frame.function.empty() ? "??" : frame.function, frame.place,
                            end - first > 1 ? compose(", {} times", end - first) : ""));
  }
}

double in_seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }
double mpi_seconds(const RankProfile& profile) {
  return static_cast<double>(profile.traffic.nanoseconds) / 1e9;
}

std::string rounded_size(std::uint64_t bytes) {
  if (bytes < 10'000) return std::to_string(bytes);
  auto size = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGTPE";
  while (size >= 1000) {
    size /= 1024;
    units.remove_prefix(1);
  }
  return compose("{:.1f}{}", size, units.front());
}

using ProfileRow = std::array<std::string, 11>;

ProfileRow profile_row(std::uint32_t rank, const std::string& node,
                       const std::optional<RankProfile>& profile) {
  ProfileRow row;
  row.fill("-");
  row[0] = std::to_string(rank);
  row[1] = node;
  if (!profile) return row;
  row[2] = compose("{:.2f}", in_seconds(profile->elapsed));
  row[3] = compose("{:.2f}", in_seconds(profile->user_cpu));
  row[4] = compose("{:.2f}", in_seconds(profile->system_cpu));
  row[5] = rounded_size(profile->peak_memory_kib * 1024);
  const launch::MpiTraffic& traffic = profile->traffic;
  if (traffic.calls == 0) return row;
  row[6] = compose("{:.2f}", mpi_seconds(*profile));
  row[7] = std::to_string(traffic.messages);
  row[8] = rounded_size(traffic.message_bytes);
  row[9] = std::to_string(traffic.collectives);
  row[10] = rounded_size(traffic.collective_bytes);
  return row;
}

std::string profile_fields(const std::optional<RankProfile>& profile) {
  if (!profile) {
    return R"("elapsed_seconds":null,"user_seconds":null,"system_seconds":null,)"
           R"("peak_memory_bytes":null,"mpi":null)";
  }
  const launch::MpiTraffic& traffic = profile->traffic;
  const std::string mpi =
      compose(R"({{"seconds":{:.6f},"calls":{},"messages":{},"message_bytes":{},)"
              R"("collectives":{},"collective_bytes":{}}})",
              mpi_seconds(*profile), traffic.calls, traffic.messages, traffic.message_bytes,
              traffic.collectives, traffic.collective_bytes);
  return compose(R"("elapsed_seconds":{:.3f},"user_seconds":{:.3f},"system_seconds":{:.3f},)"
                 R"("peak_memory_bytes":{},"mpi":{})",
                 in_seconds(profile->elapsed), in_seconds(profile->user_cpu),
                 in_seconds(profile->system_cpu), profile->peak_memory_kib * 1024,
                 traffic.calls == 0 ? "null" : mpi);
}

}  // namespace

std::vector<std::string> merged_trace_lines(const std::map<std::uint32_t, StackTrace>& traces,
                                            const std::vector<std::string>& nodes) {
  std::map<std::string, TraceGroup> alike;
  for (const auto& [rank, trace] : traces) {
    TraceGroup& group = alike[codec::encode(trace)];
    group.trace = &trace;
    group.ranks.insert(rank);
    if (std::ranges::count(group.nodes, nodes[rank]) == 0) group.nodes.push_back(nodes[rank]);
  }
  // The odd one out is what a reader looks for.
  std::map<std::tuple<bool, std::uint64_t, std::uint32_t>, const TraceGroup*> in_order;
  for (const auto& [bytes, group] : alike) {
    in_order[{group.trace->crash_signal == 0, group.ranks.size(), group.ranks.front()}] = &group;
  }
  std::vector<std::string> lines;
  for (const auto& [order, group] : in_order) {
    lines.push_back(trace_heading(*group));
    add_frames(group->trace->frames, lines);
  }
  return lines;
}

std::vector<std::string> profile_lines(const Profiles& profiles,
                                       const std::vector<std::string>& nodes) {
  std::vector<ProfileRow> rows = {{"RANK", "NODE", "ELAPSED", "USER", "SYSTEM", "MEMORY", "IN MPI",
                                   "MESSAGES", "BYTES", "COLLECTIVES", "BYTES"}};
  for (const auto& [rank, profile] : profiles)
    rows.push_back(profile_row(rank, nodes[rank], profile));
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::size_t width = 0;
    for (const ProfileRow& row : rows) width = std::max(width, row.at(column).size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      lines[row] += compose("{:>{}}", rows[row].at(column), column == 0 ? width : width + 2);
    }
  }
  return lines;
}

// Nodes' names need no escaping.
std::string profile_json(const Profiles& profiles, const std::vector<std::string>& nodes) {
  std::vector<std::string> elements;
  for (const auto& [rank, profile] : profiles) {
    elements.push_back(
        compose(R"({{"rank":{},"node":"{}",{}}})", rank, nodes[rank], profile_fields(profile)));
  }
  return compose("[\n{}\n]\n", join(elements, ",\n"));
}

}  // namespace rota::cli
