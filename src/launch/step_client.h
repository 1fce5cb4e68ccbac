// StepClient: starts a step on its nodes, and carries its input, output and signals.
//
// Memory is bounded at both ends. While the output is congested no news is acknowledged, so the
// supervisors stop reading; input is read only as the nodes ask for it.
#pragma once

#include <deque>
#include <functional>

#include "launch/node_tunnel.h"
#include "launch/output_writer.h"
#include "launch/resumable_stream.h"

namespace rota::launch {

class StepClient {
 public:
  struct Setup {
    std::string agent_socket;
    RunKey run;
    std::vector<std::string> node_names;  // The job's.
    Start start;
    int input = -1;  // Read if start.has_input.
  };
  struct Handlers {
    std::function<void(const std::string& node, const TaskEnded&)> on_task_ended;
    std::function<void(const std::string& text)> on_remark;
    // The node's tasks are lost, or never started.
    std::function<void(const Error&)> on_failure;
    std::function<void(EndCause)> on_job_ending;
    // These may be left empty. `node` is an index in the job.
    std::function<void(std::size_t node, const MpiNote&)> on_mpi_note;
    std::function<void(std::size_t node, Forwarded&)> on_forwarded;
    std::function<void(const Output&)> on_report;  // Needed if start.reports.
  };

  StepClient(const Setup& setup, OutputWriter& output, Handlers handlers);
  StepClient(const StepClient&) = delete;
  StepClient& operator=(const StepClient&) = delete;

  void signal(int signal);
  // Does nothing if that node of the job has no tasks, or has ended.
  void send(std::size_t node_index, const Order& order);
  // Some node is far behind with its orders.
  bool congested() const;
  // The shared library that this rank's loader has complained of, if any.
  std::string missing_library(std::uint32_t rank) const;
  // Call this before each wait, after OutputWriter::watch().
  void watch(os::PollSet& events);
  // No node has anything more to say.
  bool ended() const;
  // Some node that has more to say cannot be reached now, so signals to it wait.
  bool awaits_node() const;

 private:
  struct Node {
    std::size_t index = 0;
    std::string name;
    std::optional<NodeTunnel> tunnel;
    ResumableStream stream;
    InputDemand demand;
    bool ended = false;
  };

  void add_node(const Setup& setup, std::size_t index, const std::string& start);
  void on_output(Output& output);
  void on_frame(Node& node, const StepFrame& frame);
  void on_news(Node& node, News& news);
  void fail_node(Node& node, const Error& error) const;
  std::size_t input_allowance() const;
  void watch_input(os::PollSet& events);
  void read_input(std::size_t most);

  OutputWriter& output_;
  Handlers handlers_;
  std::deque<Node> nodes_;  // By rising index.
  std::map<std::uint32_t, std::string> missing_libraries_;
  int input_;  // -1 once it has ended.
  bool input_is_terminal_;
  std::uint64_t input_sent_ = 0;
};

}  // namespace rota::launch
