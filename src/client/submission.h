// From a command line to a batch job: the script, its directives, the input variables and the
// options, in rising order of precedence.
#pragma once

#include "client/connection.h"
#include "client/job_options.h"

namespace rota::client {

enum class Submitter : std::uint8_t {
  Rota,    // What follows `--` is a command. The output is rota-ID.out.
  Sbatch,  // The output is slurm-ID.out.
  Quote,   // As Rota, but there need be no script, and no files are named.
};

// `command`'s table writes to `request`, which starts afresh here.
Result<wire::SubmitRequest> prepare_submission(const Command& command, const Arguments& line,
                                               JobRequest& request, Submitter submitter);

// Only the controller knows that a site shares no files. If it then asks for the job's input file,
// that is read and the job is sent again.
Result<wire::Accepted> send_submission(Connection& cluster, wire::SubmitRequest submission);

}  // namespace rota::client
