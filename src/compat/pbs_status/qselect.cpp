#include <algorithm>
#include <array>

#include "cli/output.h"
#include "client/pbs_values.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/criterion.h"
#include "compat/pbs_status/job_listing.h"
#include "compat/pbs_status/job_record.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

struct QselectLine {
  std::vector<Criterion> criteria;
  Owners owners;
  std::optional<std::string> name;
  std::string destination = "@";
  std::string states;  // Empty is any.
  bool history = false;
  bool only_ended = false;
  bool only_arrays = false;
  bool tasks = false;

  Result<void> add(Result<Criterion> criterion) {
    if (!criterion) return pass_on(criterion);
    criteria.push_back(std::move(*criterion));
    return {};
  }
};

Result<std::string> parse_state_letters(std::string_view text) {
  if (!text.empty() && text.find_first_not_of("BCEFHMQRSTUWX") == std::string_view::npos)
    return std::string{text};
  return fail("{} is not a list of states; write letters such as Q, H, W, R and E together",
              in_quotes(text));
}

// A letter for the attribute, and then [.OP.]TIME.
Result<Criterion> parse_time_criterion(std::string_view text, bool pro) {
  constexpr std::string_view kLetters = "acemqst";
  const std::array<const char*, kLetters.size()> attributes{
      "Execution_Time",      "ctime", "etime", "mtime", "qtime", pro ? "stime" : "start_time",
      "estimated.start_time"};
  const std::size_t which = text.empty() ? std::string_view::npos : kLetters.find(text.front());
  if (which == std::string_view::npos) {
    return fail("{} names no time; begin with a, c, e, m, q, s or t, as in s.gt.09251200",
                in_quotes(text));
  }
  return Criterion::parse(attributes.at(which), Scale::Date, text.substr(1));
}

// `pro` is read only when an option is applied.
std::vector<client::Option> qselect_options(QselectLine& line, const bool& pro) {
  using client::set_flag;
  const auto compare = [&line](const char* attribute, Scale scale) -> client::OptionAction {
    return [&line, attribute, scale](std::string_view text) {
      return line.add(Criterion::parse(attribute, scale, text));
    };
  };
  const auto resources = [&line](std::string_view list) {
    Result<void> added;
    for (const std::string_view each : split(list, ',')) {
      if (added) added = line.add(Criterion::parse_resource(each));
    }
    return added;
  };
  const auto holds = [&line](std::string_view text) {
    return line.add(parse_hold_types(text).map(
        [](const std::string& types) { return Criterion::equal_to("Hold_Types", types); }));
  };
  const auto rerunnable = [&line](std::string_view text) {
    return line.add(client::parse_pbs_switch(text).map(
        [](bool yes) { return Criterion::equal_to("Rerunable", yes ? "True" : "False"); }));
  };
  return {
      {"", 'u', "USERS", "of these users",
       [&line](std::string_view list) { return line.owners.add(list); }},
      {"", 's', "STATES", "in one of these states, such as QW",
       client::set_parsed(line.states, parse_state_letters)},
      {"", 'q', "QUEUE", "in this queue", client::set_text(line.destination)},
      {"", 'N', "NAME", "with this name", client::set_text(line.name)},
      {"", 'A', "ACCOUNT", "of this account", compare("Account_Name", Scale::Text)},
      {"", 'P', "PROJECT", "of this project", compare("project", Scale::Text)},
      {"", 'h', "TYPES", "with just these holds: u, o, s, or n for none", holds},
      {"", 'l', "RESOURCES", "that ask for so much, such as walltime.gt.1:00:00", resources},
      {"", 'p', "PRIORITY", "of this priority, such as .gt.5", compare("Priority", Scale::Number)},
      {"", 'a', "TIME", "with this begin time", compare("Execution_Time", Scale::Date)},
      {"", 't', "TIME", "by another of their times, such as s.gt.09251200 for the start",
       [&line, &pro](std::string_view text) { return line.add(parse_time_criterion(text, pro)); }},
      {"", 'r', "y|n", "that may, or may not, be run again", rerunnable},
      {"", 'c', "INTERVAL", "with this -c of qsub's", compare("Checkpoint", Scale::Text)},
      {"", 'x', "", "also those that have left the queue", set_flag(line.history)},
      {"", 'H', "", "only those that have ended", set_flag(line.only_ended)},
      {"", 'J', "", "only arrays", set_flag(line.only_arrays)},
      {"", 'T', "", "an array's tasks in place of it, as always in Torque", set_flag(line.tasks)},
      client::ignored_option("", 'e')};
}

bool qselect_takes(const QselectLine& line, const JobView& view, const ClusterView& cluster,
                   Time now) {
  const Job& job = view.job;
  if (!line.owners.allow(job) || (line.only_ended && !has_ended(job.state))) return false;
  if (job.array ? line.tasks : line.only_arrays && !job.task) return false;
  if (!line.states.empty() && line.states.find(state_letter(view, cluster)) == std::string::npos)
    return false;
  if (line.criteria.empty()) return true;
  const Record record = job_record(view, cluster, now);
  return std::ranges::all_of(line.criteria,
                             [&record](const Criterion& each) { return each.is_met_by(record); });
}

}  // namespace

int qselect(const std::vector<std::string>& arguments) {
  QselectLine line;
  bool pro = false;
  client::Command command{
      .name = "qselect",
      .usage = "[OPTIONS]",
      .summary =
          "Prints the ids of those of Rota's jobs that meet every option. A time or an amount may\n"
          "follow .eq., .ne., .ge., .gt., .le. or .lt.",
      .options = qselect_options(line, pro),
      .operands = client::Operands::None};
  const auto words = parse_pbs_line(command, arguments);
  if (!words) return words.error();
  std::string destination;
  for (const client::Setting& setting : words->settings) {
    if (setting.option->letter == 'q') destination = setting.value;
  }
  auto server = open_pbs_server("qselect", {destination});
  if (!server) return server.error();
  pro = server->is_pro();
  if (const Result<void> applied = client::apply_settings(words->settings); !applied)
    return report_pbs("qselect", applied.error().message, kPbsBadUsage);
  const ClusterView& cluster = server->cluster;
  const auto queue = read_destination("qselect", line.destination, cluster);
  if (!queue) return queue.error();

  JobFilter filter{.users = line.owners.names()};
  if (line.name) filter.names = {*line.name};
  if (!queue->empty()) filter.queues = {*queue};
  const ListingScope scope{.tasks = line.tasks || (!pro && !line.only_arrays),
                           .history = line.history || line.only_ended};
  const Time now = wall_clock();
  const Result<void> listed = list_jobs(*server, filter, scope, [&](const JobView& view) {
    if (qselect_takes(line, view, cluster, now)) cli::print_line(pbs_id(view.job, cluster.name));
  });
  return listed ? 0 : report_pbs_failure("qselect", listed.error(), cluster.pbs);
}

}  // namespace rota::compat::pbs_status
