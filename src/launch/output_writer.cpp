#include "launch/output_writer.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "model/text.h"
#include "os/files.h"

namespace rota::launch {
namespace {

constexpr std::size_t kMostQueued = std::size_t{1} << 20U;

// What a writable descriptor takes without blocking: PIPE_BUF, or the whole of an empty pipe.
std::size_t room_in(int descriptor) {
  int unread = 0;
  if (::ioctl(descriptor, FIONREAD, &unread) != 0 || unread > 0) return PIPE_BUF;
  return static_cast<std::size_t>(std::max(::fcntl(descriptor, F_GETPIPE_SZ), PIPE_BUF));
}

// Ending each write with a line keeps lines whole among several steps that share a pipe.
std::string_view safe_portion(int descriptor, std::string_view bytes) {
  if (bytes.size() <= PIPE_BUF) return bytes;
  const std::size_t room = room_in(descriptor);
  if (bytes.size() <= room) return bytes;
  const std::size_t line_end = bytes.rfind('\n', room - 1);
  return bytes.substr(0, line_end == std::string_view::npos ? room : line_end + 1);
}

}  // namespace

OutputWriter::OutputWriter(std::uint32_t task_count, bool label)
    : label_width_(label ? std::to_string(task_count - 1).size() : 0) {
  add_sink(STDOUT_FILENO, "stdout");
  add_sink(STDERR_FILENO, "stderr");
}

OutputWriter::Sink& OutputWriter::add_sink(int descriptor, std::string name) {
  struct stat status {};
  const bool regular = ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  sinks_.push_back({.descriptor = descriptor, .name = std::move(name), .may_block = !regular});
  return sinks_.back();
}

Result<void> OutputWriter::redirect(std::uint32_t rank, OutputKind kind, const std::string& path,
                                    bool append) {
  Sink*& sink = files_[path];
  if (sink == nullptr) {
    if (Result<void> made = os::make_directories(os::parent_path(path)); !made) return made;
    Result<os::Descriptor> file =
        os::open_file(path, O_WRONLY | O_CREAT | O_APPEND | (append ? 0 : O_TRUNC));
    if (!file) return pass_on(file);
    sink = &add_sink(file->get(), path);
    sink->owned = std::move(*file);
  }
  routes_[{rank, kind}] = sink;
  return {};
}

std::string OutputWriter::labelled(const Sink& sink, const Output& output) const {
  const std::string label = compose("{:{}}: ", output.rank, label_width_);
  bool continues = sink.unfinished == output.rank;
  std::string text = sink.unfinished && !continues ? "\n" : "";
  for (std::string_view rest = output.bytes; !rest.empty(); continues = false) {
    const std::size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    if (!continues) text += label;
    text += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return text;
}

void OutputWriter::write(Output output) {
  if (output.bytes.empty()) return;
  const auto route = routes_.find({output.rank, output.kind});
  Sink& sink =
      route != routes_.end() ? *route->second : sinks_[output.kind == OutputKind::Out ? 0 : 1];
  const bool finished = output.bytes.back() == '\n';
  enqueue(sink, label_width_ > 0 ? labelled(sink, output) : std::move(output.bytes));
  sink.unfinished = finished ? std::nullopt : std::optional{output.rank};
}

void OutputWriter::remark(std::string_view line) {
  Sink& sink = sinks_[1];
  enqueue(sink, compose("{}{}\n", sink.unfinished ? "\n" : "", printable(line)));
  sink.unfinished.reset();
}

void OutputWriter::enqueue(Sink& sink, std::string bytes) {
  if (failure_) return;
  queued_bytes_ += bytes.size() + sizeof(Piece);
  queue_.push_back({&sink, std::move(bytes)});
}

bool OutputWriter::congested() const { return queued_bytes_ > kMostQueued; }

bool OutputWriter::write_some(Piece& piece) {
  const Sink& sink = *piece.sink;
  std::string_view bytes = std::string_view{piece.bytes}.substr(piece.written);
  if (sink.may_block) {
    pollfd writable{.fd = sink.descriptor, .events = POLLOUT};
    if (::poll(&writable, 1, 0) <= 0) return false;
    bytes = safe_portion(sink.descriptor, bytes);
  }
  const ssize_t count = ::write(sink.descriptor, bytes.data(), bytes.size());
  if (count >= 0) {
    piece.written += static_cast<std::size_t>(count);
  } else if (errno != EAGAIN && errno != EINTR) {
    reader_left_ = errno == EPIPE;
    failure_ = fail_errno("cannot write to " + sink.name).value();
  }
  return count > 0;
}

void OutputWriter::watch(os::PollSet& events) {
  while (!queue_.empty() && write_some(queue_.front())) {
    if (queue_.front().written < queue_.front().bytes.size()) continue;
    queued_bytes_ -= queue_.front().bytes.size() + sizeof(Piece);
    queue_.pop_front();
  }
  if (failure_) {
    queue_.clear();
    queued_bytes_ = 0;
  }
  if (!queue_.empty()) events.watch(queue_.front().sink->descriptor, POLLOUT, [] {});
}

}  // namespace rota::launch
