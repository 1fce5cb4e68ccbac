// In test mode, every host's connection passes through this. It tells whoever submits a job, or
// asks for a quote, that nothing will run, and turns away the jobs that need a real node.
#pragma once

#include "wire/net/channel.h"

namespace rota::controller {

wire::ChannelPtr in_test_mode(wire::ChannelPtr channel);

}  // namespace rota::controller
