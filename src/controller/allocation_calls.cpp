#include "controller/admin_calls.h"

namespace rota::controller {

Answer handle_admin(State& /*state*/, const Origin& /*origin*/,
                    const AllocationSurvey& /*survey*/) {
  return fail(ErrorKind::WrongState, "this cluster's nodes do not come from allocations");
}

}  // namespace rota::controller
