// From a command line to a batch job: the user's defaults, the script's directives, the input
// variables and the options, in rising order of precedence.
#pragma once

#include "client/bidding.h"
#include "client/connection.h"
#include "client/job_options.h"
#include "client/pbs_translation.h"

namespace rota::client {

enum class Submitter : std::uint8_t {
  Rota,    // What follows `--` is a command. The output is rota-ID.out or rota-CLUSTER-ID.out.
  Sbatch,  // The output is slurm-ID.out.
  Quote,   // As Rota, but there need be no script, and no files are named.
  Qsub,    // As Rota, but a script on stdin is called STDIN.
};

// What the job runs.
struct Work {
  std::string script;
  std::vector<std::string> arguments;
  std::string name;
  std::string command;
  std::string path;  // Of a script whose directives count.
  std::string warning;
};

// The first and last steps of prepare_submission(), for a command with other sources of options.
Result<Work> find_work(const Arguments& line, Submitter submitter);
Result<wire::SubmitRequest> complete_submission(const Work& work, JobRequest& request,
                                                const PbsExtras& extras);

// The job for each of the chosen clusters. `command`'s table writes to `request`, which starts
// afresh here.
Result<std::vector<Candidate>> prepare_submission(const Command& command, const Arguments& line,
                                                  JobRequest& request, Submitter submitter);

// Only the controller knows that a site shares no files. If it then asks for the job's input file,
// that is read and the job is sent again.
Result<wire::Accepted> send_submission(Connection& cluster, wire::SubmitRequest submission);

}  // namespace rota::client
