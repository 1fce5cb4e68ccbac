// The requests about machines. Only admins may make them.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const wire::MachinesRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::EditMachines& request);
Answer handle_call(State& state, const Origin& origin, const wire::BootEvent& event);

}  // namespace rota::controller
