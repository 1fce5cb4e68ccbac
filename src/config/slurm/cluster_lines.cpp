// The settings of the whole cluster that have an equivalent, and cgroup.conf.
#include <algorithm>

#include "config/slurm/leftovers.h"
#include "config/slurm/machine.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::config::slurm {
namespace {

constexpr Duration kSlurmKillWait = std::chrono::seconds{30};
constexpr Duration kSlurmHealthTimeout = std::chrono::seconds{60};
constexpr std::size_t kLongestMailDomain = 253;
constexpr std::string_view kSlurmDefault = "Slurm's default";

void import_name_and_timers(Record& cluster, Draft& draft) {
  if (const Setting* name = cluster.take("clustername");
      name != nullptr && draft.allows_name(name, name->value)) {
    draft.cluster.put("name", toml_text(lower_case(name->value)));
  }
  const Setting* silence = cluster.take("slurmdtimeout");
  if (const auto timeout = draft.interval(silence); timeout > Duration::zero()) {
    draft.cluster.put("node_timeout", toml_duration(*timeout), "SlurmdTimeout");
  } else {
    draft.leave_out(silence, "Rota always watches its nodes; set node_timeout under [cluster]");
  }
  const Setting* wait = cluster.take("killwait");
  const auto grace = draft.interval(wait);
  if (!grace) draft.leave_out(wait, "the grace must end; set kill_grace under [jobs]");
  draft.jobs.put("kill_grace", toml_duration(grace.value_or(kSlurmKillWait)),
                 grace ? "KillWait" : kSlurmDefault);
}

void import_licenses(const Setting* list, Draft& draft) {
  if (list == nullptr) return;
  std::string text = list->value;
  std::ranges::replace(text, ';', ',');
  std::map<std::string_view, std::uint64_t> counts;
  for (const std::string_view piece : split(text, ',')) {
    const std::string_view word = trim(piece);
    const std::size_t sign = word.find_first_of(":*=");
    const std::string_view name = word.substr(0, sign);
    if (word.empty() || !draft.allows_name(list, name)) continue;
    const auto count = sign == std::string_view::npos ? 1 : parse_unsigned(word.substr(sign + 1));
    if (!count) return draft.refuse(list, "it must be a list such as matlab:5,ansys");
    counts[name] += std::min<std::uint64_t>(*count, kMaxCount + 1);
  }
  for (const auto& [name, count] : counts) {
    if (count > kMaxCount) draft.note_change(list, compose("a count is cut to {}", kMaxCount));
    draft.licenses.put(name, std::to_string(std::min<std::uint64_t>(count, kMaxCount)));
  }
}

void import_privacy(const Setting* hidden, Draft& draft) {
  const std::vector<std::string> kinds{"accounts",     "all",   "cloud", "events",
                                       "jobs",         "nodes", "none",  "partitions",
                                       "reservations", "usage", "users"};
  bool hides_jobs = false;
  std::vector<std::string> others;
  for (const std::string& word : words_of(hidden)) {
    // Taking a slip for nothing would show what was meant to be hidden.
    if (std::ranges::count(kinds, word) + std::ranges::count(kinds, word + 's') == 0) {
      draft.refuse(hidden,
                   compose("{} is no kind of data{}", in_quotes(word), suggestion(word, kinds)));
    }
    hides_jobs = hides_jobs || word.starts_with("job") || word == "all";
    if (!word.starts_with("job") && word != "none" && word != "cloud") others.push_back(word);
  }
  draft.access.put("public_jobs", hides_jobs ? "false" : "true",
                   hidden != nullptr ? "PrivateData" : kSlurmDefault);
  if (others.empty()) return;
  draft.note_change(hidden,
                    compose("Rota has a switch for jobs, but none for {}", join(others, ", ")));
}

bool is_one_program(const Setting* program, std::string_view key, Draft& draft) {
  if (program == nullptr) return false;
  if (program->value.find_first_of("*?[ ") == std::string::npos) return draft.allows_path(program);
  draft.leave_out(program, compose("Rota runs one program, with no arguments; write a script "
                                   "that runs this, and name it as {}",
                                   key));
  return false;
}

void import_hooks(Record& cluster, Draft& draft) {
  std::optional<Duration> timeout;
  std::vector<const Setting*> timeouts;
  for (const char* key : {"prologepilogtimeout", "prologtimeout", "epilogtimeout"}) {
    timeouts.push_back(cluster.take(key));
    timeout = std::max(timeout, draft.interval(timeouts.back()));
  }
  const bool limited = timeout > Duration::zero();
  const auto import_hook = [&](std::string_view from, std::string_view key) {
    const Setting* program = cluster.take(from);
    if (!is_one_program(program, compose("{} under [hooks]", key), draft)) return;
    draft.hooks.put(key, toml_text(program->value), program->key);
    if (limited) return;
    draft.note_change(program, "it fails if it takes over 30s; set timeout under [hooks]");
  };
  import_hook("prolog", "before_job");
  import_hook("epilog", "after_job");
  if (limited && !draft.hooks.lines.empty()) {
    draft.hooks.put("timeout", toml_duration(*timeout), "PrologEpilogTimeout");
  } else {
    for (const Setting* setting : timeouts) draft.do_without(setting);
  }
}

void import_health(Record& cluster, Draft& draft) {
  const Setting* program = cluster.take("healthcheckprogram");
  const Setting* every = cluster.take("healthcheckinterval");
  const auto interval = draft.interval(every);
  if (interval <= Duration::zero()) {
    draft.leave_out(program,
                    "it has no HealthCheckInterval; to run it, add it to [health] scripts");
  } else if (is_one_program(program, "scripts under [health]", draft)) {
    draft.health.put("scripts", toml_list({program->value}), "HealthCheckProgram");
    draft.health.put("interval", toml_duration(*interval));
    draft.health.put("timeout", toml_duration(kSlurmHealthTimeout), "as in Slurm");
    draft.health.put("after_jobs", "false", "as in Slurm");
    draft.note_change(program,
                      "a status other than 0 now takes the node out of service until it passes, so "
                      "it need not drain the node itself");
    return;
  }
  draft.do_without(every);
}

void import_mail(Record& cluster, Draft& draft) {
  const Setting* program = cluster.take("mailprog");
  const std::string name =
      program == nullptr ? "mail" : program->value.substr(folder_of(program->value).size());
  if (name == "true" || name == "false") {
    draft.notices.put("mail", "false", "MailProg");
  } else if (name == "mail" || name == "mailx" || name == "s-nail" || name == "sendmail") {
    draft.do_without(program);
  } else {
    draft.leave_out(program, "Rota mails through sendmail; for more, set script under [notices]");
  }
  const Setting* domain = cluster.take("maildomain");
  if (domain == nullptr) return;
  const std::string_view text =
      std::string_view{domain->value}.substr(domain->value[0] == '@' ? 1 : 0);
  const auto allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '-' || letter == '.';
  };
  if (text.size() <= kLongestMailDomain && std::ranges::all_of(text, allowed)) {
    draft.notices.put("mail_domain", toml_text(text));
  } else {
    draft.leave_out(domain, "it is not a domain; set mail_domain under [notices]");
  }
}

