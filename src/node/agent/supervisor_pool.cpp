#include "node/agent/supervisor_pool.h"

#include "node/supervisor_messages.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

// Longer than it takes the controller to store one outcome and answer with the next launch.
constexpr Duration kSpareLifetime{100};

}  // namespace

Result<os::Descriptor> SupervisorPool::hand_over(const std::vector<int>& parcel) {
  while (!idle_.empty()) {
    os::Descriptor line = std::move(idle_.back().line);
    idle_.pop_back();
    if (os::send_descriptors(line.get(), parcel)) return line;
  }
  Result<std::pair<os::Descriptor, os::Descriptor>> ends = os::make_packet_line();
  if (!ends) return pass_on(ends);
  if (const Result<void> sent = os::send_descriptors(ends->first.get(), parcel); !sent)
    return pass_on(sent);
  static_assert(kLineDescriptor == 3);
  const Result<pid_t> process = os::spawn({.program = program_,
                                           .arguments = {"rota-supervisor", spool_path_},
                                           .descriptors = {-1, -1, -1, ends->second.get()},
                                           .new_session = true});
  if (!process) return pass_on(process);
  return std::move(ends->first);
}

void SupervisorPool::take_back(os::Descriptor line) {
  const auto place = idle_.insert(idle_.end(), {std::move(line)});
  place->timer = loop_.after(kSpareLifetime, [this, place] { idle_.erase(place); });
}

}  // namespace rota::node
