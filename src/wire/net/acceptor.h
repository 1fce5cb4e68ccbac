// Accepts connections on a listening socket of any family.
#pragma once

#include <functional>

#include "wire/descriptor.h"
#include "wire/net/event_loop.h"

namespace rota::wire {

// `listener` is non-blocking. While the process is out of descriptors, callers wait in its backlog.
[[nodiscard]] Subscription accept_connections(EventLoop& loop, Descriptor listener,
                                              std::function<void(Descriptor)> on_accept);

}  // namespace rota::wire
