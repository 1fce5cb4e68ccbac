#include "launch/input_fanout.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "os/files.h"

namespace rota::launch {
namespace {

constexpr std::uint64_t kReadAhead = std::uint64_t{512} << 10U;
constexpr std::uint64_t kDemandBlock = std::uint64_t{64} << 10U;

}  // namespace

Result<os::Descriptor> InputFanout::add_reader(std::uint32_t rank) {
  Result<os::Pipe> pipe = os::make_pipe();
  if (!pipe) return pass_on(pipe);
  os::set_nonblocking(pipe->write_end.get());
  readers_.push_back({rank, std::move(pipe->write_end)});
  return std::move(pipe->read_end);
}

bool InputFanout::has_read(Reader& reader) {
  int unread = 0;
  if (!reader.reads && ::ioctl(reader.pipe.get(), FIONREAD, &unread) == 0) {
    reader.reads = static_cast<std::uint64_t>(unread) < reader.offset;
  }
  return reader.reads;
}

void InputFanout::make_room(std::size_t size) {
  bool backlog = false;
  for (Reader& reader : readers_) {
    if (reader.pipe && total_ + size - reader.offset > kLongestLag) {
      remark_(compose("task {} left {} MiB of the input unread, so it gets no more", reader.rank,
                      kLongestLag >> 20U));
      reader.pipe.reset();
    }
    backlog = backlog || (reader.pipe && reader.offset < total_);
  }
  if (!backlog) ring_start_ = total_;  // Keeps the file small while the tasks keep up.
}

Result<void> InputFanout::store(std::string_view bytes) {
  if (!ring_) {
    Result<os::Descriptor> file = os::unnamed_file(directory_);
    if (!file) return pass_on(file);
    ring_ = std::move(*file);
  }
  while (!bytes.empty()) {
    const std::uint64_t place = (total_ - ring_start_) % kLongestLag;
    const ssize_t count = ::pwrite(ring_.get(), bytes.data(),
                                   std::min<std::uint64_t>(bytes.size(), kLongestLag - place),
                                   static_cast<off_t>(place));
    if (count <= 0) return fail_errno("cannot write in " + directory_);
    total_ += static_cast<std::uint64_t>(count);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

void InputFanout::add_input(std::string_view bytes) {
  if (ended_ || !demand().open) return;
  ended_ = bytes.empty();
  if (!ended_) {
    make_room(bytes.size());
    if (const Result<void> stored = store(bytes); !stored) {
      remark_("the tasks' input is cut short: " + stored.error().message);
      ended_ = true;
    }
  }
  for (Reader& reader : readers_) {
    // The others' pipes are full, and poll() says when that changes.
    if (reader.offset + bytes.size() >= total_) feed(reader);
  }
}

void InputFanout::feed(Reader& reader) {
  std::string block;
  while (reader.pipe && reader.offset < total_) {
    const std::uint64_t place = (reader.offset - ring_start_) % kLongestLag;
    block.resize(std::min({kDemandBlock, total_ - reader.offset, kLongestLag - place}));
    ssize_t count = ::pread(ring_.get(), block.data(), block.size(), static_cast<off_t>(place));
    if (count > 0)
      count = ::write(reader.pipe.get(), block.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno == EAGAIN) return;
    if (count <= 0) return reader.pipe.reset();
    reader.offset += static_cast<std::uint64_t>(count);
  }
  if (ended_) reader.pipe.reset();
}

void InputFanout::watch(os::PollSet& events) {
  for (Reader& reader : readers_) {
    if (!reader.pipe) continue;
    if (reader.offset < total_) {
      events.watch(reader.pipe.get(), POLLOUT, [this, &reader] { feed(reader); });
    } else {
      events.watch(reader.pipe.get(), 0,
                   [&reader] { reader.pipe.reset(); });  // The task closed it.
    }
  }
}

InputDemand InputFanout::demand() {
  InputDemand demand{.limit = UINT64_MAX, .open = false};
  for (Reader& reader : readers_) {
    if (!reader.pipe) continue;
    demand.open = true;
    demand.wanted = std::max(demand.wanted, reader.offset + kReadAhead);
    if (has_read(reader)) demand.limit = std::min(demand.limit, reader.offset + kLongestLag);
  }
  return demand;
}

}  // namespace rota::launch
