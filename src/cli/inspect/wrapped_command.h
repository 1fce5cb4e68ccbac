// The helpers that `rota run` puts before a task's command: rota-daemons for LAM, PVM and a site's
// launcher, and rota-probe for --debug and --profile. They lie at the same path on every host.
#pragma once

#include "cli/inspect/inspect_options.h"
#include "cli/run_step.h"

namespace rota::cli {

// Such a step needs no start-up protocol, and must end when one of its tasks fails.
bool runs_under_daemons(launch::ProgramKind kind);

// What can be refused before a job is made.
Result<void> check_wrapping(const launch::Program& program, const InspectOptions& options,
                            const std::vector<std::string>& environment);

// The step's context, with the command that its tasks start.
Result<Payload> wrapped_context(const StepWork& work, const InspectOptions& options);

}  // namespace rota::cli