void import_selection(const Setting* parameters, const Machine& machine, Draft& draft) {
  for (const std::string& word : words_of(parameters)) {
    const bool counts_memory = word.ends_with("_memory");
    const std::string unit = word.substr(0, counts_memory ? word.rfind('_') : word.size());
    if (unit != "cr_cpu" && unit != "cr_core" && unit != "cr_socket" && unit != "cr") {
      draft.leave_out(parameters,
                      compose("Rota places jobs in its own way, without {}", upper_case(word)));
      continue;
    }
    if (!counts_memory) {
      draft.note_change(parameters, "Rota always counts memory, so a job may wait for it");
    }
    if (unit == "cr_socket" || (unit == "cr_core" && machine.has_threads)) {
      draft.note_change(parameters,
                        "a job gets the hardware threads that it asks for, on whole cores where it "
                        "can, and is not rounded up");
    }
  }
}

}  // namespace

void import_cluster(Record& cluster, const Machine& machine, Draft& draft) {
  import_name_and_timers(cluster, draft);
  import_licenses(cluster.take("licenses"), draft);
  import_privacy(cluster.take("privatedata"), draft);
  import_hooks(cluster, draft);
  import_health(cluster, draft);
  import_mail(cluster, draft);
  import_selection(cluster.take("selecttypeparameters"), machine, draft);
}

void import_containment(Record& cluster, Record* cgroup, Draft& draft) {
  const Setting* plugins = cluster.take("taskplugin");
  for (const std::string& word : words_of(plugins)) {
    const std::string name = word.substr(word.find('/') + 1);
    if (name == "cgroup" || name == "affinity" || name == "none") continue;
    draft.leave_out(plugins,
                    compose("Rota has nothing like {}; see containment.md", in_quotes(word)));
  }
  const auto constrains = [&](std::string_view key) {
    const bool said = cgroup == nullptr || draft.flag(cgroup->take(key)).value_or(false);
    return said && has_word(plugins, "cgroup");
  };
  const bool cores = constrains("constraincores");
  const bool memory = constrains("constrainramspace");
  const bool devices = constrains("constraindevices");
  const bool fenced = cores || memory || devices;
  if (fenced && cgroup == nullptr) {
    draft.note_change(plugins,
                      "no cgroup.conf lies beside the file, so jobs are held to their "
                      "CPUs, memory and GPUs; cgroups = false turns that off");
  } else if (fenced && !(cores && memory && devices)) {
    draft.note_change(plugins,
                      "jobs are held to their CPUs, memory and GPUs alike, which is more "
                      "than cgroup.conf asks for; cgroups = false turns all of it off");
  }
  const auto put = [&draft](std::string_view key, bool on, std::string_view origin) {
    draft.containment.put(key, on ? "true" : "false",
                          on ? origin : "as in this Slurm; Rota's default is true");
  };
  put("cgroups", fenced, "TaskPlugin");
  put("bind_cpus", cores || has_word(plugins, "affinity"), "TaskPlugin");
  const Setting* spaces = cluster.take("namespacetype");
  const bool private_tmp = has_word(spaces, "tmpfs") || has_word(spaces, "linux");
  put("private_tmp", private_tmp, spaces == nullptr ? "" : spaces->key);
  if (private_tmp) {
    draft.note_change(spaces, "the plugin's own file is not read; its BasePath is `scratch`");
  } else if (!has_word(spaces, "none")) {
    draft.leave_out(spaces, "Rota has only private_tmp, and sealed jobs (see sealed.md)");
  }
  if (cgroup != nullptr) account_for_rest(*cgroup, Scope::Cgroup, draft);
}

}  // namespace rota::config::slurm
