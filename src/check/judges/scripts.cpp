// The tests that run a rule's shell text.
#include <algorithm>

#include "check/judges/judges.h"
#include "check/versions.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

constexpr int kCannotTell = 77;  // As in Automake's tests.

struct ScriptRun {
  std::string host;  // That it says something about.
  int status = 0;
  std::string output;
};

// How the head names `host` on the network `over`. Empty if it is not on it.
std::string target_name(const Survey& survey, const Host& host, const std::string& over) {
  const Network* network = survey.find_network(over);
  if (over == "management" || (network == nullptr && over == "message")) return host.name;
  const std::string address = survey.address_on(host, over);
  return address.empty() || network->suffix.empty() ? address : host.name + network->suffix;
}

std::vector<ScriptRun> run_script(const Rule& rule, const Survey& survey, Verdict& verdict) {
  Question question{.topic = Topic::Script,
                    .words = {survey.shell + rule.text("run"), "ROTA_SOCKET=" + survey.socket,
                              "CHECK_APP=" + survey.application,
                              "CHECK_USER=" + (survey.user.empty() ? "nobody" : survey.user)},
                    .timeout = std::chrono::seconds{
                        std::clamp(static_cast<int>(rule.figure("seconds", 60)), 1, 3600)}};
  Words hosts = survey.hosts_of(rule);
  Facts owners;
  if (rule.has("over")) {
    for (const std::string& name : hosts) {
      const std::string target = target_name(survey, survey.host(name), rule.text("over"));
      if (target.empty()) {
        verdict.add({name}, "it has no address on the network " + rule.text("over"));
      } else if (owners.emplace(target, name).second) {
        question.more.push_back(target);
      }
    }
    hosts = owners.empty() ? Words{} : survey.spokesman();
  }
  std::vector<ScriptRun> runs;
  for (const Reply& reply : survey.ask(hosts, question, verdict)) {
    for (const auto& [target, said] : reply.facts) {
      const std::size_t space = said.find(' ');
      runs.push_back({target.empty() ? reply.host : fact(owners, target),
                      static_cast<int>(parse_unsigned(said.substr(0, space)).value_or(1)),
                      said.substr(space + 1)});
      std::erase(runs.back().output, '\r');
    }
  }
  return runs;
}

std::string complaint_of(const ScriptRun& run) {
  return run.output.empty() ? compose("the rule's script ended with status {}", run.status)
                            : run.output;
}

}  // namespace

Verdict script(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const ScriptRun& run : run_script(rule, survey, verdict)) {
    if (run.status == kCannotTell) {
      verdict.leave_open(run.output.empty() ? "" : compose("{}: {}", run.host, run.output));
    } else if (run.status != 0) {
      verdict.add({run.host}, complaint_of(run));
    } else if (!verdict.open && verdict.note.empty()) {
      verdict.note = run.output;
    }
  }
  if (!verdict.findings().empty()) verdict.note.clear();
  return verdict;
}

Verdict version(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const ScriptRun& run : run_script(rule, survey, verdict)) {
    const std::string found = first_version(run.output);
    if (run.status == kCannotTell) {
      verdict.leave_open(compose("{}: {}", run.host, complaint_of(run)));
    } else if (run.status != 0) {
      verdict.add({run.host}, complaint_of(run));
    } else if (found.empty()) {
      verdict.add({run.host}, "there is no version in " + in_quotes(run.output));
    } else if (!is_at_least(found, rule.text("least"))) {
      verdict.add({run.host},
                  compose("it has version {}, and needs {}", found, rule.text("least")));
    }
  }
  return verdict;
}

}  // namespace rota::check::judge
