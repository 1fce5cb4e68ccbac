// Inspector: the client's side of --debug and --profile. It gathers the probes' reports.
//
// Traces are gathered in rounds. A request, a crash or a trace that somebody else asked for opens
// one, and it is printed when every living rank has answered, or has had its time to.
#pragma once

#include <functional>
#include <set>

#include "cli/inspect/findings.h"
#include "cli/inspect/inspect_options.h"
#include "launch/output_writer.h"

namespace rota::cli {

class Inspector {
 public:
  using SignalTasks = std::function<void(int signal)>;

  Inspector(const InspectOptions& options, const launch::Granted& granted,
            launch::OutputWriter& output, SignalTasks signal);

  void on_report(const launch::Output& report);
  void on_task_ended(std::uint32_t rank);
  void request_traces();
  // Call this before the step and its output are watched.
  void watch(os::PollSet& events);
  // When the step is over.
  void conclude();

 private:
  void take(std::uint32_t rank, launch::ProbeReport report);
  void open_round();
  void close_round();

  const InspectOptions& options_;
  launch::OutputWriter& output_;
  SignalTasks signal_;
  std::vector<std::string> rank_nodes_;
  std::map<std::uint32_t, std::string> unfinished_lines_;
  std::set<std::uint32_t> living_;
  Profiles profiles_;

  std::optional<os::Instant> round_ends_;
  std::set<std::uint32_t> awaited_;
  std::map<std::uint32_t, launch::StackTrace> traces_;
};

}  // namespace rota::cli
