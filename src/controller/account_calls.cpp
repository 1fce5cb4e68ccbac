#include "controller/account_calls.h"

namespace rota::controller {

Answer handle_call(State&, const Origin&, const wire::ProjectsRequest&) { return fail("later"); }
Answer handle_call(State&, const Origin&, const wire::ReportRequest&) { return fail("later"); }
Answer handle_call(State&, const Origin&, const wire::RunsRequest&) { return fail("later"); }
Answer handle_call(State&, const Origin&, const wire::ArchiveRequest&) { return fail("later"); }

}  // namespace rota::controller
