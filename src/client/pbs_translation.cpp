#include "client/pbs_translation.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "client/directive_words.h"
#include "client/option_values.h"
#include "client/paths.h"
#include "client/pbs_ids.h"
#include "client/pbs_job.h"
#include "client/pbs_values.h"
#include "model/text.h"

namespace rota::client {
namespace {

// In NAME[@HOST],...: the one for every host, or else the first.
std::string_view entry_for_any_host(std::string_view list) {
  const std::vector<std::string_view> entries = split(list, ',');
  const auto plain = std::ranges::find_if(
      entries, [](std::string_view entry) { return entry.find('@') == std::string_view::npos; });
  return plain != entries.end() ? *plain : entries.front().substr(0, entries.front().find('@'));
}

Result<void> read_destination(PbsJob& job, const PbsItem& item) {
  const std::size_t at = item.value.find('@');
  // Tools write the server's host here, which need not be the cluster's name.
  if (at != std::string::npos && !is_pbs_server(item.value.substr(at + 1), job.cluster.name)) {
    job.warn(item, compose("no cluster here is called {}, so the job goes to {}",
                           in_quotes(item.value.substr(at + 1)), job.cluster.name));
  }
  return job.set("partition", item.value.substr(0, at));
}

Result<void> read_user(PbsJob& /*job*/, const PbsItem& item) {
  if (entry_for_any_host(item.value) == own_user_name()) return {};
  return fail("a job runs as whoever submits it; submit it as {}", in_quotes(item.value));
}

Result<void> read_project_or_proxy(PbsJob& job, const PbsItem& item) {
  if (!job.is_pro()) {
    return read_user(job, item).or_else([](const Error&) -> Result<void> {
      return fail(
          "in Torque this submits for another user, which Rota does not support; name a "
          "project with -A");
    });
  }
  job.annotate("project", item.value);
  return job.asked.has("-A") ? Result<void>{} : job.set("account", item.value);
}

Result<void> read_pbs_priority(PbsJob& job, const PbsItem& item) {
  const Result<std::int32_t> priority = parse_priority(item.value);
  if (!priority) return pass_on(priority);
  if (*priority < -1024 || *priority > 1023) return fail("write a number from -1024 to 1023");
  // PBS lets anyone write it, and most of its schedulers pass it over.
  if (*priority > 0 && job.use != PbsUse::Alter && ::geteuid() != 0) {
    job.warn(item, "above 0 it has no effect; an admin can raise a job with qalter -p");
    return {};
  }
  return job.set("priority", item.value);
}

Result<void> read_mail_users(PbsJob& job, const PbsItem& item) {
  const std::string_view first = split(item.value, ',').front();
  if (first != item.value) job.warn(item, compose("mail goes only to the first, {}", first));
  return job.set("mail-user", first);
}

Result<void> read_script_arguments(PbsJob& job, const PbsItem& item) {
  std::vector<std::string> unheeded;
  const Result<std::vector<std::string>> words = split_directive("", item.value, unheeded);
  if (!words) return pass_on(words);
  job.extras.arguments.assign(words->begin() + 1, words->end());
  return {};
}

Result<void> read_shell(PbsJob& job, const PbsItem& item) {
  job.extras.shell = entry_for_any_host(item.value);
  if (job.extras.shell.empty() || job.extras.shell.starts_with('/')) return {};
  return fail("{} is not a whole path; write it as in /bin/bash", in_quotes(job.extras.shell));
}

Result<void> read_umask(PbsJob& job, const PbsItem& item) {
  if (item.value.empty() || item.value.size() > 4 ||
      item.value.find_first_not_of("01234567") != std::string::npos) {
    return fail("{} is not a mask; write it in octal, as in 022", in_quotes(item.value));
  }
  std::uint32_t mask = 0;
  for (const char digit : item.value) mask = mask * 8 + static_cast<std::uint32_t>(digit - '0');
  job.extras.umask = mask & 0777U;
  return {};
}

Result<void> read_group(PbsJob& /*job*/, const PbsItem& item) {
  const std::string_view group = entry_for_any_host(item.value);
  if (group == own_group_name()) return {};
  return fail("a job runs in the group that submits it; use `sg {}`, or name a project with -A",
              printable(group));
}

Result<void> read_running_limit(PbsJob& job, const PbsItem& item) {
  const std::optional<ArraySpec>& array = job.spec().array;
  if (!array) return fail("it is for an array; give its indices with -J");
  return job.set("array", compose("{}%{}", array->indices.text(), item.value));
}

Result<void> read_wait_choice(PbsJob& job, const PbsItem& item) {
  const Result<bool> wanted = item.name == "-I" ? true : parse_pbs_switch(item.value);
  if (!wanted) return pass_on(wanted);
  if (*wanted && job.use != PbsUse::Submit) return fail("it is only for qsub; remove it");
  (item.name == "-W block" ? job.extras.block : job.extras.interactive) = *wanted;
  return {};
}

Result<void> refuse_staging(PbsJob& /*job*/, const PbsItem& /*item*/) {
  return fail(
      "Rota does not copy between hosts for a job; copy the files in the script, or use "
      "`#ROTA --stage-in` and `#ROTA --stage-out`");
}

struct PbsMeaning {
  std::string_view name;
  Result<void> (*read)(PbsJob&, const PbsItem&) = nullptr;
  std::string_view option;     // In place of `read`: the job option that takes the same value.
  std::string_view attribute;  // The annotation that keeps the value.
};

// They are applied in this order.
// clang-format off
constexpr auto kPbsMeanings = std::to_array<PbsMeaning>({
    {"-N", nullptr, "job-name"},
    {"-A", nullptr, "account"},
    {"-h", nullptr, "hold"},
    {"-n", nullptr, "exclusive"},
    {"-t", nullptr, "array"},
    {"-q", read_destination},
    {"-u", read_user},
    {"-P", read_project_or_proxy},
    {"-p", read_pbs_priority},
    {"-F", read_script_arguments},
    {"-I", read_wait_choice},
    {"-M", read_mail_users, "", "Mail_Users"},
    {"-m", [](PbsJob& job, const PbsItem& item) {
       return mail_types_from_pbs(item.value).and_then([&job](const std::string& types) {
         return job.set("mail-type", types); }); }, "", "Mail_Points"},
    {"-a", [](PbsJob& job, const PbsItem& item) {
       return begin_from_pbs(item.value, wall_clock()).and_then([&job](const std::string& time) {
         return job.set("begin", time); }); }},
    {"-r", [](PbsJob& job, const PbsItem& item) {
       return parse_pbs_switch(item.value).and_then([&job](bool again) {
         return job.set(again ? "requeue" : "no-requeue"); }); }},
    {"-S", read_shell, "", "Shell_Path_List"},
    {"-c", [](PbsJob& job, const PbsItem& item) -> Result<void> {
       if (item.value != "n" && item.value != "none" && item.value != "u")
         job.warn(item, "it has no effect; a job saves its own state, on `#ROTA --checkpoint`");
       return {}; }, "", "Checkpoint"},
    {"-R", [](PbsJob& job, const PbsItem& item) -> Result<void> {
       job.warn(item, "it has no effect; the files stay");
       return {}; }},
    {"-f", [](PbsJob& job, const PbsItem&) -> Result<void> {
       if (job.is_pro()) return {};
       return fail("Rota does not support this option; a job ends when one of its nodes fails"); }},
    {"-W depend", [](PbsJob& job, const PbsItem& item) {
       return dependency_from_pbs(item.value, job.cluster.name).and_then(
           [&job](const std::string& conditions) { return job.set("dependency", conditions); }); }},
    {"-W block", read_wait_choice},
    {"-W interactive", read_wait_choice},
    {"-W umask", read_umask, "", "umask"},
    {"-W group_list", read_group, "", "group_list"},
    {"-W max_run_subjobs", read_running_limit},
    {"-W stagein", refuse_staging},
    {"-W stageout", refuse_staging},
    {"-W sandbox", [](PbsJob&, const PbsItem& item) -> Result<void> {
       if (upper_case(item.value) == "HOME") return {};
       return fail("Rota does not support this; work in $TMPDIR, which is the job's own"); }},
});
// clang-format on

Result<void> translate_pbs_options(PbsJob& job) {
  std::vector<std::string> attributes;
  for (const PbsMeaning& meaning : kPbsMeanings) {
    if (meaning.name.size() > 2) attributes.emplace_back(meaning.name.substr(3));
    const PbsItem* item = job.asked.find(meaning.name);
    if (item == nullptr) continue;
    const Result<void> read =
        meaning.read != nullptr ? meaning.read(job, *item) : job.set(meaning.option, item->value);
    if (!read) return blame(*item, read);
    if (!meaning.attribute.empty()) job.annotate(meaning.attribute, item->value);
  }
  for (const PbsItem& item : job.asked.items()) {
    if (item.name.starts_with("-W ") && std::ranges::count(attributes, item.name.substr(3)) == 0) {
      return blame(item, unknown_pbs_name(item, {"depend", "block", "umask", "max_run_subjobs"}));
    }
    // The paths tell of what is left once their variables are expanded.
    if (!item.place.empty() && item.name != "-o" && item.name != "-e" &&
        looks_expandable(item.value)) {
      job.spec().warnings.push_back(item.place + unexpanded_warning(item.value));
    }
  }
  return {};
}

}  // namespace

Result<PbsExtras> translate_pbs(const PbsRequest& asked, const PbsTarget& target) {
  PbsJob job{target, asked};
  if (job.use != PbsUse::Alter) job.spec().dialect = job.cluster.pbs;
  job.request.begin_source();
  for (const auto part : {translate_pbs_options, translate_pbs_resources, translate_pbs_layout,
                          translate_pbs_files, translate_pbs_environment}) {
    if (const Result<void> done = part(job); !done) return pass_on(done);
  }
  job.request.begin_source();
  return std::move(job.extras);
}

void add_pbs_extras(const PbsExtras& extras, JobSpec& spec, Payload& payload) {
  if (extras.environment.empty()) return;
  std::erase_if(payload.environment,
                [](const std::string& entry) { return entry.starts_with("PBS_O_"); });
  payload.environment.insert(payload.environment.end(), extras.environment.begin(),
                             extras.environment.end());
  payload.umask = extras.umask.value_or(payload.umask);
  if (extras.cpu_time) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(*extras.cpu_time).count();
    payload.limits.push_back({RLIMIT_CPU, static_cast<std::uint64_t>(seconds)});
  }
  if (spec.interactive) return;
  payload.arguments.insert(payload.arguments.begin(), extras.arguments.begin(),
                           extras.arguments.end());
  const std::string& shell = extras.shell;
  if (shell.empty()) return;
  // As in PBS, whose shell only starts the script.
  const std::string first_line = payload.script.substr(0, payload.script.find('\n'));
  if (!first_line.starts_with("#!")) {
    payload.script.insert(0, compose("#!{}\n", shell));
  } else if (first_line.find(base_name(shell)) == std::string::npos) {
    spec.warnings.emplace_back("-S has no effect, since the script has a #! line");
  }
}

}  // namespace rota::client
