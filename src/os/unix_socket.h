// Unix sockets. Those with a path, which may be of any length, never block.
#pragma once

#include <string>
#include <utility>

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

}  // namespace rota::os
