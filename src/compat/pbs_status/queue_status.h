// qstat -q, -Q and -B: the queues and the server, with the number of jobs in each state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/pbs/pbs_words.h"
#include "compat/pbs_status/cells.h"
#include "compat/pbs_status/record_printer.h"

namespace rota::compat::pbs_status {

// Each returns the status to exit with. `full` prints records in place of a table.
int print_queue_limits(PbsServer& server, const std::vector<std::string>& destinations,
                       SizeUnit unit);
int print_queues(PbsServer& server, const std::vector<std::string>& destinations,
                 const std::optional<RecordStyle>& full);
int print_server(PbsServer& server, const std::vector<std::string>& names,
                 const std::optional<RecordStyle>& full);

}  // namespace rota::compat::pbs_status
