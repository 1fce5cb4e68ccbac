// Turns the state machine's effects into messages for agents.
#pragma once

#include "controller/state.h"

namespace rota::controller {

// Call after every event. The messages wait in the journal for the event's changes.
void dispatch_effects(State& state);

}  // namespace rota::controller
