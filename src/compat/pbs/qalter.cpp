#include <algorithm>

#include "cli/job_edit.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/pbs_job.h"
#include "compat/pbs/chunk_folding.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs/pbs_commands.h"
#include "compat/pbs/pbs_refusal.h"
#include "compat/pbs/pbs_words.h"
#include "model/text.h"

namespace rota::compat {
namespace {

constexpr std::string_view kResourcePrefix = "Resource_List.";

// What qalter does apart from changing the request.
struct AlterWishes {
  std::optional<Action> hold;
  std::optional<IndexSet> tasks;
};

Result<void> read_hold_types(AlterWishes& wishes, std::string_view types) {
  if (types != "n" && (types.empty() || types.find_first_not_of("uos") != std::string_view::npos))
    return fail("{} is no kind of hold; write u to hold, or n to release", in_quotes(types));
  wishes.hold = types == "n" ? Action::Release : Action::Hold;
  return {};
}

Result<void> read_task_range(AlterWishes& wishes, std::string_view text) {
  if (text.find('%') != std::string_view::npos)
    return fail("an array's % limit is fixed at submission, so submit the array again");
  return IndexSet::parse(text).map([&wishes](IndexSet tasks) { wishes.tasks = std::move(tasks); });
}

std::vector<client::Option> qalter_options(client::PbsRequest& typed, AlterWishes& wishes) {
  constexpr std::string_view kFixed = "it is fixed at submission, so submit the job again";
  std::vector<client::Option> table = {
      {"", 'h', "u|n", "hold the job, or release it",
       [&wishes](std::string_view types) { return read_hold_types(wishes, types); }},
      {"", 't', "INDICES", "only these tasks of the array",
       [&wishes](std::string_view text) { return read_task_range(wishes, text); }},
      client::refused_option("", 'S', "SHELL", kFixed),
      client::refused_option("", 'v', "VARIABLES", kFixed),
      client::refused_option("", 'x', "HOST", "name the nodes with -l nodes=HOST")};
  for (client::Option& option : client::pbs_options(typed)) {
    if (option.letter == 'W') option.help = "depend=afterok:812; depend= waits for nothing";
    if (std::string_view{"aAcejklLmMnNopPqrRuW"}.find(option.letter) != std::string_view::npos)
      table.push_back(std::move(option));
  }
  return table;
}

// `mem` is shared among `nodes`, so a change to one is read together with the job's others.
client::PbsRequest with_earlier_layout(const JobSpec& spec, const client::PbsRequest& typed) {
  const std::vector<std::string> related = client::pbs_layout_resources();
  const auto is_typed = [&typed](const std::string& name) { return typed.has("-l " + name); };
  client::PbsRequest all;
  for (const std::string& name :
       std::ranges::any_of(related, is_typed) ? related : std::vector<std::string>{}) {
    const auto kept = std::ranges::find(spec.annotations, compose("{}{}", kResourcePrefix, name),
                                        &Annotation::name);
    if (kept != spec.annotations.end() && (name != "ompthreads" || !is_typed("select")))
      all.set("-l " + name, kept->value);
  }
  all.begin_source();
  for (const client::PbsItem& item : typed.items()) all.set(item.name, item.value);
  return all;
}

Result<JobSpec> altered_spec(const JobSpec& current, const client::PbsRequest& asked,
                             PbsServer& server) {
  const ClusterView& cluster = server.cluster;
  client::JobRequest request = cli::begin_edit(current);
  const std::vector<std::string> related = client::pbs_layout_resources();
  // Those that still count are written again.
  if (std::ranges::any_of(related,
                          [&](const std::string& name) { return asked.has("-l " + name); })) {
    std::erase_if(request.spec.annotations, [&related](const Annotation& note) {
      return note.name.starts_with(kResourcePrefix) &&
             std::ranges::count(related, note.name.substr(kResourcePrefix.size())) > 0;
    });
  }
  const client::Command table{.options = client::with_job_options({}, request)};
  const Result<client::PbsExtras> extras =
      client::translate_pbs(asked, {table, request, cluster, client::PbsUse::Alter, current.name});
  if (!extras) return pass_on(extras);
  if (extras->umask) return fail("-W umask: it is fixed at submission, so submit the job again");
  Result<JobSpec> spec = client::finish_spec(request);
  if (!spec) return spec;
  if (extras->loose_chunks) fold_chunks_to_fit(server.connection, *spec);
  cli::report_notes(spec->warnings, {}, "qalter");
  spec->warnings = current.warnings;
  return spec;
}

class Alteration {
 public:
  Alteration(PbsServer& server, const client::PbsRequest& typed, const AlterWishes& wishes)
      : server_(server), typed_(typed), wishes_(wishes) {}

