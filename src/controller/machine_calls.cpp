#include "controller/machine_calls.h"

namespace rota::controller {
Answer handle_call(State&, const Origin&, const wire::MachinesRequest&) { return fail("PLACEHOLDER"); }
Answer handle_call(State&, const Origin&, const wire::EditMachines&) { return fail("PLACEHOLDER"); }
Answer handle_call(State&, const Origin&, const wire::BootEvent&) { return fail("PLACEHOLDER"); }
}
