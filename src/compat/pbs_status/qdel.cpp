#include <algorithm>

#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/job_orders.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// Every job gets the cluster's kill grace, and a cancel never waits for a node that is down.
Result<void> check_manner(std::string_view text) {
  if (parse_unsigned(text) || text == "force" || text.starts_with("suppress_email=")) return {};
  return fail("{} is not a number of seconds, force or suppress_email=N", in_quotes(text));
}

// An admin reaches the jobs of others only by naming them.
int delete_own_jobs(PbsServer& server) {
  const Result<std::vector<ControlResult>> results =
      server.connection.control({.action = Action::Cancel, .filter = {.mine = true}});
  return results ? 0 : report_pbs_failure("qdel", results.error(), server.cluster.pbs);
}

}  // namespace

int qdel(const std::vector<std::string>& arguments) {
  std::optional<IndexSet> tasks;
  bool or_ended = false;
  client::Command command{
      .name = "qdel",
      .usage = "[OPTIONS] JOB... | all",
      .summary = "Cancels Rota's jobs; `all` is all of yours.",
      .options = {
          tasks_option(tasks),
          {"", 'p', "", "a job that has ended is no failure", client::set_flag(or_ended)},
          {"", 'x', "", "the same", client::set_flag(or_ended)},
          {"", 'W', "DELAY", "", check_manner, client::Support::NoEffect},
          client::ignored_option("", 'a'),
          client::ignored_option("", 'b', "SECONDS"),
          client::ignored_option("", 'm', "TEXT"),
          client::refused_option("", 'c', "", "`qstat -c` leaves out the jobs that have ended")}};
  auto line = read_pbs_line(command, arguments);
  if (!line) return line.error();
  std::vector<std::string>& ids = line->operands;
  if (ids.empty()) return report_pbs("qdel", "name the jobs, or all", kPbsBadUsage);
  const bool all =
      std::erase_if(ids, [](const std::string& id) { return lower_case(id) == "all"; }) > 0;
  if (all && tasks) return report_pbs("qdel", "-t needs an array, such as 7[]", kPbsBadUsage);
  auto server = open_pbs_server("qdel", all ? std::vector<std::string>{} : ids);
  if (!server) return server.error();
  const int status =
      JobOrders{"qdel", *server, ids, tasks}.send({.action = Action::Cancel}, or_ended);
  return all ? std::max(status, delete_own_jobs(*server)) : status;
}

}  // namespace rota::compat::pbs_status
