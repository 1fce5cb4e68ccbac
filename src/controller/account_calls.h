// The requests about projects, usage and old history.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const wire::ProjectsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::ReportRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::RunsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::ArchiveRequest& request);

}  // namespace rota::controller
