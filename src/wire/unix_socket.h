// Unix stream sockets at paths of any length, without Asio. They are close-on-exec.
#pragma once

#include <string>

#include "model/result.h"
#include "wire/descriptor.h"

namespace rota::wire {

// A blocking socket. NotFound if there is no such file, Denied if it may not be opened, and
// Unavailable if nobody listens.
Result<Descriptor> connect_unix(const std::string& path);

// A non-blocking socket that takes the place of an older one at `path` in one step. Anyone who can
// reach the path may connect: the folder's mode and SO_PEERCRED decide who is served. The file
// stays when the socket closes, which tells clients that its owner may come back.
Result<Descriptor> listen_unix(const std::string& path);

}  // namespace rota::wire
