#include "controller/rule_calls.h"

namespace rota::controller {

Answer handle_call(State&, const Origin&, const ReservationOrder&) { return fail("later"); }
Answer handle_call(State&, const Origin&, const wire::ReservationsRequest&) {
  return fail("later");
}
Answer handle_call(State&, const Origin&, const wire::RightsRequest&) { return fail("later"); }

}  // namespace rota::controller
