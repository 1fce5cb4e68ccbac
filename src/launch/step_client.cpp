#include "launch/step_client.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "model/overloaded.h"

namespace rota::launch {
namespace {

constexpr std::uint64_t kInputBlock = std::uint64_t{64} << 10U;
constexpr std::size_t kInputWindow = std::size_t{512} << 10U;

// Reading the terminal from the background would stop this process.
bool in_background(int terminal) {
  const pid_t foreground = ::tcgetpgrp(terminal);
  return foreground >= 0 && foreground != ::getpgrp();
}

}  // namespace

StepClient::StepClient(const Setup& setup, OutputWriter& output, Handlers handlers)
    : output_(output),
      handlers_(std::move(handlers)),
      input_(setup.start.has_input ? setup.input : -1),
      input_is_terminal_(input_ >= 0 && ::isatty(input_) == 1) {
  const StepLayout& layout = setup.start.layout;
  const std::string start = encode_order(setup.start);
  for (std::size_t index = 0; index < layout.tasks.size(); ++index) {
    if (layout.tasks[index] > 0) add_node(setup, index, start);
  }
}

void StepClient::add_node(const Setup& setup, std::size_t index, const std::string& start) {
  const std::string& name = setup.node_names[index];
  Node& node = nodes_.emplace_back();
  node.index = index;
  node.name = name;
  node.stream.send(start);
  const auto attach = [&node, step = setup.start.layout.id] {
    if (node.tunnel) node.tunnel->send(encode_frame(Attach{step}));
    node.stream.begin_connection();
  };
  node.tunnel.emplace(
      setup.agent_socket, wire::TunnelCall{name, setup.run}, true,
      NodeTunnel::Handlers{
          .on_open = attach,
          .on_frame = [this, &node](StepFrame& frame) { on_frame(node, frame); },
          .on_failure = [this, &node](const Error& error) { fail_node(node, error); }});
}

void StepClient::fail_node(Node& node, const Error& error) const {
  if (!std::exchange(node.ended, true)) handlers_.on_failure(error);
}

void StepClient::on_frame(Node& node, const StepFrame& frame) {
  if (const auto* received = std::get_if<Received>(&frame)) node.stream.acknowledge(*received);
  const auto* numbered = std::get_if<Numbered>(&frame);
  if (numbered == nullptr || !node.stream.accept(*numbered)) return;
  Result<News> news = decode_news(numbered->message);
  news ? on_news(node, *news) : fail_node(node, news.error());
}

// Only the node's own loader knows what it lacks, and it tells also of a program behind a script.
void StepClient::on_output(Output& output) {
  if (output.kind == OutputKind::Report) {
    if (handlers_.on_report) handlers_.on_report(output);
    return;
  }
  constexpr std::string_view kBefore = "error while loading shared libraries: ";
  constexpr std::size_t kLongestName = 255;
  const std::size_t found =
      output.kind == OutputKind::Err ? output.bytes.find(kBefore) : std::string::npos;
  if (found != std::string::npos) {
    const std::string_view rest = std::string_view{output.bytes}.substr(found + kBefore.size());
    const std::size_t end = rest.find(": cannot open shared object file");
    if (end <= kLongestName) missing_libraries_[output.rank] = rest.substr(0, end);
  }
  output_.write(std::move(output));
}

std::string StepClient::missing_library(std::uint32_t rank) const {
  const auto found = missing_libraries_.find(rank);
  return found == missing_libraries_.end() ? "" : found->second;
}

void StepClient::send(std::size_t node_index, const Order& order) {
  const auto node = std::partition_point(
      nodes_.begin(), nodes_.end(), [=](const Node& other) { return other.index < node_index; });
  if (node != nodes_.end() && node->index == node_index && !node->ended)
    node->stream.send(encode_order(order));
}

bool StepClient::congested() const {
  return std::any_of(nodes_.begin(), nodes_.end(), [](const Node& node) {
    return !node.ended && node.stream.unacknowledged_bytes() > kInputWindow;
  });
}

void StepClient::on_news(Node& node, News& news) {
  std::visit(Overloaded{[&](Output& output) { on_output(output); },
                        [&](InputDemand& demand) { node.demand = demand; },
                        [&](TaskEnded& task) { handlers_.on_task_ended(node.name, task); },
                        [&](Remark& remark) { handlers_.on_remark(remark.text); },
                        [&](JobEnding& ending) { handlers_.on_job_ending(ending.cause); },
                        [&](StepEnded&) { node.ended = true; },
                        [&](MpiNote& note) {
                          if (handlers_.on_mpi_note) handlers_.on_mpi_note(node.index, note);
                        },
                        [&](Forwarded& part) {
                          if (handlers_.on_forwarded) handlers_.on_forwarded(node.index, part);
                        }},
             news);
}

void StepClient::signal(int signal) {
  const std::string order = encode_order(SignalTasks{signal});
  for (Node& node : nodes_) {
    if (!node.ended) node.stream.send(order);
  }
}

std::size_t StepClient::input_allowance() const {
  std::uint64_t wanted = 0;
  std::uint64_t limit = UINT64_MAX;
  for (const Node& node : nodes_) {
    if (node.ended || !node.demand.open) continue;
    if (node.stream.unacknowledged_bytes() > kInputWindow) return 0;
    wanted = std::max(wanted, node.demand.wanted);
    limit = std::min(limit, node.demand.limit);
  }
  if (input_sent_ >= std::min(wanted, limit)) return 0;
  return std::min(kInputBlock, limit - input_sent_);
}

void StepClient::read_input(std::size_t most) {
  std::string bytes(most, '\0');
  const ssize_t count = ::read(input_, bytes.data(), most);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  // nohup leaves a stdin that is open only for writing.
  if (count < 0 && errno != EBADF)
    handlers_.on_remark(fail_errno("cannot read the input").value().message);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  if (bytes.empty()) input_ = -1;
  input_sent_ += bytes.size();
  const std::string order = encode_order(Input{std::move(bytes)});
  for (Node& node : nodes_) {
    if (!node.ended && node.demand.open) node.stream.send(order);
  }
}

void StepClient::watch_input(os::PollSet& events) {
  const std::size_t allowance = input_ >= 0 ? input_allowance() : 0;
  if (allowance == 0) return;
  const auto barred = [this] { return input_is_terminal_ && in_background(input_); };
  // Nothing tells a running process that `fg` has given it the terminal.
  if (barred()) return events.at(os::Clock::now() + Duration{500}, [] {});
  events.watch(input_, POLLIN, [this, allowance, barred] {
    if (!barred()) read_input(allowance);
  });
}

void StepClient::watch(os::PollSet& events) {
  // A node that has ended keeps its tunnel: to close it would abandon an interactive job.
  for (Node& node : nodes_) {
    if (!node.tunnel) continue;
    NodeTunnel& tunnel = *node.tunnel;
    if (tunnel.is_open()) {
      while (const std::string* frame = node.stream.next_frame()) tunnel.send(*frame);
      const auto receipt = output_.congested() ? std::nullopt : node.stream.take_receipt();
      if (receipt) tunnel.send(*receipt);
    }
    tunnel.watch(events);
  }
  watch_input(events);
}

bool StepClient::awaits_node() const {
  return std::any_of(nodes_.begin(), nodes_.end(), [](const Node& node) {
    return !node.ended && node.tunnel && !node.tunnel->is_open();
  });
}

bool StepClient::ended() const {
  return std::all_of(nodes_.begin(), nodes_.end(), [](const Node& node) { return node.ended; });
}

}  // namespace rota::launch
