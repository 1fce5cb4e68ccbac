// The requests that only admins may make. Each change goes into the audit log.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const wire::NodeRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::ReloadRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::AuditRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::AuditNote& request);
Answer handle_call(State& state, const Origin& origin, const wire::FailoverRequest& request);
Answer handle_call(State& state, const Origin& origin, const AllocationSurvey& survey);

}  // namespace rota::controller
