// The cluster's answers to a job's request, for people who wrote it in PBS's options.
#pragma once

#include <string>
#include <string_view>

#include "model/job_spec.h"

namespace rota::compat {

// "use -t 2h" becomes "use -l walltime=2h".
std::string in_pbs_terms(std::string text);

// PBS's words for the cause, and then Rota's. Returns the status to exit with.
int report_pbs_refusal(std::string_view program, const Error& error, Dialect dialect);

}  // namespace rota::compat
