#include "controller/message_calls.h"

namespace rota::controller {

Answer handle_call(State&, const Origin&, const wire::MessageRequest&) { return fail("later"); }

}  // namespace rota::controller
