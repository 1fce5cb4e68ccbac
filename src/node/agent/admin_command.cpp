#include "node/agent/admin_command.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace rota::node {

AdminCommand::AdminCommand(wire::EventLoop& loop, const wire::FleetOrder& opening,
                           std::vector<std::string> variables, Tell tell)
    : loop_(loop),
      words_(opening.words),
      timeout_(opening.timeout),
      variables_(std::move(variables)),
      tell_(std::move(tell)) {}

void AdminCommand::advance(wire::CommandOrder order) {
  drop_order();
  if (!errand_ && !end_) {
    if (const Result<void> started = start(); !started) finish({.error = started.error()});
  }
  hold_timer_ = loop_.after(order.order.wait, [this] { answer(); });
  held_ = std::move(order);
  serve_order();
}

void AdminCommand::drop_order() {
  held_.reset();
  hold_timer_.reset();
}

Result<void> AdminCommand::start() {
  std::array<os::Pipe, 3> pipes;
  for (os::Pipe& pipe : pipes) {
    Result<os::Pipe> made = os::make_pipe();
    if (!made) return pass_on(made);
    pipe = std::move(*made);
  }
  const auto work = [this] {
    ::umask(022);
    return become_program(words_, variables_);
  };
  errand_ = std::make_unique<Errand>(
      loop_, work, timeout_, [this](ErrandResult result) { finish(std::move(result)); },
      Errand::Streams{pipes[0].read_end.get(), pipes[1].write_end.get(), pipes[2].write_end.get()});
  input_pipe_ = std::move(pipes[0].write_end);
  os::set_nonblocking(input_pipe_.get());
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    Output& output = outputs_.at(i);
    output.pipe = std::move(pipes.at(i + 1).read_end);
    os::set_nonblocking(output.pipe.get());
    output.watch = loop_.on_readable(output.pipe.get(), [this, &output] {
      read(output);
      if (outputs_[0].bytes.size() + outputs_[1].bytes.size() < wire::kMostCommandOutput) return;
      finish({.error = Error{compose("it was killed at the limit of {} MiB of output; have it "
                                     "write to a file",
                                     wire::kMostCommandOutput >> 20U)}});
    });
  }
  return {};
}

// Whether the order's input is now here, or was before.
bool AdminCommand::take_input(wire::FleetOrder& order) {
  if (input_closed_ || order.input_at != input_taken_) return true;
  if (order.input.empty() && !order.input_ends) return false;
  if (!input_.empty()) return false;
  input_taken_ += order.input.size();
  input_ = std::exchange(order.input, {});
  input_closed_ = order.input_ends;
  feed();
  return true;
}

void AdminCommand::feed() {
  input_watch_.reset();
  while (input_written_ < input_.size()) {
    const ssize_t count =
        ::write(input_pipe_.get(), input_.data() + input_written_, input_.size() - input_written_);
    if (count >= 0) {
      input_written_ += static_cast<std::size_t>(count);
    } else if (errno == EAGAIN) {
      input_watch_ = loop_.on_writable(input_pipe_.get(), [this] {
        feed();
        serve_order();
      });
      return;
    } else if (errno != EINTR) {
      input_closed_ = true;
      break;
    }
  }
  input_.clear();
  input_written_ = 0;
  if (input_closed_) input_pipe_.reset();
}

bool AdminCommand::read(Output& output) {
  std::array<char, 65536> piece;  // NOLINT(*-member-init): read() fills it.
  const std::size_t room =
      wire::kMostCommandOutput - outputs_[0].bytes.size() - outputs_[1].bytes.size();
  const ssize_t count = ::read(output.pipe.get(), piece.data(), std::min(piece.size(), room));
  if (count > 0) output.bytes.append(piece.data(), static_cast<std::size_t>(count));
  if (count == 0) output.watch.reset();
  return count == std::ssize(piece);
}

void AdminCommand::finish(ErrandResult result) {
  errand_.reset();
  input_watch_.reset();
  input_pipe_.reset();
  input_ = {};
  input_closed_ = true;
  for (Output& output : outputs_) {
    while (output.pipe && read(output)) {
    }
    output.watch.reset();
    output.pipe.reset();
  }
  end_ = {std::move(result.error), result.timed_out, result.exit, outputs_[0].bytes.size(),
          outputs_[1].bytes.size()};
  serve_order();
}

// The client has more to say at once only while it has more input.
void AdminCommand::serve_order() {
  if (held_ && (end_ || (take_input(held_->order) && !input_closed_))) answer();
}

void AdminCommand::answer() {
  wire::CommandNews told{held_->turn,
                         {.input_taken = input_taken_, .input_closed = input_closed_, .end = end_}};
  std::string& part = told.news.output;
  std::uint64_t skip = held_->output_at;
  for (const Output& output : outputs_) {
    const std::size_t from = std::min(skip, output.bytes.size());
    if (end_) part.append(output.bytes, from, held_->most_output - part.size());
    skip -= from;
  }
  drop_order();
  tell_(std::move(told));
}

}  // namespace rota::node