  int alter(const std::string& id) {
    Result<JobRef> ref = parse_pbs_id(id, server_.cluster.name);
    if (!ref) return report_job(id, ref.error());
    if (wishes_.tasks) ref->tasks = wishes_.tasks;
    if (!ref->tasks) return alter_one(id, *ref);
    int status = 0;
    ref->tasks->for_each([&](std::uint32_t index) {
      if (status != 0) return;
      JobRef task{.id = ref->id, .tasks = IndexSet{}};
      task.tasks->insert(index);
      status = alter_one(pbs_id(task, server_.cluster.name), task);
    });
    return status;
  }

 private:
  int report_job(std::string_view id, const Error& error) const {
    return report_pbs_job_failure("qalter", id, {in_pbs_terms(error.message), error.kind},
                                  server_.cluster);
  }

  int alter_one(std::string_view id, const JobRef& ref) {
    const Result<JobView> view = server_.connection.find(ref);
    if (!view) return report_job(id, view.error());
    if (view->redacted) {
      return report_job(id,
                        {cli::belongs_to_another(*view, "change it").message, ErrorKind::Denied});
    }
    if (has_ended(view->job.state)) {
      return report_job(id, {"it has ended; submit a new job", ErrorKind::WrongState});
    }
    if (!typed_.items().empty()) {
      const Result<std::vector<Job>> apart = cli::tasks_apart(server_.connection, view->job);
      if (!apart) return report_job(id, apart.error());
      int status = change_request(id, ref, *view->job.spec);
      for (auto task = apart->begin(); status == 0 && task != apart->end(); ++task)
        status = change_request(pbs_id(*task, server_.cluster.name), {task->id}, *task->spec);
      if (status != 0) return status;
    }
    return wishes_.hold ? change_hold(id, ref, *wishes_.hold) : 0;
  }

  int change_request(std::string_view id, const JobRef& ref, const JobSpec& current) {
    const Result<JobSpec> spec =
        altered_spec(current, with_earlier_layout(current, typed_), server_);
    if (!spec) return report_pbs("qalter", spec.error().message, kPbsBadUsage);
    const Result<wire::Accepted> accepted = server_.connection.update(ref, *spec);
    if (accepted) return 0;
    // The job is there, so what is not is a queue, a project or the like.
    if (accepted.error().kind == ErrorKind::NotFound)
      return report_pbs_refusal("qalter", accepted.error(), server_.cluster.pbs);
    return report_job(id, accepted.error());
  }

  int change_hold(std::string_view id, const JobRef& ref, Action action) {
    const Result<std::vector<ControlResult>> results =
        server_.connection.control({.action = action, .filter = {.refs = {ref}}});
    if (!results) return report_job(id, results.error());
    for (const ControlResult& result : *results) {
      if (result.error) return report_job(id, *result.error);
    }
    return 0;
  }

  PbsServer& server_;
  const client::PbsRequest& typed_;
  const AlterWishes& wishes_;
};

}  // namespace

int qalter(const std::vector<std::string>& arguments) {
  client::PbsRequest typed;
  AlterWishes wishes;
  client::Command command{
      .name = "qalter",
      .usage = "OPTION... JOB...",
      .summary =
          "Changes what jobs ask for. Of a running job only the name, the mail and the\n"
          "walltime can change.",
      .options = qalter_options(typed, wishes)};
  if (const Result<void> spaced = client::check_pbs_spacing(arguments); !spaced)
    return report_pbs("qalter", spaced.error().message, kPbsBadUsage);
  const auto line = read_pbs_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.empty() || line->settings.empty()) {
    return report_pbs("qalter", "name a change and a job, as in `qalter -l walltime=2:00:00 812`",
                      kPbsBadUsage);
  }
  tl::expected<PbsServer, int> server = open_pbs_server("qalter", line->operands);
  if (!server) return server.error();
  Alteration alteration{*server, typed, wishes};
  int status = 0;
  for (const std::string& id : line->operands) {
    if (const int own = alteration.alter(id); own != 0) status = own;
  }
  return status;
}

}  // namespace rota::compat
