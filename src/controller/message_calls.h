// The requests about messages.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const wire::MessageRequest& request);

}  // namespace rota::controller
