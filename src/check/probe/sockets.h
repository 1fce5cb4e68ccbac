#pragma once

#include "model/time.h"
#include "os/descriptor.h"

namespace rota::check::probe {

// No later send or receive waits longer than `patience` either. A refusal,
// which shows that the host is there, has the kind Denied.
Result<os::Descriptor> connect_to(const std::string& address, const std::string& port,
                                  Duration patience);
void limit_waits(int socket, Duration patience);

}  // namespace rota::check::probe
