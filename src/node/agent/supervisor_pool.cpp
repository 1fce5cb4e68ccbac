#include "node/agent/supervisor_pool.h"

#include <fcntl.h>

#include "node/supervisor_messages.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

// Longer than it takes the controller to store one outcome and answer with the next launch.
constexpr Duration kSpareLifetime{100};

}  // namespace

SupervisorPool::~SupervisorPool() {
  for (const Seat* seat : free_) Spool::remove(seat->files);
}

Result<Seat*> SupervisorPool::open_seat(const SeatFiles& files, int flags) {
  Result<os::Descriptor> record = os::open_file(files.record, O_RDWR | flags, 0600);
  if (!record) return pass_on(record);
  return &(seats_[files.record] = {files, std::move(*record)});
}

Result<Seat*> SupervisorPool::take() {
  if (free_.empty()) {
    SeatFiles files = spool_.seat(++last_number_);
    while (seats_.contains(files.record)) files = spool_.seat(++last_number_);
    return open_seat(files, O_CREAT | O_TRUNC);
  }
  Seat* seat = free_.back();
  free_.pop_back();
  seat->taken = true;
  seat->timer.reset();
  return seat;
}

Result<Seat*> SupervisorPool::adopt(const SeatFiles& files) { return open_seat(files, 0); }

Result<void> SupervisorPool::staff(Seat& seat) {
  if (seat.line) return {};
  const Result<os::Descriptor> listener = os::listen_privately(seat.files.socket());
  if (!listener) return pass_on(listener);
  Result<std::pair<os::Descriptor, os::Descriptor>> ends = os::make_socket_pair();
  if (!ends) return pass_on(ends);
  static_assert(kLineDescriptor == 3 && kRecordDescriptor == 4 && kListenerDescriptor == 5);
  const Result<pid_t> process = os::spawn(
      {.program = program_,
       .arguments = {"rota-supervisor", seat.files.record},
       .descriptors = {-1, -1, -1, ends->second.get(), seat.record.get(), listener->get()},
       .new_session = true});
  if (!process) return pass_on(process);
  seat.line = wire::adopt_socket(loop_, ends->first.release());
  return {};
}

void SupervisorPool::rest(Seat& seat) {
  if (!seat.line) return;
  seat.line->start({.on_close = [this, &seat](const std::string&) { dismiss(seat); }});
  seat.timer = loop_.after(kSpareLifetime, [this, &seat] { dismiss(seat); });
}

void SupervisorPool::release(Seat& seat) {
  seat.taken = false;
  seat.line ? free_.push_back(&seat) : dismiss(seat);
}

void SupervisorPool::dismiss(Seat& seat) {
  if (seat.line) std::exchange(seat.line, nullptr)->abort();
  seat.timer.reset();
  if (seat.taken) return;
  std::erase(free_, &seat);
  Spool::remove(seat.files);
  seats_.erase(seats_.find(seat.files.record));
}

}  // namespace rota::node
