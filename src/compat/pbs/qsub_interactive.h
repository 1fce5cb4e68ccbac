// qsub -I: a job that lasts as long as a shell on this terminal.
#pragma once

#include "compat/pbs/pbs_words.h"

namespace rota::compat {

struct InteractiveWishes {
  bool x11 = false;
  bool silent = false;  // -z.
};

// The payload's arguments are the command, or none for the user's shell. Returns the exit status.
int run_interactive_job(PbsServer& server, wire::SubmitRequest submission,
                        const InteractiveWishes& wishes);

}  // namespace rota::compat
