// Unix sockets. Those with a path, which may be of any length, never block.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "os/descriptor.h"

namespace rota::os {

// Only the caller's user may connect. Replaces a file that is left at `path`.
Result<Descriptor> listen_privately(const std::string& path);
// WrongState if no process listens there, or there is no such file.
Result<Descriptor> connect_to(const std::string& path);
// Empty if nobody is waiting.
Descriptor accept_from(int listener);

// Two joined, blocking stream sockets.
Result<std::pair<Descriptor, Descriptor>> make_socket_pair();
// All at once or not at all; at most eight. They stay open on the way, even if the sender dies.
Result<void> send_descriptors(int line, const std::vector<int>& descriptors);
// Waits. Empty once the other end has closed.
std::vector<Descriptor> receive_descriptors(int line);

}  // namespace rota::os
