// qhold and qrls. A job has one hold, its owner's or an admin's, and who asks decides which.
#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/job_orders.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

struct HoldLine {
  std::string types = "u";
  std::optional<IndexSet> tasks;
  std::vector<std::string> ids;

  bool has(char type) const { return types.find(type) != std::string::npos; }
};

tl::expected<HoldLine, int> read_hold_line(std::string_view program, std::string_view summary,
                                           const std::vector<std::string>& arguments) {
  HoldLine line;
  client::Command command{
      .name = program,
      .usage = "[OPTIONS] JOB...",
      .summary = summary,
      .options = {{"", 'h', "TYPES", "u (the default), an admin's o or s, or n for none",
                   client::set_parsed(line.types, parse_hold_types)},
                  tasks_option(line.tasks)}};
  auto words = read_pbs_line(command, arguments);
  if (!words) return tl::unexpected{words.error()};
  line.ids = std::move(words->operands);
  if (line.ids.empty()) return tl::unexpected{report_pbs(program, "name the jobs", kPbsBadUsage)};
  return line;
}

Result<void> check_right_to(const HoldLine& line, PbsServer& server) {
  if (!line.has('o') && !line.has('s')) return {};
  const Result<RightsView> rights = server.connection.call<RightsView>(wire::RightsRequest{});
  if (!rights) return pass_on(rights);
  if (rights->admin) return {};
  return fail(ErrorKind::Denied, "the holds o and s are for admins; leave out -h");
}

Result<bool> needs_release(const JobView& view, const HoldLine& line) {
  const Job& job = view.job;
  if (has_ended(job.state)) return true;  // The cluster says why not.
  if (line.has('s') && hold_types(view).ends_with('s') && job.hold == Hold::None) {
    return fail(ErrorKind::WrongState,
                "job {} waits for other jobs; change its -W depend with qalter", job_label(job));
  }
  return !line.has('n') && (job.state == JobState::Pending || job.array);
}

}  // namespace

int qhold(const std::vector<std::string>& arguments) {
  const auto line = read_hold_line("qhold", "Keeps Rota's waiting jobs from starting.", arguments);
  if (!line) return line.error();
  auto server = open_pbs_server("qhold", line->ids);
  if (!server) return server.error();
  if (const Result<void> allowed = check_right_to(*line, *server); !allowed)
    return report_pbs_failure("qhold", allowed.error(), server->cluster.pbs);
  JobOrders orders{"qhold", *server, line->ids, line->tasks};
  if (line->has('n')) orders.keep_if([](const JobView&) { return Result<bool>{false}; });
  return orders.send({.action = Action::Hold});
}

int qrls(const std::vector<std::string>& arguments) {
  const auto line = read_hold_line("qrls", "Releases Rota's held jobs.", arguments);
  if (!line) return line.error();
  auto server = open_pbs_server("qrls", line->ids);
  if (!server) return server.error();
  if (const Result<void> allowed = check_right_to(*line, *server); !allowed)
    return report_pbs_failure("qrls", allowed.error(), server->cluster.pbs);
  JobOrders orders{"qrls", *server, line->ids, line->tasks};
  orders.keep_if([&line](const JobView& view) { return needs_release(view, *line); });
  return orders.send({.action = Action::Release});
}

}  // namespace rota::compat::pbs_status
